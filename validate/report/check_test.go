package report_test

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/hwfit/hwfit/validate"
	"github.com/hwfit/hwfit/validate/report"
)

const notKubernetes = "not a Kubernetes object"

func sampleCheck() report.Check {
	const helm = "a Helm template; render it with: helm template chart"
	return report.Check{
		Verbose: true,
		Version: "1.2.3",
		Rules: []validate.Rule{
			{ID: "never-fits", Severity: validate.Error, Reason: "The pods stay Pending."},
			{ID: "unused", Severity: validate.Off, Reason: "Turned off."},
		},
		Result: validate.Result{
			Findings: []validate.Finding{
				{
					Rule: "never-fits", Severity: validate.Error, File: "./my charts/llm#1.yaml", Line: 21, Column: 9,
					Source: "llm/templates/app.yaml",
					Object: "Deployment/serving/llm", Path: "spec.template.spec.tolerations",
					Message: "0 of 3 pods can be placed\n4 nodes\n0 pass the taint",
					Fix:     "add this toleration\n- {key: gpu, operator: Exists}\nor add 1 node like gpu-1",
				},
				{
					Rule: "malformed-document", Severity: validate.Error, File: "a:b.yaml", Line: 3,
					Message: "key [x](https://example.com) is given twice",
				},
				{Rule: "untainted", Severity: validate.Warning, Object: "Node/gpu-1", Message: "has no taint"},
			},
			Placements: []validate.Placement{
				{Object: "Deployment/serving/llm", Verdict: validate.Never, Wanted: 3},
				{Object: "LeaderWorkerSet/serving/big", PodSet: "worker", Verdict: validate.Fits, Wanted: 5, Placed: 5,
					Nodes: map[string]int{"d": 1, "c": 1, "b": 1, "a": 2}, Zones: map[string]int{"east": 5}},
				{
					Object: "Job/serving/tune", Verdict: validate.Unknown, Wanted: 1,
					NotEvaluated: []string{"Kueue queue main"},
				},
			},
			Coverage: validate.Coverage{Objects: 3, Workloads: 3, Nodes: 4, Pods: 1, Ignored: 2},
		},
		Skipped: []report.Skipped{
			{File: "chart/a.yaml", Reason: helm},
			{File: "ci.yaml", Line: 4, Reason: notKubernetes},
			{File: "chart/b.yaml", Reason: helm},
		},
	}
}

func TestCheck(t *testing.T) {
	c := sampleCheck()
	golden(t, "check.txt", textOf(t, c, report.Style{}))
	golden(t, "check.json", written(t, c.WriteJSON))
	golden(t, "check.sarif", written(t, c.WriteSARIF))
	if c.Result.Placements[0].Nodes != nil {
		t.Error("writing changed the result")
	}
}

func TestLastLineSaysWhatWasCovered(t *testing.T) {
	warning := []validate.Finding{{Severity: validate.Warning}}
	for want, c := range map[string]report.Check{
		"No errors. Checked 1 object with no cluster, so placement was not checked.": {
			Result: validate.Result{Coverage: validate.Coverage{Objects: 1}},
		},
		"No errors, 1 warning. Checked 2 objects against 1 node and no running pods, " +
			"so the nodes were taken as empty.": {
			Result: validate.Result{Findings: warning, Coverage: validate.Coverage{Objects: 2, Nodes: 1}},
		},
		"No errors. Checked 0 objects against 2 nodes and 2 running pods; " +
			"skipped 1 file that is not a Kubernetes object.": {
			Result:  validate.Result{Coverage: validate.Coverage{Nodes: 2, Pods: 2}},
			Skipped: []report.Skipped{{File: "a", Reason: notKubernetes}},
		},
	} {
		if got := textOf(t, c, report.Style{}); !strings.HasSuffix("\n"+got, "\n"+want+"\n") {
			t.Errorf("got %q, want the last line %q", got, want)
		}
	}
}

func TestManyReasonsForSkippingAreCut(t *testing.T) {
	var c report.Check
	for i := range 25 {
		c.Skipped = append(c.Skipped, report.Skipped{File: "a", Reason: fmt.Sprint("reason ", i)})
	}
	got := textOf(t, c, report.Style{})
	if strings.Count(got, "reason") != 10 || !strings.Contains(got, "and 15 more") {
		t.Errorf("got:\n%s", got)
	}
	c.Verbose = true
	if got := textOf(t, c, report.Style{}); strings.Count(got, "reason") != 25 {
		t.Errorf("verbose:\n%s", got)
	}
}

func TestEmptyCheckHasNoNull(t *testing.T) {
	for _, write := range []func(io.Writer) error{report.Check{}.WriteJSON, report.Check{}.WriteSARIF} {
		if got := written(t, write); strings.Contains(got, "null") || !json.Valid([]byte(got)) {
			t.Errorf("got %s", got)
		}
	}
}

func BenchmarkCheck(b *testing.B) {
	for _, n := range []int{1000, 10000} {
		c := sampleCheck()
		for range n {
			c.Result.Findings = append(c.Result.Findings, c.Result.Findings[0])
			c.Result.Placements = append(c.Result.Placements, c.Result.Placements[1])
		}
		c.Verbose = false
		for _, format := range []struct {
			name  string
			write func(io.Writer) error
		}{
			{"text", func(w io.Writer) error { return c.WriteText(w, report.Style{}) }},
			{"json", c.WriteJSON},
			{"sarif", c.WriteSARIF},
		} {
			b.Run(fmt.Sprintf("%s/findings=%d", format.name, n), func(b *testing.B) {
				for b.Loop() {
					if err := format.write(io.Discard); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
