package simulate

import (
	"cmp"
	"slices"
	"sort"
	"strings"

	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/validate/internal/prepare"
	"github.com/hwfit/hwfit/workload"
)

// Capacity returns the most pods of a set that can run, beside the workload's
// other sets as they are placed, and what runs out first. A set in a group
// grows with the others, by whole groups.
func (t *Trial) Capacity(s *prepare.Set) (pods int, limitedBy string) {
	return t.capacity(s, placement.MaxPods)
}

// capacity starts nodes for no more than so many pods.
func (t *Trial) capacity(s *prepare.Set, enough int) (pods int, limitedBy string) {
	switch {
	case !t.Ran() || s.Query == nil:
		return 0, ""
	case s.Source.PerNode:
		return len(t.Placed(s)), "nodes"
	}
	unit := workload.Group{Members: []workload.Member{{Set: s.Index, Count: 1}}}
	if g := t.groupOf(s.Index); g != nil {
		unit = *g
	}
	unit.Members = slices.DeleteFunc(slices.Clone(unit.Members), func(m workload.Member) bool { return m.Count == 0 })
	own := slices.Index(setsOf(unit), s.Index)
	if own < 0 {
		return 0, ""
	}
	t, poolLimit := t.withAllNodes(unit, (enough-1)/unit.Members[own].Count+1)
	units, limitedBy := t.roomFor(unit)
	limitedBy = cmp.Or(poolLimit, limitedBy)
	if short := t.shortfall(unit, units); short != nil {
		units = sort.Search(units, func(n int) bool { return t.shortfall(unit, n+1) != nil })
		short = t.shortfall(unit, units+1)
		limitedBy = string(short.Resource) + " of " + short.Source.String()
	}
	return max(units*unit.Members[own].Count, len(t.Placed(s))), limitedBy // preemption may have placed more
}

// CapacityAlone is [Trial.Capacity] on nodes that are all in service, and hold only the DaemonSets' pods.
// Nodes are started for no more than enough pods.
func (t *Trial) CapacityAlone(s *prepare.Set, enough int) (pods int, limitedBy string) {
	alone := *t
	alone.Before.Cluster = t.inService().Bare()
	return alone.capacity(s, enough)
}

// roomFor returns how many of a unit of pods the nodes take.
func (t *Trial) roomFor(unit workload.Group) (units int, limitedBy string) {
	d := t.DraftOf(t.Before.Cluster, t.Plan, setsOf(unit)...)
	for i, m := range unit.Members {
		room := d.Cluster.Capacity(d.Parts[m.Set].Query)
		if i == 0 || room.Pods/m.Count < units {
			units = room.Pods / m.Count
			limitedBy = limitOf(room, d.Cluster, d.Parts[m.Set].Query)
		}
	}
	if len(unit.Members) == 1 && unit.Topology == "" && len(unit.Subgroups) == 0 {
		return units, limitedBy
	}

	// That bounds the groups. Their members compete, so it takes a plan to count them.
	unit.Replicas = min(units, placement.MaxPods)
	d.Groups = []workload.Group{unit}
	for _, m := range unit.Members {
		d.Parts[m.Set].Count = unit.Replicas * m.Count
	}
	plan := t.Place(d)
	for _, m := range unit.Members {
		units = min(units, len(plan.Nodes[m.Set])/m.Count)
	}
	if units < unit.Replicas {
		limitedBy = cmp.Or(unit.Topology, limitedBy)
	}
	return units, limitedBy
}

// limitOf names what stops the next pod on most nodes, or on the last that are left.
func limitOf(room placement.Capacity, c *placement.Cluster, q *placement.Query) string {
	if len(room.Limits) > 0 {
		return limitName(room.Limits[0].Kind, room.Limits[0].Key)
	}
	for _, cause := range c.Vacated().Explain(q).Causes {
		if cause.Left.Len() == 0 {
			return limitName(cause.Kind, cause.Key)
		}
	}
	return ""
}

func limitName(kind placement.Kind, key string) string {
	isDevices := kind == placement.Devices || kind == placement.DeviceError
	if isExtended := strings.Contains(key, "/"); isDevices && !isExtended {
		return strings.TrimSpace("resource claim " + key)
	}
	return cmp.Or(key, string(kind))
}
