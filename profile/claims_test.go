package profile_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hwfit/hwfit/profile"
)

var claiming = document("claiming", `identifiers: [`+cpu+`], dra: {resourceClaimTemplateName: one-gpu}`)

// claimTemplate returns a template in the namespace ml. Each request is the inside of a flow mapping.
func claimTemplate(name string, requests ...string) string {
	return fmt.Sprintf(`{apiVersion: resource.k8s.io/v1, kind: ResourceClaimTemplate,
		metadata: {name: %s, namespace: ml}, spec: {spec: {devices: {requests: [{%s}]}}}}`,
		name, strings.Join(requests, "}, {"))
}

func exactly(class string, count int) string {
	return fmt.Sprintf("exactly: {deviceClassName: %s, count: %d}", class, count)
}

func deviceClass(name, spec string) string {
	return fmt.Sprintf(
		"{apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: %s}, spec: {%s}}",
		name,
		spec,
	)
}

func supply(t tb, set *profile.Set, documents ...string) *profile.Set {
	t.Helper()
	for _, document := range documents {
		if err := set.Set(parse(t, document)); err != nil {
			t.Fatalf("%v", err)
		}
	}
	return set
}

func TestClaimGoesIntoEveryPodThatRunsTheModel(t *testing.T) {
	const template = `{spec: {` + bare + `}}`
	other := document("other", `dra: {resourceClaimTemplateName: two-gpus}`)
	set := newSet(t, claiming, other, green)
	for text, pods := range map[string]int{
		deployment(`resourceClaims: [{name: nic, resourceClaimName: nic}],
			containers: [{name: main, resources: {claims: [{name: nic}]}}]`): 1,
		inferenceService(`predictor: {model: {` + model + `}, workerSpec: {}}, transformer: {` + bare + `}`): 2,
		custom("serving.kserve.io/v1alpha2", "LLMInferenceService", `prefill: {}, router: {scheduler: {}}`):  2,
		custom("leaderworkerset.x-k8s.io/v1", "LeaderWorkerSet",
			`leaderWorkerTemplate: {size: 2, leaderTemplate: `+template+`, workerTemplate: `+template+`}`): 2,
		custom("kubeflow.org/v1", "Notebook", `template: `+template): 1,
	} {
		obj := parse(t, text)
		t.Run(obj.GetKind(), func(t *testing.T) {
			got := accepted(t, set.ApplyNamed(obj, "claiming"))
			spec := fmt.Sprint(got.Object["spec"])
			wantSame(t, "claims in "+spec, pods, strings.Count(spec, "name:hwp-dra resourceClaimTemplateName:one-gpu"))
			wantSame(t, "uses in "+spec, pods, strings.Count(spec, "map[name:hwp-dra]"))
			wantWords(t, got.GetAnnotations()[profile.RecordAnnotation], `{"version":2,`)
			wantSame(t, "applied again", got, accepted(t, set.Apply(got)))
			for _, name := range []string{"other", "green"} {
				wantSame(t, name, accepted(t, set.ApplyNamed(obj, name)), accepted(t, set.ApplyNamed(got, name)))
			}
			wantSame(t, "removed", obj, accepted(t, set.ApplyNamed(got, "")))
		})
	}
}

func TestClaimThroughAdmission(t *testing.T) {
	manifest := naming(t, "claiming", deployment(bare))
	running := accepted(t, newSet(t, claiming).Admit(nil, manifest))
	later := newSet(t, strings.Replace(claiming, "one-gpu", "two-gpus", 1))
	wantSame(t, "the manifest again", running, accepted(t, later.Admit(running, manifest)))

	edited := accepted(t, later.Admit(running, replacing(t, running, `"image":"v1"`, `"image":"v2"`)))
	wantSame(
		t,
		"after an edit",
		any("two-gpus"),
		follow(edited.Object, "/spec/template/spec/resourceClaims/0/resourceClaimTemplateName"),
	)
	drift, _ := later.Drift(running)
	wantSame(t, "drift", []string{"claim template: one-gpu → two-gpus"}, drift.Summary)

	swapped := replacing(t, running, "one-gpu", "eight-gpus")
	wantRefused(t, newSet(t, claiming).Admit(running, swapped), profile.OriginConflict,
		podPath+".resourceClaims[0].name: one-gpu")
}

// Open Data Hub's webhook has written the same, and left no record.
func TestClaimThatWasThereStaysTheUsers(t *testing.T) {
	obj := parse(t, deployment(`resourceClaims: [{name: hwp-dra, resourceClaimTemplateName: one-gpu}],
		containers: [{name: main, resources: {claims: [{name: hwp-dra}]}}]`))
	set := newSet(t, claiming)
	wantSame(t, "removed", obj, accepted(t, set.ApplyNamed(accepted(t, set.ApplyNamed(obj, "claiming")), "")))
}

func TestKindWithNoPlaceForAClaim(t *testing.T) {
	job := naming(t, "claiming", custom("trainer.kubeflow.org/v1alpha1", "TrainJob", `runtimeRef: {name: torch}`))
	r := newSet(t, claiming).Apply(job)
	wantWords(t, fmt.Sprint(r.Errors), "claim")
}

func TestClaimedAcceleratorsCount(t *testing.T) {
	const claimPath = podPath + ".resourceClaims[0]: "
	selecting := func(expression string) string { return `selectors: [{cel: {expression: "` + expression + `"}}]` }
	classes := []string{
		deviceClass("h100", selecting("device.driver == 'gpu.nvidia.com'")),
		deviceClass("served", "extendedResourceName: nvidia.com/gpu"),
		deviceClass("small", selecting("device.attributes['gpu.nvidia.com'].type == 'mig'")),
		deviceClass("disk", selecting("device.driver == 'disk.example.com'")),
	}
	for name, c := range map[string]struct{ request, refusal, warning string }{
		"within, with the default": {request: exactly("gpu.nvidia.com", 3)},
		"above, with the default": {
			request: exactly("gpu.nvidia.com", 4),
			refusal: `"5"...1 to 4...4 by ResourceClaimTemplate ml/mine`,
		},
		"two requests": {
			request: exactly("gpu.nvidia.com", 2) + "}, {" + exactly("h100", 2),
			refusal: `"5"`,
		},
		"by an extended name": {request: exactly("served", 8), refusal: "above the maximum"},
		"all": {
			request: "exactly: {deviceClassName: h100, allocationMode: All}",
			refusal: "all of a node's",
		},
		"small alternatives": {
			request: "firstAvailable: [{deviceClassName: h100, count: 3}, {deviceClassName: served, count: 3}]",
		},
		"a large alternative": {
			request: "firstAvailable: [{deviceClassName: h100}, {deviceClassName: h100, count: 4}]",
			refusal: `"5"`,
		},
		"a count that overflows": {request: exactly("h100", 1<<63-1), refusal: "above the maximum"},
		"another vendor":         {request: exactly("gpu.amd.com", 1), refusal: "no accelerator but nvidia.com/gpu"},
		"slices":                 {request: exactly("small", 1), refusal: "no accelerator but"},
		"a network":              {request: exactly("dranet", 8)},
		"a channel":              {request: exactly("compute-domain-default-channel.nvidia.com", 8)},
		"another device":         {request: exactly("disk", 8)},
		"a class not supplied":   {request: exactly("team-gpu", 8), warning: "DeviceClass team-gpu was not supplied"},
	} {
		t.Run(name, func(t *testing.T) {
			set := supply(t, newSet(t, green), append(classes, claimTemplate("mine", c.request))...)
			r := set.Apply(
				naming(t, "green", deployment(bare+`, resourceClaims: [{name: a, resourceClaimTemplateName: mine}]`)),
			)
			if c.refusal != "" {
				wantRefused(t, r, profile.OriginBounds, claimPath+c.refusal)
				return
			}
			accepted(t, r)
			wantSame(t, "warns", c.warning != "", len(r.Warnings) > 0)
			wantWords(t, fmt.Sprint(r.Warnings), c.warning)
		})
	}
}

func TestOtherWaysToClaim(t *testing.T) {
	const uses = `, resourceClaims: [{name: a, resourceClaimTemplateName: eight}]`
	const shared = `{apiVersion: resource.k8s.io/v1, kind: ResourceClaim, metadata: {name: shared, namespace: ml},
		spec: {devices: {requests: [{exactly: {deviceClassName: gpu.nvidia.com, count: 8}}]}}}`
	set := supply(t, newSet(t, green), shared, claimTemplate("eight", exactly("gpu.nvidia.com", 8)),
		deviceClass("h100", "extendedResourceName: nvidia.com/gpu"))
	service := naming(t, "green", custom("serving.kserve.io/v1alpha2", "LLMInferenceService", `template: {}`))
	managed := with(t, service, "h100", "metadata", "annotations", "serving.kserve.io/exp-dra-device-class")
	for name, obj := range map[string]*object{
		"a shared claim": naming(t, "green",
			deployment(bare+`, resourceClaims: [{name: a, resourceClaimName: shared}]`)),
		"an auxiliary pod": naming(t, "green",
			inferenceService(`predictor: {sklearn: {}}, transformer: {`+bare+uses+`}`)),
		"a class as a resource": naming(t, "green", deployment(
			`containers: [{name: main, resources: {limits: {deviceclass.resource.kubernetes.io/h100: 8}}}]`)),
		"KServe's annotations": with(t, managed, "8",
			"metadata", "annotations", "serving.kserve.io/exp-dra-device-count"),
	} {
		t.Run(name, func(t *testing.T) {
			wantWords(t, fmt.Sprint(set.Admit(nil, obj).Errors), "above the maximum")
			plain := map[string]*object{
				"Deployment": naming(t, "green", deployment(bare)),
				"InferenceService": naming(t, "green",
					inferenceService(`predictor: {sklearn: {}}, transformer: {`+bare+`}`)),
				"LLMInferenceService": service,
			}[obj.GetKind()]
			wantWords(t, fmt.Sprint(set.Admit(accepted(t, set.Admit(nil, plain)), obj).Errors), "above the maximum")
		})
	}
}

func TestTemplateThatWasNotSupplied(t *testing.T) {
	template := claimTemplate("mine", exactly("gpu.nvidia.com", 8))
	obj := parse(t, deployment(bare+`, resourceClaims: [{name: a, resourceClaimTemplateName: mine}]`))
	set := supply(t, newSet(t, green, queued), template)
	clone := set.Clone(nil)
	if err := set.Delete(parse(t, template)); err != nil {
		t.Fatal(err)
	}
	r := set.ApplyNamed(obj, "green")
	accepted(t, r)
	wantWords(t, fmt.Sprint(r.Warnings), "ResourceClaimTemplate ml/mine was not supplied")
	wantSame(t, "warnings where no accelerator is bounded", nil, set.ApplyNamed(obj, "queued").Warnings)
	wantWords(t, fmt.Sprint(clone.ApplyNamed(obj, "green").Errors), "above the maximum")
}
