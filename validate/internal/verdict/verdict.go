// Package verdict says what a trial means for each pod set. The function decide
// is the only place that gives a verdict.
package verdict

import (
	"slices"

	"github.com/hwfit/hwfit/internal/admission"
	"github.com/hwfit/hwfit/internal/text"
	"github.com/hwfit/hwfit/validate/internal/explain"
	"github.com/hwfit/hwfit/validate/internal/prepare"
	"github.com/hwfit/hwfit/validate/internal/simulate"
)

// A Verdict is a validate.Verdict.
type Verdict string

// The verdicts.
const (
	Fits    Verdict = "fits"
	ScaleUp Verdict = "scale-up"
	Queued  Verdict = "queued"
	Busy    Verdict = "busy"
	Never   Verdict = "never"
	Unknown Verdict = "unknown"
)

// Runs reports whether every pod is known to run at once.
func (v Verdict) Runs() bool { return v == Fits || v == ScaleUp }

// facts are all that a verdict rests on.
type facts struct {
	refused  bool // no pod is created
	idle     bool // none is wanted, or all run already
	stalls   bool // an update stops for lack of room
	waves    bool // some pods start as others finish
	grows    bool // nodes must be started
	noNodes  bool
	queue    simulate.QueueState
	failure  *simulate.Failure
	unknowns []NotEvaluated
	quota    []admission.Shortfall
}

func decide(f facts) Verdict {
	mayHelp := slices.ContainsFunc(f.unknowns, func(u NotEvaluated) bool { return u.mayHelp })
	neverPlaced := f.failure != nil && !f.failure.FitsEmpty && !mayHelp
	neverAdmitted := slices.ContainsFunc(f.quota, func(s admission.Shortfall) bool { return s.Never })
	switch {
	case f.refused, neverPlaced, neverAdmitted, f.queue == simulate.Refused:
		return Never
	case len(f.quota) > 0, f.queue == simulate.Crowded, f.queue == simulate.Surges:
		return Busy
	case f.idle && f.queue == simulate.Admitted:
		return Fits
	case f.noNodes, mayHelp:
		return Unknown
	case f.failure != nil, f.stalls:
		return Busy
	case len(f.unknowns) > 0: // they may rule out the nodes that were found
		return Unknown
	case f.waves, f.queue != simulate.Admitted:
		return Queued
	case f.grows:
		return ScaleUp
	}
	return Fits
}

// An Outcome is the verdicts on one object.
type Outcome struct {
	Sets     []Set     // as the workload has them, valid or not
	Failures []Verdict // of the trial's failures, quotas aside
}

// A Set is the outcome for one pod set.
type Set struct {
	Name         string
	Verdict      Verdict
	Wanted       int
	Placed       int
	Nodes, Zones map[string]int // the pods on each
	NewNodes     []NewNodes
	ClusterQueue string
	Flavors      map[string]int // likewise
	Unknowns     []NotEvaluated // those that could change the verdict
	NotEvaluated []string       // all that there is to list
}

// Judge gives each pod set of a trial its verdict.
func Judge(t *simulate.Trial, why *explain.Explainer) *Outcome {
	o := &Outcome{Failures: make([]Verdict, len(t.Failures))}
	for _, s := range slices.Concat(t.Object.Sets, t.Object.Invalid) {
		f := factsOf(t, why, s)
		added := startedFor(t, s)
		f.grows = len(added) > 0
		f.queue = queueState(t, s)
		out := Set{Name: s.Source.Name, Verdict: decide(f), Wanted: t.Wanted(s), Unknowns: f.unknowns}
		if !f.refused && !f.idle {
			out.NotEvaluated = notEvaluated(t, f.unknowns)
		}
		out.NewNodes = added
		out.count(t, t.Updated(s))
		out.countBatches(t, s)
		o.Sets = append(o.Sets, out)

		// A failure is in doubt if any of its sets is.
		if i := slices.Index(t.Failures, f.failure); i >= 0 && o.Failures[i] != Unknown {
			f.quota, f.queue = nil, simulate.Admitted
			o.Failures[i] = decide(f)
		}
	}
	return o
}

func factsOf(t *simulate.Trial, why *explain.Explainer, s *prepare.Set) facts {
	switch {
	case len(t.Refusals) > 0:
		return facts{quota: t.Refusals}
	case t.Queue != nil && !t.Ran():
		return facts{unknowns: queueUnknowns(t)}
	case t.MakesNoPod && t.Object.IsComplete():
		return facts{idle: true}
	case !t.Ran() || s.Query == nil:
		return facts{refused: true}
	}
	if t.Wanted(s) == 0 && !s.Source.PerNode && len(t.Object.Workload.Missing) == 0 {
		return facts{idle: true}
	}
	f := facts{noNodes: !t.View.HasNodes(), failure: t.FailureOf(s), quota: t.Quota[s.Index].Shortfalls}
	f.unknowns = slices.Concat(workloadUnknowns(t), classUnknowns(s), quotaUnknowns(t), schedulingUnknowns(t, s))
	if f.failure != nil {
		f.unknowns = slices.Concat(f.unknowns, failureUnknowns(t, s, f.failure), omissions(t, s))
	}
	f.waves = t.Waves != nil
	f.stalls = t.StallOf(s) != nil
	f.unknowns = append(f.unknowns, growthUnknowns(t, why, s)...)
	return f
}

func notEvaluated(t *simulate.Trial, unknowns []NotEvaluated) (all []string) {
	for _, u := range unknowns {
		all = append(all, u.What)
	}
	for _, u := range t.Plan.Unknown {
		if !bearsOnVerdict(t, u) {
			all = append(all, u.String())
		}
	}
	if !t.View.HasNodes() {
		all = append(all, "placement, as no nodes were supplied")
	}
	return text.Distinct(all)
}

// count records the node of each placed pod.
func (s *Set) count(t *simulate.Trial, nodes []string) {
	s.Placed = len(nodes)
	if len(nodes) == 0 {
		return
	}
	s.Nodes = map[string]int{}
	for _, name := range nodes {
		s.Nodes[name]++
	}
	for name, n := range s.Nodes {
		if t.Started(name) != nil {
			continue // its zone is not settled
		}
		if zone := t.View.Fleet.Node(name).Zone(); zone != "" {
			if s.Zones == nil {
				s.Zones = map[string]int{}
			}
			s.Zones[zone] += n
		}
	}
}
