// Package fix has the edits that hwfit advises, and proves them: an edit is said
// to make pods fit only after the changed pods were admitted and placed.
package fix

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/hwfit/hwfit/internal/admission"
	"github.com/hwfit/hwfit/internal/text"
	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/validate/internal/podspec"
	"github.com/hwfit/hwfit/validate/internal/prepare"
	"github.com/hwfit/hwfit/validate/internal/simulate"
)

// The cost of an edit is how far it takes the workload from what its author meant.
const (
	Correction = 1 // mends what was plainly a mistake
	Small      = 2
	Modest     = 3
	Large      = 4
	Drastic    = 5
	LastResort = 6
)

// An Edit is one change to a workload or to the cluster.
type Edit struct {
	Cost    int
	Text    string // an imperative phrase
	Snippet string // YAML or a command, or empty
	Lossy   bool   // it gives up something that the workload asks for, and Text says what
	// InProfile says that the change is to be written in the hardware profile, not in the object.
	InProfile bool

	// One of these makes the change, or both do.
	Pod   func(*corev1.Pod)
	Draft func(*simulate.Draft)

	// Later stands in for edits of at least this cost that take time to work out.
	Later func() []Edit
}

// OfPod returns an edit of the workload's pods that needs no snippet.
func OfPod(cost int, sentence string, change func(*corev1.Pod)) Edit {
	return Edit{Cost: cost, Text: sentence, Pod: change}
}

// GivingUp returns the edit as one that gives up something, which the note tells.
func (e Edit) GivingUp(note string) Edit {
	e.Text += " (" + note + ")"
	e.Lossy = true
	return e
}

// snippet writes the edit's snippet, after the fields of the object that it goes under.
func (e Edit) snippet(paths []string) string {
	if e.Snippet == "" || len(paths) == 0 || e.InProfile {
		return e.Snippet
	}
	return text.Lines("under "+strings.Join(paths, " and ")+":", e.Snippet)
}

// Is reports whether two edits say the same.
func (e Edit) Is(other Edit) bool {
	return e.Later == nil && e.Text == other.Text && e.Snippet == other.Snippet
}

// A Fix is a draft, the edits that were made to it, and where its pods then go.
type Fix struct {
	Draft *simulate.Draft
	Plan  simulate.Plan
	Edits []Edit
	Cost  int

	from *Fix // before the last edit
}

// IsLossy reports whether an edit gives up something that the workload asks for.
func (f *Fix) IsLossy() bool {
	return slices.ContainsFunc(f.Edits, func(e Edit) bool { return e.Lossy })
}

// OnlyCorrects reports whether every edit mends a plain mistake.
func (f *Fix) OnlyCorrects() bool { return f.Cost == Correction*len(f.Edits) }

// maxDrafts is for one object, so that one with thousands of faults takes linear time.
const maxDrafts = 256

// A Prover tries edits on the object of one trial.
type Prover struct {
	Trial  *simulate.Trial
	drafts int
}

// Try makes one more edit, and places the pods. It returns nil if the edit changes nothing,
// if too many were tried, or if the API server, the profile or a policy would refuse it.
func (p *Prover) Try(old *Fix, e Edit) *Fix {
	p.drafts++
	if p.drafts > maxDrafts {
		return nil
	}
	d := &simulate.Draft{Cluster: old.Draft.Cluster, Parts: slices.Clone(old.Draft.Parts), Groups: old.Draft.Groups}
	f := &Fix{Draft: d, Cost: old.Cost + e.Cost, from: old}
	f.Edits = append(slices.Clip(old.Edits), e)
	if e.Draft != nil {
		d.Cluster = d.Cluster.Fork()
		e.Draft(d)
	}
	if e.Pod != nil && !p.editPods(f, e.Pod) {
		return nil
	}
	f.Plan = p.Trial.Place(d)
	return f
}

// editPods reports whether a change alters some pods of a fix, and none is then refused.
func (p *Prover) editPods(f *Fix, change func(*corev1.Pod)) (altered bool) {
	for i, before := range f.Draft.Parts {
		if before.Written == nil {
			continue
		}
		pod := before.Written.DeepCopy()
		change(pod)
		if equality.Semantic.DeepEqual(pod, before.Written) {
			continue
		}
		s := p.Trial.Object.Sets[i]
		part, ok := p.admit(s, pod, before.Count)
		if !ok {
			return false
		}
		f.Draft.Parts[i] = part
		altered = true
	}
	return altered
}

// admit takes an edited pod through all that could refuse it.
func (p *Prover) admit(s *prepare.Set, pod *corev1.Pod, count int) (simulate.Part, bool) {
	t := p.Trial
	if len(admission.Validate(pod)) > 0 || !p.withinProfile(s, pod) {
		return simulate.Part{}, false
	}
	admitted := s.Admit(t.View, pod)
	if len(admitted.Refusals) > 0 {
		return simulate.Part{}, false
	}
	if _, short := t.Before.Quota.Check(admitted.Pod, count); len(short) > len(t.Quota[s.Index].Shortfalls) {
		return simulate.Part{}, false
	}
	query, err := t.Object.Compile(s, admitted.Pod)
	pods := placement.PodSet{Query: query, Count: count}
	return simulate.Part{PodSet: pods, Written: pod, Admitted: admitted.Pod}, err == nil
}

func (p *Prover) withinProfile(s *prepare.Set, pod *corev1.Pod) bool {
	applied, main := p.Trial.Object.Profile.Profile, s.Source.Main
	if applied == nil || s.Source.Auxiliary || main < 0 {
		return true
	}
	now, before := pod.Spec.Containers[main].Resources, s.Written.Spec.Containers[main].Resources
	return equality.Semantic.DeepEqual(now, before) || len(applied.Check(now, nil)) == 0
}

// Text writes a fix, and how many pods fit with it.
func (p *Prover) Text(f *Fix) string {
	sentence := strings.Join(slices.Compact(text.Each(f.Edits, func(e Edit) string { return e.Text })), " and ")
	changed, snippets := p.changes(f)
	if len(p.Trial.Object.Sets) > 1 && len(changed) > 0 {
		sentence = "for the " + strings.Join(changed, " and ") + " pods, " + sentence
	}
	switch placed := f.Plan.Placed(); placed {
	case 0:
	case 1:
		sentence += ", and the pod fits"
	case 2:
		sentence += ", and both pods fit"
	default:
		sentence += fmt.Sprintf(", and all %d pods fit", placed)
	}
	return text.Lines(sentence, text.Lines(snippets...))
}

// changes returns the names of the sets whose pods a fix edits, and the snippet of each edit.
func (p *Prover) changes(f *Fix) (sets, snippets []string) {
	for ; f.from != nil; f = f.from {
		var paths []string
		for i, part := range f.Draft.Parts {
			if s, before := p.Trial.Object.Sets[i], f.from.Draft.Parts[i].Written; part.Written != before {
				sets = append(sets, s.Source.Name)
				paths = append(paths, text.Each(podspec.ChangedFields(before, part.Written), s.Path)...)
			}
		}
		snippets = slices.Insert(snippets, 0, f.Edits[len(f.Edits)-1].snippet(slices.Compact(paths)))
	}
	return text.Distinct(sets), snippets
}

// untried writes an edit of a set without a word on whether the pods then fit.
func untried(s *prepare.Set, e Edit) string {
	pod := s.Written.DeepCopy()
	if e.Pod != nil {
		e.Pod(pod)
	}
	return text.Lines(e.Text, e.snippet(text.Each(podspec.ChangedFields(s.Written, pod), s.Path)))
}

// First returns the text of the first of some edits after which every pod of a
// set is placed, or "". With no nodes to place them on, it is the first edit's.
func (p *Prover) First(s *prepare.Set, edits ...Edit) string {
	t := p.Trial
	if len(edits) == 0 {
		return ""
	}
	if !t.Ran() || !t.View.HasNodes() {
		return untried(s, edits[0])
	}
	start := &Fix{Draft: t.DraftOf(t.Before.Cluster, t.Plan, s.Index)}
	for _, e := range edits {
		if f := p.Try(start, e); f != nil && f.Plan.IsComplete() {
			return p.Text(f)
		}
	}
	return ""
}
