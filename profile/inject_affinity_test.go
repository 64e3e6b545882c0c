package profile_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hwfit/hwfit/profile"
)

func required(terms string) string {
	return `requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [` + terms + `]}`
}

// terms turns "a b, c" into the terms (a AND b) OR c, in which each label must exist.
func terms(text string) string {
	var out []string
	for term := range strings.SplitSeq(text, ",") {
		var expressions []string
		for key := range strings.FieldsSeq(term) {
			expressions = append(expressions, "{key: "+key+", operator: Exists}")
		}
		if expressions == nil {
			out = append(out, "{}")
		} else {
			out = append(out, "{matchExpressions: ["+strings.Join(expressions, ", ")+"]}")
		}
	}
	return strings.Join(out, ", ")
}

func requiring(text string) string {
	return `affinity: {nodeAffinity: {` + required(terms(text)) + `}}`
}

func affinityProfile(text string) string {
	return document("p", `scheduling: {type: Node, node: {nodeAffinity: {`+required(terms(text))+`}}}`)
}

func TestRequiredAffinityIsANDed(t *testing.T) {
	set := newSet(t, affinityProfile("p, q"))
	for theirs, want := range map[string]string{
		"a":      "a p, a q",
		"a b, c": "a b p, a b q, c p, c q",
		"a, ":    "a p, a q, ", // an empty term matches nothing, and stays so
		"a p, b": "a p, b p, b q",
		"q, p":   "q, p",
	} {
		obj := parse(t, deployment(bare+", "+requiring(theirs)))
		got := accepted(t, set.ApplyNamed(obj, "p"))
		wantAt(t, got, podPath, bare+", "+requiring(want))
		wantSame(t, "after removal", obj, accepted(t, set.ApplyNamed(got, "")))
	}
}

func TestTakingBackEditedAffinity(t *testing.T) {
	set := newSet(t, affinityProfile("p, q"))
	for _, c := range []struct{ original, edited, want string }{
		{"a", "b p, b q", "b"},
		{"a", "a p, a q, c", "a, c"},
		{"a", "a q", "a q"}, // the user has narrowed it
		{"", "q", "q"},
		{"a, a", "a, a", "a, a"},
		{"a", "a", "a"},
		{"a, b p", "c p, c q, b p", "c, b p"},
		{"", "p, q, c", "c"},
		{"", "c p, q c", "c"},
	} {
		pod := bare
		if c.original != "" {
			pod += ", " + requiring(c.original)
		}
		injected := accepted(t, set.ApplyNamed(parse(t, deployment(pod)), "p"))
		affinity := parse(t, "{"+requiring(c.edited)+"}").Object["affinity"]
		edited := with(t, injected, affinity, "spec", "template", "spec", "affinity")
		wantAt(t, accepted(t, set.ApplyNamed(edited, "")), podPath, bare+", "+requiring(c.want))
	}
}

func TestTooManyTerms(t *testing.T) {
	many := func(key string) string { return strings.TrimSuffix(strings.Repeat(key+",", 40), ",") }
	r := newSet(t, affinityProfile(many("p"))).ApplyNamed(parse(t, deployment(bare+", "+requiring(many("a")))), "p")
	wantRefused(t, r, profile.OriginConflict,
		podPath+".affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms: 1600...1024")
}

func TestAffinityThatContradictsTheSelector(t *testing.T) {
	set := newSet(t, green)
	const blue = `{matchExpressions: [{key: pool, operator: In, values: [blue]}]}`
	for terms, want := range map[string]string{
		blue: "[no node can match: profile ml/green selects pool=green, " +
			"which spec.template.spec.affinity.nodeAffinity rules out]",
		blue + `, {matchExpressions: [{key: pool, operator: NotIn, values: [red]}]}`: "[]",
	} {
		r := set.ApplyNamed(parse(t, deployment(bare+`, affinity: {nodeAffinity: {`+required(terms)+`}}`)), "green")
		wantSame(t, terms, want, fmt.Sprint(r.Warnings))
	}
}

func TestNeed(t *testing.T) {
	set := newSet(t, document("p", `accelerator: {models: [mi300x], dialects: [moreh]}`))
	got := accepted(t, set.ApplyNamed(parse(t, deployment(bare)), "p"))
	wantSame(t, "limit", any("1"), follow(got.Object, "/spec/template/spec/containers/0/resources/limits/amd.com~1gpu"))
	wantSame(t, "toleration", any("amd.com/gpu"), follow(got.Object, "/spec/template/spec/tolerations/0/key"))
	affinity := follow(got.Object, "/spec/template/spec/affinity")
	wantWords(t, fmt.Sprint(affinity), "moai.moreh.io/accelerator.model", "mi300x")
}
