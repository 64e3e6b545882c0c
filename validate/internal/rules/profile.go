package rules

import (
	"maps"
	"slices"

	"github.com/hwfit/hwfit/internal/kinds"
	"github.com/hwfit/hwfit/internal/text"
	"github.com/hwfit/hwfit/profile"
	"github.com/hwfit/hwfit/validate/internal/prepare"
	"github.com/hwfit/hwfit/validate/internal/spelling"
	"github.com/hwfit/hwfit/validate/internal/state"
)

func checkProfileAvailable(c *Context) {
	for _, e := range c.Object.Profile.Errors {
		switch e.Origin {
		case profile.OriginMissing, profile.OriginDisabled, profile.OriginInvalid:
			if !c.Object.ProfileUnknown {
				c.report(e.Field, e.Detail, c.profileFix())
			}
		}
	}
}

func checkProfileBounds(c *Context) {
	for _, e := range c.Object.Profile.Errors {
		switch {
		case e.Origin == profile.OriginBounds:
			c.report(e.Field, errorText(e), "keep within the profile's range, or name another profile")
		case e.Origin == profile.OriginConflict:
			c.report(e.Field, errorText(e), "leave this to the profile, or name another profile")
		case e.Origin == profile.OriginMalformed && len(c.Object.Faults.Errors) == 0:
			c.report(e.Field, errorText(e), "")
		}
	}
}

func checkProfileWarnings(c *Context) {
	o, used := c.Object, c.Object.Profile.Profile
	if id := o.Input.ID; id.Is(kinds.Profile) && len(o.Faults.Errors) == 0 {
		used, _ = c.View.Profiles.Get(id.Namespace, id.Name)
	}
	if used != nil && len(used.Warnings()) > 0 {
		c.ClusterReports = append(c.ClusterReports, ClusterReport{
			Object: profile.Kind + "/" + used.String(), Ignore: used.Document().Annotations[state.IgnoreAnnotation],
			Report: func() Report { return Report{Message: text.Lines(used.Warnings()...)} },
		})
	}
	if len(o.Profile.Warnings) > 0 && len(o.Workload.Missing) == 0 { // what is missing is reported as not evaluated
		c.report(prepare.ProfilePath, text.Lines(o.Profile.Warnings...), "")
	}
}

// checkProfileKey finds what was meant to name a profile, on a workload that names none.
func checkProfileKey(c *Context) {
	o := c.Object
	if o.Workload == nil || o.Input.ID.Profile != "" {
		return
	}
	const advice = "name the profile in the annotation " + profile.NameAnnotation
	if o.Meta.Labels[profile.NameAnnotation] != "" {
		c.report("metadata.labels["+profile.NameAnnotation+"]", "a label selects no hardware profile", advice)
	}
	for _, key := range slices.Sorted(maps.Keys(o.Meta.Annotations)) {
		if key+"-name" == profile.NameAnnotation || spelling.IsNear(key, profile.NameAnnotation) {
			c.report("metadata.annotations["+key+"]", key+" selects no hardware profile", advice)
		}
	}
}
