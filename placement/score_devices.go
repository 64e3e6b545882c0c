package placement

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/internal/cow"
	"github.com/hwfit/hwfit/internal/devices"
)

// prepareDeviceScores makes a set of nodes for each bit of the score for alternatives.
func (e *evaluation) prepareDeviceScores() {
	w, most := e.wants, 0
	for _, p := range w.problems {
		if p.solver != nil {
			most = max(most, p.solver.MostScore())
		}
	}
	for bit := 1; bit <= most; bit *= 2 {
		w.scores = append(w.scores, weightedSet{e.newSet(), int64(bit)})
	}
}

func (w *deviceWants) setScore(n nodeID, score int) {
	for _, s := range w.scores {
		if int64(score)&s.weight != 0 {
			s.nodes.Add(n)
		} else {
			s.nodes.Remove(n)
		}
	}
}

// deviceScores returns the score for alternatives. Claims that have their
// devices add the same to every node, which narrows the gaps between them.
func (e *evaluation) deviceScores() weightedSets {
	if e.wants == nil || e.wants.scores == nil {
		return nil
	}
	allocated := weightedSet{nodes: e.all}
	for _, c := range e.wants.claims {
		allocated.weight += int64(valueOf(c.allocation).Score)
	}
	return append(slices.Clip(e.wants.scores), allocated)
}

// bestDeviceScore returns the top score for alternatives among the classes in the running.
func (p *placer) bestDeviceScore() (best int64) {
	if p.deviceScore == nil {
		return 0
	}
	for _, c := range p.running {
		best = max(best, p.deviceScore.at(c.sample))
	}
	return best
}

// choiceScore scales a class's score for alternatives against the best.
func (p *placer) choiceScore(c *class, best int64) int64 {
	if best == 0 {
		return 0
	}
	return deviceWeight * (maxScore * p.deviceScore.at(c.sample) / best)
}

// A servedColumn is a resource as packing sees it: where a class serves it, the devices of that class.
type servedColumn struct {
	column
	name   corev1.ResourceName
	owner  *cow.Owner
	solver *devices.Solver // of a request for any device of the class
}

// scoredColumn returns the column by which a resource is scored on the feasible nodes.
func (e *evaluation) scoredColumn(name corev1.ResourceName) *column {
	if e.wants == nil || !e.wants.serves(name) {
		return e.column(name)
	}
	c := &servedColumn{name: name, owner: new(cow.Owner), solver: e.classSolver(e.classServing(name).Name, 1)}
	for n := range e.feasible.All() {
		e.measure(c, n)
	}
	e.wants.columns = append(e.wants.columns, c)
	return &c.column
}

func (e *evaluation) measure(c *servedColumn, n nodeID) {
	own := e.column(c.name)
	allocatable, free := own.allocatable.At(n), own.free.At(n)
	if allocatable == 0 {
		allocatable, free = c.solver.On(n, e.deviceNodes()).OfClass()
	}
	*c.allocatable.Edit(c.owner, n) = allocatable
	*c.free.Edit(c.owner, n) = free
}

// rescoreDevices follows a pod onto a node that is in no class.
func (p *placer) rescoreDevices(n nodeID) {
	if p.wants == nil {
		return
	}
	if _, o := p.outcomeOn(n); o != nil {
		p.wants.setScore(n, o.Score)
	}
	for _, c := range p.wants.columns {
		p.measure(c, n)
	}
}
