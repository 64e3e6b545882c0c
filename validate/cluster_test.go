package validate_test

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/hwfit/hwfit/accel"
	"github.com/hwfit/hwfit/profile"
	"github.com/hwfit/hwfit/validate"
	"github.com/hwfit/hwfit/validate/manifest"
	"github.com/hwfit/hwfit/workload"
)

func TestSetExpandsAPool(t *testing.T) {
	checker, obj := newChecker(t, validate.Options{}), objectOf(t, server("", "nvidia.com/gpu: 4"))
	pods := func() int {
		sets, err := checker.Capacity(obj)
		must(t, err)
		return sets[0].Pods
	}
	withCount := func(count string) runtime.Object { return objectOf(t, strings.Replace(gkePool, `"3"`, count, 1)) }
	for count, want := range map[string]int{`"3"`: 3, `"5"`: 5, `"1"`: 1} {
		must(t, checker.Set(withCount(count)))
		if got := pods(); got != want || len(checker.Nodes()) != want {
			t.Errorf("a pool of %s has %d nodes and takes %d pods", count, len(checker.Nodes()), got)
		}
	}
	before := pods()
	for _, count := range []string{`"0"`, "many", `"50001"`} {
		err := checker.Set(withCount(count))
		if err == nil || !strings.Contains(err.Error(), manifest.CountAnnotation) || pods() != before {
			t.Errorf("a count of %s: %v, and %d pods in place of %d", count, err, pods(), before)
		}
	}
	must(t, checker.Delete(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "gpu"}}))
	if nodes := checker.Nodes(); len(nodes) > 0 {
		t.Errorf("%d nodes outlive their pool", len(nodes))
	}
}

func TestKindsCoverProfilesAndRuntimes(t *testing.T) {
	kinds := newChecker(t, validate.Options{}).Kinds()
	for _, kind := range slices.Concat(profile.Kinds(), workload.ReferenceKinds()) {
		if !slices.Contains(kinds, kind) {
			t.Errorf("%s is not among the checker's kinds", kind)
		}
	}
}

// TestTransformKeepsWhatIsRead checks every scenario against its cluster, with and without the transform.
func TestTransformKeepsWhatIsRead(t *testing.T) {
	paths, _ := filepath.Glob("testdata/scenarios/*.txt")
	for _, path := range paths {
		for _, s := range readScenarios(t, path) {
			text := s.sections["cluster"]
			for _, file := range s.on {
				text = readFile(t, filepath.Join("testdata", "clusters", file)) + "\n---\n" + text
			}
			whole, trimmed := newChecker(t, validate.Options{}), newChecker(t, validate.Options{})
			objects, err := manifest.Objects(manifest.ReadCluster(manifest.Stream("-", strings.NewReader(text))))
			must(t, err)
			for _, obj := range objects {
				must(t, whole.Set(obj))
				must(t, trimmed.Set(transformed(t, trimmed, obj)))
			}
			docs := documents("app.yaml", s.sections["check"]+s.sections["each"])
			if diff := cmp.Diff(whole.CheckAll(docs...), trimmed.CheckAll(docs...)); diff != "" {
				t.Errorf("%s: %s:\n%s", path, s.title, diff)
			}
		}
	}
}

func transformed(t *testing.T, checker *validate.Checker, obj runtime.Object) runtime.Object {
	t.Helper()
	before := obj.DeepCopyObject()
	out, err := checker.Transform(obj)
	if err != nil || reflect.TypeOf(out) != reflect.TypeOf(obj) || !reflect.DeepEqual(obj, before) {
		t.Fatalf("a %T became a %T, or was changed: %v", obj, out, err)
	}
	return out.(runtime.Object)
}

func TestTransformDropsTheRest(t *testing.T) {
	checker := newChecker(t, validate.Options{})
	meta := metav1.ObjectMeta{
		Name: "a", ResourceVersion: "7", Annotations: map[string]string{corev1.LastAppliedConfigAnnotation: "{}"},
		ManagedFields: []metav1.ManagedFieldsEntry{{Manager: "kubectl"}},
	}
	untyped := objectOf(t, twoGPUProfile).(*unstructured.Unstructured)
	untyped.SetResourceVersion(meta.ResourceVersion)
	untyped.SetManagedFields(meta.ManagedFields)
	untyped.SetAnnotations(meta.Annotations)
	for _, obj := range []runtime.Object{&corev1.Pod{ObjectMeta: meta}, &corev1.LimitRange{ObjectMeta: meta}, untyped} {
		got := transformed(t, checker, obj).(metav1.Object)
		if got.GetResourceVersion() != "7" || len(got.GetAnnotations())+len(got.GetManagedFields()) > 0 {
			t.Errorf("a %T became %+v", obj, got)
		}
	}
	for _, other := range []any{nil, "a tombstone", &corev1.Secret{ObjectMeta: meta}} {
		if got, err := checker.Transform(other); got != other || err != nil {
			t.Errorf("%v became %v: %v", other, got, err)
		}
	}
}

func TestOwnCatalog(t *testing.T) {
	catalog, err := accel.Default().With([]accel.Model{{
		ID: "zx9", Vendor: accel.NVIDIA, Name: "ZX9", MemoryGiB: 512,
		Values: map[string][]string{"product": {"NVIDIA-ZX9"}},
	}}, nil)
	must(t, err)
	const node = `{apiVersion: v1, kind: Node, metadata: {name: a, labels: {nvidia.com/gpu.product: NVIDIA-ZX9}},
  status: {allocatable: {nvidia.com/gpu: 2}}}`
	checker := newChecker(t, validate.Options{Catalog: catalog}, node, twoGPUProfile+"  accelerator: {models: [zx9]}")
	if got := checker.Check(objectOf(t, server(namesProfile, ""))); got.Placements[0].Verdict != validate.Fits {
		t.Errorf("a profile that needs the model: %+v", got)
	}

	otherDialect := objectOf(t, `{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {nodeSelector: {gpu: zx9},
  containers: [{name: main, resources: {limits: {nvidia.com/gpu: 1}}}]}}`)
	const advice = "name the model as the nodes do"
	if fix := checker.Check(otherDialect).Findings[0].Fix; !strings.Contains(fix, advice) {
		t.Errorf("with the catalog: %s", fix)
	}
	stock := newChecker(t, validate.Options{}, node)
	if fix := stock.Check(otherDialect).Findings[0].Fix; strings.Contains(fix, advice) {
		t.Errorf("without it: %s", fix)
	}
}

func TestApplyAndAdmit(t *testing.T) {
	checker := newChecker(t, validate.Options{}, twoGPUProfile)
	plain := objectOf(t, server("", ""))
	applied := checker.ApplyNamed(plain, "two")
	must(t, applied.Err())
	if drift, err := checker.Drift(applied.Object); err != nil || drift.State != profile.Current {
		t.Errorf("just applied: %+v, %v", drift, err)
	}
	if removed := checker.ApplyNamed(applied.Object, ""); profile.Managed(removed.Object.GetAnnotations()) {
		t.Errorf("removed: %v", removed.Object)
	}
	if got := checker.Admit(nil, objectOf(t, server(namesProfile, "nvidia.com/gpu: 4"))); got.Object != nil {
		t.Error("4 GPUs are admitted under a maximum of 2")
	}

	mistyped := objectOf(t, strings.Replace(server(namesProfile, ""), "name: main,", "name: main, args: 1,", 1))
	if got := checker.Apply(mistyped); got.Object != nil || !strings.HasSuffix(got.Errors[0].Field, ".args") {
		t.Errorf("applied to a wrong type: %+v", got)
	}
	must(t, checker.Admit(nil, mistyped).Err())
}

func TestReadAll(t *testing.T) {
	folder := t.TempDir()
	writeFile(t, filepath.Join(folder, "a.yaml"), server("", "")+"\n---\n{broken")
	writeFile(t, filepath.Join(folder, "values.yaml"), "replicas: 1")
	docs := manifest.ReadAll(manifest.Path(os.DirFS(folder), "."), manifest.Path(os.DirFS(folder), "missing"))
	result := newChecker(t, validate.Options{}).CheckAll(docs...)
	if got := ruleIDs(result); got != "malformed-document malformed-document" || result.Coverage.Workloads != 1 {
		t.Errorf("got %+v", result)
	}
}
