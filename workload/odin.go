package workload

import (
	"slices"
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
			templates = append(templates, templateLayer(templateAt.object(s.object)))
		}
		if next.WorkerTemplate != nil {
			workerTemplates = append(workerTemplates, templateLayer(workerAt.object(s.object)))
		}
	}
	add := func(name string, at Location, layers []layer) *PodSet {
		s := b.addTemplate(name, b.merge(at, layers...), at)
		s.merged = true
		switch {
		case len(b.Missing) > 0:
			s.needMain("main")
		case len(s.Declared.Containers) == 0:
			const detail = "neither the service nor its templates have a container"
			b.refuse(field.Required(b.path(s.Spec.Child("containers")), detail))
			s.needMain("main")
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
	var leader *PodSet
	if templates != nil {
		leader = add("leader", templateAt, templates)
	}
	worker := add("worker", workerAt, workerTemplates)
	size := b.groupSize(p, specAt.Child("parallelism"))
	if !p.isData() && !p.isPipeline() {
		size = len(b.sets) // the least that runs each template
		if len(b.Missing) == 0 {
			const detail = "a workerTemplate needs data or pipeline parallelism"
			b.refuse(field.Required(b.path(specAt.Child("parallelism")), detail))
		}
	}
	b.leaderWorkers(b.name, leader, worker, replicas, size, replicasAt)
}

// impliesWorkers reports whether the references that are missing would bring a
// workerTemplate, as the stock bases for parallelism do.
func impliesWorkers(missing []Reference, p parallelism) bool {
	return slices.ContainsFunc(missing, func(ref Reference) bool {
		return p.isData() || p.isPipeline() || strings.HasSuffix(ref.Name, "-dp") || strings.HasSuffix(ref.Name, "-pp")
	})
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
			const detail = "the template has a runtimeBaseRef, and a service and its templates may have only one"
			b.refuse(field.Forbidden(missing.Path, detail))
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
