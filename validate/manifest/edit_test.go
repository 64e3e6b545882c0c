package manifest_test

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/hwfit/hwfit/internal/decode"
	"github.com/hwfit/hwfit/validate/manifest"
)

// rewritten returns a stream with the spec of each object replaced, unless spec is empty.
func rewritten(t *testing.T, stream, spec string) string {
	t.Helper()
	data, err := yaml.YAMLToJSON([]byte("spec: " + spec))
	if err != nil {
		t.Fatal(err)
	}
	write := func(e *manifest.Editable) string {
		object, _ := decode.Object(e.JSON)
		if changed, _ := decode.Object(data); spec != "" {
			object["spec"] = changed["spec"]
		}
		text, err := e.YAML(object)
		if err != nil {
			t.Error(err)
		}
		return string(text)
	}
	var out strings.Builder
	for text := range manifest.Map(manifest.Hold(manifest.Stream("-", strings.NewReader(stream))), write) {
		out.WriteString(text)
	}
	return out.String()
}

// Each case of the file has a name, the text before, the new spec and the text after.
func TestOnlyWhatDiffersIsWrittenAnew(t *testing.T) {
	const head = "apiVersion: v1\nkind: Thing\n"
	cases, err := os.ReadFile("testdata/edits.txt")
	if err != nil {
		t.Fatal(err)
	}
	for c := range strings.SplitSeq(strings.TrimPrefix(string(cases), "== "), "\n== ") {
		name, c, _ := strings.Cut(c, "\n")
		before, c, _ := strings.Cut(c, "-- spec ")
		spec, after, _ := strings.Cut(c, "\n")
		t.Run(name, func(t *testing.T) {
			for _, lineEnd := range []string{"\n", "\r\n"} {
				ending := func(text string) string { return strings.ReplaceAll(head+text, "\n", lineEnd) }
				if diff := cmp.Diff(ending(after), rewritten(t, ending(before), spec)); diff != "" {
					t.Errorf("with the line end %q (-want +got):\n%s", lineEnd, diff)
				}
			}
		})
	}
}

func TestTextAroundDocumentsStays(t *testing.T) {
	const object = "apiVersion:   v1\nkind: Thing # odd\n"
	const stream = "# licence\n\n---\n" + object + "--- # second\n# empty\n---\n" + object + "...\n# the end\n"
	if diff := cmp.Diff(stream, rewritten(t, stream, "")); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestItemsAndJSONKeepTheirOrder(t *testing.T) {
	for stream, want := range map[string]string{
		`{"kind": "Thing", "apiVersion": "v1", "spec": {"z": "on"}}`: "kind: Thing\n" +
			"apiVersion: v1\nspec:\n  z: \"on\"\n  a: 1\n",
		"apiVersion: v1\nkind: List\nitems:\n- kind: Thing # mine\n  apiVersion: v1\n  spec: {z: 'on'}\n": "" +
			"kind: Thing # mine\n" +
			"apiVersion: v1\nspec: {z: 'on', a: 1}\n",
		"apiVersion: v1\nkind: ThingList\nshared: &s {z: 'on'}\nitems:\n- spec: *s\n": "spec:\n  z: \"on\"\n  a: 1\n" +
			"apiVersion: v1\nkind: Thing\n",
	} {
		if diff := cmp.Diff(want, rewritten(t, stream, `{z: "on", a: 1}`)); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
	}
}

func TestMentioningParsesLittleElse(t *testing.T) {
	const stream = "apiVersion: v1\nkind: Thing\n---\nkind: [\n---\napiVersion: v1\nkind: Other\n"
	files := manifest.Hold(manifest.Stream("-", strings.NewReader(stream)))
	for range 2 {
		var kinds []string
		for d := range files.Mentioning("Other") {
			kinds = append(kinds, d.Kind)
		}
		if diff := cmp.Diff([]string{"Other"}, kinds); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
	}
}
