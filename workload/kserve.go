package workload

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/internal/quantity"
)

const (
	kserveContainer = "kserve-container"
	kserveMode      = kserveGroup + "/deploymentMode"
	kserveLabel     = kserveGroup + "/inferenceservice"
)

var predictorAt = specAt.Child("predictor")

type inferenceServiceSpec struct {
	Predictor   predictor  `json:"predictor"`
	Transformer *component `json:"transformer"`
	Explainer   *struct {
		component
		ART   *model `json:"art"`
		Alibi *model `json:"alibi"` // of older releases
	} `json:"explainer"`
	Canary []struct {
		TrafficPercent *int32    `json:"trafficPercent"`
		Predictor      predictor `json:"predictor"`
	} `json:"canary"`
}

// A component is a pod spec inlined among KServe's own fields.
type component struct {
	corev1.PodSpec
	MinReplicas *int32                    `json:"minReplicas"`
	Labels      map[string]string         `json:"labels"`
	Annotations map[string]string         `json:"annotations"`
	Strategy    appsv1.DeploymentStrategy `json:"deploymentStrategy"`
}

type predictor struct {
	component
	Name       string      `json:"name"`
	WorkerSpec *workerSpec `json:"workerSpec"`
}

// A model is a container inlined among the fields that choose its runtime.
type model struct {
	corev1.Container
	Format     modelFormat `json:"modelFormat"`
	Runtime    string      `json:"runtime"`
	Protocol   string      `json:"protocolVersion"`
	StorageURI string      `json:"storageUri"`
	Storage    *struct{}   `json:"storage"`

	at Location // where it is written
}

// modelFields are the fields of a predictor that can hold its model. Each but
// the first is short for a model of that format.
var modelFields = []string{
	"model", "sklearn", "xgboost", "tensorflow", "pytorch", "triton", "onnx", "huggingface",
	"pmml", "lightgbm", "paddle",
}

func (b *builder) stoppedByKServe() bool {
	return strings.EqualFold(b.Meta.Annotations[kserveGroup+"/stop"], "true")
}

func readInferenceService(b *builder, spec *inferenceServiceSpec) {
	b.Suspended = b.stoppedByKServe()
	b.selectBy(kserveLabel, b.name)

	if b.Meta.Annotations[kserveMode] == "ModelMesh" {
		const reason = "ModelMesh serves the model from pods that it shares between services"
		b.caveat(annotationsAt.Child(kserveMode), reason)
	} else {
		b.predictors(spec)
	}
	if c := spec.Transformer; c != nil {
		b.sideComponent("transformer", c, nil)
	}
	if c := spec.Explainer; c != nil {
		if c.Alibi != nil {
			c.Alibi.at = specAt.Child("explainer", "alibi")
		}
		if c.ART != nil {
			c.ART.at = specAt.Child("explainer", "art")
		}
		b.sideComponent("explainer", &c.component, cmp.Or(c.ART, c.Alibi))
	}
}

// predictors adds the predictor, its workers and its canaries.
func (b *builder) predictors(spec *inferenceServiceSpec) {
	p, at := &spec.Predictor, predictorAt
	m := b.modelOf(at)
	runtime := b.servingRuntime(m, p.WorkerSpec != nil)
	pod := &p.PodSpec
	if runtime != nil {
		pod = &b.merge(at, runtimeLayer(runtime), b.predictorLayer(at, m)).Spec
	} else if m != nil {
		p.prepend(m)
	}
	s := b.predictor("predictor", at, m, pod)
	b.component(s, &p.component, "predictor", p.Name, runtime)
	if p.WorkerSpec != nil {
		b.multiNode(s, p, m, runtime)
	}

	for i := range spec.Canary {
		canary, canaryAt := &spec.Canary[i], specAt.Child("canary").index(i)
		stable := b.predictorLayer(at, m)
		at := canaryAt.Child("predictor")
		overlay, runtime := b.modelOf(at), runtime
		own := b.predictorLayer(at, overlay)
		switch {
		case overlay == nil && m != nil:
			overlay = &model{StorageURI: m.StorageURI, Storage: m.Storage, at: at.Child(m.at.last.field)}
		case overlay != nil && overlay.changesRuntime(m):
			runtime = b.servingRuntime(overlay, false)
		}
		name := cmp.Or(canary.Predictor.Name, strconv.Itoa(i))
		c := b.predictor("canary-"+name, at, overlay, &b.merge(at, runtimeLayer(runtime), stable, own).Spec)
		b.component(c, &canary.Predictor.component, "predictor", name, runtime)
		if canary.Predictor.MinReplicas == nil {
			percent := b.count(canary.TrafficPercent, 0, canaryAt, "trafficPercent")
			c.Count = max(saturate((int64(s.Count)*int64(percent)+99)/100), 1)
		}
		c.Rollout = nil
	}
}

// changesRuntime reports whether a canary's model needs another runtime than the stable one, which may be nil.
func (m *model) changesRuntime(stable *model) bool {
	return stable == nil || m.Runtime != "" || m.Format.Name != "" && m.Format != stable.Format
}

// modelOf returns the model of the predictor at the location, or nil.
func (b *builder) modelOf(at Location) *model {
	written := at.object(b.object)
	for _, name := range modelFields {
		if written[name] == nil {
			continue
		}
		m := &model{at: at.Child(name)}
		b.decode(m.at, m)
		if name != "model" {
			m.Format.Name = name
		}
		return m
	}
	return nil
}

// predictorLayer returns the pod spec of a predictor, with its model as the
// first container.
func (b *builder) predictorLayer(at Location, m *model) layer {
	spec := at.object(b.object)
	if m != nil {
		others, _ := spec["containers"].([]any)
		container := withField(m.at.object(b.object), "name", kserveContainer)
		spec = withField(spec, "containers", append([]any{container}, others...))
	}
	return layer{spec: spec}
}

func runtimeLayer(runtime *stored) layer {
	if runtime == nil {
		return layer{}
	}
	return layer{spec: runtimePod(specAt.object(runtime.object))}
}

// runtimePod returns the fields that a runtime, or its workerSpec, passes on to the pod.
func runtimePod(spec map[string]any) map[string]any {
	pod := map[string]any{}
	for _, name := range [...]string{
		"containers", "volumes", "nodeSelector", "affinity", "tolerations", "schedulerName", "resourceClaims",
	} {
		if value, ok := spec[name]; ok {
			pod[name] = value
		}
	}
	return pod
}

// prepend makes a model the component's first container.
func (c *component) prepend(m *model) {
	c.Containers = append([]corev1.Container{m.Container}, c.Containers...)
	c.Containers[0].Name = kserveContainer
}

func (b *builder) predictor(name string, at Location, m *model, pod *corev1.PodSpec) *PodSet {
	s := b.add(name, pod, at)
	s.merged = true
	if m == nil {
		b.chooseMain(s, kserveContainer)
		b.stockContainers(s)
		b.attachModelByEnv(s)
		return s
	}
	s.needMain(kserveContainer)
	s.Resources = m.at.Child("resources")
	b.attachModel(s, m.uri(), m.at.Child("storageUri"))
	return s
}

// sideComponent adds a transformer or an explainer.
func (b *builder) sideComponent(name string, c *component, explainer *model) {
	at := specAt.Child(name)
	if explainer != nil {
		c.prepend(explainer)
	}
	s := b.add(name, &c.PodSpec, at)
	s.Auxiliary = true
	s.setMain(0)
	if explainer != nil {
		s.merged, s.Resources = true, explainer.at.Child("resources")
	}
	b.stockContainers(s)
	b.component(s, c, name, "", nil)
}

// stockContainers does to a custom component what KServe's webhook does under
// its stock configuration.
func (b *builder) stockContainers(s *PodSet) {
	if s.Main < 0 {
		return
	}
	stock := cpuAndMemory("1", "2Gi")
	for _, name := range s.fillDefaults(stock, stock) {
		b.caveat(s.Resources, fmt.Sprintf("KServe fills in a missing %s request or limit, by default with %s, "+
			"which would put the request above the limit; set both", name, quantity.Describe(stock[name])))
	}
	if indexOf(s.Declared.Containers, kserveContainer) < 0 {
		s.Template.Spec.Containers[s.Main].Name = kserveContainer
	}
}

// component sets the count and labels of a predictor, transformer or explainer.
func (b *builder) component(s *PodSet, c *component, kind, name string, runtime *stored) {
	// An autoscaler raises 0 to 1, at the latest when a request comes.
	countAt := s.Spec.Child("minReplicas")
	b.scale(s, max(b.count(c.MinReplicas, 1, countAt), 1), countAt)
	s.metadata = s.Spec
	s.Template.Annotations = c.Annotations
	var inherited map[string]string
	if runtime != nil {
		inherited = runtime.spec.(*runtimeSpec).Labels
	}
	b.componentLabels(s, c, kind, name, "", inherited)
	if b.isStandardMode() {
		s.Rollout = b.rollout(&c.Strategy, s.Count, s.Spec.Child("deploymentStrategy"))
	}
}

func (b *builder) isStandardMode() bool {
	mode := b.Meta.Annotations[kserveMode]
	return mode == "Standard" || mode == "RawDeployment"
}

func (b *builder) componentLabels(s *PodSet, c *component, kind, name, suffix string, inherited map[string]string) {
	s.labelAll(inherited)
	s.labelAll(b.Meta.Labels)
	s.labelAll(c.Labels)
	s.label(kserveLabel, b.name, "component", kind)
	if b.isStandardMode() {
		if name != "" {
			kind = name + "-" + kind
		}
		s.label("app", "isvc."+b.name+"-"+kind+suffix)
	}
	b.asDeployment(s, nil)
}
