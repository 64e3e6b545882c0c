package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/yaml"

	"github.com/hwfit/hwfit/validate"
)

// A bugReport is a case.yaml: what the command must say about the files beside it.
type bugReport struct {
	dir string

	Verdict string            `json:"verdict"`
	Pods    *int              `json:"pods"`
	Placed  *int              `json:"placed"`
	Mention []json.RawMessage `json:"mention"`
	Omit    []json.RawMessage `json:"omit"`

	Run      string            `json:"run"`
	Exit     json.RawMessage   `json:"exit"`
	Verdicts map[string]string `json:"verdicts"`

	Apply   []string                   `json:"apply"`
	Refused []json.RawMessage          `json:"refused"`
	Want    map[string]json.RawMessage `json:"want"`
}

func eachCase(t *testing.T, test func(*testing.T, bugReport)) {
	files, err := filepath.Glob("../../testdata/cases/*/*/case.yaml")
	if err != nil || len(files) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	for _, file := range files {
		c := bugReport{dir: filepath.Dir(file)}
		t.Run(filepath.Base(filepath.Dir(c.dir))+"/"+filepath.Base(c.dir), func(t *testing.T) {
			if err := yaml.Unmarshal([]byte(readFile(t, file)), &c); err != nil {
				t.Fatal(err)
			}
			test(t, c)
		})
	}
}

// file returns the first of the names that the case has, or "".
func (c bugReport) file(names ...string) string {
	for _, name := range names {
		if _, err := os.Stat(filepath.Join(c.dir, name)); err == nil {
			return filepath.Join(c.dir, name)
		}
	}
	return ""
}

func TestCases(t *testing.T) {
	eachCase(t, func(t *testing.T, c bugReport) {
		switch {
		case c.Run != "":
			c.command(t)
		case c.Apply != nil:
			c.injection(t)
		default:
			c.diagnosis(t)
		}
	})
}

func (c bugReport) diagnosis(t *testing.T) {
	status := exitFound
	if c.Verdict == "ok" || c.Verdict == "warning" {
		status = exitOK
	}
	result := checkJSON(t, status, "", "--cluster", c.file("cluster.yaml"), c.file("workload.yaml"))
	if c.Placed == nil {
		c.Placed = c.Pods
	}
	if _, placed := pods(result); c.Placed != nil && placed != *c.Placed {
		t.Errorf("%d pods placed, want %d", placed, *c.Placed)
	}

	omits(t, fmt.Sprint(result.Findings), c.Omit)

	findings := result.Findings
	if c.file("fixed-cluster.yaml", "fixed.yaml") != "" {
		fixed := checkJSON(t, exitOK, "", "--cluster", c.file("fixed-cluster.yaml", "cluster.yaml"),
			c.file("fixed.yaml", "workload.yaml"))
		if wanted, placed := pods(fixed); placed != wanted || wanted == 0 {
			t.Errorf("after the fix, %d of %d pods placed", placed, wanted)
		}
		findings = slices.DeleteFunc(findings, func(f validate.Finding) bool {
			return slices.ContainsFunc(fixed.Findings, func(left validate.Finding) bool { return left.Rule == f.Rule })
		})
	}
	if c.Verdict == "ok" {
		return
	}
	if !slices.ContainsFunc(findings, func(f validate.Finding) bool { return f.Line > 0 }) {
		t.Errorf("the fix removes no finding that has a line: %+v", findings)
	}
	var text strings.Builder
	for _, f := range findings {
		fmt.Fprintln(&text, f.Path, f.Message, f.Fix)
	}
	mentions(t, text.String(), c.Mention)
}

func pods(result validate.Result) (wanted, placed int) {
	for _, p := range result.Placements {
		wanted, placed = wanted+p.Wanted, placed+p.Placed
	}
	return wanted, placed
}

func mentions(t *testing.T, text string, words []json.RawMessage) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, scalar(word)) {
			t.Errorf("%s is not mentioned in:\n%s", word, text)
		}
	}
}

// scalar returns a string without its quotes, and anything else as written.
func scalar(value json.RawMessage) (text string) {
	if json.Unmarshal(value, &text) != nil {
		return string(value)
	}
	return text
}

func (c bugReport) injection(t *testing.T) {
	object := readFile(t, c.file("workload.yaml"))
	for i, name := range c.Apply {
		args := []string{"apply", "--profiles", c.file("profiles.yaml"), "--profile", name, "-o", "json", "-"}
		if c.Refused != nil && i == len(c.Apply)-1 {
			out := hwfit(t, exitFound, object, args...)
			if out.stdout != "" {
				t.Errorf("a refused object was printed:\n%s", out.stdout)
			}
			mentions(t, out.stderr, c.Refused)
			return
		}
		object = hwfit(t, exitOK, object, args...).stdout
	}
	for pointer, want := range c.Want {
		if got := follow(json.RawMessage(object), pointer); !slices.Equal(normal(t, got), normal(t, want)) {
			t.Errorf("%s is %s, want %s", pointer, got, want)
		}
	}
}

// follow returns the value at a JSON pointer, or null.
func follow(value json.RawMessage, pointer string) json.RawMessage {
	for _, step := range strings.Split(pointer, "/")[1:] {
		var items []json.RawMessage
		var fields map[string]json.RawMessage
		if i, err := strconv.Atoi(step); err == nil && json.Unmarshal(value, &items) == nil && i < len(items) {
			value = items[i]
		} else if json.Unmarshal(value, &fields) == nil {
			value = fields[strings.NewReplacer("~1", "/", "~0", "~").Replace(step)]
		} else {
			value = nil
		}
	}
	if value == nil {
		return json.RawMessage("null")
	}
	return value
}

// normal returns a form in which quantities compare by value, and lists in any order.
func normal(t *testing.T, value json.RawMessage) []string {
	if q, err := resource.ParseQuantity(scalar(value)); err == nil {
		return []string{strconv.FormatInt(q.MilliValue(), 10)}
	}
	items, forms := []json.RawMessage{value}, []string{"value"}
	if value[0] == '[' {
		items, forms = fromJSON[[]json.RawMessage](t, string(value)), []string{"list"}
	}
	for _, item := range items {
		sorted, err := yaml.JSONToYAML(item)
		if err != nil {
			t.Fatal(err)
		}
		forms = append(forms, string(sorted))
	}
	slices.Sort(forms)
	return forms
}

func TestSnapshotsGiveTheSameFindings(t *testing.T) {
	eachCase(t, func(t *testing.T, c bugReport) {
		// The profiles of an injection case are part of a cluster too.
		dump, objects := c.file("cluster.yaml", "cluster.json", "profiles.yaml"), c.file("workload.yaml", "new.yaml")
		if dump == "" || objects == "" {
			t.Skip("the case checks no file against one dump")
		}
		workload := readFile(t, objects)
		if c.Apply != nil {
			applied := execute("", "apply", "--profiles", dump, "--profile", c.Apply[0], c.file("workload.yaml"))
			workload += "\n---\n" + applied.stdout
		}
		findings := func(cluster string) validate.Result {
			out := execute(workload, "check", "--cluster", cluster, "-o", "json", "-")
			result := fromJSON[validate.Result](t, out.stdout)
			for i, f := range result.Findings {
				if f.File == cluster {
					result.Findings[i].File, result.Findings[i].Line, result.Findings[i].Column = "", 0, 0
				}
			}
			return result
		}
		for _, format := range []string{"yaml", "json"} {
			snapshot := filepath.Join(t.TempDir(), "snapshot")
			writeFile(t, snapshot, hwfit(t, exitOK, "", "snapshot", "-o", format, dump).stdout)
			if diff := cmp.Diff(findings(dump), findings(snapshot)); diff != "" {
				t.Errorf("%s (-dump +snapshot):\n%s", format, diff)
			}
		}
	})
}
