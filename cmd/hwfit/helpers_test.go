package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hwfit/hwfit/validate"
)

type output struct {
	status         int
	stdout, stderr string
}

func execute(stdin string, args ...string) output {
	var stdout, stderr strings.Builder
	status := run(args, strings.NewReader(stdin), &stdout, &stderr)
	return output{status, stdout.String(), stderr.String()}
}

// hwfit runs the command, which must exit with the given status.
func hwfit(t *testing.T, status int, stdin string, args ...string) output {
	t.Helper()
	out := execute(stdin, args...)
	if out.status != status {
		t.Fatalf("hwfit %s: exit %d, want %d\n%s%s",
			strings.Join(args, " "), out.status, status, out.stdout, out.stderr)
	}
	return out
}

func checkJSON(t *testing.T, status int, stdin string, args ...string) validate.Result {
	t.Helper()
	out := hwfit(t, status, stdin, append([]string{"check", "-o", "json"}, args...)...)
	return fromJSON[validate.Result](t, out.stdout)
}

func fromJSON[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	return value
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

func readFile(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func writeFile(t testing.TB, name, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(name, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
}

// inRepository moves the test into a copy of the sample repository.
func inRepository(t *testing.T) {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata/repository")); err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)
}
