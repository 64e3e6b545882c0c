package placement

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

// A Group is pod sets that are useless unless all of them run, such as a leader
// and its workers.
type Group struct {
	// Sets are the pods of one group, in the order in which they are created.
	Sets []PodSet
	// Count is how many such groups to place.
	Count int
	// TopologyKey, if set, keeps each group within one value of this node label.
	TopologyKey string
	// Exclusive gives each group a domain that no other of these groups uses.
	Exclusive bool
	// Taken lists domains to stay out of.
	Taken []string
}

// A GroupPlan says where whole groups go.
type GroupPlan struct {
	// Plan has, for each set, the pods of the first group, then the second's.
	Plan
	// Groups is how many groups were placed.
	Groups int
	// Domains has the domain of each, if there is a topology key.
	Domains []string
	// Rearranged, if not nil, places more groups than the scheduler would, in
	// another order or on nodes that it would not pick.
	Rearranged *GroupPlan
	// Undecided reports that the search for such a plan gave up, so that more
	// groups may fit than were found to.
	Undecided bool
}

// PlaceGroups places groups one after another, each as [Cluster.Place] would,
// and whole or not at all. With a topology key, they fill the best domain
// before the next. The cluster is unchanged.
//
// To learn whether some sets would fit in another order or packing, place them
// as one group.
func (c *Cluster) PlaceGroups(g Group) GroupPlan {
	s := c.borrow()
	defer c.giveBack(s)
	g.Sets = slices.Clone(g.Sets)
	size := 0
	for i, set := range g.Sets {
		g.Sets[i] = PodSet{set.Query.orNothing(), min(max(set.Count, 0), MaxPods+1)}
		size += g.Sets[i].Count
	}
	wanted := max(g.Count, 0)
	if size == 0 {
		return GroupPlan{Plan: s.plan(g.Sets, make(layout, len(g.Sets))), Groups: wanted}
	}
	g.Count = min(wanted, MaxPods/size)

	bound := s.boundOf(&g)
	scheduled := s.scheduleGroups(&g, bound)
	plan := s.groupPlan(&g, scheduled)
	if scheduled.groups < g.Count {
		search := arranger{budget: searchBudget}
		better := search.groups(s, &g, bound, scheduled)
		if better.groups > scheduled.groups {
			plan.Rearranged = new(s.groupPlan(&g, better))
		}
		plan.Undecided = search.gaveUp && better.groups < g.Count
	} else if g.Count < wanted && s.mayHold(times(g.Sets, g.Count+1), nil, false) {
		plan.NotEvaluated = append(plan.NotEvaluated, Unknown{Kind: TooManyPods})
	}
	return plan
}

// A groupLayout is whole groups, placed.
type groupLayout struct {
	layout
	groups  int
	domains []string
}

func (l *groupLayout) add(more layout, groups int, domain string) {
	for i := range more {
		l.layout[i] = append(l.layout[i], more[i]...)
	}
	l.groups += groups
	l.domains = append(l.domains, slices.Repeat([]string{domain}, groups)...)
}

func (s *state) groupPlan(g *Group, l groupLayout) GroupPlan {
	plan := GroupPlan{Plan: s.plan(g.Sets, l.layout), Groups: l.groups}
	if g.TopologyKey != "" {
		plan.Domains = l.domains
	}
	return plan
}

// A domain is nodes that a group can be kept within.
type domain struct {
	name  string
	nodes posting
}

// domainsFor returns the domains that the groups may use, by name.
func (s *state) domainsFor(g *Group) (domains []domain) {
	if g.TopologyKey == "" {
		return []domain{{nodes: s.present}}
	}
	taken := slices.Sorted(slices.Values(g.Taken))
	for id := range s.labels.byKey.At(g.TopologyKey).All() {
		row := s.labels.Row(id)
		if _, isTaken := slices.BinarySearch(taken, row.Key.value); !isTaken {
			domains = append(domains, domain{row.Key.value, row.Value})
		}
	}
	slices.SortFunc(domains, func(a, b domain) int { return strings.Compare(a.name, b.name) })
	return domains
}

// perDomain returns the most groups that one domain may take.
func (g *Group) perDomain() int {
	if g.Exclusive && g.TopologyKey != "" {
		return 1
	}
	return math.MaxInt
}

func (s *state) scheduleGroups(g *Group, bound groupBound) groupLayout {
	placed := groupLayout{layout: make(layout, len(g.Sets))}
	r := rotation{sets: g.Sets, isMobile: true}
	defer r.end()
	for open := s.bestDomainsFirst(g); ; {
		before := placed.groups
		open = slices.DeleteFunc(open, func(d domain) (closed bool) {
			if placed.groups == g.Count || !bound.allows(s, d, 1) {
				return true
			}
			l, groups := r.fill(s, min(g.Count-placed.groups, g.perDomain()), s.stored(d.nodes).bits)
			placed.add(l, groups, d.name)
			if groups > 0 && g.TopologyKey != "" {
				s = s.withAll(g.Sets, l)
			}
			return groups == g.perDomain()
		})
		// Under spread or affinity, a group in one domain can open another again.
		if placed.groups == before || g.TopologyKey == "" || !slices.ContainsFunc(g.Sets, PodSet.dependsOnOrder) {
			return placed
		}
	}
}

// bestDomainsFirst orders the domains as the groups' first pods would choose
// them, and then by name.
func (s *state) bestDomainsFirst(g *Group) []domain {
	domains := s.domainsFor(g)
	if len(domains) < 2 {
		return domains
	}
	open := make(nodeBits, s.words())
	for _, d := range domains {
		d.nodes.AddTo(open)
	}
	lead := g.Sets[slices.IndexFunc(g.Sets, func(set PodSet) bool { return set.Count > 0 })].Query
	room := s.openTo(lead, open)
	domains = slices.DeleteFunc(domains, func(d domain) bool { return !d.nodes.Meets(room) })
	rank := map[string]int{}
	for i, n := range slices.Backward(s.place(lead, min(g.Count, len(domains)), open)) {
		name, _ := s.label(n, g.TopologyKey)
		rank[name] = i - len(domains)
	}
	slices.SortStableFunc(domains, func(a, b domain) int { return cmp.Compare(rank[a.name], rank[b.name]) })
	return domains
}

func (l layout) isWhole(sets []PodSet) bool {
	return slices.EqualFunc(l, sets, func(nodes []nodeID, set PodSet) bool { return len(nodes) == set.Count })
}

func (s *state) withAll(sets []PodSet, l layout) *state {
	for i, set := range sets {
		s = s.with(set.Query, l[i])
	}
	return s
}
