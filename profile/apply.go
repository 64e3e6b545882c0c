package profile

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// The kinds of refusal, as the Origin of a [field.Error].
const (
	OriginBounds    = "bounds"    // a value outside the range, or a way round the maximum
	OriginConflict  = "conflict"  // the workload and the profile cannot both hold
	OriginMissing   = "missing"   // there is no such profile
	OriginDisabled  = "disabled"  // the profile is closed to new workloads
	OriginInvalid   = "invalid"   // the profile is invalid
	OriginMalformed = "malformed" // the workload is, whatever the profile
)

// Result is the outcome of applying a profile: an object, or errors.
type Result struct {
	// Object is nil if there are errors. It shares no memory with the input,
	// and equals it if there was nothing to do.
	Object *unstructured.Unstructured
	// Profile is the profile that this call applied, if any.
	Profile *Profile
	// Dialects are those of the cluster in which its need was written; see [Set.SetDialects].
	// They are nil where it was written in all, or in those that it lists.
	Dialects []string
	// Errors are all the refusals, by their paths in the input.
	Errors   field.ErrorList
	Warnings []string
}

// Err returns the errors as one, or nil.
func (r Result) Err() error { return r.Errors.ToAggregate() }

func (r Result) warn(format string, args ...any) Result {
	r.Warnings = append(r.Warnings, fmt.Sprintf(format, args...))
	return r
}

// Apply injects the current version of the profile that obj's annotations
// name, after taking back what was injected before. If they name none, it only
// takes back. Obj is typed or unstructured, and is not changed.
//
// A disabled profile is refused, unless obj has had it injected, or names it
// and has a UID, as an object from a cluster does.
//
// A wrong type in a field that no profile touches, such as a container's args,
// is passed on as it is.
//
// An object that is no workload comes back as it is, and so does a child that
// inherits the annotations from its controller.
func (s *Set) Apply(obj runtime.Object) Result {
	o, errs := s.open(obj)
	if len(errs) > 0 {
		return Result{Errors: errs}
	}
	return s.apply(o)
}

func (s *Set) apply(o *object) Result {
	if r, done := s.passOver(o); done {
		return r
	}
	rec, errs := o.parseRecord()
	if len(errs) > 0 {
		return Result{Errors: errs}
	}
	p, err := s.lookup(o.ref)
	if err != nil {
		return unavailable(o, err)
	}
	return s.deploy(o, p, rec.isOf(p) || o.GetUID() != "", rec.pins(o), rec)
}

// ApplyNamed sets obj's annotations to name a profile, and does [Set.Apply].
// An empty name removes the profile.
//
// The name is NAME or NAMESPACE/NAME. A bare one is looked for in the namespace
// that obj's annotation names, in obj's own, among profiles without one, and in
// the platform's. Failing these, it may be the only profile of that name.
func (s *Set) ApplyNamed(obj runtime.Object, name string) Result {
	o, errs := s.open(obj)
	if len(errs) > 0 {
		return Result{Errors: errs}
	}
	asStored := o.ref
	o.ref.name = name
	if r, done := s.passOver(o); done {
		if parent := s.parent(o); parent != "" {
			return r.warn("this %s is left as it is: choose the profile on %s", o.kind.Kind, parent)
		}
		return r
	}
	rec, errs := o.parseRecord()
	if len(errs) > 0 {
		return Result{Errors: errs}
	}
	if pinned := rec.pins(o); pinned != nil {
		o.ref.named = pinned.Replaced
	}
	p, err := s.lookupTyped(o.ref, rec)
	if err != nil {
		return unavailable(o, err)
	}

	// Naming the namespace too lets any reader of the result find the same profile.
	chosen := reference{named: o.ref.named}
	if p != nil {
		chosen = reference{name: p.Name(), named: p.Namespace()}
	}
	var pinned *pin
	if chosen.named != o.ref.named {
		pinned = &pin{Replaced: o.ref.named}
	}
	err = cmp.Or(o.annotate(NamespaceAnnotation, chosen.named), o.annotate(NameAnnotation, chosen.name))
	if err != nil {
		return Result{Errors: malformed(err)}
	}
	hadBefore := rec.isOf(p)
	if !hadBefore && o.GetUID() != "" {
		had, _ := s.lookup(asStored)
		hadBefore = had == p
	}
	return s.deploy(o, p, hadBefore, pinned, rec)
}

// lookupTyped finds a profile by what a person has typed.
func (s *Set) lookupTyped(ref reference, rec *record) (*Profile, error) {
	if namespace, name, ok := strings.Cut(ref.name, "/"); ok {
		return s.exactly(namespace, name)
	}
	ref.typed = true
	p, err := s.lookup(ref)
	if errors.Is(err, ErrNotFound) && rec != nil && rec.Profile.Name == ref.name {
		if had, ok := s.Get(rec.Profile.Namespace, ref.name); ok {
			return had, nil
		}
	}
	return p, err
}

// passOver handles the objects into which nothing is injected.
func (s *Set) passOver(o *object) (r Result, done bool) {
	r = Result{Object: o.Unstructured}
	if s.options.Workloads.Knows(o.kind) {
		return r, s.parent(o) != ""
	}
	if o.ref.name != "" && o.mayMakePods() {
		r = r.warn("profile %s is not applied: %s is not a known kind of workload", o.ref.name, o.kind)
	}
	return r, true
}

// deploy takes back what the records list, and injects p, which may be nil. A
// workload that has had p before may keep using it while it is disabled.
func (s *Set) deploy(o *object, p *Profile, hadBefore bool, pinned *pin, records ...*record) Result {
	if p != nil && !p.Enabled() && !hadBefore {
		return Result{Errors: field.ErrorList{refusal(OriginDisabled, annotationPath(NameAnnotation), p.Name(),
			"hardware profile %s is disabled, and closed to new workloads", p)}}
	}
	for _, rec := range records {
		s.takeBack(o, rec)
	}
	if p != nil {
		prior := cmp.Or(records...)
		r := s.rulesFor(p, prior, o.running)
		in := injection{set: s, obj: o, rules: r, profile: p, pinned: pinned, prior: prior}
		return in.run()
	}
	if pinned != nil {
		if err := o.annotate(NamespaceAnnotation, pinned.Replaced); err != nil {
			return Result{Errors: malformed(err)}
		}
	}
	o.removeAnnotation(RecordAnnotation)
	o.removeAnnotation(historyAnnotation)
	return Result{Object: o.Unstructured}
}

// unavailable refuses o for an error of [Set.lookup].
func unavailable(o *object, err error) Result {
	origin := OriginInvalid
	if errors.Is(err, ErrNotFound) {
		origin = OriginMissing
	}
	return Result{Errors: field.ErrorList{refusal(origin, annotationPath(NameAnnotation), o.ref.name, "%v", err)}}
}

func (o *object) parseRecord() (*record, field.ErrorList) {
	rec, err := o.readRecord()
	if err != nil {
		return nil, field.ErrorList{refusal(OriginMalformed, annotationPath(RecordAnnotation), field.OmitValueType{},
			"cannot be read: %v; remove the annotation to keep the injected values as your own", err)}
	}
	return rec, nil
}

// isOf reports whether r, if any, was made by some version of p.
func (r *record) isOf(p *Profile) bool {
	return r != nil && p != nil && r.Profile.Name == p.Name() && r.Profile.Namespace == p.Namespace()
}

// pins returns the pin of r, if any, provided that the user has not changed the annotation since.
func (r *record) pins(o *object) *pin {
	if r == nil || o.ref.named != r.Profile.Namespace {
		return nil
	}
	return r.Pinned
}
