package workload

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// odinSpec is that of Moreh's InferenceService, of its templates and of its bases.
type odinSpec struct {
	Replicas       *int32                  `json:"replicas"`
	Parallelism    parallelism             `json:"parallelism"`
	Template       *corev1.PodTemplateSpec `json:"template"`
	WorkerTemplate *corev1.PodTemplateSpec `json:"workerTemplate"`
	RuntimeBaseRef *named                  `json:"runtimeBaseRef"`
	TemplateRefs   []struct {
		Name string `json:"name"`
		Kind string `json:"kind"`
	} `json:"templateRefs"`
}

func readOdinService(b *builder, own *odinSpec) {
	var p parallelism
	var templates, workerTemplates []layer
	workerAt := specAt.Child("workerTemplate")
	for _, s := range append(b.odinReferences(own), &stored{object: b.object, spec: own}) {
		next := s.spec.(*odinSpec)
		p = next.Parallelism.over(p)
		if next.Template != nil {
			templates = append(templates, layerOf(b, s, templateLayer(templateAt.object(s.object)),
				func(spec *odinSpec) *corev1.PodSpec { return &spec.Template.Spec }))
		}
		if next.WorkerTemplate != nil {
			workerTemplates = append(workerTemplates, layerOf(b, s, templateLayer(workerAt.object(s.object)),
				func(spec *odinSpec) *corev1.PodSpec { return &spec.WorkerTemplate.Spec }))
		}
	}
	add := func(name string, at Location, layers []layer) *PodSet {
		s := b.addTemplate(name, b.merge(at, layers...), at)
		s.merged = true
		switch {
		case len(b.Missing) > 0:
			b.needMain(s, "main")
		case len(s.Declared.Containers) == 0:
			b.refuse(field.Required(b.path(s.Spec.Child("containers")), "neither the service nor its templates have a container"))
			b.needMain(s, "main")
		default:
			b.chooseMain(s, "main")
		}
		s.label(nameLabel, b.name)
		if key := "mif.moreh.io/aigateway"; b.Meta.Labels[key] != "" {
			s.label(key, b.Meta.Labels[key])
		}
		b.dropExpressions(s)
		return s
	}

	b.selectBy(nameLabel, b.name)
	replicas := b.count(own.Replicas, 1, replicasAt)
	if workerTemplates == nil && (templates != nil || !impliesWorkers(b.Missing, p)) {
		s := add(mainSet, templateAt, templates)
		b.scale(s, replicas, replicasAt)
		b.asDeployment(s, nil)
		return
	}
	b.expect(1 + howMany(templates != nil))
	var leader *PodSet
	if templates != nil {
		leader = add("leader", templateAt, templates)
	}
	worker := add("worker", workerAt, workerTemplates)
	size := b.groupSize(p, specAt.Child("parallelism"))
	if !p.isData() && !p.isPipeline() {
		size = len(b.sets) // the least that runs each template
	}
	b.leaderWorkers(b.name, leader, worker, replicas, size, replicasAt)
}

// impliesWorkers reports whether the references that are missing would bring a
// workerTemplate, as the stock bases for parallelism do.
func impliesWorkers(missing []Reference, p parallelism) bool {
	for _, ref := range missing {
		if p.isData() || p.isPipeline() || strings.HasSuffix(ref.Name, "-dp") || strings.HasSuffix(ref.Name, "-pp") {
			return true
		}
	}
	return false
}

// odinReferences returns the base and the templates of a service, in the order
// of their merge, and records those that are missing.
func (b *builder) odinReferences(own *odinSpec) []*stored {
	var found []*stored
	base, baseAt := own.RuntimeBaseRef, specAt.Child("runtimeBaseRef")
	for i, ref := range own.TemplateRefs {
		at := specAt.Child("templateRefs").index(i)
		var template *stored
		missing := Reference{Kind: clusterOdinTemplate.Kind, Name: ref.Name, Path: b.path(at)}
		if ref.Kind != odinTemplate.Kind {
			template = b.reader.find(clusterOdinTemplate, ref.Name)
		}
		if template == nil && ref.Kind != clusterOdinTemplate.Kind {
			template = b.reader.find(odinTemplate, ref.Name, b.namespace, "mif")
			missing.Kind, missing.Namespace = odinTemplate.Kind, b.namespace
		}
		if template == nil {
			b.Missing = append(b.Missing, missing)
			continue
		}
		found = append(found, template)
		switch another := template.spec.(*odinSpec).RuntimeBaseRef; {
		case another == nil:
		case base == nil:
			base, baseAt = another, at
		default:
			b.refuse(field.Forbidden(missing.Path, "the template has a runtimeBaseRef, and a service and its templates may have only one"))
		}
	}
	if base == nil {
		return found
	}
	if s := b.reader.find(odinBase, base.Name); s != nil {
		return append([]*stored{s}, found...)
	}
	b.Missing = append(b.Missing, Reference{Kind: odinBase.Kind, Name: base.Name, Path: b.path(baseAt)})
	return found
}
