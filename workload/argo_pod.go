package workload

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hwfit/hwfit/internal/decode"
)

// addPods adds one pod of each template that is called. How many run at once
// cannot be told, so each is a stage of its own.
func (w *workflow) addPods() {
	if len(w.errs) > 0 {
		return
	}
	for _, t := range w.order {
		switch {
		case !t.called:
		case t.Container != nil, t.Script != nil, t.Set != nil:
			w.addPod(t)
		case t.Resource.Action == "create", t.Resource.Action == "apply":
			w.addManifest(t)
		}
	}
	if len(w.Stages) == 0 {
		w.Stages = nil
	}

	// The steps that run the model are those that ask for a device, or else all that are written here.
	isOwn := func(s *PodSet) bool { return len(s.ReadOnly) < len(allParts) }
	runsModel := isOwn
	if slices.ContainsFunc(w.sets, (*PodSet).asksForDevice) {
		runsModel = (*PodSet).asksForDevice
	}
	if slices.ContainsFunc(w.sets, runsModel) {
		for _, s := range w.sets {
			s.Auxiliary = !runsModel(s)
		}
	}
}

// place returns where a field of t is written, or else what refers to t.
func (t *templateUse) place(fields ...string) Location {
	if t.library.name != "" {
		return t.library.at
	}
	return t.at.Child(fields...)
}

// nodeRules returns those of t, which may be nil.
func (t *templateUse) nodeRules() *workflowPodFields {
	if t == nil {
		return &workflowPodFields{}
	}
	return &workflowPodFields{NodeSelector: t.NodeSelector, Affinity: t.Affinity, Tolerations: t.Tolerations}
}

func sameNodeRules(a, b *templateUse) bool { return reflect.DeepEqual(a.nodeRules(), b.nodeRules()) }

func (w *workflow) addPod(t *templateUse) {
	pod, containersAt := w.podSpec(t)
	patches := w.patches(t)
	pod = w.patched(pod, t, patches)

	s := w.add(t.name, pod, t.at)
	s.Count, s.merged, s.metadata = 1, true, t.at.Child("metadata")
	s.Replaced = []Part{PartNodeSelector}
	w.Stages = append(w.Stages, []int{len(w.sets) - 1})
	w.chooseMain(s, "main")
	s.Rivals = nil
	for i := range pod.Containers {
		at := cmp.Or(containersAt[pod.Containers[i].Name], t.at)
		if i == s.Main {
			s.Resources = at.Child("resources")
		} else {
			s.comesFrom(at, "spec.containers["+strconv.Itoa(i)+"]")
		}
	}
	if len(t.Volumes) == 0 {
		s.comesFrom(w.at.Child("volumes"), "spec.volumes")
	}
	w.traceNodeRules(s, t)
	for _, p := range patches {
		p.trace(s)
	}
	if t.library.name != "" {
		s.madeElsewhere(t.library.at, "the pod is written in the workflow template "+t.library.name)
	}

	for _, labels := range [...]map[string]string{w.spec.Metadata.Labels, t.Metadata.Labels} {
		for key, value := range labels {
			s.Template.Labels[key] = w.expand(value, t.inputs)
		}
	}
	s.label(workflowLabel, w.name, "workflows.argoproj.io/completed", "false")
	w.dropExpressions(s)
}

// podSpec returns the pod of a template before its patches, and where each container is written.
func (w *workflow) podSpec(t *templateUse) (*corev1.PodSpec, map[string]Location) {
	f := t.over(&w.spec.Defaults.workflowPodFields).over(t.caller.nodeRules()).over(&w.spec.workflowPodFields)
	pod := &corev1.PodSpec{
		NodeSelector: f.NodeSelector, Affinity: f.Affinity, Tolerations: f.Tolerations, SchedulerName: f.SchedulerName,
		SecurityContext: f.SecurityContext, Resources: f.Resources, ResourceClaims: f.Claims,
		PriorityClassName: cmp.Or(t.PriorityClass, w.spec.Defaults.PriorityClass, w.spec.PriorityClass),
		HostNetwork:       w.spec.HostNetwork,
	}

	containersAt := map[string]Location{}
	add := func(c corev1.Container, at Location) {
		pod.Containers = append(pod.Containers, c)
		containersAt[c.Name] = at
	}
	addAll := func(list []argoContainer, listAt Location, mounts []corev1.VolumeMount) {
		for i, at := range itemsAt(listAt, "name", list, func(c *argoContainer) string { return c.Name }) {
			c := list[i].Container
			c.VolumeMounts = slices.Concat(c.VolumeMounts, mounts)
			add(c, at)
		}
	}
	switch {
	case t.Container != nil:
		add(mainContainer(t.Container, w.spec.Defaults.Container), t.at.Child("container"))
	case t.Script != nil:
		add(mainContainer(t.Script, w.spec.Defaults.Script), t.at.Child("script"))
	default:
		addAll(t.Set.Containers, t.at.Child("containerSet", "containers"), t.Set.Mounts)
	}
	addAll(t.Sidecars, t.at.Child("sidecars"), nil)
	for _, c := range t.InitContainers {
		pod.InitContainers = append(pod.InitContainers, c.Container)
	}
	pod.Volumes = mounted(f.Volumes, pod)
	return pod, containersAt
}

// mainContainer returns a template's container over that of templateDefaults, which may be nil.
func mainContainer(own, defaults *argoContainer) corev1.Container {
	c := own.Container
	c.Name = "main"
	if defaults != nil {
		c.Resources.Requests = cloned(defaults.Resources.Requests)
		c.Resources.Limits = cloned(defaults.Resources.Limits)
		maps.Copy(c.Resources.Requests, own.Resources.Requests)
		maps.Copy(c.Resources.Limits, own.Resources.Limits)
		c.SecurityContext = cmp.Or(c.SecurityContext, defaults.SecurityContext)
	}
	return c
}

// mounted returns the volumes that the pod's containers mount, the first of each name.
func mounted(volumes []corev1.Volume, pod *corev1.PodSpec) (used []corev1.Volume) {
	wanted := map[string]bool{}
	for _, c := range slices.Concat(pod.Containers, pod.InitContainers) {
		for _, mount := range c.VolumeMounts {
			wanted[mount.Name] = true
		}
	}
	for _, v := range volumes {
		if wanted[v.Name] {
			used = append(used, v)
			delete(wanted, v.Name)
		}
	}
	return used
}

// traceNodeRules records where the node rules that a template inherits are written.
func (w *workflow) traceNodeRules(s *PodSet, t *templateUse) {
	holders := []Location{t.at, w.at.Child("templateDefaults"), w.at}
	if t.caller != nil {
		holders = slices.Insert(holders, 2, t.caller.at)
	}
	for _, part := range [...]Part{PartNodeSelector, PartTolerations, PartAffinity} {
		has := func(at Location) bool { _, ok := at.Child(string(part)).Get(w.object); return ok }
		i := slices.IndexFunc(holders, has)
		if i <= 0 {
			continue
		}
		s.comesFrom(holders[i].Child(string(part)), "spec."+string(part))
		if part == PartAffinity {
			s.setReadOnly("it would hide the affinity that the template inherits; copy that into the template", part)
		}
	}
	hasAllRules := len(t.NodeSelector) > 0 && len(t.Tolerations) > 0 && t.Affinity != nil
	if t.callersDiffer && !hasAllRules {
		w.caveat(t.place(), "the node rules of "+t.name+", which differ among the templates that call it")
	}
}

// A podPatch is a podSpecPatch that could be read.
type podPatch struct {
	at           Location
	content      map[string]any
	spec         corev1.PodSpec
	lacksAmounts bool // it has requests or limits that are known only at run time
}

// patches returns those of a template's pod, in the order in which they are applied.
func (w *workflow) patches(t *templateUse) (patches []podPatch) {
	add := func(written string, at Location) {
		if written == "" {
			return
		}
		p, err := parsePatch(w.expand(written, t.inputs), at)
		switch {
		case err == nil:
			patches = append(patches, p)
		case isExpression(written):
			w.caveat(at, "podSpecPatch holds an expression, which the controller expands")
		default:
			w.refuse(field.Invalid(w.path(at), field.OmitValueType{}, err.Error()))
		}
		if p.lacksAmounts {
			w.caveat(at, "podSpecPatch takes requests or limits from parameters that are known only at run time")
		}
	}
	add(w.spec.Patch, w.at.Child("podSpecPatch"))
	add(cmp.Or(t.Patch, w.spec.Defaults.Patch), t.place("podSpecPatch"))
	return patches
}

func parsePatch(text string, at Location) (p podPatch, err error) {
	p.at = at
	p.content, err = parseEmbedded(text)
	if err != nil {
		return p, err
	}
	p.lacksAmounts = dropUnknownAmounts(p.content, false)
	return p, decode.Value(p.content, &p.spec, nil).ToAggregate()
}

// patched returns a pod with its parameters filled in and its patches applied.
func (w *workflow) patched(pod *corev1.PodSpec, t *templateUse, patches []podPatch) *corev1.PodSpec {
	content, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(pod) // a pod spec always converts
	expand := func(text string) string { return w.expand(text, t.inputs) }
	layers := []layer{{spec: mapStrings(content, expand).(map[string]any)}}
	for _, p := range patches {
		layers = append(layers, layer{spec: p.content})
	}
	scratch := builder{object: w.object}
	merged := scratch.merge(t.at, layers...)
	if len(scratch.errs) > 0 {
		w.caveat(t.place(), "the pod of "+t.name+", which could not be merged with its podSpecPatch")
		return pod
	}
	return &merged.Spec
}

// trace records which fields of a set come from the patch, and so cannot be written in the template.
func (p *podPatch) trace(s *PodSet) {
	const reason = "podSpecPatch overrides it"
	for name := range p.content {
		if name != "containers" {
			s.comesFrom(p.at, "spec."+name)
		}
		if part := Part(name); part == PartTolerations || part == PartAffinity {
			s.setReadOnly(reason, part)
		}
	}
	if p.lacksAmounts {
		s.setReadOnly(reason, PartResources)
	}
	for _, c := range p.spec.Containers {
		own := "spec.containers[" + strconv.Itoa(indexOf(s.Declared.Containers, c.Name)) + "].resources."
		for name := range c.Resources.Requests {
			s.comesFrom(p.at, own+"requests["+string(name)+"]")
		}
		for name := range c.Resources.Limits {
			s.comesFrom(p.at, own+"limits["+string(name)+"]")
		}
	}
}

// addManifest adds the pods of the object that a template creates, if it is a workload.
func (w *workflow) addManifest(t *templateUse) {
	at := t.place("resource", "manifest")
	object, err := parseEmbedded(w.expand(t.Resource.Manifest, t.inputs))
	if err != nil || w.wrapped {
		w.caveat(at, "the object that "+t.name+" creates, whose manifest is known only at run time")
		return
	}
	lacksAmounts := dropUnknownAmounts(object, false)
	inner, err := w.readWrapped(object)
	if inner == nil && FindContainers(&unstructured.Unstructured{Object: object}) == nil {
		return
	}
	if err != nil || len(inner.Refusals) > 0 {
		w.caveat(at, "the pods of the object that "+t.name+" creates, which could not be read")
		return
	}
	if lacksAmounts {
		w.caveat(at, "the manifest takes requests or limits from parameters that are known only at run time")
	}
	first := len(w.sets)
	w.Stages = append(w.Stages, w.adopt(inner, at, t.name, func(*field.Path) *field.Path { return w.path(at) })...)
	for _, s := range w.sets[first:] {
		s.madeElsewhere(at, "the pod is written inside the text of a manifest")
		w.dropExpressions(s)
	}
}
