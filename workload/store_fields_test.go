package workload

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hwfit/hwfit/internal/decode"
	"github.com/hwfit/hwfit/internal/kinds"
)

// everyField returns an unstructured value that has each field of a type, and one more in
// each of our own structs. It leaves out what lies deep in Kubernetes' types.
func everyField(t reflect.Type, depth int) any {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct || depth == 0 {
		return "x"
	}
	object := map[string]any{"unread": "x"}
	for name, field := range decode.Fields(t) {
		object[name] = everyField(field, depth-1)
	}
	return object
}

// compareKept lists the fields of our own types that are not kept, and those that are kept in vain.
func compareKept(t reflect.Type, kept any, path string) (faults []string) {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
		t = t.Elem()
	}
	object, _ := kept.(map[string]any)
	if t.Kind() != reflect.Struct || strings.HasPrefix(t.PkgPath(), "k8s.io/") {
		return nil
	}
	if object["unread"] != nil {
		faults = append(faults, path+" is kept whole")
	}
	for name, field := range decode.Fields(t) {
		switch {
		case object[name] != nil:
			faults = append(faults, compareKept(field, object[name], path+"."+name)...)
		case !isInlined(t, name):
			faults = append(faults, path+"."+name)
		}
	}
	return faults
}

// isInlined reports whether a field is that of a Kubernetes type which a struct embeds.
func isInlined(t reflect.Type, name string) bool {
	for f := range t.Fields() {
		if f.Anonymous && strings.HasPrefix(f.Type.PkgPath(), "k8s.io/") && decode.Fields(f.Type)[name] != nil {
			return true
		}
	}
	return false
}

func TestSnapshotsKeepWhatIsReadOfARuntime(t *testing.T) {
	// These share a type with the workload, and are read only there.
	ofOdinService := []string{"spec.replicas", "spec.templateRefs"}
	unread := map[reflect.Type][]string{
		reflect.TypeFor[*llmSpec]():             {"spec.baseRefs"},
		reflect.TypeFor[*odinSpec]():            ofOdinService,
		reflect.TypeFor[*trainingRuntimeSpec](): {"spec.template.spec.suspend"},
	}
	for name, kind := range referenceKinds {
		typ := reflect.TypeOf(kind.newSpec())
		whole := &unstructured.Unstructured{Object: map[string]any{"spec": everyField(typ, 7)}}
		whole.SetGroupVersionKind(name.WithVersion("v1"))
		kept := kinds.Trim(whole).(*unstructured.Unstructured)
		got := compareKept(typ, kept.Object["spec"], "spec")
		slices.Sort(got)
		if diff := cmp.Diff(unread[typ], got); diff != "" {
			t.Errorf("%s differs from its fields in internal/kinds (-want +got):\n%s", name.Kind, diff)
		}
	}
}
