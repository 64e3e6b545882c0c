package profile

import (
	"encoding/json"
	"reflect"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"

	"github.com/hwfit/hwfit/workload"
)

// The records are drawn by reflection, so a field that is added to them but not
// to the writer fails the test.
func TestRecordIsWrittenAsItsTagsSay(t *testing.T) {
	config := rapid.MakeConfig{Types: map[reflect.Type]*rapid.Generator[any]{
		reflect.TypeFor[workload.Location](): rapid.Map(rapid.SliceOf(rapid.String()), func(fields []string) any { return workload.At(fields...) }),
		reflect.TypeFor[[]any]():             rapid.SampledFrom([]any{[]any(nil), []any{map[string]any{"matchFields": nil}}}),
		reflect.TypeFor[[]int]():             rapid.SliceOfN(rapid.Int(), 1, 3).AsAny(),
	}}
	edits := rapid.MakeCustom[podEdits](config)
	profile := &rules{Name: "p", Tolerations: []corev1.Toleration{{Key: "a"}}}
	if err := profile.compile(); err != nil {
		t.Fatal(err)
	}
	var w recordWriter
	rapid.Check(t, func(t *rapid.T) {
		r := record{Version: recordVersion, Kind: rapid.String().Draw(t, "kind"), Pinned: rapid.Make[*pin]().Draw(t, "pin"), Profile: profile}
		for _, at := range rapid.SliceOfN(rapid.MakeCustom[site](config), 0, 3).Draw(t, "sites") {
			r.add(at, rapid.OneOf(rapid.Just(podEdits{}), edits).Draw(t, "edits"))
		}
		if rapid.Bool().Draw(t, "labelled") {
			r.Labels = []labelEdit{{workload.At("metadata"), rapid.Make[mapEdit]().Draw(t, "labels")}}
		}
		text, err := w.write(&r)
		if err != nil {
			t.Fatal(err)
		}
		tagged, err := json.Marshal(r)
		if err != nil {
			t.Fatal(err)
		}
		var got, want map[string]any
		if json.Unmarshal([]byte(text), &got) != nil || json.Unmarshal(tagged, &want) != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("got\n%s\nwant\n%s", text, tagged)
		}
	})
}
