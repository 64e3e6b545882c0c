package explain

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/hwfit/hwfit/internal/admission"
	"github.com/hwfit/hwfit/internal/text"
	"github.com/hwfit/hwfit/validate/internal/fix"
	"github.com/hwfit/hwfit/validate/internal/kueue"
	"github.com/hwfit/hwfit/validate/internal/podspec"
	"github.com/hwfit/hwfit/validate/internal/prepare"
	"github.com/hwfit/hwfit/validate/internal/simulate"
	"github.com/hwfit/hwfit/validate/internal/spelling"
)

// A queueRemedy is one edit of an object in a queue, or of Kueue's objects. It is proved by a whole new trial.
type queueRemedy struct {
	text, snippet string
	object        func(*prepare.Object) *prepare.Object
	queues        *kueue.Edit
	isLossy       bool
}

func ofQueues(edits ...kueue.Edit) (all []queueRemedy) {
	for _, e := range edits {
		all = append(all, queueRemedy{text: e.Text, snippet: e.Snippet, queues: &e})
	}
	return all
}

// ofPods makes a remedy of an edit of some pod sets.
func ofPods(t *simulate.Trial, sets []int, e fix.Edit) queueRemedy {
	r := queueRemedy{text: e.Text, snippet: e.Snippet, isLossy: e.Lossy}
	first := t.Queue.Object.Sets[sets[0]]
	if len(t.Object.Sets) > len(sets) {
		r.text = "for the " + first.Source.Name + " pods, " + r.text
	}
	edit := func(s *prepare.Set) *corev1.Pod {
		pod := s.Written.DeepCopy()
		e.Pod(pod)
		return pod
	}
	paths := text.Each(podspec.ChangedFields(first.Written, edit(first)), first.Path)
	if r.snippet != "" && len(paths) > 0 {
		r.snippet = text.Lines("under "+strings.Join(paths, " and ")+":", r.snippet)
	}
	r.object = func(o *prepare.Object) *prepare.Object {
		return o.With(t.View, func(s *prepare.Set) {
			if pod := edit(s); slices.Contains(sets, s.Index) && len(admission.Validate(pod)) == 0 {
				s.Written = pod
			}
		})
	}
	return r
}

func (r *queueRemedy) try(t *simulate.Trial) *simulate.Trial {
	o := t.Queue.Object
	if r.object != nil {
		o = r.object(o)
	}
	return t.Edited(o, r.queues)
}

// A queueFix is some remedies, and the trial after them.
type queueFix struct {
	remedies []queueRemedy
	trial    *simulate.Trial
}

func (f queueFix) with(r queueRemedy) queueFix {
	return queueFix{append(slices.Clip(f.remedies), r), r.try(f.trial)}
}

func (f queueFix) String() string {
	t, pods := f.trial, 0
	sentence := strings.Join(text.Each(f.remedies, func(r queueRemedy) string { return r.text }), " and ")
	var flavors []string
	for i, s := range t.Queue.Object.Sets {
		pods += s.Count
		flavors = append(flavors, slices.Sorted(maps.Keys(t.Queue.Sets[i].Flavors))...)
	}
	on := ""
	flavors = text.Distinct(flavors)
	if len(flavors) > 0 {
		on = " on the " + text.Plural(len(flavors), "flavor") + " " + text.Names(flavors)
	}
	switch {
	case !t.Runs():
		sentence += ", and the workload is admitted" + on + ", though its pods are not all placed"
	case t.Queue.State == simulate.Waits:
		sentence += ", and the workload is admitted" + on + " once quota is free"
	case !t.Ran() || !t.View.HasNodes() || len(t.Plan.Unknown) > 0:
		sentence += ", and the workload is admitted" + on
	case slices.ContainsFunc(t.Object.Sets, func(s *prepare.Set) bool { return len(t.NewNodes(s)) > 0 }):
		sentence += ", and " + allFit(pods) + on + " once nodes are started"
	default:
		sentence += ", and " + allFit(pods) + on
	}
	return text.Lines(sentence, text.Lines(text.Each(f.remedies, func(r queueRemedy) string { return r.snippet })...))
}

func allFit(pods int) string {
	switch pods {
	case 1:
		return "the pod fits"
	case 2:
		return "both pods fit"
	}
	return fmt.Sprintf("all %d pods fit", pods)
}

// tryRemedies returns the text of the first remedy with which the pods run.
func tryRemedies(t *simulate.Trial, remedies []queueRemedy) []string {
	for _, r := range remedies[:min(len(remedies), maxTrials)] {
		f := queueFix{trial: t}.with(r)
		if f.trial.Runs() && f.trial.Queue.State <= t.Queue.State {
			return []string{f.String()}
		}
	}
	return nil
}

// searchQueue returns up to two fixes of an object that is never admitted, those with the fewest edits first.
// If with none the pods run, it returns one with which they are at least admitted.
func searchQueue(t *simulate.Trial) string {
	s := &queueSearch{open: []queueFix{{trial: t}}}
	for ; len(s.open) > 0 && len(s.works) == 0; s.open = s.open[1:] {
		s.extend(s.open[0])
	}
	fixes := append(text.Each(s.works, queueFix.String), fewerPods(t))
	switch i := slices.IndexFunc(s.admitted, func(f queueFix) bool { return !f.raisesQuota() }); {
	case len(s.works) > 0:
	case i >= 0:
		fixes = append(fixes, s.admitted[i].String())
	case len(s.admitted) > 0:
		fixes = append(fixes, "add nodes as well as quota, as more quota alone lets in pods that then find no node")
	}
	if obstacle := t.Queue.Obstacle; obstacle != nil {
		fixes = append(fixes, obstacle.Advice)
	}
	return anyOf(fixes)
}

// A queueSearch tries remedies, breadth first.
type queueSearch struct {
	open     []queueFix
	works    []queueFix
	admitted []queueFix // their pods are not all placed
	trials   int
}

// extend tries each remedy that may follow some others.
func (s *queueSearch) extend(from queueFix) {
	const mostEdits = 3
	for _, r := range queueRemedies(from.trial) {
		s.trials++
		isRepeat := slices.ContainsFunc(from.remedies, func(old queueRemedy) bool { return old.text == r.text })
		if s.trials > maxTrials || isRepeat || len(s.works) == 2 || len(s.works) > 0 && r.isLossy {
			continue
		}
		f := from.with(r)
		q := f.trial.Queue
		if f.trial.Runs() {
			s.works = append(s.works, f)
			continue
		}
		if q != nil && q.State <= simulate.Waits && q.Obstacle == nil {
			s.admitted = append(s.admitted, f)
		}
		if q != nil && len(f.remedies) < mostEdits {
			s.open = append(s.open, f)
		}
	}
}

func (f queueFix) raisesQuota() bool {
	return slices.ContainsFunc(f.remedies, func(r queueRemedy) bool { return r.queues != nil && r.queues.RaisesQuota })
}

// anyOf joins the fixes that are not empty.
func anyOf(fixes []string) string {
	return strings.Join(slices.DeleteFunc(fixes, func(s string) bool { return s == "" }), "\nor ")
}

// fewerPods returns the fix that runs only the pods that are admitted and placed now, or "".
func fewerPods(t *simulate.Trial) string {
	q := t.Queue
	if q.Obstacle != nil || len(q.Object.Sets) > 1 || q.Object.Sets[0].Source.CountPath == nil || !t.View.HasNodes() {
		return ""
	}
	s := q.Object.Sets[0]
	step, noun := s.Step()
	if pods, _ := t.QueueCapacity(0); pods >= step && pods < s.Count {
		const format = "lower %s to run %s, for which there are both quota and nodes now"
		return fmt.Sprintf(format, s.CountField(), text.Count(pods/step, noun))
	}
	return ""
}

// queueRemedies returns those that answer what a trial has found, the ones that give something up last.
func queueRemedies(t *simulate.Trial) (all []queueRemedy) {
	q := t.Queue
	switch {
	case q.Obstacle != nil:
		return append(relabellings(q), ofQueues(q.Obstacle.Edits...)...)
	case q.State <= simulate.Waits && len(t.Failures) > 0:
		return flavorRemedies(t, t.Failures[0])
	case q.Refusal == nil:
		return nil
	}
	var lossy []queueRemedy
	for i := range q.Refusal.Misfits {
		m := &q.Refusal.Misfits[i]
		for _, r := range misfitRemedies(t, m) {
			if r.isLossy {
				lossy = append(lossy, r)
			} else {
				all = append(all, r)
			}
		}
	}
	return slices.Concat(all, ofQueues(q.Refusal.Edits(q.Left)...), lossy)
}

// relabellings name another queue or priority class, the likeliest first.
func relabellings(q *simulate.Queueing) (all []queueRemedy) {
	const most = 4
	key, choices := q.Obstacle.Label, q.Obstacle.Choices
	if meant := spelling.Closest(q.Object.Queue.Meta.Labels[key], choices); meant != "" {
		choices = []string{meant}
	}
	for _, value := range choices[:min(len(choices), most)] {
		relabel := func(o *prepare.Object) *prepare.Object {
			edited := *o
			edited.Queue.Meta = &metav1.ObjectMeta{
				Labels:      labels.Merge(o.Queue.Meta.Labels, labels.Set{key: value}),
				Annotations: o.Queue.Meta.Annotations,
			}
			edited.Queue.Queue = cmp.Or(edited.Queue.Meta.Labels[kueue.QueueLabel], o.Queue.Queue)
			return &edited
		}
		all = append(all, queueRemedy{text: "set the label " + key + " to " + value, object: relabel})
	}
	return all
}

func misfitRemedies(t *simulate.Trial, m *kueue.Misfit) (all []queueRemedy) {
	q := t.Queue
	s := q.Object.Sets[q.RefusedSets[m.Set]]
	var edits []fix.Edit
	if taints := q.Refusal.Taints(m); len(taints) > 0 {
		all = append(all, ofPods(t, q.RefusedSets, fix.Tolerate(t.View.Catalog, taints)))
		all = append(all, flavorToleration(t, m.Flavor, taints))
	}
	switch asks := topologyAnnotation(s); m.Cause {
	case kueue.Unselected:
		key := q.Refusal.Conflict(m)
		if r, ok := conflicting(s, key); ok {
			by := r.With(key, m.Flavor.NodeLabels[key])
			replace := fix.Replace(r, by, fix.Large, fmt.Sprintf("ask for %s in place of %s", by, r))
			if spelling.Respell(strings.Join(r.Values, ","), by.Values) == "" {
				replace = replace.GivingUp("those are other nodes")
			}
			edits = append(edits, replace)
		}
	case kueue.NeedsTopology:
		edits = append(edits, annotate("", kueue.UnconstrainedTopology, "true"))
	case kueue.NoLevel:
		for _, level := range slices.Backward(m.Levels()) {
			edits = append(edits, annotate(asks, asks, level))
		}
	case kueue.NoTopology:
		edits = append(edits, annotate(asks, "", "").GivingUp("the pods may then be far apart"))
	case kueue.NoDomain:
		if asks == kueue.RequiredTopology {
			prefer := annotate(asks, kueue.PreferredTopology, s.Written.Annotations[asks])
			edits = append(edits, prefer.GivingUp("the pods may then be further apart"))
		}
	}
	for _, e := range edits {
		all = append(all, ofPods(t, []int{s.Index}, e))
	}
	return all
}

func flavorToleration(t *simulate.Trial, f *kueue.Flavor, taints []corev1.Taint) queueRemedy {
	var pod corev1.Pod
	e := fix.Tolerate(t.View.Catalog, taints)
	e.Pod(&pod)
	return ofQueues(kueue.Tolerate(f, pod.Spec.Tolerations, e.Snippet))[0]
}

// conflicting returns what a pod requires of a label.
func conflicting(s *prepare.Set, key string) (podspec.Requirement, bool) {
	all := podspec.Requirements(s.Written)
	i := slices.IndexFunc(all, func(r podspec.Requirement) bool {
		return r.Key == key && r.Site != podspec.InPreferred
	})
	if i < 0 {
		return podspec.Requirement{}, false
	}
	return all[i], true
}

// topologyAnnotation returns the one by which a pod asks for a level, or "".
func topologyAnnotation(s *prepare.Set) string {
	for _, key := range []string{kueue.RequiredTopology, kueue.PreferredTopology, kueue.UnconstrainedTopology} {
		if _, ok := s.Written.Annotations[key]; ok {
			return key
		}
	}
	return ""
}

// annotate returns the edit that replaces an annotation of the pod template. Either key may be empty.
func annotate(old, key, value string) fix.Edit {
	sentence := fmt.Sprintf("annotate the pod template with %s: %q", key, value)
	switch {
	case key == "":
		sentence = "remove the annotation " + old
	case old != "" && old != key:
		sentence = fmt.Sprintf("write the annotation %s in place of %s", key, old)
	}
	return fix.OfPod(fix.Modest, sentence, func(pod *corev1.Pod) {
		delete(pod.Annotations, old)
		if key != "" {
			metav1.SetMetaDataAnnotation(&pod.ObjectMeta, key, value)
		}
	})
}

// flavorRemedies are for pods that are admitted on a flavor whose nodes do not take them. They
// mend the flavor, or have the pods ask for another one.
func flavorRemedies(t *simulate.Trial, f *simulate.Failure) (all []queueRemedy) {
	q := t.Queue
	if q.Shown == nil {
		return nil
	}
	s := t.Object.Sets[f.Sets[0]]
	for _, flavor := range q.Shown[s.Index].Flavors {
		if edit, ok := kueue.Respell(flavor, t.View.Fleet); ok {
			all = append(all, ofQueues(edit)...)
		}
		if taints := kueue.UnlistedTaints(flavor, t.View.Fleet); len(taints) > 0 && !podsTolerate(s, taints) {
			all = append(all, flavorToleration(t, flavor, taints))
		}
		for _, other := range t.View.Queues.FlavorsOf(q.ClusterQueue) {
			if key := distinguishing(other, flavor); key != "" {
				sentence := "add this nodeSelector, which has Kueue pass over the flavor " + flavor.Name
				all = append(all, ofPods(t, f.Sets, fix.AddSelector(key, other.NodeLabels[key], sentence)))
			}
		}
	}
	return all
}

func podsTolerate(s *prepare.Set, taints []corev1.Taint) bool {
	return len(s.Query.Untolerated(&corev1.Node{Spec: corev1.NodeSpec{Taints: taints}})) == 0
}

// distinguishing returns a key for which two flavors have different values, or "".
func distinguishing(wanted, avoid *kueue.Flavor) string {
	for _, key := range slices.Sorted(maps.Keys(wanted.NodeLabels)) {
		if value, ok := avoid.NodeLabels[key]; ok && value != wanted.NodeLabels[key] {
			return key
		}
	}
	return ""
}
