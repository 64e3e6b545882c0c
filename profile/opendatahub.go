package profile

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hwfit/hwfit/internal/text"
	"github.com/hwfit/hwfit/workload"
)

// CompareWithOpenDataHub says what Open Data Hub's own webhook would do with a new
// workload otherwise than [Set.Apply] does. Each sentence starts with "would".
//
// There is nothing to say unless the workload names a profile in Open Data Hub's
// format. One in kube-public is taken for Alauda AI's, whose webhook is another.
func (s *Set) CompareWithOpenDataHub(obj runtime.Object) []string {
	o, errs := s.open(obj)
	if len(errs) > 0 {
		return nil
	}
	if _, done := s.passOver(o); done {
		return nil
	}
	p, _ := s.lookup(o.ref)
	if p == nil || p.format == native || p.format == legacyHardware || p.Namespace() == metav1.NamespacePublic {
		return nil
	}
	before, errs := s.readPods(o)
	if len(errs) > 0 {
		return nil
	}
	theirs := &theirWebhook{set: s, profile: p, obj: o.clone()}
	if refusal := theirs.refusal(); refusal != "" {
		return []string{refusal}
	}
	theirs.inject(before)
	ours := s.Apply(o.Unstructured)
	if ours.Object == nil {
		return theirs.admits(ours.Errors)
	}
	return theirs.differences(before, &object{Unstructured: ours.Object})
}

// theirPods says where Open Data Hub's webhooks edit each kind that they serve.
var theirPods = map[string]workload.Location{
	"InferenceService.serving.kserve.io":    workload.At("spec", "predictor"),
	"LLMInferenceService.serving.kserve.io": workload.At("spec", "template"),
	"Notebook.kubeflow.org":                 workload.At("spec", "template", "spec"),
}

// theirWebhook plays those of odh-model-controller and workbenches-operator, from Open Data Hub 3.5 on.
type theirWebhook struct {
	set     *Set
	profile *Profile
	obj     *object // a copy, which it edits
}

func (t *theirWebhook) serves() bool { return !theirPods[t.obj.kind.String()].IsZero() }

// refusal says why it does not find the profile, or is empty.
func (t *theirWebhook) refusal() string {
	p, ref := t.profile, t.obj.ref
	namespace := cmp.Or(ref.named, ref.own, t.set.options.Namespace)
	switch {
	case !t.serves():
		return ""
	case p.format == legacyAccelerator:
		return fmt.Sprintf("would refuse it, as it reads no AcceleratorProfile: "+
			"name the HardwareProfile %[1]s-serving or %[1]s-notebooks that %[1]s is migrated to", p.Name())
	case p.Namespace() == "" || p.Namespace() == namespace:
		return ""
	}
	where := "the workload's own namespace"
	if namespace != "" {
		where = "the namespace " + namespace
	}
	return fmt.Sprintf("would refuse it, as it looks for the profile %s only in %s: add the annotation %s: %s",
		p.Name(), where, NamespaceAnnotation, p.Namespace())
}

// inject edits one pod at most. It heeds neither the range nor what the pod inherits.
func (t *theirWebhook) inject(w *workload.Workload) {
	obj, r, at := t.obj.Object, t.profile.rules, theirPods[t.obj.kind.String()]
	i := slices.IndexFunc(w.PodSets, func(set workload.PodSet) bool { return set.Spec.Equal(at) })
	if !t.serves() || i < 0 || w.Kind.Kind == "Notebook" && !t.findsMain(&w.PodSets[i]) {
		return
	}
	// The object has been read, so none of these edits meets a wrong type.
	if set := &w.PodSets[i]; t.findsMain(set) {
		t.fill(set.Resources)
		if r.ClaimTemplate != "" {
			(&injection{obj: t.obj, rules: r}).claim(set, new(podEdits))
		}
	}
	if queue := t.profile.Queue(); queue != "" {
		_, _ = setKeys(obj, workload.At("metadata", "labels"), pairs{queueLabel: queue})
	}
	_, _ = setKeys(obj, at.Child("nodeSelector"), r.NodeSelector)
	_, own, _ := typedList[corev1.Toleration](obj, at.Child("tolerations"))
	_, _ = appendItems(obj, at.Child("tolerations"), own, r.Tolerations, sameToleration)
}

// findsMain reports whether it knows the main container of a pod by its place or its name.
func (t *theirWebhook) findsMain(set *workload.PodSet) bool {
	if set.Main < 0 {
		return false
	}
	name := set.Declared.Containers[set.Main].Name
	switch t.obj.kind.Kind {
	case "Notebook":
		return len(set.Declared.Containers) == 1 || name == t.obj.GetName()
	case "LLMInferenceService":
		return name == "main"
	}
	return !strings.HasPrefix(set.Resources.String(), "spec.predictor.containers")
}

// fill gives a missing request the default, and a missing limit the request.
func (t *theirWebhook) fill(resources workload.Location) {
	for name, amount := range t.profile.rules.Defaults {
		var value any = amount.String()
		for _, side := range [...]string{requests, limits} {
			at := resources.Child(side, string(name))
			if own, ok := at.Get(t.obj.Object); ok {
				value = own
			}
			_, _ = at.Set(t.obj.Object, value)
		}
	}
}

// admits says which of our refusals it does not make.
func (t *theirWebhook) admits(refusals field.ErrorList) (lines []string) {
	if !t.serves() {
		return nil
	}
	for _, refusal := range refusals {
		switch {
		case refusal.Origin == OriginBounds:
			lines = append(lines, "would admit it, as only the dashboard keeps to a profile's range")
		case refusal.Origin == OriginDisabled:
			lines = append(lines, "would admit it, as only the dashboard heeds that a profile is disabled")
		case refusal.Origin == OriginConflict && strings.Contains(refusal.Field, ".nodeSelector["):
			lines = append(lines, "would admit it, and overwrite "+refusal.Field)
		}
	}
	return text.Distinct(lines)
}

// differences compares its result with ours.
func (t *theirWebhook) differences(before *workload.Workload, ours *object) (lines []string) {
	wanted, _ := t.set.readPods(ours)
	got, _ := t.set.readPods(t.obj)
	if wanted == nil || got == nil ||
		len(wanted.PodSets) != len(got.PodSets) || len(got.PodSets) != len(before.PodSets) {
		return nil
	}
	var untouched []string
	for i := range wanted.PodSets {
		switch want, have := &wanted.PodSets[i], &got.PodSets[i]; {
		case samePlacement(want, have):
		case samePlacement(&before.PodSets[i], have):
			untouched = append(untouched, want.Name)
		default:
			lines = slices.Concat(lines, t.resourceDifferences(want, have), tolerationDifferences(want, have))
		}
	}
	sameLabels := maps.Equal(wanted.Meta.Labels, got.Meta.Labels)
	switch {
	case t.serves():
	case t.profile.Namespace() == "" || untouched == nil && sameLabels: // it may well be for hwfit alone
		return nil
	default:
		return []string{"would leave it as it is, as it serves only InferenceService, LLMInferenceService and Notebook"}
	}
	if untouched != nil {
		lines = append(lines, "would give nothing of the profile to the pods of "+text.Names(untouched))
	}
	if class := wanted.Meta.Labels[priorityLabel]; class != got.Meta.Labels[priorityLabel] {
		const format = "would not set the priority class: add the label %s: %s"
		lines = append(lines, fmt.Sprintf(format, priorityLabel, class))
	}
	return lines
}

func (t *theirWebhook) resourceDifferences(want, have *workload.PodSet) (lines []string) {
	if want.Main < 0 || have.Main < 0 {
		return nil
	}
	ours, theirs := want.Declared.Containers[want.Main], have.Declared.Containers[have.Main]
	if !t.findsMain(have) && !sameAmounts(ours, theirs) {
		return []string{fmt.Sprintf("would give no resources to the container %s of %s", ours.Name, want.Name)}
	}
	amounts := func(r corev1.ResourceRequirements, name corev1.ResourceName) string {
		return fmt.Sprintf("request %s and limit %s", amountIn(r.Requests, name), amountIn(r.Limits, name))
	}
	for _, name := range slices.Sorted(maps.Keys(t.profile.rules.Defaults)) {
		request, limit := milli(theirs.Resources.Requests[name]), milli(theirs.Resources.Limits[name])
		if request == milli(ours.Resources.Requests[name]) && limit == milli(ours.Resources.Limits[name]) {
			continue
		}
		line := fmt.Sprintf("would give %s the %s %s, in place of %s",
			want.Name, name, amounts(theirs.Resources, name), amounts(ours.Resources, name))
		if request > limit || isExact(name) && request != limit {
			line += "; such a pod is invalid"
		}
		lines = append(lines, line)
	}
	return lines
}

func tolerationDifferences(want, have *workload.PodSet) []string {
	lost := slices.DeleteFunc(slices.Clone(want.Declared.Tolerations), func(ours corev1.Toleration) bool {
		isOurs := func(t corev1.Toleration) bool { return sameToleration(t, ours) }
		return slices.ContainsFunc(have.Declared.Tolerations, isOurs)
	})
	if len(lost) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("would hide the tolerations that %s inherits: %s",
		want.Name, describeAll(lost, describeToleration))}
}
