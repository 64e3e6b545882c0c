package cli

import (
	"cmp"

	"github.com/hwfit/hwfit/validate"
	"github.com/hwfit/hwfit/validate/manifest"
	"github.com/hwfit/hwfit/validate/report"
)

// CheckOptions are the flags that only check has.
type CheckOptions struct{ Each, Verbose bool }

// Check reports whether the objects in paths will run.
func (r *Run) Check(paths []string, options CheckOptions) error {
	inputs, err := r.inputs(paths, r.Cluster...)
	if err != nil {
		return err
	}
	checker, err := r.checker("warning")
	if err != nil {
		return err
	}

	out := report.Check{Verbose: options.Verbose, Rules: checker.Rules(), Version: r.Version}
	var documents []validate.Document
	var skipped []manifest.Document
	perFile := map[string]int{}
	for d := range manifest.Read(inputs...) {
		if err := unreadable(&d); err != nil {
			return err
		}
		perFile[d.File]++
		if d.Skipped == "" {
			documents = append(documents, d.Content)
		} else {
			skipped = append(skipped, d)
		}
	}
	if len(documents) == 0 {
		return noObjects(paths, skipped)
	}
	for _, d := range skipped {
		if perFile[d.File] == 1 {
			d.Line = 0 // the whole file
		}
		out.Skipped = append(out.Skipped, report.Skipped{File: d.File, Line: d.Line, Reason: d.Skipped})
	}

	if options.Each {
		out.Result = checker.CheckEach(documents...)
	} else {
		out.Result = checker.CheckAll(documents...)
	}
	if r.Format == SARIF {
		err = out.WriteSARIF(r.Stdout)
	} else {
		err = r.write(out)
	}
	return cmp.Or(err, foundIf(out.Result.Count(validate.Error) > 0))
}
