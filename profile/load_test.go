package profile_test

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v5"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/hwfit/hwfit/profile"
)

func load(t tb, text string, builtins ...profile.Builtin) *profile.Profile {
	t.Helper()
	p, err := profile.Load(parse(t, text), builtins...)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return p
}

// The files in testdata/formats are frozen: every later release must read them so.
func TestFormats(t *testing.T) {
	for _, name := range []string{
		"hwfit-v1alpha1", "hwfit-v1alpha1-queue", "opendatahub-v1", "alauda-v1alpha1",
		"legacy-hardware", "legacy-accelerator",
	} {
		t.Run(name, func(t *testing.T) {
			p := load(t, readFile(t, "testdata/formats/"+name+".yaml"))
			wantSame(t, "description", readFile(t, "testdata/formats/"+name+".txt"), p.Describe())
			wantSame(t, "warnings", nil, p.Warnings())

			converted, err := runtime.DefaultUnstructuredConverter.ToUnstructured(p.Document())
			if err != nil {
				t.Fatal(err)
			}
			if err := compileSchema(t).Validate(converted); err != nil {
				t.Errorf("in our format, it fails the schema: %v", err)
			}
			again, err := profile.Load(&object{Object: converted})
			if err != nil {
				t.Fatal(err)
			}
			wantSame(t, "in our format", p.Describe(), again.Describe())
		})
	}
}

func compileSchema(t *testing.T) *jsonschema.Schema {
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("profile.json", bytes.NewReader(profile.Schema())); err != nil {
		t.Fatal(err)
	}
	return compiler.MustCompile("profile.json")
}

func TestSchemaRefuses(t *testing.T) {
	schema := compileSchema(t)
	if err := schema.Validate(parse(t, green).Object); err != nil {
		t.Fatal(err)
	}
	for _, spec := range []string{
		`identifiers: [{identifier: cpu, minCount: 1}]`,
		`identifiers: [{identifier: cpu, minCount: -1, defaultCount: 1}]`,
		`identifiers: [{identifier: memory, minCount: 1GB, defaultCount: 1}]`,
		`identifiers: [{identifier: cpu, minCount: 1, defaultCount: 1, maxcount: 2}]`,
		`scheduling: {type: node, node: {}}`,
		`scheduling: {type: Node, node: {tolerations: [{effect: NoSchedul}]}}`,
		`accelerator: {model: h100}`,
	} {
		if schema.Validate(parse(t, document("p", spec)).Object) == nil {
			t.Errorf("the schema accepts %s", spec)
		}
	}
}

func foreign(apiVersion, kind, metadata, spec string) string {
	return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: p, %s}, spec: {%s}}",
		apiVersion, kind, metadata, spec)
}

func openDataHub(metadata, spec string) string {
	return foreign("infrastructure.opendatahub.io/v1", "HardwareProfile", metadata, spec)
}

func TestInvalid(t *testing.T) {
	const termsField = "requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms"
	for name, c := range map[string]struct {
		document string
		want     []string
	}{
		"everything at once": {
			document("p", `identifiers: [
				{identifier: cpu, minCount: 4, defaultCount: 2, maxCount: 3},
				{identifier: cpu, minCount: lots, defaultCount: 1, resourceType: GPU},
				{identifier: nvidia.com/gpu, minCount: 1, defaultCount: 1.5}],
				scheduling: {type: Node, node: {nodeSelector: {pool: "a b"},
					tolerations: [{key: a, operator: Exists, value: b}]}}`),
			[]string{
				"spec.identifiers[1].minCount: lots",
				"spec.identifiers[0].defaultCount: at least minCount, which is 4",
				"spec.identifiers[0].maxCount: at least minCount, which is 4",
				"spec.identifiers[1].identifier: Duplicate",
				"spec.identifiers[1].resourceType: GPU...Accelerator",
				"spec.identifiers[2].defaultCount: 1500m",
				"spec.scheduling.node.nodeSelector[pool]: a b",
				"spec.scheduling.node.tolerations[0].value: Exists",
			},
		},
		"default above the maximum": {
			document("p", `identifiers: [{identifier: memory, minCount: 1Gi, defaultCount: 2Gi, maxCount: 2G}]`),
			[]string{"spec.identifiers[0].maxCount: at least defaultCount, which is 2Gi"},
		},
		"missing counts": {
			document("p", `identifiers: [{identifier: cpu, minCount: 1}, {defaultCount: 1}]`),
			[]string{
				"spec.identifiers[0].defaultCount: Required",
				"spec.identifiers[1].minCount: Required",
				"spec.identifiers[1].identifier: Required",
			},
		},
		"counts that would hang or overflow": {
			document("p", `identifiers: [
				{identifier: cpu, minCount: "1e-1000000000", defaultCount: -1, maxCount: 100Ei}]`),
			[]string{
				"spec.identifiers[0].minCount: exponent",
				"spec.identifiers[0].defaultCount: negative",
				"spec.identifiers[0].maxCount: 8Pi",
			},
		},
		"resource without a domain": {
			document("p", `identifiers: [{identifier: gpu, minCount: 1, defaultCount: 1}]`),
			[]string{"spec.identifiers[0].identifier: gpu"},
		},
		"part of a huge page": {
			document("p", `identifiers: [{identifier: hugepages-2Mi, minCount: 2Mi, defaultCount: 3Mi}]`),
			[]string{"spec.identifiers[0].defaultCount: 3Mi"},
		},
		"misspelt maximum": {
			openDataHub("", `identifiers: [{identifier: cpu, minCount: 1, defaultCount: 1, maxcount: 2}]`),
			[]string{"spec.identifiers[0].maxcount: unknown field"},
		},
		"our fields in their group": {
			openDataHub("", `accelerator: {vendor: amd}, scheduling: {type: Node, node: {nodeAffinity: {}}}`),
			[]string{"spec.accelerator: hwfit.io/v1alpha1", "spec.scheduling.node.nodeAffinity: hwfit.io/v1alpha1"},
		},
		"queue with node rules": {
			document("p", `accelerator: {vendor: amd}, scheduling: {type: Queue, node: {}}`),
			[]string{
				"spec.scheduling.node: queue",
				"spec.accelerator: queue",
				"spec.scheduling.kueue.localQueueName: Required",
			},
		},
		"queue that is no label value": {
			document("p", `scheduling: {type: Queue, kueue: {localQueueName: a/b}}`),
			[]string{"spec.scheduling.kueue.localQueueName: a/b"},
		},
		"node with a queue": {
			document("p", `scheduling: {type: Node, kueue: {localQueueName: a}}`),
			[]string{"spec.scheduling.kueue: Queue"},
		},
		"no type": {document("p", `scheduling: {node: {}}`), []string{"spec.scheduling.type: Node...Queue"}},
		"bad affinity": {
			document("p", `scheduling: {type: Node, node: {nodeAffinity: {`+
				required(`{matchExpressions: [{key: a, operator: In}]}, {}`)+`}}}`),
			[]string{
				"spec.scheduling.node.nodeAffinity." + termsField + "[0].matchExpressions[0].values: Required",
				"spec.scheduling.node.nodeAffinity." + termsField + "[1]: matches no node",
			},
		},
		"need of another vendor": {
			document("p", `accelerator: {vendor: amd}, identifiers: [`+nvidia+`]`),
			[]string{"spec.identifiers[0].identifier: nvidia...amd"},
		},
		"unknown model": {
			document("p", `accelerator: {models: [z9000]}`), []string{"spec.accelerator.models[0]: z9000"},
		},
		"legacy paths": {
			foreign("dashboard.opendatahub.io/v1", "AcceleratorProfile", "", `tolerations: [{key: a, effect: Never}]`),
			[]string{"spec.identifier: Required", "spec.tolerations[0].effect: Never"},
		},
		"later version": {foreign("hwfit.io/v2", "HardwareProfile", "", ""), []string{"apiVersion: v1alpha1"}},
		"no name, no spec": {
			`{apiVersion: hwfit.io/v1alpha1, kind: HardwareProfile}`,
			[]string{"spec: Required", "metadata.name: Required"},
		},
		"unquoted boolean": {
			openDataHub("annotations: {opendatahub.io/disabled: true}", ""),
			[]string{"metadata.annotations[opendatahub.io/disabled]: string"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := profile.Load(parse(t, c.document))
			invalid, ok := errors.AsType[*profile.InvalidError](err)
			if !ok {
				t.Fatalf("got %v, want an InvalidError", err)
			}
			wantErrors(t, invalid.Errors, c.want...)
		})
	}
}

func TestLoadOfNoProfile(t *testing.T) {
	for _, obj := range []runtime.Object{
		nil, (*object)(nil), (*profile.HardwareProfile)(nil), &object{}, &corev1.Pod{}, parse(t, deployment("")),
	} {
		if p, err := profile.Load(obj); err == nil {
			t.Errorf("Load(%#v) = %v", obj, p)
		}
	}
}

func TestEnabled(t *testing.T) {
	for text, want := range map[string]bool{
		openDataHub("", ""): true,
		openDataHub(`annotations: {opendatahub.io/disabled: "false"}`, ""): true,
		openDataHub(`annotations: {opendatahub.io/disabled: "False"}`, ""): false,
		openDataHub(`annotations: {opendatahub.io/disabled: ""}`, ""):      false,
		// Their API server drops the field.
		openDataHub("", "enabled: false"): true,
		document("p", "enabled: false"):   false,
		foreign("dashboard.opendatahub.io/v1alpha1", "HardwareProfile", "", "enabled: false"): false,
	} {
		wantSame(t, text, want, load(t, text).Enabled())
	}
}

func TestIgnoredFieldsAreNamed(t *testing.T) {
	leftover := load(t, openDataHub("", "enabled: false"))
	wantWords(t, strings.Join(leftover.Warnings(), ""), "spec.enabled", "opendatahub.io/disabled")
	wantWords(t, strings.Join(load(t, openDataHub("uid: stored", "newer: 1")).Warnings(), ""), "spec.newer")
}

func TestTypes(t *testing.T) {
	platform := profile.Builtin{Identifier: "example.com/npu", DisplayName: "NPU", ResourceType: profile.Accelerator}
	for _, c := range []struct {
		identifier, declared string
		want                 profile.ResourceType
		warns                bool
	}{
		{"cpu", "", profile.CPU, false},
		{"memory", "", profile.Memory, false},
		{"nvidia.com/mig-1g.10gb", "", profile.Accelerator, false},
		{"rdma/hca", "", profile.Other, false},
		{"nvidia.com/gpu", "Other", profile.Accelerator, true},
		{"example.com/npu", "Other", profile.Accelerator, true},
		{"example.com/asic", "Accelerator", profile.Accelerator, false},
		{"habana.ai/gaudi", "Other", profile.Other, false},
	} {
		p := load(t, document("p", `identifiers: [{identifier: `+c.identifier+`, resourceType: "`+c.declared+`",
			minCount: 1, defaultCount: 1}]`), platform)
		wantSame(t, c.identifier, c.want, p.Spec().Identifiers[0].ResourceType)
		warnings := strings.Join(p.Warnings(), "")
		wantSame(t, c.identifier+" warns", c.warns, strings.Contains(warnings, "resourceType is ignored"))
	}
}

func TestProfileSharesNoMemory(t *testing.T) {
	doc := &profile.HardwareProfile{
		ObjectMeta: metav1.ObjectMeta{Name: "p"},
		Spec: profile.Spec{
			Identifiers: []profile.Identifier{{Identifier: "cpu", MaxCount: new(resource.MustParse("4"))}},
			Scheduling: &profile.Scheduling{
				Type: profile.ByNode, Node: &profile.NodeRules{NodeSelector: map[string]string{"pool": "a"}},
			},
		},
	}
	before := doc.DeepCopyObject()
	p, err := profile.Load(doc)
	if err != nil {
		t.Fatal(err)
	}
	wantSame[runtime.Object](t, "the argument", before, doc)
	want := p.Describe()
	for _, spec := range []profile.Spec{doc.Spec, p.Spec(), p.Document().Spec} {
		spec.Identifiers[0].MaxCount.Set(9)
		spec.Scheduling.Node.NodeSelector["pool"] = "b"
	}
	p.Pod().Spec.NodeSelector["pool"] = "c"
	wantSame(t, "the profile", want, p.Describe())
}

func TestPodIsWhatInjectionGives(t *testing.T) {
	set := newSet(t, readFile(t, "testdata/formats/hwfit-v1alpha1.yaml"))
	p := set.All()[0]
	bare := &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: "main"}}}}
	var got corev1.Pod
	injected := accepted(t, set.ApplyNamed(bare, p.Name()))
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(injected.Object, &got); err != nil {
		t.Fatal(err)
	}
	wantSame(t, "pod", got.Spec, p.Pod().Spec)
}
