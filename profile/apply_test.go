package profile_test

import (
	"fmt"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/hwfit/hwfit/profile"
)

const (
	bare      = `containers: [{name: main, image: v1}]`
	podPath   = "spec.template.spec"
	mainField = podPath + ".containers[0].resources."
	nameField = "metadata.annotations[" + profile.NameAnnotation + "]"

	greenResources = `resources: {requests: {cpu: "2", nvidia.com/gpu: "1"}, limits: {cpu: "2", nvidia.com/gpu: "1"}}`
	greenRules     = `nodeSelector: {pool: green}, tolerations: [{key: gpu, operator: Exists}]`
)

func TestFill(t *testing.T) {
	set := newSet(t, document("p", `identifiers: [{identifier: cpu, minCount: 0, defaultCount: 2, maxCount: 8},
		{identifier: nvidia.com/gpu, minCount: 0, defaultCount: 2},
			{identifier: hugepages-2Mi, minCount: 0, defaultCount: 8Mi}]`))
	for _, c := range []struct{ name, request, limit, wantRequest, wantLimit string }{
		{"cpu", "", "", "2", "2"},
		{"cpu", "", "1", "1", "1"},
		{"cpu", "", "4", "2", "4"},
		{"cpu", "1", "", "1", "2"},
		{"cpu", "4", "", "4", "4"},
		{"cpu", "0", "", "0", "2"},
		{"cpu", "1000m", "8.0", "1000m", "8.0"},
		{"nvidia.com/gpu", "", "4", "4", "4"},
		{"nvidia.com/gpu", "1", "", "1", "1"},
		{"nvidia.com/gpu", "", "0", "0", "0"},
		{"hugepages-2Mi", "", "16Mi", "16Mi", "16Mi"},
		{"hugepages-2Mi", "2Mi", "", "2Mi", "2Mi"},
	} {
		side := func(value string) string {
			if value == "" {
				return "{}"
			}
			return fmt.Sprintf("{%s: %q}", c.name, value)
		}
		resources := `{requests: ` + side(c.request) + `, limits: ` + side(c.limit) + `}`
		obj := parse(t, deployment(`containers: [{name: main, resources: `+resources+`}]`))
		got := follow(accepted(t, set.ApplyNamed(obj, "p")).Object, "/spec/template/spec/containers/0/resources")
		key := strings.ReplaceAll(c.name, "/", "~1")
		wantSame(t, fmt.Sprint(c), []any{c.wantRequest, c.wantLimit},
			[]any{follow(got, "/requests/"+key), follow(got, "/limits/"+key)})
	}
}

func TestRefusals(t *testing.T) {
	set := newSet(t, green)
	main := func(resources string) string { return `containers: [{name: main, resources: {` + resources + `}}]` }
	beside := func(resources string) string {
		return `containers: [{name: main}, {name: side, resources: {` + resources + `}}]`
	}
	for name, c := range map[string]struct {
		pod, origin string
		want        []string
	}{
		"all at once": {main(`requests: {cpu: 500m}, limits: {cpu: 9, nvidia.com/gpu: 5}`),
			profile.OriginBounds, []string{
				mainField + "requests[cpu]: 500m...minimum...1 to 8",
				mainField + "limits[cpu]: 9...maximum",
				mainField + "limits[nvidia.com/gpu]: ml/green...1 to 4",
			}},
		"a written 0": {
			main(`limits: {nvidia.com/gpu: 0}`),
			profile.OriginBounds, []string{mainField + "limits[nvidia.com/gpu]: minimum"},
		},
		"overflow": {
			main(`limits: {cpu: 100Ei}`),
			profile.OriginBounds, []string{mainField + "limits[cpu]: 8Pi"},
		},
		"costly quantity": {
			main(`limits: {cpu: "1e-1000000000"}`),
			profile.OriginMalformed, []string{mainField + "limits[cpu]: exponent"},
		},
		"part of a GPU": {
			main(`limits: {nvidia.com/gpu: 1.5}`),
			profile.OriginMalformed, []string{mainField + "limits[nvidia.com/gpu]: whole"},
		},
		"above its limit": {
			main(`requests: {cpu: 4}, limits: {cpu: 3}`),
			profile.OriginMalformed, []string{mainField + "requests[cpu]: limit, 3"},
		},
		"unequal GPUs": {
			main(`requests: {nvidia.com/gpu: 1}, limits: {nvidia.com/gpu: 2}`),
			profile.OriginMalformed, []string{mainField + "requests[nvidia.com/gpu]: equal"},
		},
		"another vendor": {
			main(`limits: {amd.com/gpu: 1}`),
			profile.OriginBounds, []string{mainField + "limits[amd.com/gpu]: no accelerator but nvidia.com/gpu"},
		},
		"a large sidecar": {
			beside(`requests: {cpu: 9}`),
			profile.OriginBounds, []string{podPath + ".containers[1].resources.requests[cpu]: maximum"},
		},
		"a sidecar's slice": {
			beside(`limits: {nvidia.com/mig-1g.10gb: 1}`), profile.OriginBounds,
			[]string{podPath + ".containers[1].resources.limits[nvidia.com/mig-1g.10gb]: no accelerator"},
		},
		"the sum": {
			beside(`limits: {nvidia.com/gpu: 4}`),
			profile.OriginBounds, []string{podPath + `.containers: "5"...sum...1 to 4`},
		},
		"the sum with a native sidecar": {
			bare + `, initContainers: [{name: side, restartPolicy: Always, resources: {limits: {nvidia.com/gpu: 4}}}]`,
			profile.OriginBounds, []string{podPath + ".containers: sum"},
		},
		"an init container": {
			bare + `, initContainers: [{name: init, resources: {limits: {cpu: 16}}}]`,
			profile.OriginBounds, []string{podPath + ".initContainers[0].resources.limits[cpu]: maximum"},
		},
		"pod-level resources": {
			bare + `, resources: {limits: {cpu: 16}}`,
			profile.OriginBounds, []string{podPath + ".resources.limits[cpu]: maximum"},
		},
		"a default above the pod's request": {
			bare + `, resources: {requests: {cpu: 1}}`,
			profile.OriginConflict, []string{podPath + ".resources.requests[cpu]: defaults"},
		},
		"selector": {
			bare + `, nodeSelector: {pool: blue}`,
			profile.OriginConflict, []string{podPath + ".nodeSelector[pool]: blue...pool=green"},
		},
		"wrong type": {bare + `, tolerations: {}`, profile.OriginMalformed, []string{podPath + ".tolerations: list"}},
		"no main":    {`containers: []`, profile.OriginConflict, []string{podPath + ".containers: main container"}},
	} {
		t.Run(name, func(t *testing.T) {
			wantRefused(t, set.ApplyNamed(parse(t, deployment(c.pod)), "green"), c.origin, c.want...)
		})
	}
}

func TestNoWayRoundTheMaximumAfterAll(t *testing.T) {
	set := newSet(t, green, queued)
	for _, c := range []struct{ profile, pod string }{
		{"green", `containers: [{name: main},
			{name: side, resources: {requests: {cpu: 10m}, limits: {nvidia.com/gpu: 3}}}]`},
		{"green", bare + `, initContainers: [{name: before, resources: {limits: {nvidia.com/gpu: 4}}}]`},
		{"green", `containers: [{name: main, resources: {limits: {amd.com/gpu: 0, rdma/hca: 1}}}]`},
		{"green", bare + `, resources: {limits: {cpu: 4}}`},
		{"queued", `containers: [{name: main, resources: {limits: {amd.com/gpu: 64}}}]`},
	} {
		if r := set.ApplyNamed(parse(t, deployment(c.pod)), c.profile); r.Err() != nil {
			t.Errorf("%s: %v", c.pod, r.Err())
		}
	}
}

func TestQueue(t *testing.T) {
	classless := document("classless", `scheduling: {type: Queue, kueue: {localQueueName: q, priorityClass: None}}`)
	set := newSet(t, queued, green, classless)
	const labels = `kueue.x-k8s.io/queue-name: batch, kueue.x-k8s.io/priority-class: high`
	obj := with(t, parse(t, deployment(bare)), "mine", "metadata", "labels", "kueue.x-k8s.io/queue-name")

	r := set.ApplyNamed(obj, "queued")
	wantAt(t, accepted(t, r), "metadata.labels", labels)
	wantWords(t, fmt.Sprint(r.Warnings), `"mine" to "batch"`)
	wantAt(t, accepted(t, set.ApplyNamed(r.Object, "green")), "metadata.labels", `kueue.x-k8s.io/queue-name: mine`)
	wantAt(t, accepted(t, set.ApplyNamed(r.Object, "classless")), "metadata.labels", `kueue.x-k8s.io/queue-name: q`)

	cron := parse(t, `{apiVersion: batch/v1, kind: CronJob, metadata: {name: c},
		spec: {jobTemplate: {spec: {template: {spec: {`+bare+`}}}}}}`)
	got := accepted(t, set.ApplyNamed(cron, "queued"))
	wantAt(t, got, "spec.jobTemplate.metadata.labels", labels)
	wantSame(t, "after removal", cron, accepted(t, set.ApplyNamed(got, "")))
}

func TestTakingBackLeavesWhatTheUserChanged(t *testing.T) {
	set := newSet(t, green)
	injected := accepted(t, set.ApplyNamed(parse(t, deployment(bare)), "green"))
	for name, c := range map[string]struct {
		edit []string
		want string
	}{
		"a limit": {
			[]string{`"limits":{"cpu":"2"`, `"limits":{"cpu":"4"`},
			`containers: [{name: main, image: v1, resources: {limits: {cpu: "4"}}}]`,
		},
		"the selector": {[]string{`"pool":"green"`, `"pool":"blue"`}, bare + `, nodeSelector: {pool: blue}`},
		"a toleration": {
			[]string{`"tolerations":[`, `"tolerations":[{"key":"mine"},`}, bare + `, tolerations: [{key: mine}]`,
		},
		"a spelling": {[]string{`"cpu":"2"`, `"cpu":"2000m"`, `"nvidia.com/gpu":"1"`, `"nvidia.com/gpu":1`}, bare},
		"the name":   {[]string{`"name":"main"`, `"name":"server"`}, `containers: [{name: server, image: v1}]`},
		"the order": {
			[]string{`"containers":[`, `"containers":[{"name":"proxy"},`},
			`containers: [{name: proxy}, {name: main, image: v1}]`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			wantAt(t, accepted(t, set.ApplyNamed(replacing(t, injected, c.edit...), "")), podPath, c.want)
		})
	}
}

func TestRaisingOnlyTheGPULimit(t *testing.T) {
	set := newSet(t, green)
	injected := accepted(t, set.ApplyNamed(parse(t, deployment(bare)), "green"))
	edited := replacing(t, injected,
		`"limits":{"cpu":"2","nvidia.com/gpu":"1"`, `"limits":{"cpu":"2","nvidia.com/gpu":"4"`)
	pointer := "/spec/template/spec/containers/0/resources/requests/nvidia.com~1gpu"
	wantSame(t, "request", any("4"), follow(accepted(t, set.Apply(edited)).Object, pointer))
}

func TestDisabled(t *testing.T) {
	injected := accepted(t, newSet(t, green).ApplyNamed(parse(t, deployment(bare)), "green"))
	set := newSet(t, strings.Replace(green, "spec: {", "spec: {enabled: false, ", 1))
	wantSame(t, "a workload that has it", injected, accepted(t, set.Apply(injected)))
	wantRefused(t, set.Apply(naming(t, "green", deployment(bare))),
		profile.OriginDisabled, nameField+": ml/green is disabled")
	stored := with(t, naming(t, "green", deployment(bare)), "1234", "metadata", "uid")
	accepted(t, set.Apply(stored))
	accepted(t, set.ApplyNamed(stored, "green"))
	unnamed := with(t, stored, nil, "metadata", "annotations")
	wantRefused(t, set.ApplyNamed(unnamed, "green"), profile.OriginDisabled, nameField+": disabled")
	wantRefused(t, set.Admit(nil, injected), profile.OriginDisabled, nameField+": disabled")
}

func TestOtherObjectsPass(t *testing.T) {
	set := newSet(t, green)
	for text, warns := range map[string]bool{
		`{apiVersion: v1, kind: ConfigMap, metadata: {name: c, annotations: 3}}`: false,
		`{}`: false,
		`{apiVersion: example.com/v1, kind: Server, metadata: {name: s}, spec: {` + bare + `}}`: true,
	} {
		r := set.ApplyNamed(parse(t, text), "green")
		wantSame(t, text, parse(t, text), accepted(t, r))
		wantSame(t, text+" warns", warns, len(r.Warnings) > 0)
	}
	plain := parse(t, deployment(bare))
	wantSame(t, "a workload without a profile", plain, accepted(t, set.Apply(plain)))
}

func TestMalformedObjects(t *testing.T) {
	set := newSet(t, green)
	plain := parse(t, deployment(bare))
	for _, obj := range []runtime.Object{
		nil, (*object)(nil), (*corev1.Pod)(nil),
		with(t, plain, int64(7), "metadata", "annotations", profile.NameAnnotation),
		with(t, plain, "text", "metadata", "annotations"),
		withRecord(t, plain, "{"),
		&metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "apps/v1", Kind: "Deployment"}},
	} {
		_, err := set.Drift(obj)
		for _, r := range []profile.Result{set.Apply(obj), set.ApplyNamed(obj, "green")} {
			if err == nil || r.Object != nil || r.Errors[0].Origin != profile.OriginMalformed {
				t.Errorf("%v: got %+v, and %v from Drift", obj, r, err)
			}
		}
	}
	if r := set.ApplyNamed(with(t, plain, "text", "metadata"), "green"); r.Object != nil {
		t.Errorf("got %v", r.Object)
	}
}

func TestTypedObject(t *testing.T) {
	set := newSet(t, green)
	typed := &appsv1.Deployment{}
	typed.Spec.Template.Spec.Containers = []corev1.Container{{Name: "main"}}
	before := typed.DeepCopy()
	got := accepted(t, set.ApplyNamed(typed, "green"))
	wantAt(t, got, podPath, `containers: [{name: main, `+greenResources+`}], `+greenRules)
	wantSame(t, "apiVersion", "apps/v1", got.GetAPIVersion())
	wantSame(t, "the argument", before, typed)

	huge := corev1.ResourceList{"cpu": *resource.NewScaledQuantity(1, 1_000_000_000)}
	typed.Spec.Template.Spec.Containers[0].Resources.Limits = huge
	if r := set.ApplyNamed(typed, "green"); r.Object != nil {
		t.Error("a huge limit was accepted")
	}
}

func TestCheck(t *testing.T) {
	p := load(t, green)
	amounts := func(cpu string) corev1.ResourceList { return corev1.ResourceList{"cpu": resource.MustParse(cpu)} }
	wantErrors(t, p.Check(corev1.ResourceRequirements{}, nil))
	wantErrors(t, p.Check(corev1.ResourceRequirements{Requests: amounts("1000m"), Limits: amounts("8")}, nil))
	wantErrors(t, p.Check(corev1.ResourceRequirements{Requests: amounts("999m"), Limits: amounts("8001m")}, nil),
		"requests[cpu]: minimum", "limits[cpu]: maximum")
	wantErrors(t, p.Check(corev1.ResourceRequirements{Limits: amounts("1e1000000000")}, nil), "limits[cpu]: 8Pi")
	wantErrors(t, (*profile.Profile)(nil).Check(corev1.ResourceRequirements{Limits: amounts("99")}, nil))
}

func TestBlankAmountIsUnset(t *testing.T) {
	blank := naming(t, "red", deployment(`containers: [{name: main,
		resources: {requests: {cpu: null}, limits: {cpu: 4, amd.com/gpu: null}}}]`))
	wantAt(t, accepted(t, newSet(t, red).Apply(blank)), "spec.template.spec", `nodeSelector: {pool: red},
		containers: [{name: main,
			resources: {requests: {cpu: "2", amd.com/gpu: "2"}, limits: {cpu: 4, amd.com/gpu: "2"}}}]`)
}

func TestResultOutlivesLaterCalls(t *testing.T) {
	set := newSet(t, green, red)
	r := set.Apply(naming(t, "green", deployment(serverPod(2))))
	refused := set.Apply(naming(t, "green", deployment(`nodeSelector: {pool: red}, `+bare)))
	want, why := accepted(t, r).DeepCopy(), refused.Err().Error()
	accepted(t, set.Apply(naming(t, "red", deployment(`nodeSelector: {zone: a}, `+bare))))
	wantSame(t, "the object", want, r.Object)
	wantSame(t, "the refusal", why, refused.Err().Error())
}

func TestAcceleratorOutsideTheCatalogIsNoWayRound(t *testing.T) {
	asking := func(name string) *object {
		return naming(t, "p", deployment(`containers: [{name: main, resources: {limits: {`+name+`: 8}}}]`))
	}
	listing := func(name string) *profile.Set {
		identifier := `{identifier: ` + name + `, minCount: 0, defaultCount: 1, maxCount: 2}`
		return newSet(t, document("p", `identifiers: [`+identifier+`]`))
	}
	for name, isAccelerator := range map[string]bool{
		"nvidia.com/gpualloc": true, "huawei.com/ascend-1980": true,
		"ibm.com/spyre_pf": true, "cambricon.com/mlu370": true,
		"hygon.com/dcu": true, "habana.ai/gaudi2": true, "example.com/npu": true,
		"hygon.com/dcumem": false, "gpu.intel.com/millicores": false, "example.com/input": false,
		"example.com/throughput": false, "rdma/gpu0": false,
	} {
		refused := listing("amd.com/gpu").Apply(asking(name)).Err() != nil
		wantSame(t, name+" beside a listed one is refused", isAccelerator, refused)
		refused = listing(name).Apply(asking("amd.com/gpu")).Err() != nil
		wantSame(t, name+" listed shuts others out", isAccelerator, refused)
	}
}
