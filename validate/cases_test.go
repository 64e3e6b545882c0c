package validate_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/hwfit/hwfit/validate"
)

// TestBugReports checks the cases that come from public bug reports: the fault
// is reported in words that name its parts, and is gone once the report's own
// fix is made.
func TestBugReports(t *testing.T) {
	folders, err := filepath.Glob("../testdata/cases/placement/*")
	if err != nil || len(folders) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	for _, folder := range folders {
		t.Run(filepath.Base(folder), func(t *testing.T) { checkBugReport(t, folder) })
	}
}

func checkBugReport(t *testing.T, folder string) {
	// read returns the first of some files that the case has.
	read := func(names ...string) string {
		i := slices.IndexFunc(names, func(name string) bool {
			_, err := os.Stat(filepath.Join(folder, name))
			return err == nil
		})
		return readFile(t, filepath.Join(folder, names[max(i, 0)]))
	}
	check := func(cluster, workload string) validate.Result {
		return newChecker(t, validate.Options{}, cluster).CheckAll(documents("workload.yaml", workload)...)
	}
	var want struct {
		Verdict string
		Mention []string
		Placed  *int
	}
	must(t, yaml.Unmarshal([]byte(read("case.yaml")), &want))

	broken := check(read("cluster.yaml"), read("workload.yaml"))
	if failed := broken.Count(validate.Error) > 0; failed == (want.Verdict == "warning") {
		t.Errorf("verdict %s, got %+v", want.Verdict, broken.Findings)
	}
	if want.Placed != nil && broken.Placements[0].Placed != *want.Placed {
		t.Errorf("%d pods placed, want %d", broken.Placements[0].Placed, *want.Placed)
	}

	fixed := check(read("fixed-cluster.yaml", "cluster.yaml"), read("fixed.yaml", "workload.yaml"))
	if p := fixed.Placements[0]; fixed.Count(validate.Error) > 0 || p.Placed == 0 || p.Placed != p.Wanted {
		t.Errorf("after the fix: %+v", fixed)
	}
	text := mended(t, broken, fixed)
	for _, word := range want.Mention {
		if !strings.Contains(text, word) {
			t.Errorf("%q is not in:\n%s", word, text)
		}
	}
}

// mended returns the text of the findings whose rules no longer report after a fix.
func mended(t *testing.T, broken, fixed validate.Result) string {
	var text strings.Builder
	for _, f := range broken.Findings {
		if !slices.ContainsFunc(fixed.Findings, func(left validate.Finding) bool { return left.Rule == f.Rule }) {
			text.WriteString(f.Path + "\n" + f.Message + "\n" + f.Fix + "\n")
			if f.Line == 0 || f.Fix == "" {
				t.Errorf("no line or no fix: %+v", f)
			}
		}
	}
	return text.String()
}
