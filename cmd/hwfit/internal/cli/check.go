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
	checker, documents, skipped, err := r.objects(paths)
	if err != nil {
		return err
	}
	out := report.Check{Skipped: skipped, Verbose: options.Verbose, Rules: checker.Rules(), Version: r.Version}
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

// objects returns the checker, and the documents in paths as it takes them.
func (r *Run) objects(paths []string) (*validate.Checker, []validate.Document, []report.Skipped, error) {
	inputs, err := r.inputs(paths, r.Cluster...)
	if err != nil {
		return nil, nil, nil, err
	}
	checker, err := r.checker("warning")
	if err != nil {
		return nil, nil, nil, err
	}
	documents, skipped, err := readObjects(paths, inputs)
	return checker, documents, skipped, err
}

func readObjects(paths []string, inputs []manifest.Input) ([]validate.Document, []report.Skipped, error) {
	var documents []validate.Document
	var others []manifest.Document
	perFile := map[string]int{}
	for d := range manifest.Read(inputs...) {
		if err := unreadable(&d); err != nil {
			return nil, nil, err
		}
		perFile[d.File]++
		if d.Skipped == "" {
			documents = append(documents, d.Content)
		} else {
			others = append(others, d)
		}
	}
	if len(documents) == 0 {
		return nil, nil, noObjects(paths, others)
	}
	var skipped []report.Skipped
	for _, d := range others {
		if perFile[d.File] == 1 {
			d.Line = 0 // the whole file
		}
		skipped = append(skipped, report.Skipped{File: d.File, Line: d.Line, Reason: d.Skipped})
	}
	return documents, skipped, nil
}
