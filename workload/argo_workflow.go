package workload

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// workflowSpec is that of a Workflow or of either kind of workflow template.
type workflowSpec struct {
	workflowPodFields
	Entrypoint    string          `json:"entrypoint"`
	OnExit        string          `json:"onExit"`
	Arguments     argoParameters  `json:"arguments"`
	Templates     []argoTemplate  `json:"templates"`
	Defaults      argoTemplate    `json:"templateDefaults"`
	Ref           *argoRef        `json:"workflowTemplateRef"`
	PriorityClass string          `json:"podPriorityClassName"`
	HostNetwork   bool            `json:"hostNetwork"`
	Metadata      argoPodMetadata `json:"podMetadata"`
	Suspend       bool            `json:"suspend"`
}

// workflowPodFields may be written in a workflow or in one of its templates.
type workflowPodFields struct {
	NodeSelector    map[string]string            `json:"nodeSelector"`
	Affinity        *corev1.Affinity             `json:"affinity"`
	Tolerations     []corev1.Toleration          `json:"tolerations"`
	SchedulerName   string                       `json:"schedulerName"`
	SecurityContext *corev1.PodSecurityContext   `json:"securityContext"`
	Volumes         []corev1.Volume              `json:"volumes"`
	Resources       *corev1.ResourceRequirements `json:"podResources"`
	Claims          []corev1.PodResourceClaim    `json:"resourceClaims"`
	Patch           string                       `json:"podSpecPatch"`
}

type argoPodMetadata struct {
	Labels map[string]string `json:"labels"`
}

// An argoTemplate makes a pod, creates an object or calls other templates.
type argoTemplate struct {
	workflowPodFields
	Name          string          `json:"name"`
	Inputs        argoParameters  `json:"inputs"`
	Metadata      argoPodMetadata `json:"metadata"`
	PriorityClass string          `json:"priorityClassName"`

	Container *argoContainer `json:"container"`
	Script    *argoContainer `json:"script"`
	Set       *struct {
		Containers []argoContainer      `json:"containers"`
		Mounts     []corev1.VolumeMount `json:"volumeMounts"`
	} `json:"containerSet"`
	Sidecars       []argoContainer `json:"sidecars"`
	InitContainers []argoContainer `json:"initContainers"`

	Resource struct {
		Action   string `json:"action"`
		Manifest string `json:"manifest"`
	} `json:"resource"`

	Steps [][]argoCall `json:"steps"`
	DAG   struct {
		Tasks []argoCall `json:"tasks"`
	} `json:"dag"`
}

// An argoContainer is a container inlined among Argo's own fields.
type argoContainer struct{ corev1.Container }

// An argoCall is a step, or a task of a DAG.
type argoCall struct {
	Name      string         `json:"name"`
	Template  string         `json:"template"`
	Ref       *argoRef       `json:"templateRef"`
	Inline    *argoTemplate  `json:"inline"`
	Arguments argoParameters `json:"arguments"`
}

type argoRef struct {
	Name         string `json:"name"`
	Template     string `json:"template"`
	ClusterScope bool   `json:"clusterScope"`
}

type cronWorkflowSpec struct {
	Suspend  bool         `json:"suspend"`
	Workflow workflowSpec `json:"workflowSpec"`
}

const workflowLabel = "workflows.argoproj.io/workflow"

func readWorkflow(b *builder, spec *workflowSpec) {
	b.workflow(spec, specAt)
	b.Finite, b.Suspended = true, spec.Suspend
	b.selectBy(workflowLabel, b.name)
}

func readCronWorkflow(b *builder, spec *cronWorkflowSpec) {
	b.workflow(&spec.Workflow, specAt.Child("workflowSpec"))
	b.Finite, b.Suspended = true, spec.Suspend
	own := b.name
	b.owns = func(_ string, labels map[string]string) bool { return numbered(labels[workflowLabel], own) }
}

func readWorkflowTemplate(b *builder, spec *workflowSpec) {
	b.workflow(spec, specAt)
	b.Finite, b.Suspended, b.Blueprint = true, true, true
}

// A workflow follows the calls among templates, to learn what each of them is given.
type workflow struct {
	*builder
	argoScope
	spec      workflowSpec // over that of its workflowTemplateRef
	at        Location
	uses      map[*argoTemplate]*templateUse
	order     []*templateUse
	libraries map[*workflowSpec]*library
}

// A library is the templates of one object.
type library struct {
	byName map[string]*templateUse
	// name is empty for the workflow's own. Any other is known by the location that first refers to it.
	name string
	at   Location
}

// A templateUse is a template with what all its callers agree on.
type templateUse struct {
	*argoTemplate
	name    string
	at      Location
	library *library

	called bool
	inputs map[string]string
	// caller is the steps or DAG template that it takes node rules from, if any.
	// Its other callers may have others.
	caller        *templateUse
	callersDiffer bool
}

func (b *builder) workflow(own *workflowSpec, at Location) {
	w := &workflow{builder: b, spec: *own, at: at}
	w.uses, w.libraries = map[*argoTemplate]*templateUse{}, map[*workflowSpec]*library{}
	b.Stages = [][]int{}
	// Argo's CRDs long kept any field, so only one that is meant to place the pod is a mistake.
	b.UnknownFields = slices.DeleteFunc(b.UnknownFields, func(u UnknownField) bool { return !isPodField(u.Name) })
	start := w.library(own, "", at)
	arguments := own.Arguments
	if own.Ref != nil {
		refAt := at.Child("workflowTemplateRef")
		base := w.find(own.Ref, refAt)
		if base == nil {
			return
		}
		start = w.library(base, own.Ref.Name, refAt)
		w.spec.inherit(base)
		arguments.Parameters = slices.Concat(base.Arguments.Parameters, arguments.Parameters)
	}
	w.setGlobals(arguments, b.namespace)

	w.call(start.byName[w.spec.Entrypoint], nil, w.values(arguments, nil))
	w.call(start.byName[w.spec.OnExit], nil, nil)
	w.callTheRest(own)
	w.addPods()
}

// callTheRest calls the templates that nothing has, as a hook or another workflow may. Callers go first.
func (w *workflow) callTheRest(own *workflowSpec) {
	for _, callers := range [...]bool{true, false} {
		for i := range own.Templates {
			t := w.uses[&own.Templates[i]]
			isCaller := len(t.Steps)+len(t.DAG.Tasks) > 0
			if !t.called && isCaller == callers {
				w.call(t, nil, nil)
			}
		}
	}
}

// inherit fills in what a workflow leaves to its workflowTemplateRef.
func (s *workflowSpec) inherit(base *workflowSpec) {
	selector := cloned(base.NodeSelector)
	maps.Copy(selector, s.NodeSelector)
	s.workflowPodFields = s.over(&base.workflowPodFields)
	s.NodeSelector = selector
	s.Entrypoint, s.OnExit = cmp.Or(s.Entrypoint, base.Entrypoint), cmp.Or(s.OnExit, base.OnExit)
	s.PriorityClass = cmp.Or(s.PriorityClass, base.PriorityClass)
	s.HostNetwork = s.HostNetwork || base.HostNetwork
	s.Defaults = base.Defaults
}

// over returns f with the fields that it leaves out taken from base. None is merged but the volumes.
func (f workflowPodFields) over(base *workflowPodFields) workflowPodFields {
	if len(f.NodeSelector) == 0 {
		f.NodeSelector = base.NodeSelector
	}
	if len(f.Tolerations) == 0 {
		f.Tolerations = base.Tolerations
	}
	if len(f.Claims) == 0 {
		f.Claims = base.Claims
	}
	f.Affinity = cmp.Or(f.Affinity, base.Affinity)
	f.SchedulerName = cmp.Or(f.SchedulerName, base.SchedulerName)
	f.SecurityContext = cmp.Or(f.SecurityContext, base.SecurityContext)
	f.Resources = cmp.Or(f.Resources, base.Resources)
	f.Patch = cmp.Or(f.Patch, base.Patch)
	f.Volumes = slices.Concat(f.Volumes, base.Volumes)
	return f
}

// find returns the workflow template that is named at the location. For one
// that is missing it adds a pod that stands for all of its pods, and returns nil.
func (w *workflow) find(ref *argoRef, at Location) *workflowSpec {
	kind, namespace := workflowTemplate, w.namespace
	if ref.ClusterScope {
		kind, namespace = clusterWorkflowTemplate, ""
	}
	if found := w.reader.find(kind, ref.Name, namespace); found != nil {
		return found.spec.(*workflowSpec)
	}
	isKnown := func(r Reference) bool { return r.Kind == kind.Kind && r.Name == ref.Name }
	if !slices.ContainsFunc(w.Missing, isKnown) {
		w.Missing = append(w.Missing, Reference{kind.Kind, namespace, ref.Name, w.path(at)})
		w.addUnknown(ref.Name, at, "the pod is written in the "+kind.Kind+" "+ref.Name).label(workflowLabel, w.name)
		w.Stages = append(w.Stages, []int{len(w.sets) - 1})
	}
	return nil
}

func (w *workflow) library(spec *workflowSpec, name string, at Location) *library {
	if l := w.libraries[spec]; l != nil {
		return l
	}
	l := &library{byName: map[string]*templateUse{}, name: name, at: at}
	w.libraries[spec] = l
	nameOf := func(t *argoTemplate) string { return t.Name }
	for i, at := range itemsAt(at.Child("templates"), "name", spec.Templates, nameOf) {
		t := &spec.Templates[i]
		use := w.use(t, t.Name, at, l)
		if t.Name != "" {
			l.byName[t.Name] = use
		}
	}
	return l
}

func (w *workflow) use(t *argoTemplate, name string, at Location, l *library) *templateUse {
	if w.uses[t] == nil {
		w.uses[t] = &templateUse{argoTemplate: t, name: name, at: at, library: l}
		w.order = append(w.order, w.uses[t])
	}
	return w.uses[t]
}

// call records a call of t, which may be nil. It follows t's own calls again only if less is now known of its inputs.
func (w *workflow) call(t, caller *templateUse, arguments map[string]string) {
	if t == nil {
		return
	}
	inputs := w.inputs(t.Inputs, arguments)
	if t.called {
		t.callersDiffer = t.callersDiffer || !sameNodeRules(t.caller, caller)
		known := len(t.inputs)
		maps.DeleteFunc(t.inputs, func(name, value string) bool { return inputs[name] != value })
		if len(t.inputs) == known {
			return
		}
	} else {
		t.called, t.caller, t.inputs = true, caller, inputs
	}

	follow := func(c *argoCall, at Location) { w.call(w.callee(t, c, at), t, w.values(c.Arguments, t.inputs)) }
	for i, parallel := range t.Steps {
		for j := range parallel {
			follow(&parallel[j], t.at.Child("steps").index(i).index(j))
		}
	}
	for i := range t.DAG.Tasks {
		follow(&t.DAG.Tasks[i], t.at.Child("dag", "tasks").index(i))
	}
}

// callee returns the template that a call at the location runs, or nil.
func (w *workflow) callee(caller *templateUse, c *argoCall, at Location) *templateUse {
	switch {
	case c.Inline != nil:
		return w.use(c.Inline, c.Name, at.Child("inline"), caller.library)
	case c.Ref == nil:
		return caller.library.byName[c.Template]
	}
	at = at.Child("templateRef")
	if caller.library.name != "" {
		at = caller.library.at
	}
	ref := *c.Ref
	ref.Name = w.expand(ref.Name, caller.inputs)
	if ref.Name == w.Meta.Name && w.Kind.Kind != "Workflow" && w.Kind.Kind != "CronWorkflow" {
		return nil // a template of this very object, which is read anyway
	}
	spec := w.find(&ref, at)
	if spec == nil {
		return nil
	}
	t := w.library(spec, ref.Name, at).byName[w.expand(ref.Template, caller.inputs)]
	if t == nil {
		w.caveat(at, "the template "+ref.Template+", which "+ref.Name+" does not have")
	}
	return t
}
