package manifest

import (
	"fmt"
	"io"
	"runtime"
	"strings"
	"testing"
)

// endless repeats a text for ever, and counts what is read of it.
type endless struct {
	text string
	read int
}

func (e *endless) Read(p []byte) (n int, err error) {
	for n < len(p) {
		n += copy(p[n:], e.text[(e.read+n)%len(e.text):])
	}
	e.read += n
	return n, nil
}

// laughs nests a form, which refers to the level below, ten levels deep.
func laughs(first, form string) string {
	file := pod("a") + "l0: &l0 " + first + "\n"
	for i := 1; i <= 10; i++ {
		file += fmt.Sprintf("l%d: &l%[1]d "+form+"\n", i, strings.Repeat(fmt.Sprintf("*l%d,", i-1), 10))
	}
	return file
}

// TestLimits caps the bytes allocated, which bounds both the memory and the
// work without depending on a clock.
func TestLimits(t *testing.T) {
	forever := func(start, text string) Input {
		return Stream("f", io.MultiReader(strings.NewReader(start), &endless{text: text}))
	}
	nested := func(n int) string { return strings.Repeat("[", n) + strings.Repeat("]", n) }
	pool := func(count string) string {
		return "apiVersion: v1\nkind: Node\nmetadata: {name: a, annotations: {hwfit.io/count: " + count + "}}\n---\n"
	}
	const size, depth, aliases = "at most 8 MiB", "at most 200 levels", "100 times larger"

	for name, c := range map[string]struct {
		input Input
		want  string
	}{
		"endless line":         {forever("", "a"), size},
		"endless zeros":        {forever("", "\x00"), size},
		"endless spaces":       {forever("", " "), size},
		"endless mapping":      {forever(pod("a"), "key: and its value\n"), size},
		"endless item":         {forever("apiVersion: v1\nitems:\n"+item("a"), "  key: and its value\n"), size},
		"endless JSON string":  {forever(`{"a": "`, "a"), size},
		"endless JSON nesting": {forever(`{"a": `, "["), size},
		"endless JSON item":    {forever(`{"items": [`+jsonPod("a")+`, {"a": "`, "a"), size},
		"deep YAML":            {text(pod("a") + "a: " + nested(maxDepth)), depth},
		"very deep YAML":       {text(pod("a") + "a: " + nested(1e5)), depth},
		"deep JSON":            {text(`{"apiVersion": "v1", "kind": "Pod", "a": ` + nested(maxDepth) + "}"), depth},
		"very deep JSON":       {text(`{"apiVersion": "v1", "kind": "Pod", "a": ` + nested(1e5) + "}"), depth},
		"aliases of aliases":   {text(laughs("x", "[%s]")), aliases},
		"merges of nothing":    {text(laughs("{}", "{<<: [%s]}")), aliases},
		"lists of lists": {
			text(strings.Replace(laughs("{apiVersion: v1, kind: List, items: []}",
				"{apiVersion: v1, kind: List, items: [%s]}"), "Pod", "List", 1) + "items: [*l10]"),
			aliases,
		},
		"aliases of a string": {
			text(pod("a") + "a: &a " + strings.Repeat("x", 1e5) + "\nb: [" + strings.Repeat("*a,", 900) + "]"),
			size,
		},
		"aliases of a long key": {
			text(pod("a") + "a: &a " + strings.Repeat("x", 1e4) + "\nb: [" + strings.Repeat("{*a : 1},", 900) + "]"),
			aliases,
		},
		"huge pool":       {text(pool("2000000000")), "from 1 to 50000"},
		"pools together":  {text(pool("2") + pool("49999")), "at most 50000 nodes together"},
		"costly quantity": {text(pod("a") + "spec: {overhead: {cpu: '1e-1000000000'}}"), "exponent"},
	} {
		t.Run(name, func(t *testing.T) {
			var before, after runtime.MemStats
			var errs []string
			runtime.ReadMemStats(&before)
			for d := range ReadCluster(c.input) {
				if d.Err != nil {
					errs = append(errs, d.Err.Error())
				}
			}
			runtime.ReadMemStats(&after)
			if len(errs) != 1 || !strings.Contains(errs[0], c.want) {
				t.Errorf("errors %.200q, want one that says %q", errs, c.want)
			}
			if mb := (after.TotalAlloc - before.TotalAlloc) >> 20; mb > 100 {
				t.Errorf("allocated %d MB", mb)
			}
		})
	}
}

// An open JSON object is searched for its end. If the search ran past the end of
// its document, many of them would take quadratic time.
func TestSearchForTheEndOfJSONStopsWithItsDocument(t *testing.T) {
	for _, document := range []string{"{\"a\": [\n---\n", "{\"a\n...\n", "{\"a\\\n---\n", "{\"a\": [\n\uFEFF---\n"} {
		documents := &endless{text: document}
		newBuffers().splitter("f", documents, false, func(*piece) bool { return false }).run()
		if documents.read > longList {
			t.Errorf("%q: read %d bytes to cut the first document", document, documents.read)
		}
	}
}

func TestLongListsAreStreamed(t *testing.T) {
	for name, c := range map[string]struct{ start, item string }{
		"YAML": {"apiVersion: v1\nitems:\n", item("a") + "  note: " + strings.Repeat("a && b ", 200) + "\n"},
		"JSON": {
			`{"apiVersion": "v1", "items": [`,
			strings.Repeat(" ", 1000) + jsonPod(strings.Repeat("a", 400)) + ",",
		},
		"KYAML": {
			"---\n{\n  apiVersion: \"v1\",\n  items: [",
			"{\n apiVersion: v1, kind: Pod,\n note: " + strings.Repeat("a && b ", 200) + "},\n",
		},
		"one line": {
			"{apiVersion: v1, items: [",
			"{apiVersion: v1, kind: Pod, note: " + strings.Repeat("a", 1400) + "},",
		},
		"JSON lines": {"", jsonPod(strings.Repeat("a", 1400)) + "\n"},
	} {
		t.Run(name, func(t *testing.T) {
			items, used := &endless{text: c.item}, 0
			for d := range Read(Stream("f", io.MultiReader(strings.NewReader(c.start), items))) {
				used += len(c.item)
				ahead := items.read - used
				if d.Err != nil || ahead > 2*maxAhead && (name != "one line" || ahead > 3*maxSize) {
					t.Fatalf("read %d bytes for %d bytes of items: %v", items.read, used, d.Err)
				}
				if used > maxSize+1<<20 {
					return
				}
			}
			t.Errorf("the list ended after %d bytes", used)
		})
	}
}
