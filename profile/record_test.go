package profile_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/hwfit/hwfit/profile"
)

// The files in testdata/record-v1 are frozen: clusters hold records like this
// one, and every later release must read them whole.
func frozen(t tb) (original, injected *object, runtime string) {
	return parse(t, readFile(t, "testdata/record-v1/original.yaml")),
		parse(t, readFile(t, "testdata/record-v1/injected.yaml")),
		readFile(t, "testdata/record-v1/runtime.yaml")
}

func TestFrozenRecord(t *testing.T) {
	original, injected, runtime := frozen(t)
	set := newSet(t, runtime)
	wantSame(t, "taken back", original, accepted(t, set.ApplyNamed(injected, "")))

	manifest := original.DeepCopy()
	manifest.SetAnnotations(withRecord(t, injected, "").GetAnnotations())
	again := accepted(t, set.Admit(injected, manifest))
	wantSame(t, "injected again from the record alone", injected.Object["spec"], again.Object["spec"])
}

func TestFrozenRecordOfAQueue(t *testing.T) {
	const record = `{"version":1,"kind":"Deployment.apps","edits":[{"pods":[{"name":"main"}]}],` +
		`"labels":[{"at":"/metadata/labels",` +
		`"set":"kueue.x-k8s.io/priority-class=high,kueue.x-k8s.io/queue-name=batch",` +
		`"replaced":{"kueue.x-k8s.io/queue-name":"mine"}}],` +
		`"profile":{"namespace":"ml","name":"queued",` +
		`"labels":{"kueue.x-k8s.io/priority-class":"high","kueue.x-k8s.io/queue-name":"batch"}}}`
	manifest := naming(t, "queued", deployment(bare))
	injected := withRecord(t, manifest, record)
	injected.SetLabels(map[string]string{"kueue.x-k8s.io/priority-class": "high", "kueue.x-k8s.io/queue-name": "batch"})
	var set profile.Set
	wantAt(t, accepted(t, set.ApplyNamed(injected, "")), "metadata.labels", "kueue.x-k8s.io/queue-name: mine")
	wantSame(t, "labels from the record alone", injected, accepted(t, set.Admit(injected, manifest)))
}

func TestRecordOfTheLargestWorkloadLeavesRoom(t *testing.T) {
	set := newSet(t, document("need", `identifiers: [`+cpu+`], accelerator: {vendor: nvidia, minMemory: 24Gi}`))
	for groups, most := range map[int]int{1: 8 << 10, 511: 128 << 10} {
		original := naming(t, "need", rayCluster(groups))
		r := set.Apply(original)
		if size := len(accepted(t, r).GetAnnotations()[profile.RecordAnnotation]); size > most {
			t.Errorf("the record of %d groups takes %d bytes, want at most %d", groups, size, most)
		}
		wantSame(t, "warned of the size", groups > 1, strings.Contains(strings.Join(r.Warnings, ""), "dialects"))
		var without profile.Set
		back := accepted(t, without.ApplyNamed(r.Object, ""))
		if !reflect.DeepEqual(original.Object["spec"], back.Object["spec"]) {
			t.Errorf("%d groups are not as they were", groups)
		}
	}
}

func TestRecordMustFitBesideOtherAnnotations(t *testing.T) {
	note := strings.Repeat("a", 1<<18-200)
	full := with(t, naming(t, "green", deployment(bare)), note, "metadata", "annotations", "note")
	wantRefused(t, newSet(t, green).Apply(full), profile.OriginMalformed,
		"metadata.annotations["+profile.RecordAnnotation+"]: at most 262144")
}

func TestUnreadableRecord(t *testing.T) {
	for record, words := range map[string]string{
		`[]`:                      "cannot be read",
		`{"version":1}`:           "lacks",
		`{"version":3,"edits":1}`: "later release",
		`{"version":1,"profile":{"defaults":{"cpu":"1e-1000000000"}}}`:                   "exponent",
		`{"version":1,"profile":{"defaults":{"cpu":"-1"}}}`:                              "negative",
		`{"version":1,"profile":{},"edits":[{"pods":[{}],"tolerations":{"added":[0]}}]}`: "refers to",
		`{"version":1,"profile":{"required":{"terms":[{"e":[0]}]}}}`:                     "refers to",
		`{"version":1,"profile":{"required":{"requirements":[{"key":"` + strings.Repeat("a", 1<<16) + `"}],` +
			`"terms":[{"e":[0` + strings.Repeat(",0", 1<<15) + `]}]}}}`: "bytes",
		`{"version":1,"profile":{"name":"` + strings.Repeat("a", 1<<18) + `"}}`: "longer",
	} {
		r := newSet(t, green).Apply(withRecord(t, naming(t, "green", deployment(bare)), record))
		wantRefused(t, r, profile.OriginMalformed, "metadata.annotations["+profile.RecordAnnotation+"]: "+words)
	}
}

// FuzzRecord checks that no record makes any call panic or change its
// argument, and that a forged one never changes the outcome of a scale.
func FuzzRecord(f *testing.F) {
	original, injected, runtime := frozen(f)
	f.Add(injected.GetAnnotations()[profile.RecordAnnotation])
	f.Add(`{"version":1,"profile":{"name":"large"},"labels":[{"at":"","set":"kind=InferenceService","created":9}]}`)
	f.Add(`{"version":1,"profile":{"required":{"terms":[{}]}},` +
		`"edits":[{"pods":[{"spec":"/spec/predictor"}],"required":{"before":[null,{"matchFields":[null]}]}}]}`)
	f.Add(`{"version":1,"profile":{"name":"large","tolerations":[null],"required":{"terms":[null]}},` +
		`"edits":[{"pods":[{"resources":"/spec/#0/a:[]"}],"limits":{"set":"=,","replaced":{"":""}}}]}`)
	set := newSet(f, runtime, readFile(f, "testdata/record-v1/profile.yaml"))
	manifest := original.DeepCopy()
	manifest.SetAnnotations(withRecord(f, injected, "").GetAnnotations())

	f.Fuzz(func(t *testing.T, record string) {
		forged := withRecord(t, injected, record)
		before := forged.DeepCopy()
		_, _ = set.Drift(forged)
		for _, r := range []profile.Result{
			set.Apply(forged), set.ApplyNamed(forged, ""), set.Admit(nil, forged), set.Admit(forged, manifest),
		} {
			if (r.Object == nil) == (r.Err() == nil) {
				t.Errorf("got both or neither of an object and errors: %+v", r)
			}
		}
		scale := func(obj *object) *object { return with(t, obj, int64(2), "spec", "predictor", "minReplicas") }
		wantSame(t, "scaled", scale(injected), accepted(t, set.Admit(injected, scale(forged))))
		wantSame(t, "the argument", before, forged)
	})
}
