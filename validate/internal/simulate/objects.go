package simulate

import (
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hwfit/hwfit/internal/admission"
	"github.com/hwfit/hwfit/internal/kinds"
	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/validate/internal/prepare"
	"github.com/hwfit/hwfit/validate/internal/state"
)

// maxCountedPods bounds the pods of one set whose claims are counted.
const maxCountedPods = 10_000

// objects returns what applying the object creates, but for pods: itself, and what its controller makes.
func (t *Trial) objects() (objects []admission.Object) {
	o, id := t.Object, t.Object.Input.ID
	own, costs := admission.Counted(id.Kind, id.Name), !o.Exists && id.Row != kinds.Pod
	switch typed := typedOf(o).(type) {
	case *corev1.Service:
		own = admission.Service(typed)
	case *corev1.PersistentVolumeClaim:
		own = admission.Claim(typed, t.defaultStorageClass())
		own.Resizes = true
		costs = true
	case *resourcev1.ResourceClaim:
		own = admission.ResourceClaim(typed)
	case *appsv1.Deployment:
		objects = replicaSetOf(o, typed)
	}
	if o.Kind == cronJobKind && o.IsPlaceable() && !o.Workload.Suspended && !t.isLiveCronJob() {
		objects = append(objects, admission.Counted(jobKind, ""))
	}
	if id.Generated {
		own = own.Unnamed()
	}
	own.MayExist = o.MayExist
	if costs {
		objects = append(objects, own)
	}
	if o.IsPlaceable() && !o.Workload.Finite { // a job's claims go when its pods do
		for _, s := range o.Sets {
			objects = append(objects, t.claimsOf(s)...)
		}
	}
	return objects
}

// typedOf returns an object of a built-in kind in its Go type, or nil.
func typedOf(o *prepare.Object) runtime.Object {
	row := o.Input.ID.Row
	if row == nil {
		return nil
	}
	obj, err := state.Decoded(state.ObjectOf(o.Input.Document))
	if err != nil {
		return nil
	}
	typed, _, _ := row.Typed(obj)
	return typed
}

// replicaSetOf returns the ReplicaSet that a Deployment creates, if it is new or its template is.
func replicaSetOf(o *prepare.Object, d *appsv1.Deployment) []admission.Object {
	u := &o.Update
	hasNewTemplate := u.Live != nil && u.Live.Template != "" && u.Live.Template != u.New.Template
	if d.Spec.Paused || o.Exists && !hasNewTemplate {
		return nil
	}
	replicaSet := admission.Counted(schema.GroupKind{Group: appsv1.GroupName, Kind: "ReplicaSet"}, "")
	replicaSet.MayExist = o.MayExist
	return []admission.Object{replicaSet}
}

// claimsOf returns the claims that the pods of a set get from templates.
func (t *Trial) claimsOf(s *prepare.Set) (claims []admission.Object) {
	for _, v := range s.Pod.Spec.Volumes {
		if v.Ephemeral == nil || v.Ephemeral.VolumeClaimTemplate == nil {
			continue
		}
		template, class := v.Ephemeral.VolumeClaimTemplate, t.defaultStorageClass()
		made := &corev1.PersistentVolumeClaim{Spec: template.Spec}
		made.Annotations = template.Annotations
		// The pods that there are have their claims.
		for i := t.Object.Update.Pods.Active; i < min(s.Count, maxCountedPods); i++ {
			mayExist := t.Object.Exists || t.Object.MayExist
			if slices.Contains(s.Source.ClaimTemplates, v.Name) { // it has a known name, and outlives its StatefulSet
				made.Name = t.claimPrefix(v.Name) + strconv.Itoa(s.Source.FirstOrdinal+i)
				mayExist = !t.View.KnowsAll("PersistentVolumeClaim")
			}
			claim := admission.Claim(made, class)
			claim.MayExist = mayExist
			claims = append(claims, claim)
		}
	}
	return claims
}

// defaultStorageClass asks the cluster which class a claim gets that names none.
func (t *Trial) defaultStorageClass() string {
	volume := corev1.Volume{Name: "any"}
	volume.Ephemeral = &corev1.EphemeralVolumeSource{VolumeClaimTemplate: new(corev1.PersistentVolumeClaimTemplate)}
	query, _ := placement.Compile(&corev1.Pod{Spec: corev1.PodSpec{Volumes: []corev1.Volume{volume}}}) // it is valid
	return t.View.Cluster.Claims(query)[0].Class
}
