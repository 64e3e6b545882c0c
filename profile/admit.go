package profile

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/hwfit/hwfit/internal/nilness"
)

// Admit answers an admission request for obj. Old is the stored object on an
// update, and nil on a create. Neither is changed.
//
// A new workload, one that names another profile, and one whose pod spec is
// edited take the current profile, as in [Set.Apply]. Any other update, such as
// scaling, a restart or applying the original manifest again, keeps what the
// workload has, even if the profile has since changed, been disabled or gone.
// The pod spec of an existing Pod, Job or other immutable kind is never changed.
//
// What was injected is read from old, since a user can drop or forge the record
// on obj. That one counts only if the current profile bears it out, as it does
// for the output of [Set.ApplyNamed], or a version that the workload has had, as
// after a rollback.
func (s *Set) Admit(old, obj runtime.Object) Result {
	o, errs := s.open(obj)
	if len(errs) > 0 {
		return Result{Errors: errs}
	}
	if r, done := s.passOver(o); done {
		return r
	}
	if nilness.IsNil(old) {
		p, err := s.lookup(o.ref)
		if err != nil {
			return unavailable(o, err)
		}
		o.removeAnnotation(historyAnnotation)
		return s.redeploy(o, p, false, nil)
	}
	stored, errs := s.open(old)
	if len(errs) > 0 {
		return Result{Errors: errs}
	}
	if stored.ref.name == "" && stored.record == "" && o.ref.name == "" {
		o.removeAnnotation(RecordAnnotation)
		return Result{Object: o.Unstructured}
	}
	rec, unreadable := stored.readRecord()
	u := update{set: s, old: stored, obj: o, rec: rec}
	r := u.remember(u.admit())
	if unreadable != nil {
		return r.warn("the annotation %s cannot be read, so nothing can be taken back: %v",
			RecordAnnotation, unreadable)
	}
	return r
}

// redeploy is [Set.deploy] for an object whose own record is not to be trusted.
// If taking that back and injecting p gives the same object again, the record
// tells the truth; and if it is forged even so, it has changed nothing.
func (s *Set) redeploy(o *object, p *Profile, hadBefore bool, stored *record) Result {
	hasOwn := o.record != "" && (stored == nil || o.record != stored.text)
	if submitted := o.claim(p); hasOwn && submitted != nil {
		r := s.deploy(o.clone(), p, hadBefore, submitted.pins(o), submitted, stored)
		inOtherDialects := !slices.Equal(r.Dialects, submitted.Profile.Dialects)
		switch {
		case r.Object == nil:
		case sameButForRecord(o, &object{Unstructured: r.Object}), inOtherDialects && s.bare(o, submitted) != nil:
			return r
		}
	}
	r := s.deploy(o, p, hadBefore, stored.pins(o), stored)
	contradicts := len(r.Errors) > 0 && (r.Errors[0].Origin == OriginBounds || r.Errors[0].Origin == OriginConflict)
	if contradicts && hasOwn && !p.made(o.record) {
		r.Errors[0].Detail += "; the annotation " + RecordAnnotation +
			" is not of the profile as it now is, so the values count as your own: render the manifest again"
	}
	return r
}

// bare returns a copy of o without what its own record lists, or nil
// if injecting the record's version again does not give o.
func (s *Set) bare(o *object, rec *record) *object {
	bare := o.clone()
	s.takeBack(bare, rec)
	rec.Profile.compile()
	again := injection{set: s, obj: bare.clone(), rules: rec.Profile, pinned: rec.pins(bare), prior: rec}
	if r := again.run(); r.Object == nil || !sameButForRecord(o, again.obj) {
		return nil
	}
	return bare
}

// claim returns o's own record if that says that o holds this very version of p.
func (o *object) claim(p *Profile) *record {
	if !p.made(o.record) {
		return nil
	}
	rec, _ := o.readRecord() // one that cannot be read claims nothing
	return rec
}
