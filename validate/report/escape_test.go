package report_test

import (
	"encoding/json"
	"errors"
	"regexp"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/accel"
	"github.com/hwfit/hwfit/validate"
	"github.com/hwfit/hwfit/validate/report"
)

const controls = "a\x1b[2J\r\b\x7f\u009b\u202e\u2028\U000e0001z"

// reports returns one report of each kind, with text wherever input can reach.
func reports(t *testing.T, text string) []report.Report {
	node := &corev1.Node{Spec: corev1.NodeSpec{Taints: []corev1.Taint{{Key: text}}}}
	node.Name, node.Labels = text, map[string]string{"nvidia.com/gpu.product": text}
	s := loadScene(t)
	s.Profiles[0].Object["spec"].(map[string]any)["displayName"] = text
	list, described := s.profiles(t, s.checker(t, "")), s.profiles(t, s.checker(t, ""))
	described.Describe = true
	return []report.Report{
		report.Check{
			Verbose: true,
			Skipped: []report.Skipped{{File: text, Reason: text}},
			Result: validate.Result{
				Findings: []validate.Finding{{
					Rule: text, Severity: validate.Severity(text), File: text, Source: text, Object: text, Path: text,
					Message: text + "\n" + text, Fix: text + "\n" + text,
				}},
				Placements: []validate.Placement{
					{Object: text, Nodes: map[string]int{text: 1}, NotEvaluated: []string{text}},
				},
			},
		},
		report.NewFleet([]*corev1.Node{node}, nil, nil),
		report.NewModels([]accel.Model{{ID: text, Name: text}}),
		list, described, sampleDrift(text),
	}
}

func isSafe(s string) bool {
	return utf8.ValidString(s) &&
		!strings.ContainsFunc(s, func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) })
}

func TestInputCannotDriveTheTerminal(t *testing.T) {
	for _, r := range reports(t, controls+"\xff") {
		outputs := []string{textOf(t, r, report.Style{}), written(t, r.WriteJSON)}
		if c, ok := r.(report.Check); ok {
			outputs = append(outputs, written(t, c.WriteSARIF))
		}
		for _, out := range outputs {
			if !isSafe(out) {
				t.Errorf("%T wrote %q", r, out)
			}
		}
	}
}

func TestJSONKeepsTheText(t *testing.T) {
	var got validate.Result
	err := json.Unmarshal([]byte(written(t, reports(t, controls)[0].WriteJSON)), &got)
	if err != nil || got.Findings[0].File != controls {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestColorChangesNothingElse(t *testing.T) {
	codes := regexp.MustCompile("\x1b\\[[0-9;]+m")
	for _, r := range reports(t, controls) {
		plain, colored := textOf(t, r, report.Style{}), textOf(t, r, report.Style{Color: true})
		if colored == plain || codes.ReplaceAllString(colored, "") != plain {
			t.Errorf("%T wrote\n%q and\n%q", r, plain, colored)
		}
	}
}

func TestWriteErrorsAreReturned(t *testing.T) {
	for _, r := range reports(t, "x") {
		text, data := r.WriteText(fullDisk{}, report.Style{}), r.WriteJSON(fullDisk{})
		if !errors.Is(text, errFull) || !errors.Is(data, errFull) {
			t.Errorf("%T returned %v and %v", r, text, data)
		}
	}
}

func TestEscape(t *testing.T) {
	for in, want := range map[string]string{
		"plain, déjà 模型 C:\\dir": "plain, déjà 模型 C:\\dir",
		"a\nb\tc\x1b[0m":         `a\nb\tc\x1b[0m`,
		"\u202e\xff":             `\u202e\xff`,
	} {
		if got := report.Escape(in); got != want {
			t.Errorf("Escape(%q) = %q, want %q", in, got, want)
		}
	}
	if got := report.EscapeLines("a\r\nb"); got != "a\\r\nb" {
		t.Errorf("EscapeLines gives %q", got)
	}
}
