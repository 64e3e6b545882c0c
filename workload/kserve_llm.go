package workload

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

const (
	nameLabel      = "app.kubernetes.io/name"
	componentLabel = "app.kubernetes.io/component"
	partOfLabel    = "app.kubernetes.io/part-of"
	llmPartOf      = "llminferenceservice"
	presetPrefix   = "kserve-config-llm-"
)

// llmSpec is that of an LLMInferenceService or of its config.
type llmSpec struct {
	llmWorkload
	Prefill  *llmWorkload `json:"prefill"`
	BaseRefs []named      `json:"baseRefs"`
	Model    struct {
		URI string `json:"uri"`
	} `json:"model"`
	StorageInitializer struct {
		Enabled *bool `json:"enabled"`
	} `json:"storageInitializer"`
	Router struct {
		Scheduler *llmScheduler `json:"scheduler"`
	} `json:"router"`
}

type llmWorkload struct {
	Replicas *int32 `json:"replicas"`
	Scaling  *struct {
		MinReplicas *int32 `json:"minReplicas"`
	} `json:"scaling"`
	Parallelism parallelism       `json:"parallelism"`
	Labels      map[string]string `json:"labels"`
	Template    *corev1.PodSpec   `json:"template"`
	Worker      *corev1.PodSpec   `json:"worker"`
	Cache       kvCache           `json:"kvCacheOffloading"`
}

type llmService struct {
	*builder
	configs       []*stored // in the order of their merge
	hasAllConfigs bool
	uri           string // of the model, unless the pods fetch it themselves
}

func readLLMService(b *builder, own *llmSpec) {
	b.Suspended = b.stoppedByKServe()
	b.selectBy(nameLabel, b.name, partOfLabel, llmPartOf)

	service := llmService{builder: b}
	for i, ref := range own.BaseRefs {
		if config := service.config(ref.Name); config != nil {
			service.configs = append(service.configs, config)
		} else {
			path := b.path(specAt.Child("baseRefs").index(i))
			b.Missing = append(b.Missing, Reference{llmConfig.Kind, b.namespace, ref.Name, path})
		}
	}

	service.hasAllConfigs = len(b.Missing) == 0

	var attaches *bool
	var decoding, prefill []*llmWorkload
	var schedulers []*llmScheduler
	for _, source := range with(service.configs, &stored{spec: own}) {
		spec := source.spec.(*llmSpec)
		service.uri = cmp.Or(spec.Model.URI, service.uri)
		attaches = cmp.Or(spec.StorageInitializer.Enabled, attaches)
		decoding = append(decoding, &spec.llmWorkload)
		if spec.Prefill != nil {
			prefill = append(prefill, spec.Prefill)
		}
		if spec.Router.Scheduler != nil {
			schedulers = append(schedulers, spec.Router.Scheduler)
		}
	}
	if attaches != nil && !*attaches {
		service.uri = ""
	}
	if prefill == nil {
		service.workload(decoding, "both", specAt)
	} else {
		service.workload(decoding, "decode", specAt)
		service.workload(prefill, "prefill", specAt.Child("prefill"))
	}
	service.claimDevices()
	service.scheduler(schedulers)
}

// config looks in the service's namespace, and then where KServe is installed.
func (l llmService) config(name string) *stored {
	return l.reader.find(llmConfig, name, l.namespace, "kserve", "opendatahub", "redhat-ods-applications")
}

// pod adds the set whose pod spec is at the location, over a stock preset. The
// presets need not be supplied: as shipped, those of the model's pods decide
// nothing but the name of the main container.
func (l llmService) pod(name string, at Location, preset, component string) *PodSet {
	var layers []layer
	for _, config := range slices.Concat([]*stored{l.config(presetPrefix + preset)}, l.configs) {
		if config != nil {
			layers = append(layers, layer{spec: at.object(config.object)})
		}
	}
	layers = append(layers, layer{spec: at.object(l.object)})
	s := l.add(name, &l.merge(at, layers...).Spec, at)
	s.merged = true
	s.needMain("main")
	s.label(nameLabel, l.name, partOfLabel, llmPartOf, componentLabel, component)
	for key, value := range l.Meta.Labels {
		if strings.HasPrefix(key, "kueue.x-k8s.io") {
			s.label(key, value)
		}
	}
	return s
}

// overlay merges all of the layers but their pod specs, of which it keeps the
// last. It also returns the field that the number of replicas comes from.
func (l llmService) overlay(layers []*llmWorkload, at Location) (w llmWorkload, countAt Location) {
	w.Labels = map[string]string{}
	countAt = at.Child("replicas")
	for _, next := range layers {
		w.Replicas = cmp.Or(next.Replicas, w.Replicas)
		if next.Scaling != nil {
			w.Replicas, countAt = cmp.Or(next.Scaling.MinReplicas, w.Replicas), at.Child("scaling", "minReplicas")
			if next.Replicas != nil {
				l.refuse(field.Forbidden(l.path(at.Child("scaling")), "cannot be set together with replicas"))
			}
		}
		w.Parallelism = next.Parallelism.over(w.Parallelism)
		w.Template, w.Worker = cmp.Or(next.Template, w.Template), cmp.Or(next.Worker, w.Worker)
		maps.Copy(w.Labels, next.Labels)
		if len(next.Cache.Tiers) > 0 {
			w.Cache = next.Cache
		}
	}
	return w, countAt
}

// workload adds the decode or the prefill pods.
func (l llmService) workload(layers []*llmWorkload, role string, at Location) {
	w, countAt := l.overlay(layers, at)
	replicas := l.count(w.Replicas, 1, countAt)

	var preset, prefix, suffix string
	if role != "both" {
		preset = role + "-"
	}
	if role == "prefill" {
		prefix, suffix = "prefill-", "-prefill"
	}
	add := func(name, field, shape, component string, serves bool) *PodSet {
		s := l.pod(name, at.Child(field), preset+shape, llmPartOf+"-workload"+component+suffix)
		if serves {
			s.label("kserve.io/component", "workload", "llm-d.ai/role", role)
		}
		s.labelAll(w.Labels)
		s.metadata = at
		l.attachModel(s, l.uri, specAt.Child("model", "uri"))
		w.Cache.attach(s, at.Child("kvCacheOffloading"))
		if preset == "decode-" && field == "template" && l.config(presetPrefix+preset+shape) == nil {
			s.addRoutingSidecar()
		}
		l.dropExpressions(s)
		return s
	}
	p, parallelismAt := w.Parallelism, at.Child("parallelism")
	l.checkParallelism(&w, parallelismAt)
	size := l.groupSize(p, parallelismAt)
	if w.Worker == nil {
		s := add(cmp.Or(strings.TrimSuffix(prefix, "-"), mainSet), "template", "template", "", true)
		l.scale(s, replicas, countAt)
		l.asDeployment(s, nil)
		return
	}

	shape := l.workerShape(p, preset, parallelismAt)
	if role == "both" && w.Template == nil && !p.isData() {
		role = "decode"
	}
	var leader *PodSet
	if w.Template != nil || p.isData() { // the data-parallel presets have a template
		leader = add(prefix+"leader", "template", shape, "-leader", true)
	}
	worker := add(prefix+"worker", "worker", shape, "-worker", leader == nil)
	l.leaderWorkers(l.name+"-kserve-mn"+suffix, leader, worker, replicas, size, countAt)
}

func (l llmService) checkParallelism(w *llmWorkload, at Location) {
	p := w.Parallelism
	l.refuseZero(p.Data, at, "data")
	l.refuseZero(p.DataLocal, at, "dataLocal")
	l.refuseZero(p.Pipeline, at, "pipeline")
	switch {
	case !l.hasAllConfigs:
	case w.Worker != nil && !p.isData() && !p.isPipeline():
		l.refuse(field.Required(l.path(at), "a worker needs data or pipeline parallelism"))
	case (p.Data == nil) != (p.DataLocal == nil):
		l.refuse(field.Required(l.path(at), "data and dataLocal must be set together"))
	}
}

// workerShape returns how the name of the preset for leaders and workers ends.
// KServe ships none for a pipeline, so that one is missing unless it is supplied.
func (l llmService) workerShape(p parallelism, role string, at Location) string {
	if p.isData() {
		return "worker-data-parallel"
	}
	const shape = "worker-pipeline-parallel"
	if name := presetPrefix + role + shape; p.isPipeline() && l.config(name) == nil {
		l.Missing = append(l.Missing, Reference{llmConfig.Kind, l.namespace, name, l.path(at.Child("pipeline"))})
	}
	return shape
}
