package workload

import (
	"cmp"
	"reflect"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"github.com/hwfit/hwfit/internal/decode"
)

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
