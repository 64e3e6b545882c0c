package profile

import (
	"errors"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hwfit/hwfit/workload"
)

// An update is an admission request for a workload that exists.
type update struct {
	set      *Set
	old, obj *object
	rec      *record // of old; may be nil
}

func (u *update) admit() Result {
	s := u.set
	p, err := s.lookup(u.obj.ref)
	sameProfile := u.namesSameProfile(p)
	stays := sameProfile && (u.obj.ref.name != "" || u.rec == nil)
	claimsAlike := reflect.DeepEqual(u.old.kserveClaim(), u.obj.kserveClaim())
	if u.obj.GetDeletionTimestamp() != nil || stays && claimsAlike && sameButForMetadata(u.old, u.obj) {
		return u.keep()
	}

	u.unrender(p)
	before, _ := s.readPods(u.old)
	after, errs := s.readPods(u.obj)
	if len(errs) == 0 && stays && p != nil && !u.isShadow(p) {
		errs = u.checkAuxiliary(p, before, after)
	}
	placedAlike := claimsAlike && samePods(before, after, samePlacement)
	newlyRendered := u.obj.record != u.old.record && u.obj.claim(p) != nil
	switch {
	case len(errs) > 0:
		return Result{Errors: errs}
	case after.Immutable:
		return u.admitImmutable(before, after, sameProfile)
	case stays && (placedAlike && samePods(before, after, sameSpec) || u.isStartOrStop(before, after)):
		return u.keep()
	case stays && (errors.Is(err, ErrNotFound) || u.isShadow(p)):
		return u.restore().warn("hardware profile %s no longer exists, so this %s keeps what it had",
			u.obj.ref.name, u.obj.kind.Kind)
	case stays && claimsAlike && !placedAlike && !newlyRendered && u.isOriginal():
		return u.restore()
	case err != nil:
		return unavailable(u.obj, err)
	}
	return s.redeploy(u.obj, p, sameProfile, u.rec)
}

// checkAuxiliary refuses new resources of an auxiliary pod that p does not allow.
func (u *update) checkAuxiliary(p *Profile, before, after *workload.Workload) field.ErrorList {
	in := injection{set: u.set, obj: u.obj, rules: p.rules, profile: p}
	for i := range after.PodSets {
		set := &after.PodSets[i]
		isSame := func(old workload.PodSet) bool { return old.Name == set.Name && sameResources(&old, set) }
		if set.Auxiliary && (before == nil || !slices.ContainsFunc(before.PodSets, isSame)) {
			in.checkAuxiliary(set)
			in.checkClaims(set, after.Meta.Namespace)
		}
	}
	return in.errs
}

// namesSameProfile reports whether the update leaves the choice of profile as
// it is. P is the one that the new object names, if it exists.
func (u *update) namesSameProfile(p *Profile) bool {
	old, ref := u.old.ref, u.obj.ref
	switch {
	case old.name != ref.name:
		return false
	case old.named == ref.named:
		return true
	case p == nil:
		return ref.named == ""
	}
	had, _ := u.set.lookup(old)
	return had == p || u.rec.isOf(p)
}

// isShadow reports whether p, if any, merely has the name of the workload's
// profile, which has gone, and is closed to the workload.
func (u *update) isShadow(p *Profile) bool {
	return p != nil && !p.Enabled() && u.rec != nil && !u.rec.isOf(p) && u.rec.Profile.Name == p.Name()
}

// storedProfile returns the profile that the stored pods were made with, or nil.
// The annotations of an immutable workload may have been changed since.
func (u *update) storedProfile() *Profile {
	if u.rec != nil {
		if p, ok := u.set.Get(u.rec.Profile.Namespace, u.rec.Profile.Name); ok {
			return p
		}
	}
	p, _ := u.set.lookup(u.old.ref)
	return p
}

// isStartOrStop reports whether the update suspends or resumes the workload as
// Kueue does: it adds the node rules of a flavor to the pods or takes them out
// again, and leaves ours. Kueue has counted the pods as they are, and an
// eviction must never be refused.
func (u *update) isStartOrStop(before, after *workload.Workload) bool {
	if before == nil || before.Suspended == after.Suspended {
		return false
	}
	if u.rec != nil && !samePods(before, after, u.rec.Profile.keptBy) {
		return false
	}
	return samePods(before, after, func(a, b *workload.PodSet) bool {
		pod := *b.Declared
		pod.NodeSelector, pod.Tolerations = a.Declared.NodeSelector, a.Declared.Tolerations
		pod.SchedulingGates = a.Declared.SchedulingGates
		return alike(a.Declared, &pod) && sameComputed(a, b)
	})
}

// isOriginal reports whether the pods differ only in what was injected, as
// they do when a manifest is applied again and resets a list.
func (u *update) isOriginal() bool {
	if u.rec == nil {
		return false
	}
	before, _ := u.set.readPods(u.takenBack(u.old))
	after, _ := u.set.readPods(u.takenBack(u.obj))
	return samePods(before, after, sameSpec)
}

// takenBack returns a copy of o without what the stored record lists.
func (u *update) takenBack(o *object) *object {
	o = o.clone()
	u.set.takeBack(o, u.rec)
	return o
}

// keep admits the pods as they are submitted, under the stored record.
func (u *update) keep() Result {
	in := injection{obj: u.obj}
	if u.rec != nil && u.obj.ref.name == u.rec.Profile.Name {
		in.rules = u.rec.Profile
		in.label()
	}
	in.fail(annotationPath(RecordAnnotation), u.obj.annotate(RecordAnnotation, u.old.record))
	if len(in.errs) > 0 {
		return Result{Errors: in.errs}
	}
	return Result{Object: u.obj.Unstructured, Warnings: in.warnings}
}

// restore injects the version of the profile that the stored record holds, into a copy.
func (u *update) restore() Result {
	if u.rec == nil {
		return u.keep()
	}
	u.rec.Profile.compile()
	o := u.takenBack(u.obj)
	return (&injection{set: u.set, obj: o, rules: u.rec.Profile, pinned: u.rec.pins(o), prior: u.rec}).run()
}

// admitImmutable leaves the pod spec as it is stored or as it is submitted.
// The API server lets few changes through, but a resize is among them.
func (u *update) admitImmutable(before, after *workload.Workload, sameProfile bool) Result {
	if u.rec != nil && !samePods(before, after, samePlacement) {
		if r := u.restore(); r.Object != nil {
			restored := *u.obj
			restored.Unstructured = r.Object
			if w, _ := u.set.readPods(&restored); samePods(before, w, samePlacement) {
				u.obj, after = &restored, w
			}
		}
	}
	if p := u.storedProfile(); p != nil && !samePods(before, after, sameResources) {
		in := injection{set: u.set, obj: u.obj, rules: p.rules, profile: p}
		for set := range modelPods(after) {
			in.checkPod(set, fill{})
		}
		if len(in.errs) > 0 {
			return Result{Errors: in.errs}
		}
	}
	if !sameProfile {
		return u.keep().warn("the pods of an existing %s cannot change: create it anew to change its hardware profile",
			u.obj.kind.Kind)
	}
	return u.keep()
}
