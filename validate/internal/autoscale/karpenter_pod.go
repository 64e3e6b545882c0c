package autoscale

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/validate/internal/podspec"
)

// An attempt is one reading of a pod's wishes.
type attempt struct {
	term term
	// heedsSoftTaints says that a PreferNoSchedule taint keeps the pod out.
	heedsSoftTaints bool
}

// relaxations yields the attempts that Karpenter makes, in order. It starts with the heaviest
// preference, and gives up all required terms but the last, for good, before any preference.
func (p *Pod) relaxations(yield func(attempt) bool) {
	if len(p.terms) == 0 {
		return
	}
	last := p.terms[len(p.terms)-1]
	for _, t := range p.terms {
		if len(p.preferred) > 0 {
			t = slices.Concat(t, p.preferred[0])
		}
		if !yield(attempt{t.merged(), true}) {
			return
		}
	}
	for i := range p.preferred {
		t := last
		if i+1 < len(p.preferred) {
			t = slices.Concat(last, p.preferred[i+1])
		}
		if !yield(attempt{t.merged(), true}) {
			return
		}
	}
	yield(attempt{term: last.merged()})
}

// merged returns a term with one requirement for each key, as Karpenter holds it.
func (t term) merged() term {
	if len(t) < 2 {
		return t
	}
	out := make(term, 0, len(t))
	for _, r := range t {
		if i := slices.IndexFunc(out, func(old requirement) bool { return old.key == r.key }); i >= 0 {
			out[i].values = out[i].intersect(r.values).inferAbsence()
		} else {
			out = append(out, r)
		}
	}
	return out
}

// inferAbsence returns what Karpenter makes of an intersection. It keeps only the values, and so
// takes a set with none for DoesNotExist, and one that rules some out for NotIn.
func (v values) inferAbsence() values {
	if v.numeric {
		bounds := v
		bounds.listed = nil
		v.listed = bounds.filter(v.listed)
	}
	v.absent = v.except == (len(v.listed) > 0)
	return v
}

// Misread reports whether the pod may be unable to use the node, as Karpenter has merged its
// requirements into others. Karpenter takes the pod to be served, and tries nothing else.
func (o *Offer) Misread() (Refusal, bool) {
	if !o.Pool.isKarpenter() {
		return Refusal{}, false
	}
	r := Refusal{Pool: o.Pool}
	isAnyUsable := false
	for _, c := range o.candidates {
		if c.pods < int64(o.Pods) {
			continue
		}
		if unmet := o.unmet(c.machine); unmet != nil {
			r.Cause, r.Requirement = Misread, unmet.written
		} else {
			isAnyUsable = true
		}
	}
	if r.Cause == Misread && isAnyUsable {
		r.Doubt = "which instance type " + o.Pool.String() + " chooses, as the pod cannot use them all"
	}
	return r, r.Cause == Misread
}

// unmet returns a requirement that a node of some size fails, or nil if it meets one of the pod's terms.
func (o *Offer) unmet(m *machine) (unmet *requirement) {
	fails := func(r requirement) bool {
		if o.Pool.isMachineKey(r.key) {
			return !r.matches(m.labels, r.key)
		}
		if value, ok := o.Pool.fixed[r.key]; ok {
			return !r.has(value)
		}
		if choices := o.choices(r.key); len(choices) > 0 {
			return !r.has(choices[0])
		}
		return !r.absent
	}
	for _, t := range o.pod.terms {
		i := slices.IndexFunc(t, fails)
		if i < 0 {
			return nil
		}
		unmet = &t[i]
	}
	return unmet
}

// ignores says why Karpenter passes a pod over, or returns "".
func (p *provider) ignores(pod *Pod) string {
	if len(pod.spec.ResourceClaims) > 0 {
		return "starts no node for a pod with resource claims, unless Karpenter runs with ignore-dra-requests off"
	}
	if pod.hasFields {
		return "starts no node for a pod whose affinity has matchFields"
	}
	if pod.shunsKarpenter() {
		return "starts no node for a pod whose selector, first term and heaviest preference leave no value of " +
			nodePoolKey
	}
	for _, t := range pod.terms {
		if i := slices.IndexFunc(t, p.refuses); i >= 0 {
			written := podspec.Requirement{NodeSelectorRequirement: t[i].written}
			return fmt.Sprintf("starts no node for a pod that has %s in any term, which Karpenter refuses", written)
		}
	}
	return ""
}

// refuses reports whether a pod's requirement fails Karpenter's validation.
func (p *provider) refuses(r requirement) bool {
	switch r.key {
	case corev1.LabelHostname:
		return true
	case capacityTypeKey:
		return !r.except && len(r.listed) > 0 && !slices.ContainsFunc(r.listed, capacityTypes.has)
	case nodePoolKey:
		return false
	}
	domain := podspec.Domain(r.key)
	isRestricted := slices.ContainsFunc(p.restricted, func(own string) bool {
		parent, isWithin := strings.CutSuffix(domain, own)
		return isWithin && (parent == "" || strings.HasSuffix(parent, "."))
	})
	_, isOpen := p.open[r.key]
	return isRestricted && !p.machineKeys[r.key] && (!isOpen || domain == "karpenter.sh")
}

// shunsKarpenter reports whether the first that Karpenter reads of a pod leaves no value for the label of its pools.
func (p *Pod) shunsKarpenter() bool {
	t := p.terms[0]
	if len(p.preferred) > 0 {
		t = slices.Concat(t, p.preferred[0])
	}
	return slices.ContainsFunc(t.merged(), func(r requirement) bool {
		return r.key == nodePoolKey && !r.except && len(r.listed) == 0
	})
}
