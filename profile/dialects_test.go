package profile_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hwfit/hwfit/profile"
	"github.com/hwfit/hwfit/workload"
)

// The files in testdata/need-v1 are frozen: injected.json is what the first release made of the other two.
func frozenNeed(t tb) (document string, original, injected *object) {
	return readFile(t, "testdata/need-v1/profile.yaml"), parse(t, readFile(t, "testdata/need-v1/original.yaml")),
		parse(t, readFile(t, "testdata/need-v1/injected.json"))
}

func speaking(t tb, document string, dialects ...string) *profile.Set {
	set := newSet(t, document)
	set.SetDialects(dialects...)
	return set
}

func jsonOf(t tb, obj *object) string {
	text, err := obj.MarshalJSON()
	if err != nil {
		t.Fatalf("%v", err)
	}
	return string(text)
}

func TestNeedThatNoDialectOfTheClusterNames(t *testing.T) {
	document, original, _ := frozenNeed(t)
	inAll := accepted(t, newSet(t, document).Apply(original))
	wantWords(t, inAll.GetAnnotations()[profile.RecordAnnotation], `{"version":1,`, "karpenter", "aliyun")
	wantSame(t, "with another vendor's", inAll, accepted(t, speaking(t, document, "amd").Apply(original)))
}

// The catalog has grown since. Each line of the file is a need, and the record that the first release wrote for it.
func TestNeedsOfTheFirstReleaseAreCurrent(t *testing.T) {
	document, original, _ := frozenNeed(t)
	var none profile.Set
	for line := range strings.Lines(readFile(t, "testdata/need-v1/records.tsv")) {
		need, record, _ := strings.Cut(strings.TrimSpace(line), "\t")
		running := accepted(
			t,
			none.Admit(withRecord(t, original, record), replacing(t, original, `"image":"v1"`, `"image":"v2"`)),
		)
		set := speaking(t, strings.Replace(document, "vendor: nvidia, minMemory: 80Gi", need, 1), "gfd", "amd")
		drift, _ := set.Drift(running)
		wantSame(t, need, profile.Drift{State: profile.Current, Profile: "ml/large"}, drift)
		wantSame(t, need, record, accepted(t, set.Admit(nil, running)).GetAnnotations()[profile.RecordAnnotation])
	}
}

func TestReapplyGoesByARunningPod(t *testing.T) {
	document, original, released := frozenNeed(t)
	set := speaking(t, document, "gfd")
	for _, running := range []*object{released, accepted(t, speaking(t, document, "gfd", "gke").Apply(original))} {
		w, err := new(workload.Reader).Read(running, "")
		if err != nil {
			t.Fatal(err)
		}
		wantSame(t, "the same need", running, accepted(t, set.Reapply(original, w.PodSets[0].Declared)))
		larger := speaking(t, strings.Replace(document, "80Gi", "141Gi", 1), "gfd")
		wantSame(
			t,
			"another need",
			larger.Apply(original).Object,
			larger.Reapply(original, w.PodSets[0].Declared).Object,
		)
	}
}

func TestNeedInOneDialectIsShort(t *testing.T) {
	document, original, _ := frozenNeed(t)
	needs := []string{"vendor: nvidia", "vendor: nvidia, minMemory: 16Gi", "vendor: nvidia, minMemory: 80Gi"}
	for _, need := range needs {
		dialects := []string{"gfd", "gke", "karpenter", "eks-auto", "aks", "coreweave", "ack", "cluster-api"}
		for _, dialect := range dialects {
			set := speaking(t, strings.Replace(document, "vendor: nvidia, minMemory: 80Gi", need, 1), dialect)
			r := set.Apply(original)
			wantSame(t, "dialects", []string{dialect}, r.Dialects)
			if added := len(jsonOf(t, accepted(t, r))) - len(jsonOf(t, original)); added >= 3000 {
				t.Errorf("%s in %s adds %d bytes", need, dialect, added)
			}
			wantSame(t, "taken back", original.Object["spec"], accepted(t, set.ApplyNamed(r.Object, "")).Object["spec"])
		}
	}
}

func TestOtherDialectsThanNowAreKept(t *testing.T) {
	document, original, wide := frozenNeed(t)
	for name, running := range map[string]*object{
		"all":  wide,
		"more": accepted(t, speaking(t, document, "gfd", "gke").Apply(original)),
	} {
		for _, now := range [][]string{nil, {"gfd"}, {"gke", "amd"}} {
			t.Run(fmt.Sprint(name, now), func(t *testing.T) {
				set := speaking(t, document, now...)
				drift, _ := set.Drift(running)
				wantSame(t, "drift", profile.Drift{State: profile.Current, Profile: "ml/large"}, drift)
				wantSame(t, "applied again", running, accepted(t, set.Apply(running)))
				wantSame(t, "created", running, accepted(t, set.Admit(nil, running)))
				wantSame(t, "the manifest again", running, accepted(t, set.Admit(running, original)))
				newImage := func(obj *object) *object { return replacing(t, obj, `"image":"v1"`, `"image":"v2"`) }
				for _, edited := range []*object{newImage(running), newImage(original)} {
					wantSame(t, "a new image", newImage(running), accepted(t, set.Admit(running, edited)))
				}
			})
		}
	}
}

func TestANewDialectIsDrift(t *testing.T) {
	document, original, _ := frozenNeed(t)
	running := accepted(t, speaking(t, document, "gfd").Apply(original))
	set := speaking(t, document, "gfd", "karpenter")
	drift, _ := set.Drift(running)
	wantSame(t, "drift", []string{"accelerator: label dialects gfd → gfd, karpenter"}, drift.Summary)
	wantSame(t, "the manifest again", running, accepted(t, set.Admit(running, original)))
	fresh := accepted(t, set.Apply(original))
	wantSame(t, "applied again", fresh, accepted(t, set.Apply(running)))
	wantSame(t, "created from the file", fresh, accepted(t, set.Admit(nil, running)))
}

func TestShortRecordHoldsAVersion(t *testing.T) {
	document, _, _ := frozenNeed(t)
	const own = `affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [
		{matchExpressions: [{key: zone, operator: In, values: [a]}]},
		{matchExpressions: [{key: spot, operator: Exists}]}]}}}`
	original := naming(t, "large", deployment(bare+", "+own))
	first := accepted(t, speaking(t, document, "gfd").Admit(nil, original))
	var gone profile.Set
	wantSame(t, "injected from the record alone", first, accepted(t, gone.Admit(first, original)))
	wantSame(t, "taken back after an edit", replacing(t, original, "spot", "cheap").Object["spec"],
		accepted(t, gone.ApplyNamed(replacing(t, first, "spot", "cheap"), "")).Object["spec"])

	later := speaking(t, strings.Replace(document, "80Gi", "141Gi", 1), "gfd")
	second := accepted(t, later.Admit(first, replacing(t, first, `"image":"v1"`, `"image":"v2"`)))
	rolledBack := replacing(t, second, `"image":"v2"`, `"image":"v1"`)
	wantSame(t, "a rollback", rolledBack, accepted(t, later.Admit(second, first)))

	edited := replacing(t, first, `"NVIDIA-H200",`, "")
	if text := jsonOf(t, accepted(t, gone.Admit(edited, original))); strings.Contains(text, `"key":"#`) {
		t.Errorf("a digest was written as a label: %s", text)
	}
}

// The file is frozen, and clusters hold records like it.
func TestFrozenRecordOfVersion2(t *testing.T) {
	injected := parse(t, readFile(t, "testdata/record-v2/injected.json"))
	_, original, _ := frozenNeed(t)
	var gone profile.Set
	wantSame(t, "taken back", original.Object["spec"], accepted(t, gone.ApplyNamed(injected, "")).Object["spec"])
	wantSame(t, "injected again from the record alone", injected, accepted(t, gone.Admit(injected, original)))
}

func TestDriftOfANeed(t *testing.T) {
	document, original, released := frozenNeed(t)
	drift, _ := newSet(t, strings.Replace(document, "80Gi", "141Gi", 1)).Drift(released)
	wantSame(t, "of the first release", []string{"accelerator: at least 80Gi → 141Gi"}, drift.Summary)

	needing := func(need string) string { return strings.Replace(document, "vendor: nvidia, minMemory: 80Gi", need, 1) }
	for _, c := range []struct{ from, to, want string }{
		{"vendor: nvidia, minMemory: 80Gi", "vendor: nvidia, minMemory: 141Gi", "accelerator: at least 80Gi → 141Gi"},
		{"vendor: nvidia", "vendor: nvidia, minMemory: 40Gi", "accelerator: at least (none) → 40Gi"},
		{"minArchitecture: ampere", "minArchitecture: hopper", "accelerator: oldest architecture ampere → hopper"},
		{"models: [l4]", "models: [l40s]", "accelerator: models l4 → l40s"},
	} {
		for _, dialects := range [][]string{nil, {"gfd"}} {
			running := accepted(t, speaking(t, needing(c.from), dialects...).Apply(original))
			drift, _ := speaking(t, needing(c.to), dialects...).Drift(running)
			wantSame(t, fmt.Sprint(dialects), []string{c.want}, drift.Summary)
			if text := fmt.Sprint(drift.Changes); len(text) > 400 {
				t.Errorf("the changes are too long to read: %s", text)
			}
		}
	}
}
