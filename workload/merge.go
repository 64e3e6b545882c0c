package workload

import (
	"cmp"
	"reflect"
	"strings"
	"sync"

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
type layer struct{ metadata, spec map[string]any }

func templateLayer(template map[string]any) layer {
	metadata, _ := template["metadata"].(map[string]any)
	spec, _ := template["spec"].(map[string]any)
	return layer{metadata: metadata, spec: spec}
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
	var metadata, specs []map[string]any
	for _, l := range layers {
		if l.metadata != nil || l.spec != nil {
			metadata, specs = append(metadata, l.metadata), append(specs, l.spec)
		}
	}
	decodeMerged := func(name string, parts []map[string]any, into any) {
		merged := b.mergeParts(at, name, parts)
		b.errs = append(b.errs, decode.Value(merged, into, b.path(at).Child(name))...)
	}
	decodeMerged("metadata", metadata, &template.ObjectMeta)
	decodeMerged("spec", specs, &template.Spec)
	return template
}

// mergeParts merges the metadata, or the specs, of the layers.
func (b *builder) mergeParts(at Location, name string, parts []map[string]any) (merged map[string]any) {
	if len(parts) == 1 {
		return parts[0]
	}
	schema := templateSchema.field(name)
	for _, part := range parts {
		if len(part) == 0 {
			continue
		}
		patch := copier{}.object(part, name) // the merge changes both its arguments
		if merged == nil {
			merged = patch
			continue
		}
		if n := max(longestMergedList(merged, schema), longestMergedList(part, schema)); n > maxMergedItems {
			b.errs = append(b.errs, field.TooMany(b.path(at), n, maxMergedItems))
			return nil
		}
		var err error
		merged, err = strategicpatch.StrategicMergeMapPatchUsingLookupPatchMeta(merged, patch, schema)
		if err != nil {
			const detail = "cannot be merged with what it refers to: " +
				"every container, volume, port and spread constraint needs its name or key"
			b.errs = append(b.errs, field.Invalid(b.path(at), field.OmitValueType{}, detail))
			return nil
		}
	}
	return merged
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

type patchMeta = strategicpatch.PatchMeta

var templateSchema = newMergeSchema(reflect.TypeFor[corev1.PodTemplateSpec](), patchMeta{})

// A mergeSchema is apimachinery's schema of a Go type, with two differences. It
// reads each field's tags once, and it merges a field that the type lacks as
// plain JSON, where apimachinery's would fail.
type mergeSchema struct {
	meta   patchMeta // of the field that has this type
	fields func() map[string]*mergeSchema
}

var plainJSON = &mergeSchema{fields: func() map[string]*mergeSchema { return nil }}

func newMergeSchema(t reflect.Type, meta patchMeta) *mergeSchema {
	of := strategicpatch.PatchMetaFromStruct{T: t}
	return &mergeSchema{meta, sync.OnceValue(func() map[string]*mergeSchema {
		fields := map[string]*mergeSchema{}
		for name, t := range decode.Fields(of.T) {
			lookUp := of.LookupPatchMetadataForStruct
			if t.Kind() == reflect.Slice {
				lookUp = of.LookupPatchMetadataForSlice
			}
			if inner, meta, err := lookUp(name); err == nil {
				fields[name] = newMergeSchema(inner.(strategicpatch.PatchMetaFromStruct).T, meta)
			}
		}
		return fields
	})}
}

func (s *mergeSchema) field(name string) *mergeSchema { return cmp.Or(s.fields()[name], plainJSON) }

func (s *mergeSchema) LookupPatchMetadataForStruct(name string) (strategicpatch.LookupPatchMeta, patchMeta, error) {
	field := s.field(name)
	return field, field.meta, nil
}

func (s *mergeSchema) LookupPatchMetadataForSlice(name string) (strategicpatch.LookupPatchMeta, patchMeta, error) {
	return s.LookupPatchMetadataForStruct(name)
}

func (*mergeSchema) Name() string { return "pod template" }
