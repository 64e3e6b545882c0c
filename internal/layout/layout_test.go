// Package layout tests the repository: which package may import which, and that
// the README is true.
package layout

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/hwfit/hwfit/"

// siblings lists, for each public package, the others that it may depend on.
var siblings = map[string][]string{
	"placement":         nil,
	"dra":               nil,
	"accel":             nil,
	"workload":          nil,
	"validate/manifest": nil,
	"profile":           {"workload", "accel"},
	"validate":          {"placement", "dra", "accel", "workload", "profile"},
	"validate/report":   {"placement", "dra", "accel", "workload", "profile", "validate", "validate/manifest"},
}

// heavy lists what no public package may depend on, and what to do instead.
var heavy = map[string]string{
	"k8s.io/client-go":               "take objects from the caller",
	"sigs.k8s.io/controller-runtime": "take objects from the caller",
	"k8s.io/apiserver":               "write the CEL function in dra",
	"k8s.io/kubernetes":              "compare with it in internal/conformance",
	"github.com/spf13/cobra":         "keep flags in cmd/hwfit",
	"pgregory.net/rapid":             "keep it in tests",
}

// list returns a field of go list, such as Imports, for each package that matches.
func list(t *testing.T, field, pattern string) map[string][]string {
	t.Helper()
	format := `{{.ImportPath}} {{join .` + field + ` " "}}`
	cmd := exec.CommandContext(t.Context(), "go", "list", "-f", format, module+pattern)
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	lists := map[string][]string{}
	for line := range strings.Lines(string(out)) {
		words := strings.Fields(line)
		lists[strings.TrimPrefix(words[0], module)] = words[1:]
	}
	return lists
}

func isPublic(pkg string) bool {
	top, _, _ := strings.Cut(pkg, "/")
	return !slices.Contains([]string{"internal", "cmd", "examples"}, top) && !strings.Contains(pkg, "/internal/")
}

func TestPublicPackagesStayLight(t *testing.T) {
	for pkg, deps := range list(t, "Deps", "...") {
		if _, known := siblings[pkg]; known {
			checkDeps(t, pkg, deps)
		} else if isPublic(pkg) {
			t.Errorf("%s is a new public package: add it here and to docs/architecture.md", pkg)
		}
	}
}

func checkDeps(t *testing.T, pkg string, deps []string) {
	t.Helper()
	for _, dep := range deps {
		sibling := strings.TrimPrefix(dep, module)
		if _, public := siblings[sibling]; public && !slices.Contains(siblings[pkg], sibling) {
			t.Errorf("%s depends on %s: join the two in a package above both", pkg, sibling)
		}
		for prefix, instead := range heavy {
			if strings.HasPrefix(dep, prefix) {
				t.Errorf("%s depends on %s: %s", pkg, dep, instead)
			}
		}
	}
}

// stages are the packages of validate/internal. Each may import only those before it.
var stages = []string{
	"spelling", "launch", "podspec", "fleet", "live", "kueue", "autoscale", "state", "prepare",
	"simulate", "fix", "explain", "verdict", "rules", "run",
}

func TestStagesImportOneWay(t *testing.T) {
	const folder = "validate/internal/"
	for pkg, imports := range list(t, "Imports", folder+"...") {
		own := slices.Index(stages, strings.TrimPrefix(pkg, folder))
		if own < 0 {
			t.Errorf("%s is a new stage: add it here, to validate/doc.go and to docs/architecture.md", pkg)
		}
		for _, imported := range imports {
			if slices.Index(stages, strings.TrimPrefix(imported, module+folder)) > own {
				t.Errorf("%s imports the later stage %s: have that one take its result", pkg, imported)
			}
		}
	}
}

func TestDirectImports(t *testing.T) {
	for pkg, imports := range list(t, "Imports", "...") {
		isLibrary := isPublic(pkg) || strings.HasPrefix(pkg, "validate/")
		for _, imported := range imports {
			switch {
			case imported == "unsafe":
				t.Errorf("%s imports unsafe", pkg)
			case isLibrary && slices.Contains([]string{"os", "os/exec", "log", "log/slog", "net/http"}, imported):
				t.Errorf("%s imports %s: take a reader, a writer or an fs.FS, and return errors", pkg, imported)
			case strings.HasPrefix(pkg, "examples/") && strings.HasPrefix(imported, module+"internal/"):
				t.Errorf("%s imports %s, which someone who copies it cannot", pkg, imported)
			case strings.HasPrefix(imported, "github.com/google/cel-go/") && pkg != "dra":
				t.Errorf("%s imports %s, which doubles a program's size: go through dra", pkg, imported)
			case strings.HasPrefix(imported, "github.com/go-json-experiment/") && pkg != "internal/decode":
				t.Errorf("%s imports %s, whose API is not final: go through internal/decode", pkg, imported)
			}
		}
	}
}
