package workload

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hwfit/hwfit/internal/decode"
)

// maxMergedItems bounds the lists that are merged by key, which takes
// quadratic time.
const maxMergedItems = 500

// A layer is a pod template in unstructured form. Either part may be nil. The
// types of the fields that the builder reads have been checked.
type layer struct {
	metadata, spec map[string]any
	clean          bool            // whether a [copier] would leave nothing out for being blank
	typed          *corev1.PodSpec // if not nil, the same as spec, to spare decoding it again
}

func templateLayer(template map[string]any) layer {
	metadata, _ := template["metadata"].(map[string]any)
	spec, _ := template["spec"].(map[string]any)
	return layer{metadata: metadata, spec: spec}
}

func (l layer) part(name string) map[string]any {
	if name == "metadata" {
		return l.metadata
	}
	return l.spec
}

// withField returns an object with one field set, and leaves the original as it is.
func withField(object map[string]any, name string, value any) map[string]any {
	out := cloned(object)
	out[name] = value
	return out
}

// merge returns the strategic merge of the layers, of which later ones win. It
// reports a failure as an error at the given location.
func (b *builder) merge(at Location, layers ...layer) *corev1.PodTemplateSpec {
	template := new(corev1.PodTemplateSpec)
	if len(b.errs) > 0 {
		return template // the merge trusts the types of its input
	}
	decodePart := func(name string, part map[string]any, into any) {
		_, errs := decode.Filtered(part, into, func() *field.Path { return b.path(at).Child(name) }, nil)
		b.errs = append(b.errs, errs...)
	}
	if metadata, _ := b.mergePart(at, "metadata", layers); metadata != nil {
		decodePart("metadata", metadata, &template.ObjectMeta)
	}
	if spec, only := b.mergePart(at, "spec", layers); only.typed != nil {
		template.Spec = *only.typed
	} else if spec != nil {
		decodePart("spec", spec, &template.Spec)
	}
	return template
}

// mergePart merges one part of each layer. Where a single layer has it all, it
// returns that layer too.
func (b *builder) mergePart(at Location, name string, layers []layer) (merged map[string]any, only layer) {
	schema := templateSchema.field(name)
	present, private := 0, false
	for _, l := range layers {
		if l.metadata != nil || l.spec != nil {
			present++
		}
		next := l.part(name)
		if len(next) == 0 {
			continue
		}
		if merged == nil {
			merged, only = next, l
			continue
		}
		if n := max(longestMergedList(merged, schema), longestMergedList(next, schema)); n > maxMergedItems {
			b.errs = append(b.errs, field.TooMany(b.path(at), n, maxMergedItems))
			return nil, layer{}
		}
		// The merge changes both its arguments.
		if !private {
			merged, only, private = copier{}.object(merged, name), layer{}, true
		}
		patch := copier{}.object(next, name)
		var err error
		merged, err = strategicpatch.StrategicMergeMapPatchUsingLookupPatchMeta(merged, patch, schema)
		if err != nil {
			const detail = "cannot be merged with what it refers to: " +
				"every container, volume, port and spread constraint needs its name or key"
			b.errs = append(b.errs, field.Invalid(b.path(at), field.OmitValueType{}, detail))
			return nil, layer{}
		}
	}
	if present > 1 && merged != nil && !private && !only.clean {
		return copier{}.object(merged, name), layer{} // as the merge would have left it
	}
	return merged, only
}

// A copier copies an unstructured value as a controller's Go types would pass
// it on: without nulls, empty lists and patch directives.
type copier struct {
	// drop, if any, says whether to leave out a field, given the name of the field above.
	drop func(above, name string) bool
}

func (c copier) object(object map[string]any, above string) map[string]any {
	out := make(map[string]any, len(object))
	for name, item := range object {
		list, isList := item.([]any)
		blank := item == nil || isList && len(list) == 0
		dropped := strings.HasPrefix(name, "$") || c.drop != nil && c.drop(above, name)
		if !blank && !dropped {
			out[name] = c.value(item, name)
		}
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
func longestMergedList(spec map[string]any, schema *mergeSchema) (n int) {
	for name, value := range spec {
		if schema.field(name) == plainJSON {
			continue
		}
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
