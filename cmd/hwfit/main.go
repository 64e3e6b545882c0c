// Command hwfit says, before anything is deployed, where the pods of Kubernetes
// workloads can run, or why they cannot and what to change. It also applies
// hardware profiles. Run hwfit --help, or see docs/command.md.
package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hwfit/hwfit/cmd/hwfit/internal/cli"
	"github.com/hwfit/hwfit/validate/report"
)

const (
	exitOK       = 0
	exitFound    = 1 // an error in the objects
	exitCouldNot = 2 // could not run
)

func main() {
	cli.TuneCollector()
	os.Exit(run(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

func run(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := newRoot(&cli.Run{Version: version(), Stdin: stdin, Stdout: stdout, Stderr: stderr})
	if isPlugin := strings.HasPrefix(filepath.Base(os.Args[0]), "kubectl-"); isPlugin {
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl hwfit"}
	}
	root.SetArgs(append([]string{}, args...)) // nil would mean os.Args
	root.SetOut(stdout)
	root.SetErr(stderr)

	command, err := root.ExecuteC()
	switch {
	case err == nil:
		return exitOK
	case errors.Is(err, cli.ErrFound):
		return exitFound
	}
	fmt.Fprintln(stderr, "hwfit:", report.EscapeLines(strings.ReplaceAll(err.Error(), "\n\t", "\n  ")))
	if _, ran := command.Annotations[started]; !ran {
		fmt.Fprintf(stderr, "Run '%s --help' for usage.\n", command.CommandPath())
	}
	return exitCouldNot
}

// version returns the version of the module that the command was built from.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
