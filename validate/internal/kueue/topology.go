package kueue

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/hwfit/hwfit/internal/decode"
)

const topologyGate = "TopologyAwareScheduling"

// The annotations of a pod template that ask for a topology.
const (
	RequiredTopology      = prefix + "podset-required-topology"
	PreferredTopology     = prefix + "podset-preferred-topology"
	UnconstrainedTopology = prefix + "podset-unconstrained-topology"
	sliceTopology         = prefix + "podset-slice-required-topology"
	sliceSize             = prefix + "podset-slice-size"
	sliceLayers           = prefix + "podset-slice-required-topology-constraints"
	groupName             = prefix + "podset-group-name"
)

// A topologyRequest says how close together the pods of a set must be. The zero value asks for nothing.
type topologyRequest struct {
	annotation string // the one that asks, if any
	level      string // if it is required or preferred
	layers     []layer
	group      string
}

// A layer keeps each slice of so many pods within one domain of a level.
type layer struct {
	Level string `json:"topology"`
	Size  int    `json:"size"`
}

func (r *topologyRequest) isRequired() bool { return r.annotation == RequiredTopology }

func readTopologyRequest(annotations map[string]string) (r topologyRequest, _ *Obstacle) {
	for _, key := range [...]string{RequiredTopology, PreferredTopology, UnconstrainedTopology} {
		value, ok := annotations[key]
		switch {
		case !ok:
			continue
		case r.annotation != "":
			return r, refused(key, "may not be set together with "+r.annotation)
		case key != UnconstrainedTopology:
			r.level = value
		case !isTrue(value):
			message := "no flavor takes pods whose annotation " + key + ` is not "true"`
			return r, &Obstacle{Message: message, Field: annotationPath(key)}
		}
		r.annotation = key
	}
	obstacle := r.readLayers(annotations)
	r.group = annotations[groupName]
	if r.group != "" && (r.level == "" || len(r.layers) > 0) {
		return r, refused(groupName, "needs a required or a preferred topology, and no slices")
	}
	return r, obstacle
}

func isTrue(value string) bool {
	is, _ := strconv.ParseBool(value)
	return is
}

func annotationPath(key string) string { return "metadata.annotations[" + key + "]" }

func (r *topologyRequest) readLayers(annotations map[string]string) *Obstacle {
	level, size, list := annotations[sliceTopology], annotations[sliceSize], annotations[sliceLayers]
	switch {
	case list != "":
		isEmpty := func(l layer) bool { return l.Size < 1 }
		if decode.JSON([]byte(list), &r.layers) != nil || len(r.layers) == 0 || slices.ContainsFunc(r.layers, isEmpty) {
			return refused(sliceLayers, "must be a JSON list of entries with a topology and a size")
		}
		r.annotation = cmp.Or(r.annotation, sliceLayers)
	case level == "" && size != "":
		return refused(sliceSize, "needs "+sliceTopology)
	case level != "":
		n, err := strconv.ParseInt(size, 10, 32)
		if err != nil || n < 1 {
			return refused(sliceTopology, "needs a number of at least 1 in "+sliceSize)
		}
		r.layers = []layer{{level, int(n)}}
		r.annotation = cmp.Or(r.annotation, sliceTopology)
	}
	return nil
}

// missingLevel returns a level that the request names and a topology lacks, or "".
func (r *topologyRequest) missingLevel(levels []string) string {
	if r.level != "" && !slices.Contains(levels, r.level) {
		return r.level
	}
	for _, l := range r.layers {
		if !slices.Contains(levels, l.Level) {
			return l.Level
		}
	}
	return ""
}

// isNested reports whether each layer lies within the one before it, and divides its slices evenly.
func (r *topologyRequest) isNested(levels []string) bool {
	for i, l := range r.layers {
		depth := slices.Index(levels, l.Level)
		if i == 0 && depth < slices.Index(levels, r.level) {
			return false
		}
		if i > 0 && (depth <= slices.Index(levels, r.layers[i-1].Level) || r.layers[i-1].Size%l.Size != 0) {
			return false
		}
	}
	return true
}

func (t *Template) needsTopology(q *queue) bool {
	return t.topology.annotation != "" || q.allTopologies
}

// topologyMisfit says why a flavor and a pod do not agree on topology, if they do not.
func (t *Template) topologyMisfit(q *queue, g *group, o *offer) Cause {
	asks, has := t.topology.annotation != "", o.levels != nil
	switch {
	case !asks && has && !q.allTopologies:
		return NeedsTopology
	case asks && !has && slices.ContainsFunc(g.covered, t.each.has):
		return NoTopology
	case asks && has && t.topology.missingLevel(o.levels) != "":
		return NoLevel
	}
	return noCause
}

// findPlacers gives each pod set that needs it the one flavor whose topology places its pods.
func (a *attempt) findPlacers() bool {
	for i := range a.sets {
		s := &a.sets[i]
		if s.Count == 0 || !a.request.Sets[i].needsTopology(a.queue) {
			continue
		}
		var placers []*offer
		for o := range a.queue.offers {
			if o.levels != nil && slices.Contains(s.Flavors, o.Flavor) {
				placers = append(placers, o)
			}
		}
		if len(placers) != 1 {
			a.misfits = append(a.misfits, Misfit{Set: i, Cause: NotOneTopology})
			return false
		}
		if a.ledger.putsOffTopology(a.queue, placers[0].Name) {
			continue
		}
		s.placer = placers[0]
		if len(a.request.Sets[i].each) == 0 {
			a.misfits = append(a.misfits, Misfit{Set: i, Flavor: s.placer.Flavor, Cause: NoRequests})
			return false
		}
	}
	return true
}

// placeAll finds the domains of the pod sets, beside the workloads of a ledger but for some that leave.
func (a *attempt) placeAll(l *Ledger, leaving []candidate) bool {
	if a.nodes == nil {
		return true
	}
	var groups [][]int // each is placed by one flavor
	for set := range a.sets {
		placer, name := a.sets[set].placer, a.request.Sets[set].topology.group
		i := slices.IndexFunc(groups, func(members []int) bool {
			first := members[0]
			return name != "" && a.request.Sets[first].topology.group == name && a.sets[first].placer == placer
		})
		if i >= 0 {
			groups[i] = append(groups[i], set)
		} else if placer != nil {
			groups = append(groups, []int{set})
		}
	}
	slices.SortStableFunc(groups, func(x, y []int) int {
		return cmp.Compare(a.sets[x[0]].placer.Name, a.sets[y[0]].placer.Name)
	})
	for i, members := range groups {
		taken := l.reservations(a.sets[members[0]].placer.Name, leaving)
		for _, set := range slices.Concat(groups[:i]...) {
			for _, d := range a.sets[set].Domains {
				taken.add(d.key(a.sets[set].placer.Name), a.request.Sets[set].each, d.Pods)
			}
		}
		if !a.placeGroup(members, taken) {
			return false
		}
	}
	return true
}

// placeGroup places one pod set, or a leader with its workers.
func (a *attempt) placeGroup(members []int, taken reservations) bool {
	workers, leader := members[0], -1
	if len(members) > 1 {
		leader = members[1]
		if a.sets[leader].Count > a.sets[workers].Count {
			workers, leader = leader, workers
		}
	}
	o := a.sets[workers].placer
	s := &search{offer: o, pods: a.request.Sets[workers].Template, count: a.sets[workers].Count}
	if leader >= 0 {
		s.leader = a.request.Sets[leader].Template
	}
	portions, ok := s.run(a.nodes.treeOf(o), taken)
	if !ok {
		m := Misfit{Set: workers, Flavor: o.Flavor, Cause: NoDomain, levels: o.levels, search: s}
		a.misfits = append(a.misfits, m)
		return false
	}
	for _, set := range members {
		a.sets[set].Domains = nil
	}
	take := func(set int, d *domain, pods int) {
		a.sets[set].Domains = append(a.sets[set].Domains, d.assigned(o.levels, pods))
	}
	for _, p := range portions {
		if p.pods > 0 {
			take(workers, p.domain, p.pods)
		}
		if p.hasLeader {
			take(leader, p.domain, 1)
		}
	}
	return true
}
