package profile_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/profile"
)

func TestWrittenValueStaysThoughItWasOnceInjected(t *testing.T) {
	const pinned = `containers: [{name: main, image: v1, resources: {limits: {nvidia.com/gpu: "1"}}}]`
	set := newSet(t, document("big", `identifiers: [{identifier: nvidia.com/gpu, minCount: 1, defaultCount: 4}]`))
	running := created(t, naming(t, "green", deployment(bare)))
	switched := with(t, running, "big", "metadata", "annotations", profile.NameAnnotation)
	manifest := naming(t, "big", deployment(pinned))

	lastApplied := func(manifest *object) *object {
		text, _ := manifest.MarshalJSON()
		return with(t, switched, string(text), "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
	}
	managed := func(operation, more string) *object {
		entry := parse(t, `{operation: `+operation+`, fieldsV1: {`+more+`
			"f:spec": {"f:template": {"f:spec": {"f:containers": {
			'k:{"name":"main"}': {".": {}, "f:name": {}, "f:resources": {"f:limits": {"f:nvidia.com/gpu": {}}}}}}}}}}`)
		return with(t, switched, []any{entry.Object}, "metadata", "managedFields")
	}
	for name, c := range map[string]struct {
		submitted *object
		gpus      string
	}{
		"replace":                        {manifest, "1"},
		"client-side apply":              {lastApplied(manifest), "1"},
		"server-side apply":              {managed("Apply", ""), "1"},
		"an edit":                        {switched, "4"},
		"an edit that drops the record":  {withRecord(t, switched, ""), "4"},
		"an edit that touched the field": {managed("Update", ""), "4"},
		"a manifest without it":          {lastApplied(naming(t, "big", deployment(bare))), "4"},
		"a rendered file":                {lastApplied(running), "4"},
		"a rendered file, server-side": {
			managed("Apply", `"f:metadata": {"f:annotations": {"f:`+profile.RecordAnnotation+`": {}}}, `), "4",
		},
		"a last manifest that is malformed": {
			with(t, switched, "{", "metadata", "annotations", corev1.LastAppliedConfigAnnotation), "4",
		},
	} {
		t.Run(name, func(t *testing.T) {
			gpus := `{nvidia.com/gpu: "` + c.gpus + `"}`
			wantAt(t, accepted(t, set.Admit(running, c.submitted)), podPath,
				`containers: [{name: main, image: v1, resources: {requests: `+gpus+`, limits: `+gpus+`}}]`)
		})
	}

	applied := lastApplied(parse(t, deployment(bare+", "+greenRules)))
	custom := with(t, applied, nil, "metadata", "annotations", profile.NameAnnotation)
	wantAt(t, accepted(t, set.Admit(running, custom)), podPath, bare+", "+greenRules)
}
