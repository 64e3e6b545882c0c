package validate_test

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/hwfit/hwfit/validate"
	"github.com/hwfit/hwfit/validate/manifest"
)

var update = flag.Bool("update", false, "rewrite what the scenarios want, and docs/rules.md")

// A scenario is one situation in a file of testdata/scenarios:
//
//	== fires: what happens
//	-- on mixed.yaml      a cluster of testdata/clusters
//	-- cluster            more objects of the cluster
//	-- options            validate.Options, as YAML
//	-- check              the objects; or "-- each"
//	-- why                in their place, asks why the cluster's pods wait; a validate.Change, as YAML
//	-- want               the placements and findings
//
// A file is named for a rule, which must report in the scenarios that start
// with "fires:" and must not in those that start with "quiet:".
type scenario struct {
	title    string
	input    string // all but what it wants
	sections map[string]string
	on       []string
}

func readScenarios(t *testing.T, path string) []scenario {
	t.Helper()
	var scenarios []scenario
	for _, text := range strings.Split("\n"+readFile(t, path), "\n== ")[1:] {
		parts := strings.Split(text, "\n-- ")
		s := scenario{title: parts[0], sections: map[string]string{}}
		s.input, _, _ = strings.Cut(strings.TrimRight(text, "\n"), "\n-- want")
		for _, part := range parts[1:] {
			name, body, _ := strings.Cut(part, "\n")
			if file, ok := strings.CutPrefix(name, "on "); ok {
				s.on = append(s.on, file)
			} else {
				s.sections[name] = strings.TrimRight(body, "\n")
			}
		}
		scenarios = append(scenarios, s)
	}
	return scenarios
}

func readFile(tb testing.TB, path string) string {
	tb.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		tb.Fatal(err)
	}
	return string(data)
}

func documents(name, text string) []validate.Document {
	return manifest.ReadAll(manifest.Stream(name, strings.NewReader(text)))
}

// newChecker returns a checker that holds the objects of some YAML texts.
func newChecker(tb testing.TB, options validate.Options, cluster ...string) *validate.Checker {
	tb.Helper()
	checker, err := validate.New(options)
	if err != nil {
		tb.Fatal(err)
	}
	for _, text := range cluster {
		for d := range manifest.ReadCluster(manifest.Stream("cluster.yaml", strings.NewReader(text))) {
			if err := checker.SetDocument(d.Content); err != nil {
				tb.Fatalf("%s:%d: %v", d.File, d.Line, err)
			}
		}
	}
	return checker
}

func (s scenario) run(t *testing.T) validate.Result {
	t.Helper()
	var options validate.Options
	if err := yaml.UnmarshalStrict([]byte(s.sections["options"]), &options); err != nil {
		t.Fatal(err)
	}
	var cluster []string
	for _, file := range s.on {
		cluster = append(cluster, readFile(t, filepath.Join("testdata", "clusters", file)))
	}
	checker := newChecker(t, options, append(cluster, s.sections["cluster"])...)
	if text, ok := s.sections["why"]; ok {
		return why(t, checker, text)
	}
	if text, ok := s.sections["each"]; ok {
		return checker.CheckEach(documents("app.yaml", text)...)
	}
	return checker.CheckAll(documents("app.yaml", s.sections["check"])...)
}

func findingText(f validate.Finding) string {
	text := fmt.Sprintf("%s: %s: %s", f.Severity, f.Object, strings.ReplaceAll(f.Message, "\n", "\n    "))
	if f.Fix != "" {
		text += "\n  fix: " + strings.NewReplacer("\nor ", "\n   or: ", "\n", "\n    ").Replace(f.Fix)
	}
	return text
}

// outcome writes the findings of one rule in full, and of the others in short.
func outcome(result validate.Result, rule string) string {
	var out []string
	for _, p := range result.Placements {
		line := fmt.Sprintf("%s %s: %s, %d of %d", p.Object, p.PodSet, p.Verdict, p.Placed, p.Wanted)
		for _, node := range slices.Sorted(maps.Keys(p.Nodes)) {
			line += fmt.Sprintf(" %s=%d", node, p.Nodes[node])
		}
		out = append(out, line)
	}
	for _, f := range result.Findings {
		out = append(out, fmt.Sprintf("[%s] %s:%d %s", f.Rule, f.File, f.Line, f.Path))
		if f.Rule == rule {
			out = append(out, findingText(f))
		}
	}
	return strings.Join(out, "\n")
}

func TestScenarios(t *testing.T) {
	paths, err := filepath.Glob("testdata/scenarios/*.txt")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no scenarios: %v", err)
	}
	for _, path := range paths {
		rule, _, _ := strings.Cut(filepath.Base(path), ".")
		var updated []string
		for _, s := range readScenarios(t, path) {
			t.Run(rule+"/"+s.title, func(t *testing.T) {
				result := s.run(t)
				fired := slices.ContainsFunc(result.Findings, func(f validate.Finding) bool { return f.Rule == rule })
				if kind, _, _ := strings.Cut(s.title, ":"); kind == "fires" && !fired || kind == "quiet" && fired {
					t.Errorf("%s fired: %t", rule, fired)
				}
				got := outcome(result, rule)
				updated = append(updated, strings.TrimRight("== "+s.input+"\n-- want\n"+got, "\n")+"\n")
				if diff := cmp.Diff(s.sections["want"], got); diff != "" && !*update {
					t.Errorf("-want +got (go test -update rewrites it):\n%s", diff)
				}
			})
		}
		if *update && len(updated) == len(readScenarios(t, path)) {
			writeFile(t, path, strings.Join(updated, "\n"))
		}
	}
}

func writeFile(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

const rulesIntro = `# Rules

<!-- Generated from the rules and their scenarios: go test ./validate -update -->

An error means that the object is refused or that its pods do not run. A warning is a trap that still runs, or
something that was not evaluated. [The checker](validate.md) says how to change a severity, ignore a finding or add a
rule. A rule that looks at nodes, policies or profiles stays quiet when none are supplied.

| Rule | Severity | Why |
|---|---|---|
`

// TestRulesPage also holds each rule to a scenario in which it fires, which is
// its example, and one in which it stays quiet.
func TestRulesPage(t *testing.T) {
	var table, entries strings.Builder
	for _, rule := range validate.Rules() {
		scenarios := readScenarios(t, filepath.Join("testdata", "scenarios", rule.ID+".txt"))
		first := func(kind string) scenario {
			i := slices.IndexFunc(scenarios, func(s scenario) bool { return strings.HasPrefix(s.title, kind+":") })
			if i < 0 {
				t.Fatalf("%s has no scenario that starts with %q", rule.ID, kind)
			}
			return scenarios[i]
		}
		first("quiet")
		findings := first("fires").run(t).Findings
		example := findings[slices.IndexFunc(findings, func(f validate.Finding) bool { return f.Rule == rule.ID })]
		fmt.Fprintf(&table, "| [%s](#%[1]s) | %s | %s |\n", rule.ID, rule.Severity, rule.Reason)
		fmt.Fprintf(&entries, "\n## %s\n\n%s\n\n```text\n%s\n```\n", rule.ID, rule.Reason, findingText(example))
	}
	const path = "../docs/rules.md"
	want := rulesIntro + table.String() + entries.String()
	if *update {
		writeFile(t, path, want)
	}
	if diff := cmp.Diff(want, readFile(t, path)); diff != "" {
		t.Errorf("%s is stale; run go test ./validate -update\n%s", path, diff)
	}
}
