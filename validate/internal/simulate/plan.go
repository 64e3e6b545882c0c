package simulate

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/validate/internal/prepare"
	"github.com/hwfit/hwfit/workload"
)

// A Draft is what is to be placed: some pod sets of a workload, and a cluster.
// A fix is tried by editing one.
type Draft struct {
	Cluster *placement.Cluster
	Parts   []Part // one for each pod set; zero for those left out
	Groups  []workload.Group
	vacant  bool // the cluster has been emptied, so no domain is held
}

// A Part is one pod set of a draft.
type Part struct {
	placement.PodSet
	Written, Admitted *corev1.Pod
}

// draft returns some sets of the workload as they are, or with none given, all.
func (t *Trial) draft(c *placement.Cluster, sets ...int) *Draft {
	d := &Draft{Cluster: c, Parts: make([]Part, len(t.Object.Sets)), Groups: t.Object.Workload.Groups}
	for i, s := range t.Object.Sets {
		if len(sets) == 0 || slices.Contains(sets, i) {
			d.Parts[i] = t.part(s)
		}
	}
	return d
}

func (t *Trial) part(s *prepare.Set) Part {
	return Part{placement.PodSet{Query: s.Query, Count: t.Wanted(s)}, s.Written, s.Pod}
}

// DraftOf returns some sets of the workload, on a cluster that also holds what
// a plan has placed of the other sets that run at the same time.
func (t *Trial) DraftOf(c *placement.Cluster, plan Plan, sets ...int) *Draft {
	for _, other := range t.concurrent(sets) {
		c = Assume(c, t.Object.Sets[other].Query, plan.Nodes[other])
	}
	return t.draft(c, sets...)
}

// concurrent returns the other sets of the stage in which some sets start.
func (t *Trial) concurrent(sets []int) []int {
	for _, stage := range t.Object.Workload.Stages {
		if slices.Contains(stage, sets[0]) {
			return slices.DeleteFunc(slices.Clone(stage), func(set int) bool { return slices.Contains(sets, set) })
		}
	}
	return nil
}

// Assume returns a fork of c that holds a pod of q on each of nodes.
func Assume(c *placement.Cluster, q *placement.Query, nodes []string) *placement.Cluster {
	if len(nodes) == 0 {
		return c
	}
	c = c.Fork()
	_ = c.Assume(q, nodes...) // it fails only for a node that c lacks, and these came from c
	return c
}

// A Plan says where the pods of a draft go. Wanted and Nodes have an element for each pod set.
type Plan struct {
	Wanted  []int
	Nodes   [][]string
	Unknown []placement.Unknown
	Victims []placement.Pod // the pods of lower priority that must leave

	// Reorderable says that more groups might fit if the scheduler took the
	// pods in another order.
	Reorderable bool
	// HasSpare says that there is room for one pod more than wanted.
	HasSpare bool

	holds    []hold
	haveLeft bool // the victims are out of the trial's world already
}

func (p Plan) isShort(set int) bool { return len(p.Nodes[set]) < p.Wanted[set] }

// IsComplete reports whether every pod has a node.
func (p Plan) IsComplete() bool {
	for i := range p.Nodes {
		if p.isShort(i) {
			return false
		}
	}
	return true
}

// Placed returns the number of pods that have a node.
func (p Plan) Placed() (n int) {
	for _, nodes := range p.Nodes {
		n += len(nodes)
	}
	return n
}

// A planner makes the plan of a draft, step by step.
type planner struct {
	trial *Trial
	draft *Draft
	evict bool // pods of lower priority may leave

	plan  Plan
	now   *placement.Cluster           // with the groups placed so far
	left  []Part                       // the pods that are yet to be tried
	taken map[string]map[string]string // see holders
}

// Place places the pods of a draft, whose cluster is unchanged.
func (t *Trial) Place(d *Draft) Plan {
	if t.pools != nil {
		plan, _ := t.placeGrowing(d)
		return plan
	}
	return (&planner{trial: t, draft: d}).run()
}

// preempt returns a plan in which pods of lower priority leave.
func (t *Trial) preempt(d *Draft) Plan {
	if t.IsBoundless() || d.Cluster.PodCount() == 0 {
		return Plan{}
	}
	plan := (&planner{trial: t, draft: d, evict: true}).run()
	slices.SortStableFunc(plan.Victims, func(a, b placement.Pod) int {
		return cmp.Or(cmp.Compare(a.Node, b.Node), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return plan
}

// placeWithSpare is Place, which also tries the extra pod that a rollout needs.
func (t *Trial) placeWithSpare(d *Draft) Plan {
	if len(d.Parts) != 1 || d.Parts[0].Query == nil || len(d.Groups) > 0 || !t.Surges(t.Object.Sets[0]) {
		return t.Place(d)
	}
	wanted := d.Parts[0].Count
	placed := d.Cluster.Place(placement.PodSet{Query: d.Parts[0].Query, Count: wanted + 1})
	nodes := placed.Nodes[0]
	return Plan{
		Wanted: []int{wanted}, Nodes: [][]string{nodes[:min(len(nodes), wanted)]},
		Unknown: placed.NotEvaluated, HasSpare: len(nodes) > wanted,
	}
}

// run places the stages one after another. A set that lasts through several keeps its nodes.
func (pl *planner) run() Plan {
	parts := pl.draft.Parts
	pl.plan = Plan{Wanted: make([]int, len(parts)), Nodes: make([][]string, len(parts))}
	done := make([]bool, len(parts))
	for _, stage := range pl.trial.Object.Workload.Stages {
		pl.now = pl.draft.Cluster
		pl.left = make([]Part, len(parts))
		for _, i := range stage {
			switch {
			case parts[i].Query == nil:
			case done[i]:
				pl.now = Assume(pl.now, parts[i].Query, pl.plan.Nodes[i])
			case pl.trial.Object.Sets[i].Source.PerNode:
				pl.placeDaemon(i)
			default:
				pl.plan.Wanted[i] = parts[i].Count
				pl.left[i] = parts[i]
			}
			done[i] = true
		}
		for _, g := range pl.draft.Groups {
			pl.placeGroups(g)
		}
		pl.placeRest()
	}
	return pl.plan
}

// place places some sets after the groups, and notes what that took.
func (pl *planner) place(sets []placement.PodSet) [][]string {
	var placed placement.Plan
	var victims []placement.Pod
	if pl.evict {
		placed, victims = pl.now.Preempt(sets...)
	} else {
		placed = pl.now.Place(sets...)
	}
	pl.plan.Unknown = append(pl.plan.Unknown, placed.NotEvaluated...)
	pl.plan.Victims = append(pl.plan.Victims, victims...)
	return placed.Nodes
}

// placeRest places the pods that are in no group.
func (pl *planner) placeRest() {
	var sets []placement.PodSet
	var owners []int
	for i, part := range pl.left {
		if part.Count > 0 {
			for _, run := range pl.trial.PodSets(i, part, len(pl.plan.Nodes[i]), part.Count) {
				sets = append(sets, run)
				owners = append(owners, i)
			}
		}
	}
	if len(sets) == 0 {
		return
	}
	short := map[int]bool{}
	for j, nodes := range pl.place(sets) {
		if set := owners[j]; !short[set] || pl.trial.isParallel() {
			pl.plan.Nodes[set] = append(pl.plan.Nodes[set], nodes...)
			short[set] = short[set] || len(nodes) < sets[j].Count
		}
	}
	isShort := slices.ContainsFunc(owners, func(set int) bool { return short[set] })
	if isShort && len(short) > 1 && !pl.evict && !pl.plan.Reorderable {
		pl.plan.Reorderable = pl.now.PlaceGroups(placement.Group{Sets: sets, Count: 1}).Rearranged != nil
	}
}
