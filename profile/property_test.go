package profile_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"pgregory.net/rapid"

	"github.com/hwfit/hwfit/internal/admission"
	"github.com/hwfit/hwfit/profile"
	"github.com/hwfit/hwfit/workload"
)

// The generators write YAML from few names and values, so that the workload,
// its runtime and the profiles often touch the same fields.

func oneOf(t *rapid.T, choices ...string) string {
	return rapid.SampledFrom(choices).Draw(t, "choice")
}

// someOf draws some of the choices, in any order.
func someOf(t *rapid.T, choices ...string) string {
	return strings.Join(rapid.SliceOfDistinct(rapid.SampledFrom(choices), rapid.ID).Draw(t, "choices"), ", ")
}

func fields(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ", ")
}

func maybe(t *rapid.T, part string) string { return oneOf(t, "", part) }

func drawAffinity(t *rapid.T) string {
	preferred := someOf(t, `{weight: 1, preference: `+terms("a")+`}`, `{weight: 2, preference: `+terms("a")+`}`)
	byName := `{matchFields: [{key: metadata.name, operator: In, values: [node]}]}`
	return fields(
		maybe(t, required(fields(oneOf(t, terms("a"), terms("b c"), byName),
			someOf(t, terms("a"), terms("b"), terms("a b"), byName)))),
		maybe(t, `preferredDuringSchedulingIgnoredDuringExecution: [`+preferred+`]`))
}

func drawRules(t *rapid.T) string {
	return fields(
		maybe(t, `nodeSelector: {`+someOf(t, "zone: north", "disk: fast",
			oneOf(t, "pool: a", "pool: a", "pool: b"))+`}`),
		maybe(t, `tolerations: [`+someOf(t, `{key: a}`, `{key: a, operator: Equal}`, `{key: a, operator: Exists}`,
			`{key: b, effect: NoExecute}`, `{key: b, effect: NoExecute, tolerationSeconds: 5}`)+`]`))
}

func drawProfile(t *rapid.T, name string) string {
	identifiers := `identifiers: [` + someOf(t,
		`{identifier: cpu, minCount: 500m, maxCount: 4, defaultCount: `+oneOf(t, "1", "1500m", "4")+`}`,
		`{identifier: memory, minCount: 1Gi, defaultCount: `+oneOf(t, "1Gi", "3G")+`}`,
		`{identifier: `+oneOf(t, "nvidia.com/gpu", "amd.com/gpu")+`, minCount: 0, maxCount: 2,
			defaultCount: `+oneOf(t, "0", "1", "2")+`}`) + `]`
	return in(oneOf(t, "ml", "kube-public", "elsewhere", ""), name, fields(identifiers, oneOf(t,
		`scheduling: {type: Node, node: {`+fields(drawRules(t), maybe(t, `nodeAffinity: {`+drawAffinity(t)+`}`))+`}}`,
		`scheduling: {type: Queue, kueue: {`+fields("localQueueName: "+name, maybe(t, "priorityClass: high"))+`}}`,
		"")))
}

// drawResources draws resources that the API server accepts.
func drawResources(t *rapid.T) string {
	gpu := maybe(t, "nvidia.com/gpu: "+oneOf(t, "0", "1", `"2"`))
	return maybe(t, `resources: {`+fields(
		maybe(t, `requests: {`+someOf(t, "cpu: "+oneOf(t, "1", "0.5", "2000m"),
			"memory: "+oneOf(t, "1024Mi", "2Gi"))+`}`),
		maybe(t, `limits: {`+fields(gpu, someOf(t, "cpu: "+oneOf(t, "2", "4", "2", "5"),
			"memory: "+oneOf(t, "2Gi", "1Ti")))+`}`))+`}`)
}

func drawPod(t *rapid.T) string {
	return fields(drawRules(t), maybe(t, "futureField: {kept: [1, {}]}"),
		maybe(t, `affinity: {`+maybe(t, `nodeAffinity: {`+drawAffinity(t)+`}`)+`}`))
}

func drawContainers(t *rapid.T, main string) string {
	return `containers: [` + fields(
		`{`+fields("name: "+main, "image: v1", drawResources(t), maybe(t, "futureField: 0"))+`}`,
		maybe(t, `{`+fields("name: side", drawResources(t))+`}`)) + `]`
}

// A world is a workload, and a set with the profiles a and b.
type world struct {
	obj    *object
	set    *profile.Set
	reader *workload.Reader
}

func drawWorld(t *rapid.T) world {
	pod := func() string { return fields(drawPod(t), drawContainers(t, "main")) }
	w := world{reader: &workload.Reader{}}
	switch oneOf(t, "deployment", "several pods", "runtime") {
	case "deployment":
		w.obj = parse(t, deployment(pod()))
	case "several pods":
		w.obj = parse(t, custom("serving.kserve.io/v1alpha1", "LLMInferenceService",
			fields(maybe(t, `template: {`+pod()+`}`), `prefill: {`+maybe(t, `template: {`+pod()+`}`)+`}`)))
	case "runtime":
		w.obj = parse(t, inferenceService(`predictor: {`+fields(drawPod(t),
			`model: {`+fields(model, drawResources(t))+`}`)+`}`))
		runtime := servingRuntime(fields(drawPod(t), drawContainers(t, "kserve-container")))
		if err := w.reader.Set(parse(t, runtime)); err != nil {
			t.Fatal(err)
		}
	}
	if queue := oneOf(t, "", "a", "mine"); queue != "" {
		w.obj.SetLabels(map[string]string{"kueue.x-k8s.io/queue-name": queue})
	}
	if named := oneOf(t, "", "ml", "elsewhere"); named != "" {
		w.obj.SetAnnotations(map[string]string{profile.NamespaceAnnotation: named})
	}
	w.set = newSet(t, drawProfile(t, "a"), drawProfile(t, "b")).Clone(w.reader)
	return w
}

// forAccepted checks a property of workloads that profile a accepts, and that
// neither the workload nor the first result is ever changed.
func forAccepted(t *testing.T, property func(t *rapid.T, w world, first profile.Result)) {
	rapid.Check(t, func(t *rapid.T) {
		w := drawWorld(t)
		input := w.obj.DeepCopy()
		first := w.set.ApplyNamed(w.obj, "a")
		if first.Object == nil {
			t.Skip(first.Err())
		}
		output := first.Object.DeepCopy()
		property(t, w, first)
		wantSame(t, "the input", input, w.obj)
		wantSame(t, "the first result", output, first.Object)
	})
}

func TestTwiceEqualsOnce(t *testing.T) {
	forAccepted(t, func(t *rapid.T, w world, first profile.Result) {
		wantSame(t, "ApplyNamed", first.Object, accepted(t, w.set.ApplyNamed(first.Object, "a")))
		wantSame(t, "Apply", first.Object, accepted(t, w.set.Apply(first.Object)))
		wantSame(t, "Admit", first.Object, accepted(t, w.set.Admit(nil, first.Object)))
		drift, _ := w.set.Drift(first.Object)
		wantSame(t, "Drift", profile.Current, drift.State)
	})
}

func TestRemovingRestoresTheOriginal(t *testing.T) {
	forAccepted(t, func(t *rapid.T, w world, first profile.Result) {
		wantSame(t, "ApplyNamed", w.obj, accepted(t, w.set.ApplyNamed(first.Object, "")))
		unnamed := with(t, first.Object, nil, "metadata", "annotations", profile.NameAnnotation)
		wantSame(t, "Admit", w.obj, accepted(t, w.set.Admit(first.Object, unnamed)))
	})
}

func TestAThenBEqualsB(t *testing.T) {
	forAccepted(t, func(t *rapid.T, w world, first profile.Result) {
		want, got := w.set.ApplyNamed(w.obj, "b"), w.set.ApplyNamed(first.Object, "b")
		wantSame(t, "object", want.Object, got.Object)
		wantSame(t, "errors", fmt.Sprint(want.Err()), fmt.Sprint(got.Err()))
	})
}

func TestTheOriginalManifestConverges(t *testing.T) {
	forAccepted(t, func(t *rapid.T, w world, first profile.Result) {
		manifest := w.obj.DeepCopy()
		manifest.SetAnnotations(withRecord(t, first.Object, "").GetAnnotations())
		later := newSet(t, drawProfile(t, oneOf(t, "a", "b"))).Clone(w.reader)
		wantSame(t, "result", first.Object, accepted(t, later.Admit(first.Object, manifest)))
	})
}

func TestResultIsWithinBoundsAndValid(t *testing.T) {
	forAccepted(t, func(t *rapid.T, w world, first profile.Result) {
		before, _ := w.reader.Read(w.obj, "")
		after, err := w.reader.Read(first.Object, "")
		if err != nil {
			t.Fatal(err)
		}
		for i, set := range after.PodSets {
			if admission.Validate(before.PodSets[i].Pod()) == nil {
				wantErrors(t, admission.Validate(set.Pod()))
			}
			main := set.Declared.Containers[set.Main].Resources
			for _, id := range first.Profile.Spec().Identifiers {
				request, hasRequest := main.Requests[id.Identifier]
				limit, hasLimit := main.Limits[id.Identifier]
				tooLarge := id.MaxCount != nil && limit.Cmp(*id.MaxCount) > 0
				if !hasRequest || !hasLimit || request.Cmp(id.MinCount) < 0 || tooLarge {
					t.Errorf("%s of %s is not %s: %v", id.Identifier, set.Name, id.Range(), main)
				}
			}
		}
	})
}

func TestNothingOfTheUsersIsLost(t *testing.T) {
	var holds func(got, want any) bool
	holds = func(got, want any) bool {
		switch want := want.(type) {
		case map[string]any:
			got, ok := got.(map[string]any)
			for key, value := range want {
				ok = ok && holds(got[key], value)
			}
			return ok
		case []any:
			got, ok := got.([]any)
			for _, item := range want {
				ok = ok && slices.ContainsFunc(got, func(other any) bool { return holds(other, item) })
			}
			return ok
		}
		return got == want
	}
	forAccepted(t, func(t *rapid.T, w world, first profile.Result) {
		if got, _, _ := unstructured.NestedMap(first.Object.Object, "spec"); !holds(got, w.obj.Object["spec"]) {
			t.Errorf("%v lacks some of %v", got, w.obj.Object["spec"])
		}
	})
}
