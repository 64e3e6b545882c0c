package accel

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

type requirement = corev1.NodeSelectorRequirement

// A term is the requirements of one node selector term.
type term = []requirement

func in(key string, values ...string) requirement {
	return requirement{Key: key, Operator: corev1.NodeSelectorOpIn, Values: values}
}

func notIn(key string, values ...string) requirement {
	return requirement{Key: key, Operator: corev1.NodeSelectorOpNotIn, Values: values}
}

func absent(key string) requirement {
	return requirement{Key: key, Operator: corev1.NodeSelectorOpDoesNotExist}
}

// selectorTerms gives each term memory of its own, since callers add to them.
func selectorTerms(terms []term) []corev1.NodeSelectorTerm {
	return collect(terms, func(t term) corev1.NodeSelectorTerm {
		shared := corev1.NodeSelectorTerm{MatchExpressions: t}
		return *shared.DeepCopy()
	})
}

// selectKeys returns the keys of a dialect that can select a vendor's nodes.
func (c *Catalog) selectKeys(dialect string, vendor Vendor, roles ...Role) []*key {
	return filter(c.keys, func(k *key) bool {
		forVendor := k.Vendor == "" || k.Vendor == vendor
		return k.Select && k.Dialect == dialect && forVendor && slices.Contains(roles, k.Role)
	})
}

// vendorTerms selects the nodes with any accelerator of a vendor, whose models are
// rows.
func (c *Catalog) vendorTerms(vendor Vendor, rows []*row, dialects []string) []corev1.NodeSelectorTerm {
	var terms []term
	for _, d := range dialects {
		vendorKeys := c.selectKeys(d, vendor, RoleVendor)
		for _, k := range vendorKeys {
			terms = append(terms, term{in(k.Name, string(vendor))})
		}
		for _, k := range c.selectKeys(d, vendor, RoleModel, RolePresent) {
			switch {
			case k.Role == RolePresent:
				terms = append(terms, term{in(k.Name, "true")})
			case k.Vendor == vendor:
				terms = append(terms, term{{Key: k.Name, Operator: corev1.NodeSelectorOpExists}, notIn(k.Name, "")})
			case vendorKeys == nil || d == dialectHand:
				terms = append(terms, c.namingTerms(k, rows)...)
			}
		}
	}
	return selectorTerms(terms)
}

// modelTerms selects the nodes with whole devices of some models of one vendor.
func (c *Catalog) modelTerms(rows []*row, dialects []string) []corev1.NodeSelectorTerm {
	var terms []term
	for _, group := range partitionGroups(rows) {
		whole := c.unpartitioned(group)
		for _, d := range dialects {
			var named []term
			for _, k := range c.selectKeys(d, rows[0].Vendor, RoleModel) {
				named = append(named, c.namingTerms(k, group)...)
			}
			if named == nil {
				continue
			}
			guards := slices.Concat(whole, c.unshared(d, rows[0].Vendor))
			terms = append(terms, product(product(named, c.gfdGuards(d, group, dialects)), []term{guards})...)
		}
	}
	return selectorTerms(terms)
}

// product returns the terms that match where one of a and one of b do.
func product(a, b []term) []term {
	var out []term
	for _, x := range a {
		for _, y := range b {
			out = append(out, slices.Concat(x, y))
		}
	}
	return out
}

// namingTerms selects the nodes on which a model key means one of rows and nothing
// else. That is one In list, and one more term for each value that also means a
// model outside rows, if another key of the dialect tells the two apart.
func (c *Catalog) namingTerms(k *key, rows []*row) []term {
	var safe []string
	var terms []term
	for _, v := range union(rows, k.valuesFor) {
		meant := c.readModel(k, v).candidates()
		wanted := intersect(meant, rows)
		unwanted := filter(meant, func(r *row) bool { return !slices.Contains(rows, r) })
		if wanted == nil {
			continue
		}
		if unwanted == nil {
			safe = append(safe, v)
			continue
		}
		for _, other := range c.selectKeys(k.Dialect, rows[0].Vendor, RoleMemory, roleComputeUnits) {
			if distinct := other.distinctValues(wanted, unwanted); distinct != nil {
				terms = append(terms, term{in(k.Name, v), in(other.Name, distinct...)})
				break
			}
		}
	}
	if safe != nil {
		terms = slices.Insert(terms, 0, term{in(k.Name, safe...)})
	}
	return terms
}

// distinctValues returns the values that a key has for wanted models and no unwanted one.
func (k *key) distinctValues(wanted, unwanted []*row) []string {
	values := union(wanted, k.valuesFor)
	for _, r := range unwanted {
		theirs := k.valuesFor(r)
		values = filter(values, func(v string) bool { return theirs != nil && !slices.Contains(theirs, v) })
	}
	return values
}

// union returns the values of all rows, each once.
func union(rows []*row, valuesOf func(*row) []string) []string {
	var values []string
	for _, r := range rows {
		values = appendNew(values, valuesOf(r)...)
	}
	return values
}
