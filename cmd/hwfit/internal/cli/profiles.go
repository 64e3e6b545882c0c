package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hwfit/hwfit/internal/decode"
	"github.com/hwfit/hwfit/profile"
	"github.com/hwfit/hwfit/validate/manifest"
	"github.com/hwfit/hwfit/validate/report"
)

// ListProfiles lists the profiles, or describes those of the given names. With
// nodes, it also says how many pods of each fit.
func (r *Run) ListProfiles(describe bool, names []string) error {
	if len(r.Profiles) == 0 && !r.hasCluster() {
		return errNoProfiles
	}
	checker, err := r.checker("error")
	if err != nil {
		return err
	}
	all := checker.Profiles()
	if len(all)+r.invalidProfiles == 0 {
		return errors.New("found no profile in " + strings.Join(slices.Concat(r.Profiles, r.clusterNames()), ", "))
	}
	profiles, err := named(all, names)
	if err != nil {
		return err
	}
	table, err := report.NewProfiles(profiles, checker)
	if err != nil {
		return err
	}
	table.Describe = describe
	for _, p := range profiles {
		r.tellWarnings(p)
	}
	return cmp.Or(r.write(table), foundIf(r.invalidProfiles+table.Unsatisfiable() > 0))
}

// named returns the profiles that are called NAME or NAMESPACE/NAME, or all.
func named(all []*profile.Profile, names []string) ([]*profile.Profile, error) {
	if len(names) == 0 {
		return all, nil
	}
	var found []*profile.Profile
	for _, name := range names {
		before := len(found)
		for _, p := range all {
			if p.Name() == name || p.String() == name {
				found = append(found, p)
			}
		}
		if len(found) == before {
			return nil, fmt.Errorf("there is no valid profile %q; hwfit profiles lists them", name)
		}
	}
	return found, nil
}

// Drift says which workloads in paths carry a profile that has since changed.
func (r *Run) Drift(paths []string) error {
	if len(r.Profiles) == 0 && !r.hasCluster() {
		return errNoProfiles
	}
	b, err := r.workloads(paths)
	if err != nil {
		return err
	}
	type comparison struct {
		report.WorkloadDrift // with no state if the document is no workload
		err                  error
	}
	compare := func(d *manifest.Editable) (c comparison) {
		if !b.checker.IsWorkload(d.GroupVersionKind().GroupKind()) {
			return c
		}
		object, err := unstructuredOf(&d.Document)
		c.File, c.Line, c.Object = d.File, d.Line, fullName(d.Kind, object)
		if err == nil {
			c.Drift, err = b.checker.Drift(object)
		}
		c.err = err
		return c
	}
	found := false
	var out report.Drift
	err = forEach(r, b, compare, func(d *manifest.Document, c comparison) {
		switch {
		case c.err != nil:
			r.tell(locate(d, decode.FirstPath(c.err)), "error", c.Object+": "+c.err.Error())
			found = true
		case c.State != "":
			found = found || c.State != profile.Current && c.State != profile.Unmanaged
			out = append(out, c.WorkloadDrift)
		}
	})
	if err != nil {
		return err
	}
	return cmp.Or(r.write(out), foundIf(found || b.malformed))
}
