package manifest

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"pgregory.net/rapid"
	kubeyaml "sigs.k8s.io/yaml"
)

// Values in block style, at an indentation of two, that look like the structure of a list.
var blockValues = []string{
	"\"a\n- b\nkind: c\n# d\"", "'it''s\n- b\nitems:\n- c'", "\"a\\\n- b\\\"\n\\\\\"", "!!str \"a\n- b\"",
	"[a,\nb, \"]\n- c\"\n]", "{a: [1,\n2], # ]\nkind: 'b\n- c'}", "[a\n\"b, c]", "[a:'b, c]",
	"|\n    \"a\n    - b: [", "|+ # \"\n    a\n\n", ">-\n    'a\n\n    &b c", "|\n    a",
	"a\n    \"b", "\n    a\n    'b", "it's [a", "a # \"", "a#\"", "a && b", "-a \"",
	"\n  - \"a\n- b\"\n  - c: |\n      \"\n    d: \"\n- e\"", "\n    \"a b\": |\n      '\n    ? c\n    : '\n- d'",
	"\n    &k a: b\n      \"c", "yes", "0644", "{a: 1, a: 1}",
}

var flowValues = []string{
	`"a], {"`, "'it''s ]'", `!!str "a]"`, `&q "a]"`, "it's", "a\n \"b", "a:'b",
	"[a, # ]\n b]", `{"a":"}"}`, "\"a\\\n]\"", "{? 'a]' : b}", "a#b",
}

var anchors = []string{"&x a", "!!str &x a", "&x !!str a", "[&x a]", "{? &x a : b}", `{"a":&x b}`, "[&x]", "[b,&x a]"}

// drawFile returns a list, or a custom object that has items, with padding bytes among the items.
func drawFile(t *rapid.T, padding int) string {
	style := rapid.SampledFrom([]string{"block", "flow", "JSON"}).Draw(t, "style")
	from := flowValues
	if style == "block" {
		from = blockValues
	}
	values := rapid.SliceOfN(rapid.SampledFrom(from), 2, 6).Draw(t, "values")
	if rapid.IntRange(0, 2).Draw(t, "anchors") == 2 {
		values = append(values, rapid.SampledFrom(anchors).Draw(t, "anchor"), "a", "*x ")
	}
	form, separator := "{apiVersion: v1, kind: Pod, pad: a%s, value: %s}", ",\n"
	if style == "block" {
		form, separator = "- apiVersion: v1\n  kind: Pod\n  pad: a%s\n  value: %s", "\n"
	}
	for i, value := range values {
		values[i] = fmt.Sprintf(form, strings.Repeat("a", padding), value)
	}
	items := strings.Join(values, separator)

	typ := rapid.SampledFrom([][]string{
		{"apiVersion: v1", "kind: List"}, {"apiVersion: a.io/v1", "kind: Cart"},
		{"apiVersion: a.io/v1", "kind: CartList"},
	}).Draw(t, "type")
	fields := []string{typ[0], typ[1], "items: [" + items + "]"}
	if style == "block" {
		fields[2] = "items:\n" + items
	}
	file := strings.Join(rapid.Permutation(fields).Draw(t, "order"), "\n")
	if style == "JSON" {
		data, err := kubeyaml.YAMLToJSON([]byte(file)) // with the kind after the items
		if err != nil {
			t.Fatal(err)
		}
		return string(data)
	}
	file += rapid.SampledFrom([]string{"", "\n", "\n---\n" + pod("last")}).Draw(t, "end")
	if rapid.Bool().Draw(t, "CRLF") {
		file = strings.ReplaceAll(file, "\n", "\r\n")
	}
	return file
}

// kubectlObjects returns what apimachinery's decoder makes of a file, each list replaced by its items.
func kubectlObjects(t rapid.TB, file string) (all []string) {
	for decoder := utilyaml.NewYAMLOrJSONDecoder(strings.NewReader(file), 4096); ; {
		var document json.RawMessage
		var list struct {
			Kind  string
			Items []json.RawMessage
		}
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return all
		}
		if err := errors.Join(err, json.Unmarshal(document, &list)); err != nil {
			t.Fatal(err)
		}
		if !strings.HasSuffix(list.Kind, "List") {
			list.Items = []json.RawMessage{document}
		}
		for _, item := range list.Items {
			all = append(all, canonical(t, item))
		}
	}
}

func readsAsKubectl(t rapid.TB, file string, input Input) {
	var got []string
	for d := range Read(input) {
		if d.Err != nil || d.Skipped != "" {
			t.Fatal(describe(d))
		}
		got = append(got, canonical(t, d.JSON))
	}
	if diff := cmp.Diff(kubectlObjects(t, file), got); diff != "" {
		t.Fatalf("(-kubectl +got):\n%s", diff)
	}
}

func TestSmallFilesReadAsInKubectl(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for range 10 {
			file := drawFile(t, 0)
			t.Log(file)
			readsAsKubectl(t, file, text(file))
			readsAsKubectl(t, file, cutEarly(file))
		}
	})
}

func TestLargeFilesReadAsInKubectl(t *testing.T) {
	files := rapid.Custom(func(t *rapid.T) string { return drawFile(t, longList/2) })
	for seed := range 25 {
		file := files.Example(seed)
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { readsAsKubectl(t, file, text(file)) })
	}
}
