package accel

import (
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
)

// Guards are the requirements that keep slices and shares out of a term.

// gfdGuards returns the alternatives under which NVIDIA's labeller, which may run
// with any other, does not show the devices to be split or shared.
//
// Its signs are a suffix on the product and a number of replicas above 1, and a
// selector can rule out neither in one requirement. So where the labeller runs, the
// product must be a plain one; where it does not, its keys must be absent.
func (c *Catalog) gfdGuards(dialect string, rows []*row, dialects []string) []term {
	const productKey, replicasKey = "nvidia.com/gpu.product", "nvidia.com/gpu.replicas"
	if rows[0].Vendor != NVIDIA {
		return []term{nil}
	}
	present := product(
		[]term{{in(replicasKey, "1")}, {absent(replicasKey)}},
		[]term{c.sharingGuards(dialectGFD, NVIDIA, nil)})
	if dialect == dialectGFD {
		return present
	}
	// A MIG suffix can make the product too long for a label, which then goes missing.
	noLabeller := term{absent(productKey), absent(replicasKey), absent("nvidia.com/gpu.slices.gi")}
	if slices.Contains(dialects, dialectGFD) {
		return []term{noLabeller} // the terms of that dialect cover the rest
	}
	return append([]term{noLabeller}, product(c.namingTerms(c.keysByName[productKey][0], rows), present)...)
}

// unshared rules out the signs of sharing in the other dialects that can be on a
// node with this one, and in this one.
func (c *Catalog) unshared(dialect string, vendor Vendor) term {
	var guards term
	for _, d := range c.dialects {
		// A node is in one cloud, and only NVIDIA's devices are split there under another labeller.
		otherCloud := d != dialect && slices.Contains(platforms, d)
		cannotShow := otherCloud && (slices.Contains(platforms, dialect) || vendor != NVIDIA)
		if d != dialectGFD && !cannotShow {
			guards = c.sharingGuards(d, vendor, guards)
		}
	}
	return guards
}

// sharingGuards appends the requirements that rule out one dialect's signs of sharing.
func (c *Catalog) sharingGuards(dialect string, vendor Vendor, guards term) term {
	for _, k := range c.selectKeys(dialect, vendor, RoleSharing, RoleSlice) {
		last := len(guards) - 1
		switch {
		case k.Role == RoleSlice && Sharing(k.Form) == Partition:
			// Present on whole devices too; see unpartitioned.
		case k.when == nil:
			guards = append(guards, absent(k.Name))
		case last >= 0 && guards[last].Key == k.Name && guards[last].Operator == corev1.NodeSelectorOpNotIn:
			guards[last].Values = slices.Concat(guards[last].Values, k.when)
		default:
			guards = append(guards, notIn(k.Name, k.when...))
		}
	}
	return guards
}

// unpartitioned rules out the labels that AMD's labeller gives to partitions of
// rows. Each label may be absent, so it lists what they must not be.
func (c *Catalog) unpartitioned(rows []*row) term {
	var guards term
	for _, k := range c.selectKeys("amd", rows[0].Vendor, RoleSlice, RoleMemory, roleComputeUnits) {
		values := union(rows, func(r *row) []string { return partitionValues(r, k.Role) })
		if values != nil {
			guards = append(guards, notIn(k.Name, values...))
		}
	}
	return guards
}

// partitionValues returns the values that a key of a role has on partitions of r.
func partitionValues(r *row, role Role) []string {
	var values []string
	for _, l := range r.partitions() {
		switch n := l.PerDevice; {
		case n == 1:
		case role == RoleSlice:
			for _, nps := range []string{"1", "2", "4", "8"} {
				values = append(values, l.Name+"_nps"+nps)
			}
		case role == RoleMemory: // a virtual function has a little less
			gib := (r.MemoryGiB + n/2) / n
			values = append(values, strconv.Itoa(gib)+"G", strconv.Itoa(gib-1)+"G")
		default:
			values = append(values, strconv.Itoa(r.ComputeUnits/n))
		}
	}
	return values
}

// partitionGroups splits rows so that within a group no whole device is labelled
// like a partition of another: an MI210 has 64G, as has a quarter of an MI325X.
func partitionGroups(rows []*row) [][]*row {
	looksLikePart := func(whole, of *row) bool {
		return slices.Contains(partitionValues(of, RoleMemory), formatMemory(whole, "G")) ||
			slices.Contains(partitionValues(of, roleComputeUnits), strconv.Itoa(whole.ComputeUnits))
	}
	var groups [][]*row
	for _, r := range rows {
		confusable := func(other *row) bool { return looksLikePart(r, other) || looksLikePart(other, r) }
		i := slices.IndexFunc(groups, func(group []*row) bool {
			return r.Vendor != AMD || !slices.ContainsFunc(group, confusable)
		})
		if i < 0 {
			groups = append(groups, []*row{r})
		} else {
			groups[i] = append(groups[i], r)
		}
	}
	return groups
}
