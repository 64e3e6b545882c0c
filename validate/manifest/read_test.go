package manifest

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/hwfit/hwfit/internal/decode"
	"github.com/hwfit/hwfit/internal/proptest"
)

func TestMain(m *testing.M) {
	proptest.Seed()
	os.Exit(m.Run())
}

func text(s string) Input { return Stream("f", strings.NewReader(s)) }

// cutEarly is text with every list cut into its items, however short.
func cutEarly(s string) Input {
	return Input{func(yield func(*piece) bool) {
		splitter := newBuffers().splitter("f", iotest.HalfReader(strings.NewReader(s)), false, yield)
		splitter.listCut = 1
		splitter.run()
	}}
}

// describe gives the line of a document and what it is.
func describe(d Document) string {
	switch {
	case d.Err != nil:
		return fmt.Sprintf("%d error: %v", d.Line, d.Err)
	case d.Skipped != "":
		return fmt.Sprintf("%d skipped: %s", d.Line, d.Skipped)
	}
	var object struct {
		APIVersion string `json:"apiVersion"`
		Kind       string `json:"kind"`
		Metadata   struct {
			Name string `json:"name"`
		} `json:"metadata"`
	}
	if err := decode.JSON(d.JSON, &object); err != nil || object.Kind != d.Kind || object.APIVersion != d.APIVersion {
		return fmt.Sprintf("%d unsound JSON %s: %v", d.Line, d.JSON, err)
	}
	return fmt.Sprintf("%d %s/%s", d.Line, d.Kind, object.Metadata.Name)
}

func describeAll(input Input) []string {
	var all []string
	for d := range Read(input) {
		all = append(all, describe(d))
	}
	return all
}

func pod(name string) string { return "apiVersion: v1\nkind: Pod\nmetadata: {name: " + name + "}\n" }

func jsonPod(name string) string {
	return `{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "` + name + `"}}`
}

func item(name string) string {
	return "- apiVersion: v1\n  kind: Pod\n  metadata: {name: " + name + "}\n"
}

func utf16(order unicode.Endianness, s string) string {
	encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(s)
	return encoded
}

type readCase struct {
	name, text string
	want       []string // each is the start of a description
}

var soundFiles = []readCase{
	{"nothing", "", nil},
	{"only comments and markers", "# a\n---\n\n---\n# b\n...\n--- # c\nnull\n", nil},
	{"two documents", pod("a") + "---\n" + pod("b"), []string{"1 Pod/a", "5 Pod/b"}},
	{"no final line end", strings.TrimSpace(pod("a")), []string{"1 Pod/a"}},
	{"a lone dash in brackets", pod("a") + "args: [cat, -]\n", []string{"1 Pod/a"}},
	{"end marker", pod("a") + "...\n" + pod("b"), []string{"1 Pod/a", "5 Pod/b"}},
	{
		"comment on the marker",
		pod("a") + "---# b\n" + pod("b") + "--- \t# c\n" + pod("c"),
		[]string{"1 Pod/a", "5 Pod/b", "9 Pod/c"},
	},
	{
		"document on the marker",
		pod("a") + "--- {apiVersion: v1, kind: Pod, metadata: {name: b}}\n",
		[]string{"1 Pod/a", "4 Pod/b"},
	},
	{"a key twice with one value", pod("a") + "kind: Pod\nspec: {a: [1], a: [1]}\n", []string{"1 Pod/a"}},
	{
		"a list's key twice with one value",
		"kind: List\napiVersion: v1\nitems:\n" + item("a") + item("b") + "kind: List\n",
		[]string{"4 Pod/a", "7 Pod/b"},
	},
	{"version directive", "%YAML 1.2\n---\n" + pod("a"), []string{"3 Pod/a"}},
	{"dashes in a block scalar", pod("a") + "data: |\n  ---\n  kind: Node\n\"---x\": 1\n", []string{"1 Pod/a"}},
	{"CRLF", strings.ReplaceAll(pod("a")+"---\n"+pod("b"), "\n", "\r\n"), []string{"1 Pod/a", "5 Pod/b"}},
	{"CR alone", strings.ReplaceAll("# c\n"+pod("a")+"---\n"+pod("b"), "\n", "\r"), []string{"2 Pod/a", "6 Pod/b"}},
	{
		"files with marks joined",
		"\uFEFF" + pod("a") + "---\n\uFEFF" + pod("b") + "\uFEFF---\n" + pod("c"),
		[]string{"1 Pod/a", "5 Pod/b", "9 Pod/c"},
	},
	{
		"JSON files with marks joined",
		"\uFEFF" + jsonPod("a") + "\n\uFEFF" + jsonPod("b"),
		[]string{"1 Pod/a", "2 Pod/b"},
	},
	{"UTF-16LE", utf16(unicode.LittleEndian, pod("a")+"---\r\n"+pod("b")), []string{"1 Pod/a", "5 Pod/b"}},
	{"UTF-16BE JSON", utf16(unicode.BigEndian, jsonPod("a")), []string{"1 Pod/a"}},
	{"Latin-1 in a comment", "# caf\xe9\n" + pod("a"), []string{"2 Pod/a"}},
	{"concatenated JSON", jsonPod("a") + jsonPod("b") + "\n" + jsonPod("c"), []string{"1 Pod/a", "1 Pod/b", "2 Pod/c"}},
	{
		"JSON among YAML",
		jsonPod("a") + " # c\n---\n" + pod("b") + "---\n" + jsonPod("c"),
		[]string{"1 Pod/a", "3 Pod/b", "7 Pod/c"},
	},
	{
		"JSON with a trailing comma is YAML",
		`{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": 'a"'},}`,
		[]string{`1 Pod/a"`},
	},
	{"brackets in JSON strings", jsonPod(`]}\"\\`) + jsonPod("b"), []string{`1 Pod/]}"\`, "1 Pod/b"}},
	{"KYAML", "---\n{\n  apiVersion: \"v1\",\n  kind: \"Pod\",\n  metadata: {name: \"a\",},\n}\n", []string{"2 Pod/a"}},
	{
		"list as kubectl prints it",
		"apiVersion: v1\nitems:\n" + item("a") + item("b") + "# c\n" + item("c") + "kind: List\n---\n" + pod("d"),
		[]string{"3 Pod/a", "6 Pod/b", "10 Pod/c", "15 Pod/d"},
	},
	{
		"list in KYAML",
		"---\n{\n  apiVersion: \"v1\",\n  items: [{\n    apiVersion: \"v1\", # it's ], {\n    kind: \"Pod\",\n" +
			"    metadata: {name: \"a\\\n  \\\"],\",},\n  }, {\n" +
			"    apiVersion: v1, kind: Pod, metadata: {name: it's}\n  }, {apiVersion: v1, kind: Pod, " +
			"metadata: {name: 'c''],'}},],\n  kind: \"List\",\n}\n---\n" + pod("d"),
		[]string{`4 Pod/a"],`, "9 Pod/it's", "11 Pod/c'],", "15 Pod/d"},
	},
	{
		"list on one line",
		"{apiVersion: v1, items: [{metadata: {name: a}}, {metadata: {name: b}}, {metadata: {name: c}}], " +
			"kind: NodeList}",
		[]string{"1 Node/a", "1 Node/b", "1 Node/c"},
	},
	{
		"items in flow style",
		"kind: List\nitems: [" + jsonPod("a") + ", &b " + jsonPod("b") + ",\n  *b]\napiVersion: v1\n",
		[]string{"2 Pod/a", "2 Pod/b", "2 Pod/b"},
	},
	{
		"items deeper down",
		"{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {items: [1, 2]}}",
		[]string{"1 Pod/a"},
	},
	{
		"indented list",
		"kind: List\napiVersion: v1\nitems: # c\n  - " + jsonPod("a") + "\n  -\n    " + jsonPod("b") + "\n",
		[]string{"4 Pod/a", "6 Pod/b"},
	},
	{"empty lists", "{apiVersion: v1, kind: List, items: []}\n---\n{apiVersion: v1, kind: PodList, items: }", nil},
	{
		"list in a list",
		"apiVersion: v1\nkind: List\nitems:\n" + item("a") + "- {apiVersion: v1, kind: List, items: [" + jsonPod("b") +
			"]}\n",
		[]string{"4 Pod/a", "7 Pod/b"},
	},
	{
		"anchors across items",
		"apiVersion: v1\nkind: List\nitems:\n" + item("a") + "- &b\n  " + jsonPod("b") +
			"\n- <<: *b\n  metadata: {name: c}\n- *b\n",
		[]string{"4 Pod/a", "7 Pod/b", "9 Pod/c", "7 Pod/b"},
	},
	{
		"typed list, kind last",
		"apiVersion: v1\nitems:\n- metadata: {name: a}\n- metadata: {name: b}\n- {}\nkind: NodeList\n",
		[]string{"3 Node/a", "4 Node/b", "5 Node/"},
	},
	{
		"JSON list",
		`{"apiVersion": "v1", "items": [` + "\n" + jsonPod("a") + ",\n" + jsonPod("b") + "\n" +
			`], "kind": "List", "metadata": {}}` + jsonPod("c"),
		[]string{"2 Pod/a", "3 Pod/b", "4 Pod/c"},
	},
	{
		"JSON typed list",
		`{"kind":"NodeList","apiVersion":"v1","items":[{"metadata":{"name":"a"}},{ }]}`,
		[]string{"1 Node/a", "1 Node/"},
	},
	{
		"JSON typed list, kind last",
		`{"items":[{"metadata":{"name":"a"}},{"metadata":{"name":"b"}}],"kind":"NodeList","apiVersion":"v1"}`,
		[]string{"1 Node/a", "1 Node/b"},
	},
	{
		"a kind that only ends in List",
		"apiVersion: a/v1\nkind: AccessList\nmetadata: {name: a}\n",
		[]string{"1 AccessList/a"},
	},
	{
		"an object with items",
		"apiVersion: a/v1\nkind: Cart\nmetadata: {name: a}\nitems:\n- a: 1\n- a: 2\n",
		[]string{"1 Cart/a"},
	},
	{
		"other YAML",
		"replicas: 1\nimage: 2\n---\n- a\n---\ntext\n---\napiVersion: v2\nname: chart\n---\nkind: pipeline\n",
		[]string{"1 skipped", "4 skipped", "6 skipped", "8 skipped", "11 skipped"},
	},
	{"other YAML with items", "items:\n- a: 1\n- a: 2\n- a: 3\n", []string{"1 skipped: not a Kubernetes object"}},
	{"other JSON with items", `{"items": [{"a": 1}, {"a": 2}]}`, []string{"1 skipped: not a Kubernetes object"}},
	{
		"configuration of tools",
		"apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\n---\n" +
			`{"apiVersion": "kustomize.config.k8s.io/v1alpha1", "kind": "Component"}`,
		[]string{"1 skipped: a kustomization", "4 skipped: a kustomization"},
	},
}

var faultyFiles = []readCase{
	{
		"the others are still read",
		pod("a") + "---\n" + pod("b") + "spec: [\n---\n" + pod("c"),
		[]string{"1 Pod/a", "9 error: invalid YAML", "10 Pod/c"},
	},
	{
		"the line at fault, not its block's",
		pod("a") + "spec:\n    a: 1\n    b: 2\n  c: 3\n",
		[]string{"7 error: invalid YAML: did not find expected key"},
	},
	{
		"a line of only a tab",
		pod("a") + "spec:\n\t\n  a: 1\n",
		[]string{"5 error: invalid YAML: found character that cannot start any token; indent with spaces, not tabs"},
	},
	{
		"separator run into a key",
		pod("a") + "---" + pod("b"),
		[]string{`4 error: "---apiVersion" is a separator and a key run together`},
	},
	{
		"no separator",
		pod("a") + pod("b"),
		[]string{`4 error: the key "apiVersion" is written twice, first on line 1; if another object starts here`},
	},
	{
		"four dashes",
		pod("a") + "----\n" + pod("b"),
		[]string{"4 error: invalid YAML: could not find expected ':'; a separator is ---"},
	},
	{
		"half a type",
		"kind: Pod\n---\napiVersion: apps/v1\n",
		[]string{"1 error: the object has no apiVersion", "3 error: the object has no kind"},
	},
	{
		"tab",
		pod("a") + "spec:\n\ta: 1\n",
		[]string{"5 error: invalid YAML: found character that cannot start any token; indent with spaces"},
	},
	{"open quote", pod("a") + "a: \"x\nb: 1\n", []string{"4 error: invalid YAML: found unexpected end"}},
	{"indented too far at first", "  a: 1\n" + pod("a"), []string{"2 error: invalid YAML"}},
	{"unknown anchor", pod("a") + "a: 1\nb: *c\n", []string{"5 error: invalid YAML: unknown anchor 'c'"}},
	{
		"anchors end with their document",
		pod("&n a") + "---\n" + pod("*n "),
		[]string{"1 Pod/a", "7 error: invalid YAML: unknown anchor"},
	},
	{"alias of itself", pod("a") + "a: &a [*a]\n", []string{"4 error: a document must be nested at most"}},
	{"merge of itself", pod("a") + "a: &a {<<: *a}\n", []string{"4 error: a document must be nested at most"}},
	{"merge of a scalar", pod("a") + "a: {<<: 1}\n", []string{"4 error: only mappings"}},
	{
		"template value",
		pod("a") + "image: {{ .Values.image }}\n",
		[]string{"4 error: a key must be a single value, not a mapping or a sequence; if this is a template"},
	},
	{
		"duplicate key",
		pod("a") + "spec:\n  a: 1\n  'a': 2\n",
		[]string{`6 error: the key "a" is written twice, first on line 5`},
	},
	{
		"duplicate key around a merge",
		pod("a") + "spec:\n  a: 1\n  <<: {a: 2}\n  a: 3\n",
		[]string{`7 error: the key "a" is written twice, first on line 5`},
	},
	{
		"keys that are equal in JSON",
		pod("a") + "spec: {1: a, '1': b}\n",
		[]string{`4 error: the key "1" is written twice`},
	},
	{"forgotten separator", pod("a") + pod("b"), []string{`4 error: the key "apiVersion" is written twice`}},
	{
		"duplicate key in JSON",
		`{"apiVersion": "v1", "kind": "Pod",` + "\n" + `"a": 1,` + "\n" + `"\u0061": 2}`,
		[]string{`3 error: the key "a" is written twice, first on line 2`},
	},
	{
		"duplicate key in one item",
		"apiVersion: v1\nkind: List\nitems:\n" + item("a") + item("b") + "  kind: Node\n" + item("c"),
		[]string{"4 Pod/a", `10 error: the key "kind"`, "11 Pod/c"},
	},
	{
		"JSON with no comma",
		`{"apiVersion": "v1",` + "\n" + `"kind": "Pod"` + "\n" + `"a": 1}` + "\n---\n" + pod("b"),
		[]string{"3 error: invalid JSON", "5 Pod/b"},
	},
	{"JSON left open", `{"apiVersion": "v1"` + "\n---\n" + pod("b"), []string{"2 error: invalid JSON", "3 Pod/b"}},
	{
		"bad JSON after good",
		jsonPod("a") + "\n" + `{"a" 1}` + "\n" + jsonPod("c"),
		[]string{"1 Pod/a", "2 error: invalid JSON", "3 Pod/c"},
	},
	{
		"misspelt kind",
		"apiVersion: v1\nKind: Pod\n",
		[]string{`2 error: the object has no kind: write "kind" in place of "Kind"`},
	},
	{"no apiVersion", "kind: Pod\nmetadata: {}\n", []string{"1 error: the object has no apiVersion"}},
	{"no type at all", "metadata: {}\nspec: {}\n", []string{"1 error: the object has no kind"}},
	{"kind of the wrong type", "apiVersion: v1\nkind: [Pod]\n", []string{"2 error: kind must be a string"}},
	{
		"stray character in the kind",
		"apiVersion: v1\nkind: Pod.\n",
		[]string{`2 error: the kind "Pod." must consist of`},
	},
	{
		"no-break space",
		"apiVersion:\u00a0v1\nkind: Pod\n",
		[]string{"2 error: invalid YAML: mapping values are not allowed in this context; there is a no-break space"},
	},
	{
		"Markdown fence",
		"```yaml\n" + pod("a"),
		[]string{"1 error: invalid YAML: found character that cannot start any token; remove the Markdown fence"},
	},
	{
		"comment in JSON",
		"// nodes\n{\n\n  \"apiVersion\": \"v1\"\n}",
		[]string{"4 error: invalid YAML: mapping values are not allowed in this context; a comment starts with #"},
	},
	{"no space after the colons", "apiVersion:v1\nkind:Pod\n", []string{"1 error: an object must be a mapping"}},
	{"bare array", "[" + jsonPod("a") + "]", []string{"1 error: objects cannot stand in a bare sequence"}},
	{
		"item without a type",
		"apiVersion: v1\nkind: List\nitems:\n" + item("a") + "- a: 1\n-\n",
		[]string{"4 Pod/a", "7 error: the object has no kind", "8 error: an object must be a mapping"},
	},
	{
		"duplicate key around the items",
		"kind: List\napiVersion: v1\nitems:\n" + item("a") + "items: []\n",
		[]string{`7 error: the key "items" is written twice`},
	},
	{"list without items", "apiVersion: v1\nkind: List\nItems: []\n", []string{"3 error: the object has no items"}},
	{"infinity", pod("a") + "a: .inf\n", []string{"4 error: JSON cannot express this value"}},
	{"Latin-1 in a value", pod("a") + "a: caf\xe9\n", []string{"4 error: the text here is not valid UTF-8"}},
	{
		"UTF-16 without its mark",
		utf16(unicode.LittleEndian, pod("a"))[2:],
		[]string{"1 error: invalid YAML: control characters are not allowed; if the file is UTF-16"},
	},
}

func TestRead(t *testing.T) {
	for _, c := range slices.Concat(soundFiles, faultyFiles) {
		for name, input := range map[string]Input{"whole": text(c.text), "cut": cutEarly(c.text)} {
			t.Run(c.name+"/"+name, func(t *testing.T) {
				got := describeAll(input)
				if !slices.EqualFunc(got, c.want, strings.HasPrefix) {
					t.Errorf("documents (-want +got):\n%s", cmp.Diff(c.want, got))
				}
			})
		}
	}
}

func TestListThatIsCutShortIsAnError(t *testing.T) {
	for _, list := range []string{
		"apiVersion: v1\nitems:\n" + item("a") + item("b") + item("c") + "kind: L",
		`{"apiVersion": "v1", "items": [` + jsonPod("a") + ", " + jsonPod("b") + `], "kind": "List"}`,
	} {
		for n := strings.Index(list, "metadata"); n < len(list)-1; n++ {
			for _, input := range []Input{text(list[:n]), cutEarly(list[:n])} {
				if got := describeAll(input); !strings.Contains(strings.Join(got, "\n"), "error: ") {
					t.Errorf("no error for %q: %q", list[:n], got)
				}
			}
		}
	}
}

func TestSource(t *testing.T) {
	var got []string
	file := "---\n# Source: c/templates/a.yaml\r\n" + pod("a") + "# Source: late\n" +
		"---\n" + pod("b") +
		"---\n# Source: c/templates/c.yaml\na: [\n"
	for d := range Read(text(file)) {
		got = append(got, d.Source)
	}
	if diff := cmp.Diff([]string{"c/templates/a.yaml", "", "c/templates/c.yaml"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestUnreadableInput(t *testing.T) {
	failing := io.MultiReader(strings.NewReader(pod("a")+"---\n"), iotest.ErrReader(errors.New("disk on fire")))
	for name, input := range map[string]Input{
		"failing reader": Stream("f", failing),
		"nil reader":     Stream("f", nil),
		"nil system":     Path(nil, "f"),
		"missing file":   Path(os.DirFS("."), "f"),
	} {
		documents := slices.Collect(Read(Input{}, input))
		last := documents[len(documents)-1]
		if _, ok := errors.AsType[*fs.PathError](last.Err); !ok || last.File != "f" {
			t.Errorf("%s: the last document is %+v, want a path error", name, last)
		}
	}
}

func TestOrderIsKeptAndStoppingEndsAllWork(t *testing.T) {
	var file strings.Builder
	for i := range 5000 {
		fmt.Fprintf(&file, "%s---\n", pod(fmt.Sprint("p", i)))
	}
	i := 0
	for d := range Read(text(file.String())) {
		if got, want := describe(d), fmt.Sprintf("%d Pod/p%d", 4*i+1, i); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
		i++
		if i == 1000 {
			break
		}
	}
	stacks := make([]byte, 1<<20)
	stacks = stacks[:runtime.Stack(stacks, true)]
	if i != 1000 || strings.Contains(string(stacks), "(*piece).documents") {
		t.Errorf("after %d documents, work goes on:\n%s", i, stacks)
	}
}
