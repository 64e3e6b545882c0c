package profile

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/accel"
	"github.com/hwfit/hwfit/internal/text"
)

// A deduction is the need behind the terms of one earlier version of a profile.
type deduction struct {
	digest string
	need   *accel.Need
}

// needOf is [needBehind] for an earlier version of p, which may be nil. That
// takes milliseconds, and a profile's workloads share few versions, so p keeps the latest answers.
func (s *Set) needOf(earlier *rules, p *Profile) *accel.Need {
	if len(earlier.Required) == 0 {
		return nil
	}
	if p == nil {
		return needBehind(s.options.Catalog, earlier.Required, nil)
	}
	digest, known := earlier.digest(), *cmp.Or(p.deduced.Load(), new([]deduction))
	if i := slices.IndexFunc(known, func(d deduction) bool { return d.digest == digest }); i >= 0 {
		return known[i].need
	}
	need := needBehind(s.options.Catalog, earlier.Required, p.doc.Spec.Accelerator)
	p.deduced.Store(new(append([]deduction{{digest, need}}, known[:min(len(known), maxHistory)]...)))
	return need
}

// needBehind works out the need that gave a record its terms, as one of version 1
// does not say. It returns nil if they are of no need. Of several needs that
// allow the same models, it prefers one like the present need, which may be nil.
func needBehind(catalog *accel.Catalog, terms []term, present *accel.Need) *accel.Need {
	models, vendor := modelsIn(catalog, terms)
	if vendor == "" || present == nil && len(terms) < 3 { // so few were written by hand
		return nil
	}
	like := *cmp.Or(present, new(accel.Need))
	plain := accel.Need{Vendor: vendor, Dialects: like.Dialects}
	candidates := []accel.Need{like, plain}
	if len(models) > 0 {
		smallest := slices.MinFunc(models, func(a, b accel.Model) int { return a.MemoryGiB - b.MemoryGiB })
		for _, base := range []accel.Need{like, plain} {
			base.MinMemory = fmt.Sprint(smallest.MemoryGiB, "Gi")
			candidates = append(candidates, base)
		}
		for _, architecture := range text.Distinct(each(models, func(m accel.Model) string { return m.Architecture })) {
			for _, base := range []accel.Need{like, plain} {
				base.MinArchitecture = architecture
				candidates = append(candidates, base)
			}
		}
	}
	catalogs := append(catalog.Earlier(), catalog)
	for _, need := range candidates {
		givesTerms := func(c *accel.Catalog) bool {
			selection, errs := c.Select(need, nil)
			return len(errs) == 0 && areProducts(terms, selection.Terms)
		}
		if slices.ContainsFunc(catalogs, givesTerms) {
			return &need
		}
	}
	plain.Models = each(models, func(m accel.Model) string { return m.ID })
	return &plain
}

// areProducts reports whether terms are those of a need, perhaps ANDed with others.
func areProducts(terms, ofNeed []term) bool {
	isUsed := func(part term) bool {
		return slices.ContainsFunc(terms, func(t term) bool { return includes(t, part) })
	}
	return !slices.ContainsFunc(terms, func(t term) bool { return !implies(t, ofNeed) }) &&
		!slices.ContainsFunc(ofNeed, func(part term) bool { return !isUsed(part) })
}

// modelsIn returns the models that some terms name without ambiguity, and their vendor.
func modelsIn(catalog *accel.Catalog, terms []term) (models []accel.Model, vendor accel.Vendor) {
	var ids []string
	seen := map[string]bool{}
	for _, t := range terms {
		for _, r := range t.MatchExpressions {
			if key := requirementKey(r); r.Operator == corev1.NodeSelectorOpIn && !seen[key] {
				seen[key] = true
				ids, vendor = appendModels(catalog, r, ids, vendor)
			}
		}
	}
	for _, id := range text.Distinct(ids) {
		models = append(models, catalog.Lookup(id)...)
	}
	return models, vendor
}

func appendModels(c *accel.Catalog, r requirement, ids []string, vendor accel.Vendor) ([]string, accel.Vendor) {
	for _, value := range r.Values {
		label, _ := c.Label(r.Key, value)
		vendor = cmp.Or(vendor, label.Vendor)
		if label.Role == accel.RoleModel && len(label.Models) == 1 {
			ids = append(ids, label.Models[0])
		}
	}
	return ids, vendor
}
