package rules

import (
	"fmt"
	"sync"

	"github.com/hwfit/hwfit/profile"
	"github.com/hwfit/hwfit/validate/internal/explain"
	"github.com/hwfit/hwfit/validate/internal/fix"
	"github.com/hwfit/hwfit/validate/internal/fleet"
	"github.com/hwfit/hwfit/validate/internal/podspec"
	"github.com/hwfit/hwfit/validate/internal/prepare"
	"github.com/hwfit/hwfit/validate/internal/simulate"
	"github.com/hwfit/hwfit/validate/internal/state"
	"github.com/hwfit/hwfit/validate/internal/verdict"
)

// A Context is what a rule sees, and where it reports.
type Context struct {
	View   *state.View
	Object *prepare.Object

	// Set for all rules but the late ones:
	Trial     *simulate.Trial
	Explainer *explain.Explainer
	Outcome   *verdict.Outcome
	// Pools is shared by the objects of a call, and has the first that each faulty
	// pool was reported for. If it is nil, none is reported.
	Pools *sync.Map
	// Conclude gives the verdicts of another trial.
	Conclude func(*simulate.Trial) *Context

	// Set for the late rules:
	Surges []simulate.Surge
	Final  simulate.World

	Reports        []Report
	ClusterReports []ClusterReport

	usable        map[*prepare.Set]usable
	triedProfiles bool
}

// A Report is a fault of the object.
type Report struct{ Path, Message, Fix string }

// A ClusterReport is a fault of another object, which is told once however many it bears on.
type ClusterReport struct {
	Object string
	Detail string // tells apart the faults of one object
	Ignore string // the object's ignore annotation
	Report func() Report
}

func (c *Context) report(path, message, fix string) {
	c.Reports = append(c.Reports, Report{path, message, fix})
}

// outcome returns what became of a set.
func (c *Context) outcome(s *prepare.Set) *verdict.Set { return &c.Outcome.Sets[s.Index] }

// prove returns the text of the first edit with which the set's pods are placed.
func (c *Context) prove(s *prepare.Set, edits ...fix.Edit) string {
	return c.Explainer.Prover.First(s, edits...)
}

// pod writes a sentence about a pod of a set.
func (c *Context) pod(s *prepare.Set, format string, args ...any) string {
	return c.Object.ThePod(s) + " " + fmt.Sprintf(format, args...)
}

// usable are the nodes that could take a pod if they were empty.
type usable struct {
	nodes  fleet.Nodes
	shapes map[fleet.Shape]bool
}

func (c *Context) usableBy(s *prepare.Set) usable {
	u, known := c.usable[s]
	if known || !c.Trial.Ran() || s.Query == nil || c.Trial.Wanted(s) == 0 {
		return u
	}
	u = usable{c.View.NodesIn(c.Trial.Before.Cluster.Vacated().Feasible(s.Query)), map[fleet.Shape]bool{}}
	for _, alike := range u.nodes {
		u.shapes[alike.Sample().Shape] = true
	}
	if c.usable == nil {
		c.usable = map[*prepare.Set]usable{}
	}
	c.usable[s] = u
	return u
}

// mayUse reports whether a pod of the set could ever be placed on nodes like some of these.
func (c *Context) mayUse(s *prepare.Set, nodes fleet.Nodes) bool {
	return nodes.Any(func(n *fleet.Node) bool { return c.usableBy(s).shapes[n.Shape] })
}

// ownAffinity returns the requirements of a pod's node affinity, but for the required
// terms of a workload whose profile may have written them in every dialect.
func (c *Context) ownAffinity(s *prepare.Set) []podspec.Requirement {
	required, preferred := podspec.NodeAffinity(s.Written)
	mayBeGenerated := len(required) > 1 || c.Object.HasNeed()
	if mayBeGenerated && profile.Managed(c.Object.Meta.Annotations) {
		required = nil
	}
	return podspec.InTerms(required, preferred)
}
