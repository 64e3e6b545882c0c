package accel

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// A Need says which accelerators will do, without naming a label. A device must
// meet every field that is set.
//
// A need for a vendor alone is met by anything of that vendor's. Any other is met
// only by whole devices of models in the catalog: never by a MIG slice, a
// partition or a share.
type Need struct {
	// Vendor may be left out where Models or MinArchitecture settle it.
	Vendor Vendor `json:"vendor,omitempty"`
	// Models are names as [Catalog.Lookup] takes them. An ambiguous one allows all
	// its candidates.
	Models []string `json:"models,omitempty"`
	// MinMemory is the least nominal memory of one device, with a unit: 80Gi. As on a
	// data sheet, 80GB and 80G mean the same.
	MinMemory string `json:"minMemory,omitempty"`
	// MinArchitecture is the oldest architecture that will do, such as hopper or cdna3.
	MinArchitecture string `json:"minArchitecture,omitempty"`
	// Dialects limits the terms to some of [Catalog.Dialects]. The default is all but
	// hand-written and cluster-api.
	Dialects []string `json:"dialects,omitempty"`
}

// DeepCopy returns a copy that shares no memory with n, or nil if n is nil.
func (n *Need) DeepCopy() *Need {
	if n == nil {
		return nil
	}
	out := *n
	out.Models, out.Dialects = slices.Clone(n.Models), slices.Clone(n.Dialects)
	return &out
}

// String describes the need, as in "nvidia, at least 80Gi, hopper or newer".
func (n Need) String() string {
	parts := []string{string(n.Vendor), strings.Join(n.Models, " or ")}
	if n.MinMemory != "" {
		parts = append(parts, "at least "+n.MinMemory)
	}
	if n.MinArchitecture != "" {
		parts = append(parts, n.MinArchitecture+" or newer")
	}
	return strings.Join(filter(parts, func(s string) bool { return s != "" }), ", ")
}

// A Selection is what a pod must have to get the accelerators of a [Need].
type Selection struct {
	Vendor Vendor
	Models []string // the IDs that meet the need

	Terms      []corev1.NodeSelectorTerm // for required node affinity; never empty
	Toleration corev1.Toleration         // for the usual taint
	Resource   corev1.ResourceName       // to request
}

// Select turns a need into node selector terms, a toleration and a resource name.
// The result is the same on every run.
//
// A consistently labelled node matches the terms only if it meets the need. One
// labelled by [Catalog.Labels] matches if every model that its labels may mean does.
//
// The errors list all that is wrong with the need, under path, which may be nil. A
// need that no model meets is an error.
func (c *Catalog) Select(n Need, path *field.Path) (Selection, field.ErrorList) {
	c = c.orDefault()
	vendor, rows, errs := c.resolve(n, path)
	for i, d := range n.Dialects {
		if !slices.Contains(c.dialects, d) {
			errs = append(errs, field.NotSupported(path.Child("dialects").Index(i), d, c.dialects))
		}
	}
	if len(errs) > 0 {
		return Selection{}, errs
	}
	dialects := filter(c.dialects, func(d string) bool {
		return slices.Contains(n.Dialects, d) || len(n.Dialects) == 0 && !slices.Contains(optIn, d)
	})

	s := Selection{Vendor: vendor, Models: ids(rows), Resource: c.vendors[vendor].resource}
	taint := corev1.Taint{Key: string(s.Resource), Effect: corev1.TaintEffectNoSchedule}
	if len(n.Models) == 0 && n.MinMemory == "" && n.MinArchitecture == "" {
		s.Terms = c.vendorTerms(vendor, rows, dialects)
	} else {
		s.Resource, taint = rows[0].Resource, rows[0].Taint
		if i := slices.IndexFunc(rows, func(r *row) bool { return r.Resource != s.Resource }); i >= 0 {
			errs = append(errs, field.Invalid(path.Child("models"), n.String(),
				fmt.Sprintf("a pod cannot ask for either %s or %s", s.Resource, rows[i].Resource)))
		}
		s.Terms = c.modelTerms(rows, dialects)
	}
	s.Toleration = corev1.Toleration{Key: taint.Key, Operator: corev1.TolerationOpExists, Effect: taint.Effect}

	if s.Resource == "" {
		errs = append(errs, field.Invalid(path.Child("vendor"), vendor,
			"has no one resource name; add its models to the catalog with one"))
	}
	if len(s.Terms) == 0 {
		errs = append(errs, field.Invalid(path.Child("dialects"), strings.Join(dialects, ", "),
			"cannot select "+n.String()+" without selecting other hardware too"))
	}
	if len(errs) > 0 {
		return Selection{}, errs
	}
	return s, nil
}

// resolve returns the vendor of a need and the rows that meet it.
func (c *Catalog) resolve(n Need, path *field.Path) (vendor Vendor, rows []*row, errs field.ErrorList) {
	refuse := func(at *field.Path, value, detail string) { errs = append(errs, field.Invalid(at, value, detail)) }
	vendor = Vendor(strings.ToLower(string(n.Vendor)))
	if _, ok := c.vendors[vendor]; !ok && vendor != "" {
		errs = append(errs, field.NotSupported(path.Child("vendor"), n.Vendor, slices.Sorted(maps.Keys(c.vendors))))
		vendor = ""
	}
	settle := func(v Vendor, at *field.Path, value string) {
		vendor = cmp.Or(vendor, v)
		if v != vendor {
			const format = "is %s's, and the need is for %s: a pod asks for one vendor's resource"
			refuse(at, value, fmt.Sprintf(format, v, vendor))
		}
	}

	for i, name := range n.Models {
		at := path.Child("models").Index(i)
		found := c.lookup(name)
		if found == nil {
			refuse(at, name, "is not a model in the catalog"+c.similar(name))
			continue
		}
		if _, suffix := cutSuffixes(strings.TrimSpace(name)); suffix.sharing != "" {
			refuse(at, name, "is a slice or a share, and a need is for whole devices: select it by its node label")
		}
		settle(found[0].Vendor, at, name)
		rows = append(rows, found...)
	}

	if maker, _ := c.architecture(n.MinArchitecture); maker != "" {
		settle(maker, path.Child("minArchitecture"), n.MinArchitecture)
	} else if n.MinArchitecture != "" {
		known := c.vendors[cmp.Or(vendor, NVIDIA)].architectures
		errs = append(errs, field.NotSupported(path.Child("minArchitecture"), n.MinArchitecture, known))
	}
	if n.MinMemory != "" && !isMemory(n.MinMemory) {
		refuse(path.Child("minMemory"), n.MinMemory, "must be the memory of one device with a unit, such as 80Gi")
	}
	if vendor == "" && len(errs) == 0 {
		const detail = "such as nvidia or amd, unless models or minArchitecture settle it"
		errs = append(errs, field.Required(path.Child("vendor"), detail))
	}
	if len(errs) > 0 {
		return "", nil, errs
	}
	rows, errs = c.matching(n, vendor, rows, path)
	return vendor, rows, errs
}

// isMemory reports whether text is a size with a unit. To Kubernetes, m is a thousandth.
func isMemory(text string) bool {
	return parseMiB(text, "") > 0 && !isDigit(text[len(text)-1]) && !strings.HasSuffix(text, "m")
}

// matching returns the rows that meet a valid need, given its vendor and the rows that it names.
func (c *Catalog) matching(n Need, vendor Vendor, named []*row, path *field.Path) ([]*row, field.ErrorList) {
	rows := filter(c.rows, func(r *row) bool { return r.Vendor == vendor })
	if named != nil {
		rows = intersect(rows, named)
	}
	if _, oldest := c.architecture(n.MinArchitecture); oldest > 0 {
		newEnough := c.vendors[vendor].architectures[oldest-1:]
		rows = filter(rows, func(r *row) bool { return slices.Contains(newEnough, r.Architecture) })
		if rows == nil {
			const detail = "no model that the need allows is that new"
			return nil, field.ErrorList{field.Invalid(path.Child("minArchitecture"), n.MinArchitecture, detail)}
		}
	}
	most := 0
	for _, r := range rows {
		most = max(most, r.MemoryGiB)
	}
	leastMiB := parseMiB(n.MinMemory, "")
	if leastMiB > most<<10 {
		detail := fmt.Sprintf("no model that the need allows has more than %dGi", most)
		return nil, field.ErrorList{field.Invalid(path.Child("minMemory"), n.MinMemory, detail)}
	}
	return filter(rows, func(r *row) bool { return r.MemoryGiB<<10 >= leastMiB }), nil
}

// similar lists the models that share a stem with an unknown name.
func (c *Catalog) similar(name string) string {
	if len(name) > maxName {
		return ""
	}
	if _, _, rows := c.findStem(tokens(name)); rows != nil {
		return ", which has " + strings.Join(ids(rows), ", ")
	}
	return ""
}
