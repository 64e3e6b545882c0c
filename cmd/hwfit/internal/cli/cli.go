// Package cli does what each subcommand of hwfit is for: it reads the files,
// calls the library and writes the report. Flags and exit codes are left to
// cmd/hwfit.
package cli

import (
	"errors"
	"io"
	"os"

	"golang.org/x/term"

	"github.com/hwfit/hwfit/validate"
	"github.com/hwfit/hwfit/validate/report"
)

// ErrFound says that the command ran, and has reported an error in the objects.
// Any other error means that it could not run.
var ErrFound = errors.New("an error was found in the objects")

func foundIf(found bool) error {
	if found {
		return ErrFound
	}
	return nil
}

// A Format is a form of output.
type Format string

// The formats. Each subcommand has some of them.
const (
	Text  Format = "text"
	JSON  Format = "json"
	YAML  Format = "yaml"
	SARIF Format = "sarif"
)

// A Run is one run of the command.
type Run struct {
	Config
	Live    Live
	WhatIf  validate.Change
	Format  Format
	Version string

	Stdin          io.Reader
	Stdout, Stderr io.Writer

	stdinTaken      bool
	invalidProfiles int
}

// write writes a report as text or JSON.
func (r *Run) write(rep report.Report) error {
	if r.Format == JSON {
		return rep.WriteJSON(r.Stdout)
	}
	color := isTerminal(r.Stdout) && os.Getenv("NO_COLOR") == ""
	return rep.WriteText(r.Stdout, report.Style{Color: color})
}

func isTerminal(w io.Writer) bool {
	f, ok := w.(*os.File)
	return ok && term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb"
}
