package profile_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/yaml"

	"github.com/hwfit/hwfit/internal/decode"
	"github.com/hwfit/hwfit/internal/proptest"
	"github.com/hwfit/hwfit/profile"
	"github.com/hwfit/hwfit/workload"
)

func TestMain(m *testing.M) {
	proptest.Seed()
	m.Run()
}

type object = unstructured.Unstructured

// tb is what testing.T and rapid.T share.
type tb interface {
	Helper()
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
}

func parse(t tb, text string) *object {
	t.Helper()
	data, err := yaml.YAMLToJSONStrict([]byte(text))
	if err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	content, err := decode.Object(data)
	if err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	return &object{Object: content}
}

func readFile(t tb, name string) string {
	t.Helper()
	data, err := os.ReadFile(name)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return string(data)
}

// newSet returns a set of the profiles among the documents, which reads
// workloads with the runtimes among them.
func newSet(t tb, documents ...string) *profile.Set {
	t.Helper()
	reader := &workload.Reader{}
	set := profile.NewSet(profile.Options{Workloads: reader})
	for document := range strings.SplitSeq(strings.Join(documents, "\n---\n"), "\n---\n") {
		obj, add := parse(t, document), reader.Set
		if slices.Contains(profile.Kinds(), obj.GroupVersionKind().GroupKind()) {
			add = set.Set
		}
		if err := add(obj); err != nil {
			t.Fatalf("%v", err)
		}
	}
	return set
}

// document returns a profile in the namespace ml. Spec is the inside of a flow mapping.
func document(name, spec string) string {
	return in("ml", name, spec)
}

const (
	cpu    = "{identifier: cpu, minCount: 1, defaultCount: 2, maxCount: 8}"
	nvidia = "{identifier: nvidia.com/gpu, minCount: 1, defaultCount: 1, maxCount: 4}"
	amd    = "{identifier: amd.com/gpu, minCount: 1, defaultCount: 2, maxCount: 8}"
)

var (
	green = document("green", `identifiers: [`+cpu+`, `+nvidia+`],
		scheduling: {type: Node, node: {nodeSelector: {pool: green}, tolerations: [{key: gpu, operator: Exists}]}}`)
	red = document("red", `identifiers: [`+cpu+`, `+amd+`],
		scheduling: {type: Node, node: {nodeSelector: {pool: red}}}`)
	queued = document("queued", `identifiers: [`+cpu+`],
		scheduling: {type: Queue, kueue: {localQueueName: batch, priorityClass: high}}`)
)

// deployment returns a Deployment in the namespace ml. Pod is the inside of a flow mapping.
func deployment(pod string) string {
	return custom("apps/v1", "Deployment", `template: {spec: {`+pod+`}}`)
}

// naming parses a workload, and makes it name a profile.
func naming(t tb, name, text string) *object {
	t.Helper()
	return with(t, parse(t, text), name, "metadata", "annotations", profile.NameAnnotation)
}

// with returns a copy of obj with one field set, or removed if value is nil.
func with(t tb, obj *object, value any, path ...string) *object {
	t.Helper()
	obj = obj.DeepCopy()
	if value == nil {
		unstructured.RemoveNestedField(obj.Object, path...)
	} else if err := unstructured.SetNestedField(obj.Object, value, path...); err != nil {
		t.Fatalf("%v", err)
	}
	return obj
}

// replacing returns a copy of obj with some of its JSON replaced, outside the record.
func replacing(t tb, obj *object, pairs ...string) *object {
	t.Helper()
	record := obj.GetAnnotations()[profile.RecordAnnotation]
	data, err := withRecord(t, obj, "").MarshalJSON()
	if err != nil {
		t.Fatalf("%v", err)
	}
	text := strings.NewReplacer(pairs...).Replace(string(data))
	if text == string(data) {
		t.Fatalf("%q is not in %s", pairs, data)
	}
	return withRecord(t, parse(t, text), record)
}

func withRecord(t tb, obj *object, record string) *object {
	t.Helper()
	if record == "" {
		return with(t, obj, nil, "metadata", "annotations", profile.RecordAnnotation)
	}
	return with(t, obj, record, "metadata", "annotations", profile.RecordAnnotation)
}

func accepted(t tb, r profile.Result) *object {
	t.Helper()
	if r.Err() != nil || r.Object == nil {
		t.Fatalf("refused: %v", r.Err())
	}
	return r.Object
}

func wantSame[T any](t tb, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// wantAt compares the value at a dotted path with the inside of a flow mapping.
func wantAt(t tb, obj *object, path, want string) {
	t.Helper()
	got, _, _ := unstructured.NestedMap(obj.Object, strings.Split(path, ".")...)
	wantSame(t, path, parse(t, "{"+want+"}").Object, got)
}

// wantErrors matches each error, in order, with the start of "path: ", and the words after it.
func wantErrors(t tb, errs field.ErrorList, want ...string) {
	t.Helper()
	if len(errs) != len(want) {
		t.Fatalf("got the errors %q, want %q", errs, want)
	}
	for i, err := range errs {
		path, words, _ := strings.Cut(want[i], ": ")
		if err.Field != path {
			t.Errorf("got %q, want it at %s", err, path)
		}
		wantWords(t, err.Error(), strings.Split(words, "...")...)
	}
}

func wantRefused(t tb, r profile.Result, origin string, want ...string) {
	t.Helper()
	wantErrors(t, r.Errors, want...)
	if r.Object != nil || r.Errors[0].Origin != origin {
		t.Errorf("got origin %q and object %v, want %q and none", r.Errors[0].Origin, r.Object, origin)
	}
}

func wantWords(t tb, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("%q does not mention %q", text, word)
		}
	}
}
