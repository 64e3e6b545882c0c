package rules

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sort"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/internal/text"
	"github.com/hwfit/hwfit/profile"
	"github.com/hwfit/hwfit/validate/internal/explain"
	"github.com/hwfit/hwfit/validate/internal/podspec"
	"github.com/hwfit/hwfit/validate/internal/prepare"
	"github.com/hwfit/hwfit/validate/internal/spelling"
)

// maxOtherProfiles bounds those that are tried for one object.
const maxOtherProfiles = 64

// profileFix is for a profile that cannot be had. Of many others, it looks for the one
// that was meant among those that stand near it in the alphabet.
func (c *Context) profileFix() string {
	const shown = 8
	written, enabled := c.Object.Meta.Annotations[profile.NameAnnotation], c.View.Profiles.List(c.Object.Meta.Namespace)
	names := func(from, to int) []string {
		return text.Each(enabled[max(from, 0):min(to, len(enabled))], (*profile.Profile).Name)
	}
	at := sort.Search(len(enabled), func(i int) bool { return enabled[i].Name() >= written })
	if near := spelling.Respell(written, names(at-maxOtherProfiles, at+maxOtherProfiles)); near != "" {
		return "name the profile " + near
	}
	if len(enabled) == 0 {
		return ""
	}
	return "name a profile that is enabled: " + text.Abridge(names(0, shown+1), len(enabled), shown)
}

// An otherProfile is one with which every pod of an object fits.
type otherProfile struct {
	*Context                   // of the object with that profile
	losses   []string          // what its pods get less of
	models   []string          // of the accelerators that they get
	devices  int64             // in one pod of each set
	grows    int               // the kinds of node that must be started for them
	named    map[string]string // the annotations that choose it
}

// withOtherProfile returns the fixes of a failure, and then the nearest other profile with which all pods fit.
// Pods that a mere mistake keeps out need none.
func (c *Context) withOtherProfile(why explain.Explanation) string {
	if why.IsMistake {
		return why.Fix
	}
	return orElse(why.Fix, c.otherProfileFix())
}

func orElse(fix, other string) string {
	if fix == "" || other == "" {
		return fix + other
	}
	return fix + "\nor " + other
}

// otherProfileFix returns "" if no profile helps, and for all but the first finding that asks.
func (c *Context) otherProfileFix() string {
	own := c.Object.Profile.Profile
	if own == nil || c.triedProfiles {
		return ""
	}
	c.triedProfiles = true
	var fitting []otherProfile
	for _, p := range c.profilesBeside(own) {
		if other, ok := c.tryProfile(p); ok {
			fitting = append(fitting, other)
		}
	}
	if len(fitting) == 0 {
		return ""
	}
	return slices.MinFunc(fitting, func(a, b otherProfile) int {
		return cmp.Or(len(a.losses)-len(b.losses), a.grows-b.grows, cmp.Compare(a.devices, b.devices))
	}).text()
}

// profilesBeside returns the other enabled profiles that the object can name.
func (c *Context) profilesBeside(own *profile.Profile) []*profile.Profile {
	all := c.View.Profiles.List(c.Object.Meta.Namespace)
	for _, p := range c.View.Profiles.List(own.Namespace()) {
		if len(all) <= maxOtherProfiles && p.Namespace() == own.Namespace() && !slices.Contains(all, p) {
			all = append(all, p)
		}
	}
	all = slices.DeleteFunc(all, func(p *profile.Profile) bool { return p.String() == own.String() })
	return all[:min(len(all), maxOtherProfiles)]
}

func (c *Context) tryProfile(p *profile.Profile) (other otherProfile, ok bool) {
	o, named := c.Object.WithProfile(c.View, p)
	if o == nil || !o.IsPlaceable() || len(o.Sets) != len(c.Object.Sets) {
		return other, false
	}
	for i, s := range o.Sets {
		if !c.servesAlike(c.Object.Sets[i], s) {
			return other, false
		}
	}
	other = otherProfile{Context: c.Conclude(c.Trial.Instead(o)), named: named}
	for i, s := range o.Sets {
		if !other.Outcome.Sets[i].Verdict.Runs() {
			return other, false
		}
		other.grows += len(other.Outcome.Sets[i].NewNodes)
		other.devices += s.Request.Count
		other.losses = append(other.losses, c.lossesOf(c.Object.Sets[i], s)...)
		other.models = append(other.models, other.modelsOf(s)...)
	}
	other.losses, other.models = text.Distinct(other.losses), text.Distinct(other.models)
	return other, true
}

// servesAlike reports whether a pod keeps its kind of hardware: no accelerator, or those of one vendor.
func (c *Context) servesAlike(before, after *prepare.Set) bool {
	was, is := c.View.Catalog.Resource(before.Request.Device), c.View.Catalog.Resource(after.Request.Device)
	isClaimed := before.Request.Device == "" || after.Request.Device == ""
	return before.Request.Any == after.Request.Any && (isClaimed || was.Vendor == is.Vendor)
}

// lossesOf words the requests that are lower in one version of a set than in another.
func (c *Context) lossesOf(before, after *prepare.Set) (losses []string) {
	was, is := before.Request, after.Request
	switch {
	case was.Device == "" || is.Device == "":
	case is.Device != was.Device:
		losses = append(losses, fmt.Sprintf("%d %s in place of %d %s", is.Count, is.Device, was.Count, was.Device))
	case is.Count < was.Count:
		losses = append(losses, fmt.Sprintf("%d %s in place of %d", is.Count, is.Device, was.Count))
	}
	for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory} {
		was := podspec.TopRequester(before.Pod, name).Request(name)
		is := podspec.TopRequester(after.Pod, name).Request(name)
		if is < was {
			losses = append(losses,
				fmt.Sprintf("%s %s in place of %s", podspec.Amount(name, is), name, podspec.Amount(name, was)))
		}
	}
	return losses
}

func (o otherProfile) modelsOf(s *prepare.Set) (models []string) {
	for name := range o.outcome(s).Nodes {
		if node := o.Trial.Node(name); node != nil && s.Request.Any && node.Model() != "" {
			models = append(models, node.Model())
		}
	}
	return models
}

func (o otherProfile) text() string {
	var notes []string
	if len(o.models) > 0 {
		notes = append(notes, "if the model "+strings.Join(o.models, " or ")+" will do")
	}
	if len(o.losses) > 0 {
		notes = append(notes, "a pod then gets "+strings.Join(o.losses, ", "))
	}
	sentence := "use the hardware profile " + o.Object.Profile.Profile.Name()
	if len(notes) > 0 {
		sentence += " (" + strings.Join(notes, "; ") + ")"
	}
	sentence += ", and every pod fits"
	if o.grows > 0 {
		sentence += " once nodes have been started"
	}
	lines := []string{sentence, "under metadata.annotations:"}
	for _, key := range slices.Sorted(maps.Keys(o.named)) {
		lines = append(lines, podspec.EntryYAML(key, o.named[key]))
	}
	return text.Lines(lines...)
}
