package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/hwfit/hwfit/accel"
	"github.com/hwfit/hwfit/cmd/hwfit/internal/cli"
	"github.com/hwfit/hwfit/profile"
	"github.com/hwfit/hwfit/workload"
)

var (
	namedFile = regexp.MustCompile("(?s)```yaml\n# (\\S+)\n(.*?)```")
	snippet   = regexp.MustCompile("(?s)```(?:sh|yaml)\n(.*?)```")
	call      = regexp.MustCompile(`(?m)^[ -]*(?:run: |entry: )?(.*\| )?(?:kubectl )?hwfit ([^|>#\n]*)`)
)

// TestExamples runs each command of the manual and of the help in the sample
// repository, with the manual's files added. Other tools' output is played from
// its files.
func TestExamples(t *testing.T) {
	manual := readFile(t, "../../docs/command.md") + readFile(t, "../../docs/live.md") +
		readFile(t, "../../docs/profiles.md")
	var examples []string
	for _, block := range snippet.FindAllStringSubmatch(manual, -1) {
		examples = append(examples, block[1])
	}
	for commands := []*cobra.Command{newRoot(&cli.Run{})}; len(commands) > 0; commands = commands[1:] {
		command := commands[0]
		if command.Example == "" {
			t.Errorf("%s has no example", command.CommandPath())
		}
		examples = append(examples, command.Example)
		commands = append(commands, command.Commands()...)
	}

	inRepository(t)
	t.Setenv("KUBECONFIG", serve(t, readFile(t, "cluster.json"), nil).kubeconfig)
	for _, file := range namedFile.FindAllStringSubmatch(manual, -1) {
		writeFile(t, file[1], file[2])
	}
	writeFile(t, "cluster.yaml", hwfit(t, exitOK, "", "snapshot", "--stable", "cluster.json").stdout)
	calls := call.FindAllStringSubmatch(strings.Join(examples, "\n"), -1)
	for _, c := range calls {
		stdin := readFile(t, "deploy/embedder.yaml")
		if strings.Contains(c[1], "get nodes") {
			stdin = readFile(t, "cluster.json")
		}
		if out := execute(stdin, strings.Fields(c[2])...); out.status == exitCouldNot || out.stdout == "" {
			t.Errorf("%s: exit %d: %s", c[0], out.status, out.stderr)
		}
	}
	if len(calls) < 25 {
		t.Errorf("found only %d commands", len(calls))
	}
}

// TestSnapshotKeepsWhatOtherPackagesRead ties package manifest, which imports
// none of them, to the lists that they publish.
func TestSnapshotKeepsWhatOtherPackagesRead(t *testing.T) {
	for _, kind := range workload.ReferenceKinds() { // package workload tests which of their fields
		object := "{apiVersion: " + kind.Group + "/v1, kind: " + kind.Kind + ", metadata: {name: kept}}"
		contains(t, hwfit(t, exitOK, object, "snapshot", "--stable", "-").stdout, "name: kept")
	}
	for _, kind := range profile.Kinds() {
		object := "{apiVersion: " + kind.Group + "/v1, kind: " + kind.Kind + ", spec: {a: kept}}"
		contains(t, hwfit(t, exitOK, object, "snapshot", "--stable", "-").stdout, "a: kept")
	}
	for _, key := range accel.AnnotationKeys() {
		node := "{apiVersion: v1, kind: Node, metadata: {name: a, annotations: {" + key + ": kept}}}"
		contains(t, hwfit(t, exitOK, node, "snapshot", "--stable", "-").stdout, key)
	}
}
