package placement

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hwfit/hwfit/internal/selector"
)

// A podClaim is a claim that a pod mounts.
type podClaim struct {
	name     string
	template *claimTemplate // of an ephemeral volume
	binding  *binding       // if the pod is assumed, and the claim was not bound before
}

// A claimTemplate is what a claim is made from where none of its name exists.
type claimTemplate struct {
	claim  *claim
	volume string // its name in the pod
	perPod bool   // each pod of the query gets a claim of its own
}

func (c podClaim) isPerPod() bool { return c.template != nil && c.template.perPod }

// hasOwnVolume reports whether the claim has taken a free volume for this pod alone.
func (c podClaim) hasOwnVolume() bool { return c.isPerPod() && valueOf(c.binding).volume != "" }

// namedClaims returns the claims that a pod mounts by name.
func namedClaims(spec *corev1.PodSpec) (claims []podClaim) {
	for i := range spec.Volumes {
		source := spec.Volumes[i].PersistentVolumeClaim
		if source != nil && !slices.Contains(claims, podClaim{name: source.ClaimName}) {
			claims = append(claims, podClaim{name: source.ClaimName})
		}
	}
	return claims
}

// parseClaims reads those, and the claims of the pod's ephemeral volumes.
func (q *Query) parseClaims(spec *corev1.PodSpec) *field.Error {
	q.claims = namedClaims(spec)
	for i := range spec.Volumes {
		v := &spec.Volumes[i]
		if v.Ephemeral == nil {
			continue
		}
		written := valueOf(v.Ephemeral.VolumeClaimTemplate)
		c, err := claimOf(&corev1.PersistentVolumeClaim{ObjectMeta: written.ObjectMeta, Spec: written.Spec})
		if err != nil {
			return selector.Within(err, "spec.volumes[%d].ephemeral.volumeClaimTemplate", i)
		}
		q.claims = append(q.claims, podClaim{name: q.name + "-" + v.Name, template: &claimTemplate{c, v.Name, true}})
	}
	return nil
}

// WithClaimNames returns the query of one replica of a StatefulSet, given one
// that has an ephemeral volume for each claim template. Each volume among the
// keys mounts the claim of that name, which is made from the template unless
// the cluster has it.
func (q *Query) WithClaimNames(byVolume map[string]string) *Query {
	replica := *q.orNothing()
	replica.claims = slices.Clone(replica.claims)
	for i, c := range replica.claims {
		if t := c.template; t != nil && byVolume[t.volume] != "" {
			replica.claims[i] = podClaim{name: byVolume[t.volume], template: &claimTemplate{t.claim, t.volume, false}}
		}
	}
	return &replica
}
