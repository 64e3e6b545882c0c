package placement_test

import (
	"fmt"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"
	"pgregory.net/rapid"

	"github.com/hwfit/hwfit/internal/placementtest"
	"github.com/hwfit/hwfit/placement"
)

func TestGroups(t *testing.T) {
	c := newCluster(gpuNode("a1", 8, "rack=a"), gpuNode("a2", 8, "rack=a"), gpuNode("b1", 8, "rack=b"),
		gpuNode("c1", 8, "rack=c"), gpuNode("c2", 8, "rack=c"), gpuNode("c3", 8, "rack=c"),
		gpuNode("c4", 8, "rack=c"), gpuNode("loose", 8))
	pair := []placement.PodSet{set(gpuPod("leader", 8), 1), set(gpuPod("worker", 8), 1)}
	trio := []placement.PodSet{pair[0], set(gpuPod("worker", 8), 2)}
	for name, tc := range map[string]struct {
		group   placement.Group
		nodes   [][]string
		domains []string
	}{
		"anywhere, whole or not at all": {
			placement.Group{Sets: trio, Count: 2e9},
			[][]string{{"a1", "c1"}, {"a2", "b1", "c2", "c3"}}, nil,
		},
		"within a rack": {
			placement.Group{Sets: pair, Count: 9, TopologyKey: "rack"},
			[][]string{{"a1", "c1", "c3"}, {"a2", "c2", "c4"}}, []string{"a", "c", "c"},
		},
		"a rack each": {
			placement.Group{Sets: pair, Count: 9, TopologyKey: "rack", Exclusive: true},
			[][]string{{"a1", "c1"}, {"a2", "c2"}}, []string{"a", "c"},
		},
		"past a rack that is taken": {
			placement.Group{Sets: pair, Count: 1, TopologyKey: "rack", Taken: []string{"a"}},
			[][]string{{"c1"}, {"c2"}}, []string{"c"},
		},
		"with a key that no node has": {
			placement.Group{Sets: pair, Count: 1, TopologyKey: "row"},
			[][]string{nil, nil}, nil,
		},
	} {
		want := placement.GroupPlan{Groups: len(tc.nodes[0]), Domains: tc.domains}
		want.Nodes = tc.nodes
		equal(t, name, c.PlaceGroups(tc.group), want)
	}
}

func TestGroupsThatNeedAnotherOrder(t *testing.T) {
	c := newCluster(gpuNode("a", 8), gpuNode("b", 8))
	plan := c.PlaceGroups(placement.Group{Count: 1, Sets: []placement.PodSet{
		set(gpuPod("follower", 1, podAffinity("podAffinity", "leader", placementtest.Host)), 1),
		set(gpuPod("leader", 1), 1),
	}})
	equal(t, "plan", plan, placement.GroupPlan{
		Plan:       placement.Plan{Nodes: [][]string{nil, nil}},
		Rearranged: &placement.GroupPlan{Plan: placement.Plan{Nodes: [][]string{{"a"}, {"a"}}}, Groups: 1},
	})
}

func TestPackingOnManyNodes(t *testing.T) {
	var nodes []runtime.Object
	for i := range 300 {
		nodes = append(nodes, gpuNode(fmt.Sprint("n", i), 8))
	}
	c, sets := newCluster(nodes...), []placement.PodSet{set(gpuPod("router", 1), 8), set(gpuPod("worker", 8), 10)}
	plan := c.PlaceGroups(placement.Group{Sets: sets, Count: 40})
	if plan.Groups >= 27 || plan.Rearranged == nil || plan.Rearranged.Groups != 27 || plan.Undecided {
		t.Errorf("%d groups in the scheduler's order, rearranged %+v, undecided %t; want fewer than 27, then 27",
			plan.Groups, plan.Rearranged, plan.Undecided)
	}
}

// fitsSomehow tries every order and every node.
func fitsSomehow(c *placement.Cluster, sets []placement.PodSet, allowed func(set int, node string) bool) bool {
	done := true
	for i, s := range sets {
		if s.Count == 0 {
			continue
		}
		done = false
		rest := slices.Clone(sets)
		rest[i].Count--
		for _, node := range c.Feasible(s.Query).Names() {
			fork := c.Fork()
			check(fork.Assume(s.Query, node))
			if allowed(i, node) && fitsSomehow(fork, rest, allowed) {
				return true
			}
		}
	}
	return done
}

func TestRearrangementIsExactOnSmallClusters(t *testing.T) {
	rules := []string{
		"", "", podAffinity("podAffinity", "x", "zone"), podAffinity("podAntiAffinity", "x", "zone"),
		podAffinity("podAntiAffinity", "z", placementtest.Host), zoneSpread("x", 1),
	}
	rapid.Check(t, func(t *rapid.T) {
		for range 10 {
			c := new(placement.Cluster)
			for i := range rapid.IntRange(2, 4).Draw(t, "nodes") {
				gpus := rapid.IntRange(2, 8).Draw(t, "gpus")
				check(c.Set(gpuNode(fmt.Sprint("n", i), gpus, fmt.Sprint("zone=", i%3))))
			}
			var sets []placement.PodSet
			for range 2 {
				app := rapid.SampledFrom([]string{"x", "z"}).Draw(t, "app")
				pod := gpuPod(app, rapid.IntRange(1, 4).Draw(t, "gpus"), rapid.SampledFrom(rules).Draw(t, "rule"))
				sets = append(sets, set(pod, rapid.IntRange(1, 3).Draw(t, "count")))
			}
			plan := c.PlaceGroups(placement.Group{Sets: sets, Count: 1})
			equal(t, "undecided", plan.Undecided, false)
			if plan.Rearranged != nil {
				plan = *plan.Rearranged
			}
			equal(t, "fits", plan.Groups == 1, fitsSomehow(c, sets, func(int, string) bool { return true }))
			planned := func(set int, node string) bool { return slices.Contains(plan.Nodes[set], node) }
			if plan.Groups == 1 && !fitsSomehow(c, sets, planned) {
				t.Fatalf("no order reaches the plan %v", plan.Nodes)
			}
		}
	})
}

func TestGroupsArePlaceAgainAndAgain(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := newCluster(placementtest.Cluster(t)...)
		for range 20 {
			sets := []placement.PodSet{set(placementtest.Pod(t), 1), set(placementtest.Pod(t), 2)}
			fork, want := c.Fork(), make([][]string, len(sets))
			for range 10 {
				plan := fork.Place(sets...)
				if len(plan.Nodes[0])+len(plan.Nodes[1]) < 3 {
					break
				}
				for i, nodes := range plan.Nodes {
					want[i] = append(want[i], nodes...)
					check(fork.Assume(sets[i].Query, nodes...))
				}
			}
			equal(t, "plan", c.PlaceGroups(placement.Group{Sets: sets, Count: 10}).Nodes, want)
		}
	})
}

func TestGroupsReturnToADomainThatSpreadReopens(t *testing.T) {
	c := newCluster(gpuNode("a", 8, "zone=a"), gpuNode("b", 8, "zone=b"))
	sets := []placement.PodSet{set(gpuPod("x", 1, zoneSpread("x", 2)), 2)}
	plan := c.PlaceGroups(placement.Group{Sets: sets, Count: 9, TopologyKey: "zone"})
	if plan.Groups != 8 || plan.Undecided {
		t.Errorf("got %+v, want 8 groups and a decided search", plan)
	}
}

func TestOtherNodesDoNotUseUpTheSearch(t *testing.T) {
	var nodes []runtime.Object
	for i := range 3000 {
		nodes = append(nodes, gpuNode(fmt.Sprint("n", i), 10*max(1-i/6, 0)))
	}
	sets := []placement.PodSet{set(gpuPod("x", 4), 6), set(gpuPod("z", 3), 12)}
	plan := newCluster(nodes...).PlaceGroups(placement.Group{Sets: sets, Count: 1})
	if plan.Groups == 0 && plan.Rearranged == nil {
		t.Errorf("got %+v, want a 4 and two 3s on each of the six nodes", plan)
	}
}
