package layout

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "write the command's present output into the README")

func read(t *testing.T, file string) string {
	t.Helper()
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestREADMEShowsRealOutput(t *testing.T) {
	const file = "../../README.md"
	readme := read(t, file)
	shown := regexp.MustCompile("(?s)```console\n\\$ hwfit (.*?)\n(.*?)```").FindStringSubmatch(readme)
	args := append([]string{"run", module + "cmd/hwfit"}, strings.Fields(shown[1])...)
	cmd := exec.CommandContext(t.Context(), "go", args...)
	cmd.Dir = "../../testdata/readme"
	out, _ := cmd.Output() // it exits with 1, for the failure that it shows
	if *update {
		if err := os.WriteFile(file, []byte(strings.Replace(readme, shown[2], string(out), 1)), 0o600); err != nil {
			t.Fatal(err)
		}
	} else if string(out) != shown[2] {
		t.Errorf("the README is stale; run this test with -update. The command prints:\n%s", out)
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	pages, _ := filepath.Glob("../../docs/*.md")
	link := regexp.MustCompile(`\]\(([^:)#]+)[)#]`)
	for _, page := range append(pages, "../../README.md") {
		for _, match := range link.FindAllStringSubmatch(read(t, page), -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(page), match[1])); err != nil {
				t.Errorf("%s: %v", page, err)
			}
		}
	}
}
