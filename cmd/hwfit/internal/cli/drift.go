package cli

import (
	"cmp"

	"github.com/hwfit/hwfit/internal/decode"
	"github.com/hwfit/hwfit/profile"
	"github.com/hwfit/hwfit/validate/report"
)

// Drift says which workloads in paths carry a profile that has since changed.
func (r *Run) Drift(paths []string) error {
	if len(r.Profiles)+len(r.Cluster) == 0 {
		return errNoProfiles
	}
	checker, b, err := r.workloads(paths)
	if err != nil {
		return err
	}
	found := b.malformed
	var out report.Drift
	for i := range b.documents {
		d := &b.documents[i]
		if !checker.IsWorkload(d.GroupVersionKind().GroupKind()) {
			continue
		}
		var drift profile.Drift
		object, err := unstructuredOf(d)
		if err == nil {
			drift, err = checker.Drift(object)
		}
		if err != nil {
			r.tell(locate(d, decode.FirstPath(err)), "error", nameOf(d)+": "+err.Error())
			found = true
			continue
		}
		found = found || drift.State != profile.Current && drift.State != profile.Unmanaged
		out = append(out, report.WorkloadDrift{File: d.File, Line: d.Line, Object: nameOf(d), Drift: drift})
	}
	return cmp.Or(r.write(out), foundIf(found))
}
