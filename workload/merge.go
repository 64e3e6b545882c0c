package workload

import (
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hwfit/hwfit/internal/decode"
)

// maxMergedItems bounds the lists that are merged by key, which takes
// quadratic time.
const maxMergedItems = 500

// A layer is a well-typed pod template in unstructured form. Either part may be nil.
type layer struct{ metadata, spec map[string]any }

func templateLayer(template map[string]any) layer {
	metadata, _ := template["metadata"].(map[string]any)
	spec, _ := template["spec"].(map[string]any)
	return layer{metadata, spec}
}

func specLayer(spec map[string]any) layer { return layer{spec: spec} }

// withField returns an object with one field set, and leaves the original as it is.
func (b *builder) withField(object map[string]any, name string, value any) map[string]any {
	out := decode.Map[map[string]any](b.arena, len(object)+1)
	maps.Copy(out, object)
	out[name] = value
	return out
}

// inherit returns the pod at a location, where a reference may have one too.
// The last of the objects is the workload. Where it alone has the pod, that is
// own, which saves decoding it again.
func (b *builder) inherit(at Location, objects []map[string]any, own *corev1.PodTemplateSpec, asLayer func(map[string]any) layer) *corev1.PodTemplateSpec {
	layers := make([]layer, 0, 4)
	for _, object := range objects {
		if found := at.object(object); found != nil {
			layers = append(layers, asLayer(found))
		}
	}
	if own != nil && len(layers) == 1 && at.object(b.object) != nil {
		return own
	}
	return b.merge(at, layers...)
}

// merge returns the strategic merge of the layers, of which later ones win. It
// reports a failure as an error at the given location.
func (b *builder) merge(at Location, layers ...layer) *corev1.PodTemplateSpec {
	template := decode.New[corev1.PodTemplateSpec](b.arena)
	if len(b.errs) > 0 {
		return template // the merge trusts the types of its input
	}
	b.mergePart(at, "metadata", &template.ObjectMeta, layers, func(l layer) map[string]any { return l.metadata })
	b.mergePart(at, "spec", &template.Spec, layers, func(l layer) map[string]any { return l.spec })
	return template
}

// mergePart decodes the merge of one part of each layer.
func (b *builder) mergePart(at Location, name string, into any, layers []layer, partOf func(layer) map[string]any) {
	var merged map[string]any
	private, copier := false, copier{arena: b.arena}
	if b.outline {
		copier.drop = beyondOutline
	}
	for _, l := range layers {
		next := partOf(l)
		switch {
		case len(next) == 0 || b.outline && covers(merged, next, name, false):
			continue
		case merged == nil || b.outline && covers(next, merged, name, true):
			merged, private = next, false
			continue
		}
		if n := max(longestMergedList(merged), longestMergedList(next)); n > maxMergedItems {
			b.errs = append(b.errs, field.TooMany(b.path(at), n, maxMergedItems))
			return
		}
		// The merge changes both its arguments.
		if !private {
			merged, private = copier.object(merged, name), true
		}
		var err error
		merged, err = strategicpatch.StrategicMergeMapPatchUsingLookupPatchMeta(merged, copier.object(next, name), templateSchema.field(name))
		if err != nil {
			detail := "cannot be merged with what it refers to: every container, volume, port and spread constraint needs its name or key"
			b.errs = append(b.errs, field.Invalid(b.path(at), field.OmitValueType{}, detail))
			return
		}
	}
	if merged != nil {
		_, errs := b.decoder().Decode(merged, into, func() *field.Path { return b.path(at).Child(name) })
		b.errs = append(b.errs, errs...)
	}
}

// A copier copies an unstructured value as a controller's Go types would pass
// it on: without nulls, empty lists and patch directives.
type copier struct {
	arena *decode.Arena
	// drop, if any, says whether to leave out a field, given the name of the field above.
	drop func(above, name string) bool
}

func (c copier) object(object map[string]any, above string) map[string]any {
	out := decode.Map[map[string]any](c.arena, len(object))
	for name, item := range object {
		if list, isList := item.([]any); item == nil || isList && len(list) == 0 ||
			strings.HasPrefix(name, "$") || c.drop != nil && c.drop(above, name) {
			continue
		}
		out[name] = c.value(item, name)
	}
	return out
}

func (c copier) value(value any, above string) any {
	switch value := value.(type) {
	case map[string]any:
		return c.object(value, above)
	case []any:
		list := make([]any, 0, len(value))
		for _, item := range value {
			if item != nil {
				list = append(list, c.value(item, above))
			}
		}
		return list
	}
	return value
}

// longestMergedList looks at the lists of a pod spec and of its containers. It
// passes over those that no stored object has, as they are never merged.
func longestMergedList(spec map[string]any) (n int) {
	for _, value := range spec {
		list, _ := value.([]any)
		n = max(n, len(list))
		for _, item := range list {
			container, _ := item.(map[string]any)
			for _, name := range [...]string{"ports", "volumeMounts", "volumeDevices"} {
				inner, _ := container[name].([]any)
				n = max(n, len(inner))
			}
		}
	}
	return n
}
