package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hwfit/hwfit/profile"
	"github.com/hwfit/hwfit/validate/manifest"
	"github.com/hwfit/hwfit/validate/report"
)

// ListProfiles lists the profiles, or describes those of the given names. With
// nodes, it also says how many pods of each fit.
func (r *Run) ListProfiles(describe bool, names []string) error {
	if len(r.Profiles)+len(r.Cluster) == 0 {
		return errNoProfiles
	}
	lib, err := r.newLibrary()
	if err != nil {
		return err
	}
	f, err := newFleet()
	if err != nil {
		return err
	}
	invalid := false
	err = r.loadAll(func(d *manifest.Document) error {
		if !profile.IsProfile(d.GroupVersionKind()) {
			return f.add(d)
		}
		err := lib.add(d)
		if problems := fieldErrors(err); len(problems) > 0 {
			r.tellFields(d, "error", problems)
			invalid, err = true, nil
		}
		return err
	})
	if err != nil {
		return err
	}
	if lib.profiles.Len() == 0 && !invalid {
		return errors.New("found no profile in " + strings.Join(slices.Concat(r.Profiles, r.Cluster), ", "))
	}
	profiles, err := named(lib.profiles.All(), names)
	if err != nil {
		return err
	}

	if len(f.nodes) == 0 {
		f.cluster = nil
	}
	table, err := report.NewProfiles(profiles, f.cluster, cmp.Or(r.Platform, f.platform))
	if err != nil {
		return err
	}
	table.Describe = describe
	for _, p := range profiles {
		r.tellWarnings(p)
	}
	if err = r.write(table); err == nil && (invalid || table.Unsatisfiable() > 0) {
		return ErrFound
	}
	return err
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
