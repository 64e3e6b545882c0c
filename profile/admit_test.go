package profile_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hwfit/hwfit/profile"
)

const mine = bare + `, tolerations: [{key: mine}]`

// greenLater has another default and selector than green, and a range that excludes green's default.
var greenLater = document("green", `
	identifiers: [{identifier: cpu, minCount: 3, defaultCount: 4, maxCount: 8}, `+nvidia+`],
	scheduling: {type: Node, node: {nodeSelector: {pool: jade}}}`)

func created(t tb, manifest *object) *object {
	t.Helper()
	return accepted(t, newSet(t, green, queued).Admit(nil, manifest))
}

// emptyRecord says that green injected nothing.
const emptyRecord = `{"version":1,"profile":{"namespace":"ml","name":"green"}}`

const historyAnnotation = "hwfit.io/earlier-versions"

// upgraded returns an object that has moved to another version of its profile,
// without its note of the earlier one.
func upgraded(t tb, r profile.Result) *object {
	t.Helper()
	obj := accepted(t, r)
	if obj.GetAnnotations()[historyAnnotation] == "" {
		t.Errorf("there is no history in %v", obj.GetAnnotations())
	}
	return with(t, obj, nil, "metadata", "annotations", historyAnnotation)
}

func TestRunningWorkloadKeepsWhatItHas(t *testing.T) {
	manifest := naming(t, "green", deployment(mine))
	running := created(t, manifest)
	scaled := with(t, running, int64(3), "spec", "replicas")
	restarted := with(t, running, "now", "spec", "template", "metadata", "annotations",
		"kubectl.kubernetes.io/restartedAt")
	relabelled := with(t, running, "b", "metadata", "labels", "team")
	deleting := with(t, running, "2030-01-01T00:00:00Z", "metadata", "deletionTimestamp")

	invalid := newSet(t, red)
	if invalid.Set(parse(t, document("green", "enabled: maybe"))) == nil {
		t.Fatal("an invalid profile was accepted")
	}
	for fate, set := range map[string]*profile.Set{
		"unchanged": newSet(t, green),
		"updated":   newSet(t, greenLater),
		"disabled":  newSet(t, document("green", "enabled: false")),
		"deleted":   newSet(t, red),
		"invalid":   invalid,
	} {
		for name, c := range map[string]struct{ submitted, want *object }{
			"scale":             {scaled, scaled},
			"restart":           {restarted, restarted},
			"relabel":           {relabelled, relabelled},
			"delete":            {deleting, deleting},
			"drop the record":   {withRecord(t, scaled, ""), scaled},
			"forge the record":  {withRecord(t, scaled, emptyRecord), scaled},
			"replace":           {manifest, running},
			"replace and scale": {with(t, manifest, int64(3), "spec", "replicas"), scaled},
			"apply again":       {replacing(t, running, `,{"key":"gpu","operator":"Exists"}`, ""), running},
			"drop the selector": {with(t, running, nil, "spec", "template", "spec", "nodeSelector"), running},
		} {
			t.Run(fate+"/"+name, func(t *testing.T) {
				wantSame(t, "result", c.want, accepted(t, set.Admit(running, c.submitted)))
			})
		}
	}
}

func TestEditTakesTheCurrentVersion(t *testing.T) {
	running := created(t, naming(t, "green", deployment(mine)))
	edited := replacing(t, running, `"image":"v1"`, `"image":"v2"`)
	manifest := naming(t, "green", deployment(strings.Replace(mine, "v1", "v2", 1)))
	set := newSet(t, greenLater)
	want := accepted(t, set.Admit(nil, manifest))
	wantWords(t, fmt.Sprint(want.Object["spec"]), "cpu:4", "pool:jade")

	for name, submitted := range map[string]*object{
		"edit":          edited,
		"replace":       manifest,
		"forged record": withRecord(t, edited, emptyRecord),
		"broken record": withRecord(t, edited, `{`),
		"rendered":      want,
	} {
		wantSame(t, name, want, upgraded(t, set.Admit(running, submitted)))
	}
	disabled := newSet(t, strings.Replace(greenLater, "spec: {", "spec: {enabled: false, ", 1))
	wantSame(t, "disabled", want, upgraded(t, disabled.Admit(running, edited)))
	tooLarge := replacing(t, running, `"limits":{"cpu":"2"`, `"limits":{"cpu":"9"`)
	wantRefused(t, set.Admit(running, tooLarge), profile.OriginBounds, mainField+"limits[cpu]: 3 to 8")
}

func TestScalingIsNoEditWhateverElseIsWrongOrRespelt(t *testing.T) {
	tolerating := func(cpus string) *profile.Set {
		return newSet(t, document("p", `identifiers: [{identifier: cpu, minCount: 1, defaultCount: `+cpus+`}],
			scheduling: {type: Node, node: {tolerations: [{key: t}]}}`))
	}
	manifest := naming(t, "p", deployment(`containers: [{name: main, args: text}]`))
	running := accepted(t, tolerating("2").Admit(nil, manifest))
	scaled := with(t, running, int64(3), "spec", "replicas")
	for _, submitted := range []*object{scaled, replacing(t, scaled, `{"key":"t"}`, `{"key":"t","operator":"Equal"}`)} {
		wantSame(t, "result", scaled, accepted(t, tolerating("3").Admit(running, submitted)))
	}
}

func TestWrongTypeInAnUntouchedFieldIsPassedOn(t *testing.T) {
	const sized = `containers: [{name: kserve-container, resources: {limits: {nvidia.com/gpu: 3}}}]`
	service := func(more string) string {
		return inferenceService(`predictor: {model: {image: v1, ` + model + `, ` + more + `}}`)
	}
	for name, c := range map[string]struct{ text, fault, gpus string }{
		"args":       {deployment(`containers: [{name: main, image: v1, args: text}]`), `"args":"text"`, "1"},
		"a list":     {deployment(bare + `, volumes: [7, {name: 8}]`), `"volumes":[7,{"name":8}]`, "1"},
		"a quantity": {deployment(bare + `, volumes: [{emptyDir: {sizeLimit: lots}}]`), `"sizeLimit":"lots"`, "1"},
		"affinity":   {deployment(bare + `, affinity: {podAffinity: []}`), `"podAffinity":[]`, "1"},
		"in a merge": {service(`env: [{name: A, value: 1}], ports: 80`), `"ports":80`, "3"},
	} {
		t.Run(name, func(t *testing.T) {
			wantAdmitted := func(r profile.Result, pool string) {
				text, _ := withRecord(t, accepted(t, r), "").MarshalJSON()
				wantWords(t, string(text), c.fault, `"pool":"`+pool+`"`, `"nvidia.com/gpu":"`+c.gpus+`"`)
			}
			first := newSet(t, green, servingRuntime(sized)).Admit(nil, naming(t, "green", c.text))
			wantAdmitted(first, "green")

			later, running := newSet(t, greenLater, servingRuntime(sized)), first.Object
			wantAdmitted(later.Admit(running, with(t, running, int64(3), "spec", "replicas")), "green")
			wantAdmitted(later.Admit(running, naming(t, "green", c.text)), "green")
			wantAdmitted(later.Admit(running, replacing(t, running, `"image":"v1"`, `"image":"v2"`)), "jade")
		})
	}
}

func TestWrongTypeInATouchedFieldIsRefused(t *testing.T) {
	set, running := newSet(t, green), created(t, naming(t, "green", deployment(bare)))
	for pod, want := range map[string]string{
		`containers: [{name: main, args: text, resources: 7}]`: ".containers[0].resources: object",
		`containers: text`:                      ".containers: list",
		bare + `, nodeSelector: {image: true}`:  ".nodeSelector[image]: string",
		bare + `, affinity: {nodeAffinity: []}`: ".affinity.nodeAffinity: object",
	} {
		obj := naming(t, "green", deployment(pod))
		wantRefused(t, set.Admit(nil, obj), profile.OriginMalformed, podPath+want)
		wantRefused(t, set.Admit(running, obj), profile.OriginMalformed, podPath+want)
	}
}

func TestRenderingAgainRedeploys(t *testing.T) {
	manifest := naming(t, "green", deployment(bare))
	running := created(t, manifest)
	set := newSet(t, document("green", `identifiers: [`+cpu+`, `+nvidia+`]`)) // only takes away
	rendered := accepted(t, set.Apply(manifest))
	wantSame(t, "update", rendered, upgraded(t, set.Admit(running, rendered)))
}

func TestEditAfterTheProfileHasGone(t *testing.T) {
	running, set := created(t, naming(t, "green", deployment(bare))), newSet(t, red)
	edited := deployment(`containers: [{name: main, image: v2, resources: {limits: {nvidia.com/gpu: 2}}}]`)
	r := set.Admit(running, naming(t, "green", edited))
	wantAt(t, accepted(t, r), podPath, greenRules+`,
		containers: [{name: main, image: v2,
			resources: {requests: {cpu: "2", nvidia.com/gpu: "2"}, limits: {cpu: "2", nvidia.com/gpu: 2}}}]`)
	wantWords(t, fmt.Sprint(r.Warnings), "green no longer exists")

	wantRefused(t, set.Admit(nil, running), profile.OriginMissing, nameField+": not found")
	custom := accepted(t, set.Admit(running, with(t, running, nil, "metadata", "annotations", profile.NameAnnotation)))
	wantSame(t, "without a profile", parse(t, deployment(bare)), custom)
}

func TestEditDoesNotMoveToADisabledNamesake(t *testing.T) {
	running := created(t, naming(t, "green", deployment(bare)))
	edited := replacing(t, running, `"image":"v1"`, `"image":"v2"`)
	r := newSet(t, in("kube-public", "green", "enabled: false")).Admit(running, edited)
	wantSame(t, "result", edited, accepted(t, r))
	wantWords(t, fmt.Sprint(r.Warnings), "no longer exists")
}

func TestKueueStartsAndStopsAJobAsItIs(t *testing.T) {
	suspended := created(t, naming(t, "green", custom("kubeflow.org/v1", "PyTorchJob",
		`runPolicy: {suspend: true}, pytorchReplicaSpecs: {Master: {template: {spec: {`+mine+`}}}}`)))
	running := replacing(t, suspended, `"suspend":true`, `"suspend":false`,
		`"nodeSelector":{`, `"schedulingGates":[{"name":"topology"}],"nodeSelector":{"flavor":"spot",`,
		`"operator":"Exists"}`, `"operator":"Exists"},{"key":"spot"}`)
	later := newSet(t, greenLater)
	narrow := document("green", `identifiers: [{identifier: cpu, minCount: 1, defaultCount: 1, maxCount: 1}]`)
	for _, set := range []*profile.Set{later, newSet(t, narrow)} {
		wantSame(t, "started", running, accepted(t, set.Admit(suspended, running)))
		wantSame(t, "stopped", suspended, accepted(t, set.Admit(running, suspended)))
	}
	for name, submitted := range map[string]*object{
		"with another image":     replacing(t, running, `"image":"v1"`, `"image":"v2"`),
		"without our toleration": replacing(t, running, `{"key":"gpu","operator":"Exists"},`, ""),
		"but still suspended":    replacing(t, running, `"suspend":false`, `"suspend":true`),
	} {
		if later.Admit(suspended, submitted).Profile == nil {
			t.Errorf("a start %s is no edit", name)
		}
	}
}

func TestMainContainerStaysWhenAnotherComesBeforeIt(t *testing.T) {
	const injected = `resources: {requests: {cpu: "2", nvidia.com/gpu: "1"}, limits: {cpu: "2", nvidia.com/gpu: "1"}}`
	set, both := newSet(t, green), naming(t, "green", deployment(`containers: [{name: ui}, {name: app}]`))
	running := created(t, naming(t, "green", deployment(`containers: [{name: app}]`)))
	prepended := replacing(t, running, `"containers":[`, `"containers":[{"name":"ui"},`)
	for _, r := range []profile.Result{set.Admit(running, prepended), set.Admit(running, both), set.Apply(prepended)} {
		wantAt(t, accepted(t, r), podPath, greenRules+`, containers: [{name: ui}, {name: app, `+injected+`}]`)
	}
	wantWords(t, fmt.Sprint(set.Admit(nil, both).Warnings), "container ui, though app", "default-container")
	withMain := replacing(t, running, `"containers":[`, `"containers":[{"name":"main"},`)
	wantAt(t, accepted(t, set.Admit(running, withMain)), podPath,
		greenRules+`, containers: [{name: main, `+injected+`}, {name: app}]`)
}

func TestSwitch(t *testing.T) {
	running := created(t, naming(t, "green", deployment(mine)))
	set := newSet(t, red, document("closed", "enabled: false"), in("web", "green", ""))
	to := func(key, value string) profile.Result {
		return set.Admit(running, withRecord(t, with(t, running, value, "metadata", "annotations", key), ""))
	}
	want := accepted(t, set.Admit(nil, naming(t, "red", deployment(mine))))
	wantSame(t, "to red", want, accepted(t, to(profile.NameAnnotation, "red")))
	wantAt(t, accepted(t, to(profile.NamespaceAnnotation, "web")), podPath, mine)
	wantRefused(t, to(profile.NameAnnotation, "closed"), profile.OriginDisabled, nameField+": disabled")
	wantRefused(t, to(profile.NameAnnotation, "typo"), profile.OriginMissing, nameField+": not found")
	wantRefused(t, to(profile.NamespaceAnnotation, "typo"), profile.OriginMissing, nameField+": not found")
}

func TestRecordOnCreate(t *testing.T) {
	set := newSet(t, green)
	rendered := accepted(t, set.ApplyNamed(parse(t, deployment(bare)), "green"))
	wantSame(t, "a true record", rendered, accepted(t, set.Admit(nil, rendered)))

	// It would remove the selector that an earlier webhook has added.
	tenant := naming(t, "green", deployment(bare+`, nodeSelector: {tenant: a}`))
	forged := withRecord(t, tenant, `{"version":1,"profile":{"namespace":"ml","name":"green"},
		"pods":[{"name":"main","spec":["spec","template","spec"],"nodeSelector":{"set":{"tenant":"a"}}}]}`)
	wantAt(t, accepted(t, set.Admit(nil, forged)), podPath+".nodeSelector", `tenant: a, pool: green`)
}

func TestWorkloadOlderThanTheWebhook(t *testing.T) {
	old, set := naming(t, "green", deployment(bare)), newSet(t, green)
	scaled := with(t, old, int64(3), "spec", "replicas")
	wantSame(t, "scale", scaled, accepted(t, set.Admit(old, scaled)))
	edited := replacing(t, old, `"image":"v1"`, `"image":"v2"`)
	wantAt(t, accepted(t, set.Admit(old, edited)), podPath+".nodeSelector", `pool: green`)
}

func TestRecordOfALaterRelease(t *testing.T) {
	running := withRecord(t, created(t, naming(t, "green", deployment(bare))), `{"version":3,"pods":"another shape"}`)
	scaled := with(t, running, int64(3), "spec", "replicas")
	r := newSet(t, green).Admit(running, scaled)
	wantSame(t, "scale", scaled, accepted(t, r))
	wantWords(t, fmt.Sprint(r.Warnings), "version 3")
}

func TestQueueLabelsSurviveAReplace(t *testing.T) {
	manifest := naming(t, "queued", deployment(bare))
	running := created(t, manifest)
	for _, submitted := range []*object{manifest, with(t, running, nil, "metadata", "labels")} {
		wantSame(t, "result", running, accepted(t, newSet(t, queued).Admit(running, submitted)))
	}
}

func TestImmutableKinds(t *testing.T) {
	set := newSet(t, greenLater, red)
	job := custom("batch/v1", "Job", `template: {spec: {`+mine+`}}`)
	for _, text := range []string{custom("v1", "Pod", mine), job} {
		manifest := naming(t, "green", text)
		t.Run(manifest.GetKind(), func(t *testing.T) {
			running := created(t, manifest)
			wantSame(t, "apply again", running, accepted(t, set.Admit(running, manifest)))
			for name, submitted := range map[string]*object{
				"image":            replacing(t, running, `"image":"v1"`, `"image":"v2"`),
				"Kueue's selector": replacing(t, running, `"nodeSelector":{`, `"nodeSelector":{"flavor":"spot",`),
				"resize":           replacing(t, running, `"cpu":"2"`, `"cpu":"5"`),
				"switch":           with(t, running, "red", "metadata", "annotations", profile.NameAnnotation),
				"removal":          with(t, running, nil, "metadata", "annotations", profile.NameAnnotation),
			} {
				r := set.Admit(running, submitted)
				wantSame(t, name, submitted, accepted(t, r))
				wantSame(t, name+" warns", name == "switch" || name == "removal", len(r.Warnings) > 0)
			}
			if r := set.Admit(running, replacing(t, running, `"cpu":"2"`, `"cpu":"9"`)); r.Object != nil {
				t.Error("a resize past the maximum was accepted")
			}
			renamed := with(t, running, "typo", "metadata", "annotations", profile.NameAnnotation)
			if r := set.Admit(renamed, replacing(t, renamed, `"cpu":"2"`, `"cpu":"9"`)); r.Object != nil {
				t.Error("naming another profile lifted the maximum")
			}
			old := with(t, manifest, nil, "metadata", "annotations")
			wantSame(t, "naming a profile late", manifest, accepted(t, set.Admit(old, manifest)))
		})
	}
}

func TestChildren(t *testing.T) {
	set := newSet(t, green)
	ownedBy := func(obj *object, apiVersion, kind string, controller bool) *object {
		owner := map[string]any{"apiVersion": apiVersion, "kind": kind, "name": "llm", "controller": controller}
		return with(t, obj, []any{owner}, "metadata", "ownerReferences")
	}
	service := created(t, naming(t, "green", inferenceService(`predictor: {model: {`+model+`}}`)))
	plain := naming(t, "green", deployment(bare))
	replicaSet := naming(t, "gone", custom("apps/v1", "ReplicaSet", `template: {spec: {`+bare+`}}`))
	inheriting := withRecord(t, plain, service.GetAnnotations()[profile.RecordAnnotation])

	for name, c := range map[string]struct {
		obj      *object
		injected bool
	}{
		"of a Deployment":        {ownedBy(replicaSet, "apps/v1", "Deployment", true), false},
		"of an InferenceService": {ownedBy(inheriting, "serving.kserve.io/v1beta1", "InferenceService", true), false},
		"of a Knative Revision":  {ownedBy(inheriting, "serving.knative.dev/v1", "Revision", true), false},
		"of an operator":         {ownedBy(plain, "example.com/v1", "Stack", true), true},
		"merely owned":           {ownedBy(plain, "apps/v1", "Deployment", false), true},
	} {
		for _, r := range []profile.Result{set.Admit(nil, c.obj), set.Apply(c.obj)} {
			wantSame(t, name, c.injected, r.Profile != nil)
			if !c.injected {
				wantSame(t, name, c.obj, accepted(t, r))
			}
		}
	}
}

func TestDrift(t *testing.T) {
	running := created(t, naming(t, "green", deployment(`containers: [{name: main, resources: {limits: {cpu: 6}}}]`)))
	for _, c := range []struct {
		current string
		want    profile.Drift
	}{
		{green, profile.Drift{State: profile.Current}},
		{strings.Replace(green, "maxCount: 8", "maxCount: 16", 1), profile.Drift{State: profile.Current}},
		{strings.Replace(green, "spec: {", "spec: {enabled: false, ", 1), profile.Drift{State: profile.Disabled}},
		{greenLater, profile.Drift{State: profile.Outdated, Summary: []string{
			"default cpu: 2 → 4", "node selector pool: green → jade", "tolerations: gpu → (none)",
		}, Changes: []profile.Change{
			{Path: mainField + "requests[cpu]", From: "2", To: "4"},
			{Path: podPath + ".nodeSelector[pool]", From: "green", To: "jade"},
			{Path: podPath + ".tolerations", From: `[{"key":"gpu","operator":"Exists"}]`},
		}}},
	} {
		got, err := newSet(t, c.current).Drift(running)
		c.want.Profile = "ml/green"
		wantSame(t, fmt.Sprint(c.current, err), c.want, got)
	}

	narrowed, _ := newSet(t, strings.Replace(green, "maxCount: 8", "maxCount: 4", 1)).Drift(running)
	wantErrors(t, narrowed.Errors, mainField+"limits[cpu]: 1 to 4")
	deleted, _ := newSet(t, red).Drift(running)
	plain, _ := newSet(t, red).Drift(parse(t, deployment(bare)))
	wantSame(t, "states", []profile.State{profile.Outdated, profile.Deleted, profile.Unmanaged},
		[]profile.State{narrowed.State, deleted.State, plain.State})
}
