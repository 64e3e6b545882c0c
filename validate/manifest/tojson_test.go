package manifest

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
	kubeyaml "sigs.k8s.io/yaml"
)

// canonical returns JSON with its keys sorted and its numbers as written.
func canonical(t rapid.TB, data []byte) string {
	t.Helper()
	decoder := json.NewDecoder(strings.NewReader(string(data)))
	decoder.UseNumber()
	var value any
	if err := decoder.Decode(&value); err != nil {
		t.Fatalf("%s: %v", data, err)
	}
	sorted, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(sorted)
}

// agreesWithKubectl compares the one document of a file with what kubectl's
// library makes of it.
func agreesWithKubectl(t rapid.TB, file string) {
	t.Helper()
	want, err := kubeyaml.YAMLToJSON([]byte(file))
	got := slices.Collect(Read(text(file)))
	switch {
	case len(got) != 1:
		t.Fatalf("%q has %d documents", file, len(got))
	case (err != nil) != (got[0].Err != nil):
		t.Fatalf("%q: error %v, want %v", file, got[0].Err, err)
	case err == nil:
		if diff := cmp.Diff(canonical(t, want), canonical(t, got[0].JSON)); diff != "" {
			t.Fatalf("%q (-kubectl +got):\n%s", file, diff)
		}
	}
}

func TestValuesMeanWhatTheyDoToKubectl(t *testing.T) {
	for _, value := range []string{
		"yes", "No", "on", "OFF", "y", "n", "yEs", "'yes'", "true", "~", "null", "", "Null", "'null'", "<<",
		"0", "-0", "7", "+7", "-7", "007", "08", "0644", "0o17", "0x1F", "0b11", "1_000", "1:30", "9223372036854775807",
		"18446744073709551615", "99999999999999999999999", "1.0", "1.10", ".5", "1e3", "1e-1000000000", "1e999",
		"12e03", ".nan", "-.inf",
		"2026-01-02", "2026-01-02T03:04:05Z", "500m", "4Gi", "!!str 1", "!!str", "!!int '1'", "!!float 1", "!!bool yes",
		"!!null ''", "!!int x",
		"!!binary aGk=", "!custom x", "!custom 1", "!json 1", "!custom {a: 1}", "!!set {a, b}",
		`"\u00e9\t\x00\"<\U0001F600"`, "|\n  a\n   b\n", ">-\n  a\n  b\n",
		"{on: 1, 2: 2, 0x10: 3, 1.5: 4, 2026-01-02: 5}", "{~: 1}", "{[a]: 1}", "{'<<': 1}", "[&a [1], *a]",
		"[&a k, {*a : 1}]",
		"[&a {x: 1, z: 1}, {<<: *a, x: 2}, {x: 2, <<: *a}]",
		"[&a {x: 1}, &b {x: 2, z: 2}, {<<: [*a, *b]}, {<<: *a, <<: *b}]",
		"[&a {x: 1}, &b {<<: *a, z: 2}, {<<: *b}]", "[&a [{x: 1}], {<<: *a}]", "{<<: {a: 1}}", "{<<: []}", "{<<: }",
	} {
		agreesWithKubectl(t, pod("a")+"value: "+value+"\n")
	}
}

func TestAnyPlainScalarMeansWhatItDoesToKubectl(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		scalar := rapid.StringMatching(`[-+]?[0-9._]{1,3}[0-9a-fxoEMi_.+-]{0,4}|(?i:yes|no?|o(n|ff)|true|null|\.inf)`)
		for _, value := range rapid.SliceOfN(scalar, 20, 20).Draw(t, "values") {
			agreesWithKubectl(t, pod("a")+"value: "+value+"\n")
		}
	})
}
