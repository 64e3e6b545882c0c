package profile

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/accel"
	"github.com/hwfit/hwfit/internal/text"
)

const none = "(none)"

// A comparison tells two versions of a profile apart in the profile's own terms.
type comparison struct {
	before, after  *rules
	needWas, needs *accel.Need
}

// compare takes a record or none, and a profile or none.
func (s *Set) compare(rec *record, p *Profile) comparison {
	c := comparison{before: new(rules), after: new(rules)}
	if p != nil {
		c.after, c.needs = s.rulesFor(p, rec, nil), p.doc.Spec.Accelerator
	}
	switch {
	case rec == nil:
	case p.made(rec.text):
		c.before, c.needWas = p.spellingOf(rec.text), c.needs
	default:
		c.before, c.needWas = rec.Profile, rec.Profile.Need
		if c.needWas == nil {
			c.needWas = s.needOf(rec.Profile, p)
		}
	}
	return c
}

// summary returns a line for each field of the profile that differs.
func (c comparison) summary() (lines []string) {
	a, b := c.before, c.after
	if a.Name == "" || b.Name == "" {
		return []string{"profile: " + arrow(a.String(), b.String())}
	}
	add := func(what, from, to string) {
		if from != to {
			lines = append(lines, what+": "+arrow(from, to))
		}
	}
	add("profile", a.String(), b.String())
	for _, name := range keysOf(a.Defaults, b.Defaults) {
		add("default "+string(name), amountIn(a.Defaults, name), amountIn(b.Defaults, name))
	}
	lines = append(lines, c.needChanges()...)
	add("claim template", a.ClaimTemplate, b.ClaimTemplate)
	for _, key := range keysOf(a.NodeSelector, b.NodeSelector) {
		add("node selector "+key, a.NodeSelector[key], b.NodeSelector[key])
	}
	add("tolerations", describeAll(a.Tolerations, describeToleration), describeAll(b.Tolerations, describeToleration))
	if !c.involvesNeed() {
		add("required nodes", describeTerms(a.Required), describeTerms(b.Required))
	}
	add("preferred nodes", describeAll(a.Preferred, describePreference), describeAll(b.Preferred, describePreference))
	add("queue", a.Labels[queueLabel], b.Labels[queueLabel])
	add("priority class", a.Labels[priorityLabel], b.Labels[priorityLabel])
	return lines
}

func (c comparison) involvesNeed() bool { return c.needWas != nil || c.needs != nil }

// needChanges says why the required terms differ, where a need made some of them.
func (c comparison) needChanges() (lines []string) {
	if !c.involvesNeed() || slices.EqualFunc(c.before.Required, c.after.Required, sameTerm) {
		return nil
	}
	was, is := cmp.Or(c.needWas, new(accel.Need)), cmp.Or(c.needs, new(accel.Need))
	if c.needWas == nil || c.needs == nil {
		return []string{"accelerator: " + arrow(was.String(), is.String())}
	}
	add := func(what, from, to string) {
		if from != to {
			lines = append(lines, "accelerator: "+what+" "+arrow(from, to))
		}
	}
	if was.Vendor != "" && is.Vendor != "" {
		add("vendor", string(was.Vendor), string(is.Vendor))
	}
	add("models", text.Few(was.Models, 8), text.Few(is.Models, 8))
	add("at least", was.MinMemory, is.MinMemory)
	add("oldest architecture", was.MinArchitecture, is.MinArchitecture)
	if lines == nil {
		add("label dialects", describeDialects(c.before, was), describeDialects(c.after, is))
	}
	if lines == nil {
		return []string{"required nodes: the profile's node affinity, or the labels that name " + is.String()}
	}
	return lines
}

// inWords replaces the terms in a change to a pod's required affinity, which a need makes too long to read.
func (c comparison) inWords(change Change) Change {
	if !c.involvesNeed() || !strings.HasSuffix(change.Path, termsField) {
		return change
	}
	describe := func(terms string, r *rules, need *accel.Need) string {
		if terms == "" || need == nil {
			return terms
		}
		return fmt.Sprintf("the terms for %s (dialects: %s)", need, describeDialects(r, need))
	}
	change.From, change.To = describe(change.From, c.before, c.needWas), describe(change.To, c.after, c.needs)
	if change.From == change.To {
		change.From = "other terms"
	}
	return change
}

func arrow(from, to string) string { return cmp.Or(from, none) + " → " + cmp.Or(to, none) }

func keysOf[M ~map[K]V, K cmp.Ordered, V any](a, b M) []K {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}

func amountIn(list corev1.ResourceList, name corev1.ResourceName) string {
	if q, ok := list[name]; ok {
		return q.String()
	}
	return ""
}

func describeAll[T any](items []T, describe func(T) string) string {
	return strings.Join(slices.Compact(each(items, describe)), ", ")
}

func describeTerms(terms []term) string { return strings.Join(each(terms, describeTerm), " or ") }

func describeDialects(r *rules, need *accel.Need) string {
	return cmp.Or(strings.Join(slices.Concat(r.Dialects, need.Dialects), ", "), "all")
}
