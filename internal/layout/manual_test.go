package layout

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "write the commands' present output into the README and the guides")

const root = "../.."

func read(t *testing.T, file string) string {
	t.Helper()
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func pages() (all []string) {
	for _, pattern := range []string{"*.md", "docs/*.md", "docs/guides/*.md", "examples/*/*.md"} {
		found, _ := filepath.Glob(filepath.Join(root, pattern)) // the patterns are valid
		all = append(all, found...)
	}
	return all
}

// A terminal runs the commands of one page in turn, in a copy of that page's files.
type terminal struct {
	t           *testing.T
	bin, folder string
	status      int // of the last command, for "echo $?"
}

func (term *terminal) run(line string) string {
	cmd := exec.CommandContext(term.t.Context(), "sh", "-c", fmt.Sprintf("(exit %d); %s", term.status, line))
	cmd.Dir = term.folder
	if strings.HasPrefix(line, "go run ") {
		cmd.Dir = root
	}
	cmd.Env = append(os.Environ(), "PATH="+term.bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		term.t.Fatal(err)
	}
	term.status = cmd.ProcessState.ExitCode()
	return string(out)
}

// replay returns a console block with the output that its commands give now.
func (term *terminal) replay(block string) string {
	var out strings.Builder
	for line := range strings.Lines(block) {
		if command, ok := strings.CutPrefix(line, "$ "); ok {
			out.WriteString(line + term.run(command))
		}
	}
	return "```console\n" + out.String() + "```"
}

func TestPagesShowRealOutput(t *testing.T) {
	bin := t.TempDir()
	build := exec.CommandContext(t.Context(), "go", "build", "-o", bin, module+"cmd/hwfit")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	console := regexp.MustCompile("(?s)```console\n.*?```")
	for page, files := range map[string]string{
		"README.md":                 "testdata/readme",
		"docs/guides/admin.md":      "testdata/guides/admin",
		"docs/guides/ci.md":         "testdata/guides/ci",
		"docs/guides/controller.md": "examples/controller",
	} {
		term := &terminal{t: t, bin: bin, folder: t.TempDir()}
		if err := os.CopyFS(term.folder, os.DirFS(filepath.Join(root, files))); err != nil {
			t.Fatal(err)
		}
		shown := read(t, filepath.Join(root, page))
		switch now := console.ReplaceAllStringFunc(shown, term.replay); {
		case *update:
			if err := os.WriteFile(filepath.Join(root, page), []byte(now), 0o600); err != nil {
				t.Fatal(err)
			}
		case now != shown:
			t.Errorf("%s is stale; run this test with -update, and read the diff", page)
		}
	}
}

// TestPagesQuoteRealCode holds a block that follows <!-- from FILE --> to that file, whatever its indentation.
func TestPagesQuoteRealCode(t *testing.T) {
	quote := regexp.MustCompile("(?s)<!-- from (\\S+) -->\n```\\w+\n(.*?)```")
	words := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	for _, page := range pages() {
		for _, match := range quote.FindAllStringSubmatch(read(t, page), -1) {
			if !strings.Contains(words(read(t, filepath.Join(root, match[1]))), words(match[2])) {
				t.Errorf("%s quotes this, which %s does not have:\n%s", page, match[1], match[2])
			}
		}
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	link := regexp.MustCompile(`\]\(([^:)#]+)[)#]`)
	for _, page := range pages() {
		for _, match := range link.FindAllStringSubmatch(read(t, page), -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(page), match[1])); err != nil {
				t.Errorf("%s: %v", page, err)
			}
		}
	}
}
