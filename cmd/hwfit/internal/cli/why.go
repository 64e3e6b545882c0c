package cli

import (
	"cmp"
	"errors"
	"strings"

	"github.com/hwfit/hwfit/validate"
	"github.com/hwfit/hwfit/validate/report"
)

// Why explains the cluster's pods that do not run: those of some names, of a namespace, or all.
func (r *Run) Why(namespace string, names []string) error {
	if !r.hasCluster() {
		return errNoCluster
	}
	checker, err := r.checker("warning")
	if err != nil {
		return err
	}
	var out report.Why
	out.Result, err = checker.Why(namespace, names...)
	switch {
	case err != nil:
		return err
	case len(names) > 0:
		out.Scope = "for " + strings.Join(names, ", ")
	case namespace != "":
		out.Scope = "in namespace " + namespace
	}
	return cmp.Or(r.write(out), foundIf(out.Result.Count(validate.Error) > 0))
}

// Capacity says how many pods of each workload in paths can run.
func (r *Run) Capacity(paths []string) error {
	if !r.hasCluster() {
		return errNoCluster
	}
	checker, documents, _, err := r.objects(paths)
	if err != nil {
		return err
	}
	var out report.Capacity
	out.Sets, out.Result = checker.CapacityEach(documents...)
	switch {
	case out.Result.Coverage.Nodes+out.Result.Coverage.Pools == 0:
		return r.errNoNodes()
	case len(out.Sets)+len(out.Result.Findings) == 0:
		return errors.New("found no workload in " + strings.Join(paths, ", "))
	}
	return cmp.Or(r.write(out), foundIf(out.Result.Count(validate.Error) > 0))
}
