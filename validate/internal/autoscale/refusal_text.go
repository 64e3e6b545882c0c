package autoscale

import (
	"cmp"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/internal/text"
	"github.com/hwfit/hwfit/validate/internal/podspec"
)

// String says what the pool does not do, or does.
func (r Refusal) String() string { return r.Pool.String() + " " + r.Reason() }

// Reason is [Refusal.String] without the pool's name. It is empty if there is only a doubt.
func (r Refusal) Reason() string {
	p, key := r.Pool, r.Requirement.Key
	switch r.Cause {
	case NotChosen:
		return "serves only pods that select it by " + p.chosenBy
	case NoMachine:
		return "allows none of the instance types in the catalog"
	case Mismatch:
		return r.mismatch()
	case NotOffered:
		return strings.TrimSuffix(fmt.Sprintf("starts no node that offers %s: %s", r.Resource, r.whyNotOffered()), ": ")
	case Undeclared:
		return "does not declare the label " + key
	case Tainted:
		taints := text.Each(r.Taints, func(t corev1.Taint) string { return t.ToString() })
		return fmt.Sprintf("has the %s %s, which the pod does not tolerate",
			text.Plural(len(taints), "taint"), text.Names(taints))
	case TooLarge:
		return r.tooLarge()
	case TooFewValues:
		return fmt.Sprintf("has minValues: %d for %s, and the pod leaves it fewer", r.minValues.least, r.minValues.key)
	case Preference:
		return "meets only a required term that Karpenter gives up before it gives up a preference " +
			"or tolerates a PreferNoSchedule taint"
	case Misread:
		return fmt.Sprintf("starts a node that fails %s, as Karpenter merges that with the other requirements "+
			"and preferences on its key", podspec.Requirement{NodeSelectorRequirement: r.Requirement})
	case OverLimit:
		return r.overLimit()
	}
	return r.detail
}

func (r Refusal) mismatch() string {
	wanted := podspec.Requirement{NodeSelectorRequirement: r.Requirement}
	has := r.Pool.Values(wanted.Key)
	if len(has) == 0 || len(valuesOf(r.Requirement).filter(has)) > 0 {
		return fmt.Sprintf("starts no node that also meets %s", wanted)
	}
	return fmt.Sprintf("does not meet %s: it has %s", wanted, text.Few(has, 5))
}

func (r Refusal) whyNotOffered() string {
	switch p := r.Pool; {
	case p.isKarpenter() && !p.provider.knows(r.Resource):
		return "Karpenter knows of no instance type that does, unless a NodeOverlay adds it"
	case r.Resource == corev1.ResourceEphemeralStorage && p.provider == nil && p.Like == "":
		return "at zero it needs the annotation " + capacityPrefix + "ephemeral-disk"
	case strings.Contains(string(r.Resource), "gpu"):
		return p.flaw
	}
	return ""
}

func (r Refusal) tooLarge() string {
	amount := func(milli int64) string { return podspec.Amount(r.Resource, max(milli, 0)) }
	size := "a new node"
	if r.room.name != "" {
		size = r.room.name
	}
	line := fmt.Sprintf("has no node large enough: %s leaves at most %s of %s, and the pod asks for %s",
		size, amount(r.Most), r.Resource, amount(r.Request))
	if allocatable := r.room.allocatable[r.Resource]; allocatable > r.Most {
		line += fmt.Sprintf(" (of %s allocatable, DaemonSets take %s: %s)",
			amount(allocatable), amount(allocatable-r.Most), text.Names(r.room.daemons))
	}
	return line
}

func (r Refusal) overLimit() string {
	l := r.limit
	amount := func(milli int64) string { return podspec.Amount(l.resource, milli) }
	field := strings.TrimSuffix(r.Limit(), " of "+r.Pool.String())
	line := fmt.Sprintf("is at its limit: %s is %s, with %s in use", field, amount(l.most), amount(l.most-r.left))
	if r.room == nil || r.left <= 0 {
		return line
	}
	return fmt.Sprintf("%s; it counts whole nodes, and the smallest that would do (%s) has %s",
		line, cmp.Or(r.room.name, "its one size"), amount(r.room.counts(l.resource)))
}

// Limit names the limit of a refusal whose cause is [OverLimit].
func (r Refusal) Limit() string { return r.limit.field + " of " + r.limit.owner }
