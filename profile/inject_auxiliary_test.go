package profile_test

import (
	"testing"

	"github.com/hwfit/hwfit/profile"
)

func withTransformer(t *testing.T, containers string) *object {
	t.Helper()
	return naming(t, "green", inferenceService(
		`predictor: {containers: [{name: kserve-container}]}, transformer: {containers: [`+containers+`]}`))
}

func wantRefusal(t *testing.T, r profile.Result, origin, path string) {
	t.Helper()
	if path == "" && len(r.Errors) == 0 {
		return
	}
	if len(r.Errors) != 1 || r.Errors[0].Field != path || r.Errors[0].Origin != origin {
		t.Errorf("got %v, want a refusal of origin %s at %q", r.Err(), origin, path)
	}
}

func TestAnAuxiliaryPodIsNoWayRoundTheMaximum(t *testing.T) {
	const at, three = "spec.transformer.containers", "resources: {limits: {nvidia.com/gpu: 3}}"
	set := newSet(t, green)
	stored := set.Apply(withTransformer(t, `{name: a}`)).Object
	for containers, path := range map[string]string{
		`{name: a, resources: {limits: {nvidia.com/gpu: 4, cpu: 64}}}`: "",
		`{name: a, resources: {limits: {nvidia.com/gpu: 5}}}`:          at + "[0].resources.limits[nvidia.com/gpu]",
		`{name: a, resources: {limits: {amd.com/gpu: 1}}}`:             at + "[0].resources.limits[amd.com/gpu]",
		`{name: a, ` + three + `}, {name: b, ` + three + `}`:           at,
	} {
		obj := withTransformer(t, containers)
		wantRefusal(t, set.Apply(obj), profile.OriginBounds, path)

		transformer := obj.Object["spec"].(map[string]any)["transformer"]
		edited := with(t, stored, transformer, "spec", "transformer")
		wantRefusal(t, set.Admit(stored, edited), profile.OriginBounds, path)
	}
}

func TestARunningAuxiliaryPodKeepsItsAccelerators(t *testing.T) {
	stored := withTransformer(t, `{name: a, resources: {limits: {nvidia.com/gpu: 5}}}`)
	scaled := with(t, stored, int64(2), "spec", "transformer", "minReplicas")
	wantRefusal(t, newSet(t, green).Admit(stored, scaled), "", "")
}

func TestANullContainerIsRefused(t *testing.T) {
	for pod, path := range map[string]string{
		`containers: [null]`:                              "containers[0]",
		`containers: [{name: a}, null]`:                   "containers[1]",
		`containers: [{name: a}], initContainers: [null]`: "initContainers[0]",
	} {
		r := newSet(t, green).Apply(naming(t, "green", deployment(pod)))
		wantRefusal(t, r, profile.OriginMalformed, "spec.template.spec."+path)
	}
}
