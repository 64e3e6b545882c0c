package profile

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hwfit/hwfit/internal/decode"
)

// State is how a workload stands to its profile.
type State string

// The states.
const (
	Unmanaged State = "unmanaged" // it has no profile of its own
	Current   State = "current"   // a redeploy would change nothing
	Outdated  State = "outdated"  // a redeploy would change it, or be refused
	Disabled  State = "disabled"  // it is current, but its profile is closed to new workloads
	Deleted   State = "deleted"   // its profile does not exist
)

// Drift is what a redeploy of a workload would do.
type Drift struct {
	State State `json:"state"`
	// Profile is as [Profile.String] gives it.
	Profile string `json:"profile,omitempty"`
	// Summary says what has changed in the profile, in its own terms: "accelerator: at least 80Gi → 141Gi".
	Summary []string `json:"summary,omitempty"`
	// Changes say what that does to the workload.
	Changes []Change `json:"changes,omitempty"`
	// Errors say why the redeploy would be refused.
	Errors field.ErrorList `json:"errors,omitempty"`
}

// Change is one field that differs. A value is a string as it is, any other in
// JSON, and empty where the field is absent. The node selector terms of a need are given in words.
type Change struct {
	Path string `json:"path"`
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
}

// Drift compares a workload with what [Set.Apply] would make of it. A change to
// the profile that leaves this workload as it is, such as a wider range, is no
// drift. The error is for a malformed object.
func (s *Set) Drift(obj runtime.Object) (Drift, error) {
	o, errs := s.open(obj)
	if len(errs) > 0 {
		return Drift{}, errs.ToAggregate()
	}
	if _, done := s.passOver(o); done || o.ref.name == "" && o.record == "" {
		return Drift{State: Unmanaged}, nil
	}
	rec, errs := o.parseRecord()
	if len(errs) > 0 {
		return Drift{}, errs.ToAggregate()
	}

	d := Drift{State: Outdated, Profile: qualified(o.ref.named, o.ref.name)}
	if rec != nil && (o.ref.name == "" || o.ref.name == rec.Profile.Name) {
		d.Profile = rec.Profile.String()
	}
	p, err := s.lookup(o.ref)
	if err != nil {
		d.Errors = unavailable(o, err).Errors
		if errors.Is(err, ErrNotFound) {
			d.State = Deleted
		}
		return d, nil
	}
	if p != nil {
		d.Profile = p.String()
	}
	after := o.clone()
	d.Errors = s.deploy(after, p, true, rec.pins(o), rec).Errors
	if len(d.Errors) == 0 {
		o.removeAnnotation(RecordAnnotation)
		after.removeAnnotation(RecordAnnotation)
		d.Changes = diff(nil, o.Object, after.Object)
	}
	switch {
	case len(d.Errors)+len(d.Changes) > 0:
		versions := s.compare(rec, p)
		d.Summary, d.Changes = versions.summary(), each(d.Changes, versions.inWords)
	case p != nil && !p.Enabled():
		d.State = Disabled
	default:
		d.State = Current
	}
	return d, nil
}

// diff lists the differences between two unstructured values, sorted by path.
func diff(path *field.Path, from, to any) []Change {
	if decode.Equal(from, to) {
		return nil
	}
	var changes []Change
	a, fromMap := from.(map[string]any)
	b, toMap := to.(map[string]any)
	if (fromMap || from == nil) && (toMap || to == nil) {
		for _, key := range keysOf(a, b) {
			changes = append(changes, diff(child(path, key), a[key], b[key])...)
		}
		return changes
	}
	x, _ := from.([]any)
	y, _ := to.([]any)
	// An item of the lists that we edit says little on its own.
	whole := hasSuffix(path, "tolerations", termsField, preferredField)
	if len(x) > 0 && len(x) == len(y) && !whole {
		for i := range x {
			changes = append(changes, diff(path.Index(i), x[i], y[i])...)
		}
		return changes
	}
	if text, ok := to.(string); ok && isAmount(path) && sameQuantity(from, text) {
		return nil
	}
	return []Change{{Path: path.String(), From: show(from), To: show(to)}}
}

// child spells the keys of maps as the rest of Kubernetes does.
func child(path *field.Path, key string) *field.Path {
	if hasSuffix(path, requests, limits, "nodeSelector", "labels", "annotations") {
		return path.Key(key)
	}
	return path.Child(key)
}

func isAmount(path *field.Path) bool {
	return strings.Contains(path.String(), "."+requests+"[") || strings.Contains(path.String(), "."+limits+"[")
}

func hasSuffix(path *field.Path, suffixes ...string) bool {
	text := path.String()
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(text, suffix) })
}

func show(value any) string {
	if text, ok := value.(string); ok || value == nil {
		return text
	}
	text, err := json.Marshal(value)
	if err != nil {
		return fmt.Sprint(value)
	}
	return string(text)
}
