package manifest

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/hwfit/hwfit/internal/decode"
)

// FuzzSplit checks that no text makes the reader panic or lose an object, and
// that cutting a list into items changes nothing.
func FuzzSplit(f *testing.F) {
	for _, c := range slices.Concat(soundFiles, faultyFiles) {
		f.Add(c.text)
	}
	f.Fuzz(func(t *testing.T, file string) { checkSplit(t, file) })
}

// TestSplitMixtures does the same for files spliced from the seeds, which reach
// the corners of the splitter sooner than random bytes do.
func TestSplitMixtures(t *testing.T) {
	var seeds []string
	for _, c := range slices.Concat(soundFiles, faultyFiles) {
		seeds = append(seeds, c.text)
	}
	line := rapid.SampledFrom(slices.Concat(
		slices.Collect(strings.Lines(strings.Join(seeds, "\n"))),
		[]string{
			"", " ", "  ", "\t", "\r", "\n", "- ", "-", "[", "]", "{", "}", ",", `"`, "'", `\`, "#", "? ", ": ", "|",
			"&a ", "*a", "!t ", "\u0085",
		},
	))
	rapid.Check(t, func(t *rapid.T) {
		file := rapid.SampledFrom(seeds).Draw(t, "seed")
		for range rapid.IntRange(1, 4).Draw(t, "edits") {
			at := rapid.IntRange(0, len(file)).Draw(t, "at")
			if rapid.Bool().Draw(t, "at a line") {
				at = strings.LastIndexByte(file[:at], '\n') + 1
			}
			file = file[:at] + line.Draw(t, "insert") + file[min(at+rapid.IntRange(0, 2).Draw(t, "delete"), len(file)):]
		}
		checkSplit(t, file)
	})
}

func checkSplit(t rapid.TB, file string) {
	whole, wholeSound := objects(t, text(file))
	cut, cutSound := objects(t, cutEarly(file))
	if diff := cmp.Diff(whole, cut); wholeSound && cutSound && diff != "" {
		t.Fatalf("objects of %q (-whole +cut):\n%s", file, diff)
	}
	if wholeSound != cutSound && cutSound {
		t.Fatalf("cutting %q hides a fault: %q", file, describeAll(text(file)))
	}
	for d := range ReadCluster(cutEarly(file)) {
		if d.Err == nil && d.Skipped == "" && (d.JSON == nil) == (d.Object == nil) {
			t.Fatalf("%q gives %+v", file, d)
		}
	}

	// Whatever comes before a marker, the object after it is read, or an error says that it was not.
	if strings.HasPrefix(file, "\xff\xfe") || strings.HasPrefix(file, "\xfe\xff") {
		return
	}
	all := describeAll(text(file + "\n---\n" + pod("last")))
	if last := all[len(all)-1]; !strings.HasSuffix(last, " Pod/last") {
		t.Fatalf("the last document after %q is %s", file, last)
	}
}

// objects returns the objects of an input, and whether nothing else was in it.
func objects(t rapid.TB, input Input) (all []string, sound bool) {
	sound = true
	for d := range Read(input) {
		line, column := d.Locate("metadata.name")
		switch {
		case line < 1 || column < 1:
			t.Errorf("%s is at %d:%d", describe(d), line, column)
		case d.Err != nil || d.Skipped != "":
			sound = false
		case !decode.Valid(d.JSON) || decode.TypeMeta(d.JSON) != d.TypeMeta:
			t.Errorf("a %v has the JSON %s", d.TypeMeta, d.JSON)
		default:
			all = append(all, fmt.Sprint(d.TypeMeta, canonical(t, d.JSON)))
		}
	}
	return all, sound
}
