package rules

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/internal/text"
	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/validate/internal/fix"
	"github.com/hwfit/hwfit/validate/internal/podspec"
	"github.com/hwfit/hwfit/validate/internal/prepare"
	"github.com/hwfit/hwfit/validate/internal/spelling"
)

// checkAlternatives reports required terms about different subjects, such as the GPU
// model and the fabric, where some nodes meet them all and the pod may get one that does not.
func checkAlternatives(c *Context, s *prepare.Set) {
	terms, _ := podspec.NodeAffinity(s.Written)
	if len(terms) < 2 || s.Query == nil || !c.Trial.Ran() || len(podspec.NamedNodes(s.Written)) > 0 {
		return
	}
	choices := c.choicesAmong(terms, c.ownAffinity(s))
	isHardware := func(ch choice) bool { return slices.Contains(ch.subjects, hardware) }
	if len(choices) < 2 || !s.Request.Any && !slices.ContainsFunc(choices, isHardware) {
		return
	}
	merged, ok := merge(choices)
	if !ok {
		return
	}
	edit := fix.RequireInstead(terms, merged, "if it needs both, merge the terms")
	pod := s.Pod.DeepCopy()
	edit.Pod(pod)
	strict, err := placement.Compile(pod)
	if err != nil {
		return
	}
	empty := c.Trial.Before.Cluster.Vacated()
	meetAll := empty.Feasible(strict)
	meetSome := empty.Feasible(s.Query).Without(meetAll)
	if meetAll.Len() == 0 || meetSome.Len() == 0 {
		return
	}
	message := text.Lines(
		c.pod(s, "requires %s, as one of its nodeSelectorTerms is enough", alternativesText(terms)),
		fmt.Sprintf("it may land on %s, and not only on %s, where they hold together",
			c.View.NodesIn(meetSome), c.View.NodesIn(meetAll)))
	c.report(s.Path(podspec.TermsPath), message, c.prove(s, edit))
}

func alternativesText(terms []corev1.NodeSelectorTerm) string {
	return strings.Join(text.Each(terms, func(term corev1.NodeSelectorTerm) string {
		requirements := podspec.InTerms([]corev1.NodeSelectorTerm{term}, nil)
		return strings.Join(text.Each(requirements, podspec.Requirement.String), " and ")
	}), " or ")
}

// A choice is some terms that are real alternatives, as they are about the same subjects.
type choice struct {
	subjects []string
	terms    []corev1.NodeSelectorTerm
}

// choicesAmong groups terms by their subjects. What all of them require tells none apart.
func (c *Context) choicesAmong(terms []corev1.NodeSelectorTerm, own []podspec.Requirement) (choices []choice) {
	subjects := make([][]string, len(terms))
	for _, r := range own {
		lacksIt := func(term corev1.NodeSelectorTerm) bool { return !r.IsAmong(term.MatchExpressions) }
		if r.Site == podspec.InRequired && slices.ContainsFunc(terms, lacksIt) {
			subjects[r.Term] = append(subjects[r.Term], c.subjectOf(r))
		}
	}
	for i, term := range terms {
		if len(subjects[i]) == 0 {
			return nil // a fallback for the others, or a profile's
		}
		isOfTerm := func(subject string) bool { return slices.Contains(subjects[i], subject) }
		j := slices.IndexFunc(choices, func(ch choice) bool { return slices.ContainsFunc(ch.subjects, isOfTerm) })
		if j < 0 {
			j = len(choices)
			choices = append(choices, choice{})
		}
		choices[j].subjects = append(choices[j].subjects, subjects[i]...)
		choices[j].terms = append(choices[j].terms, term)
	}
	return choices
}

// hardware is the subject of every label by which a pod may find its accelerator.
const hardware = "the hardware"

// subjectOf returns a text that is the same for requirements which may be two ways to say one thing.
func (c *Context) subjectOf(r podspec.Requirement) string {
	meant := c.View.Catalog.Meaning(r)
	name := spelling.Fold(r.Key[strings.LastIndex(r.Key, "/")+1:])
	hintsAtGPUs := c.View.Catalog.HintsAtGPUs(corev1.Taint{Key: r.Key, Value: strings.Join(r.Values, " ")})
	namesMachines := podspec.IsPoolKey(r.Key) || r.Key == corev1.LabelHostname ||
		strings.Contains(name, "instance") || strings.Contains(name, "pool")
	switch {
	case !r.NeedsKey():
		return r.String() // a node that one exclusion turns away passes by the other
	case meant.Known, len(meant.Models) > 0, hintsAtGPUs, namesMachines:
		return hardware
	}
	return name
}

// merge returns a term for each way to take one of every choice, unless they are too many to write.
func merge(choices []choice) (merged []corev1.NodeSelectorTerm, ok bool) {
	const most = 8
	merged = make([]corev1.NodeSelectorTerm, 1)
	for _, ch := range choices {
		if len(merged)*len(ch.terms) > most {
			return nil, false
		}
		var next []corev1.NodeSelectorTerm
		for _, first := range merged {
			for _, second := range ch.terms {
				next = append(next, both(first, second))
			}
		}
		merged = next
	}
	return merged, true
}

func both(a, b corev1.NodeSelectorTerm) corev1.NodeSelectorTerm {
	all := slices.Clone(a.MatchExpressions)
	for _, expr := range b.MatchExpressions {
		if r := (podspec.Requirement{NodeSelectorRequirement: expr}); !r.IsAmong(all) {
			all = append(all, expr)
		}
	}
	return corev1.NodeSelectorTerm{MatchExpressions: all, MatchFields: slices.Concat(a.MatchFields, b.MatchFields)}
}
