package placement

import (
	"math"
	"slices"
)

// A placer finds the best node for one query. If it is told of upcoming pods, it
// can follow them as they are placed, and find the best node again each time.
type placer struct {
	*evaluation
	podCounts

	resources                          resourceScorer
	discouraged, preferred, withImages weightedSets
	withVolumes, deviceScore           weightedSets

	podsLeft int // of its own that it may yet follow

	traits    []trait
	classes   []class
	unclassed []nodeID
	running   []*class // those that pass the moving rules now
}

// newPlacer runs the filters, and sorts the nodes that are left into classes.
// If within is not nil, it leaves out the other nodes.
func (e *evaluation) newPlacer(within nodeBits) *placer {
	p := e.placer
	p.evaluation, p.traits, p.classes = e, p.traits[:0], p.classes[:0]
	e.filterLocally(within)
	if !p.isCounted && !e.settled() {
		p.count()
	}
	if !p.isCounted {
		return p
	}
	p.mark()
	e.feasible.AndNot(p.barred)
	if e.settled() {
		return p
	}

	p.resources = e.resourceScorer(p.resources.fit)
	p.discouraged, p.preferred, p.withImages = e.discouragedNodes(), e.preferredNodes(), e.nodesWithImages()
	p.withVolumes, p.deviceScore = e.volumeScores(), e.deviceScores()
	for _, r := range p.moving {
		p.traits = append(p.traits, e.traitOf(r.tally))
	}
	for i := range p.spread.terms {
		p.traits = append(p.traits, p.spread.terms[i].trait)
	}
	for _, t := range p.podAffinity {
		p.traits = append(p.traits, e.traitOf(t))
	}
	for _, s := range slices.Concat(p.discouraged, p.preferred, p.withImages, p.withVolumes, p.deviceScore) {
		p.traits = append(p.traits, trait{set: s.nodes})
	}
	if len(e.upcoming) > 0 && len(e.positions) < e.nodes.Bound() {
		e.positions = make([]int32, e.nodes.Bound())
	}
	p.partition(e.copyOf(e.feasible), p.traits)
	return p
}

// reset leaves only the placer's memory.
func (p *placer) reset() {
	if p.evaluation == nil {
		return
	}
	clear(p.classes)
	clear(p.resources.fit)
	*p = placer{
		podCounts: podCounts{markedRules: p.markedRules[:0], markedTallies: p.markedTallies[:0]},
		resources: resourceScorer{fit: p.resources.fit[:0]},
		traits:    p.traits[:0], classes: p.classes[:0], unclassed: p.unclassed[:0], running: p.running[:0],
	}
}

// observe takes in a pod of an upcoming query, which the columns hold already.
func (p *placer) observe(query int, n nodeID) {
	// The node leaves its class, and so do those that share a count with it.
	p.unclassed = p.unclassed[:0]
	p.takeOut(n)
	for _, t := range p.traits {
		sharesCount := t.byCount && !t.tally.perNode && query < len(t.tally.deltas) && t.tally.domain(n) != 0
		if !sharesCount {
			continue
		}
		for m := range p.labels.Row(t.tally.domain(n)).Value.All() {
			p.takeOut(m)
		}
	}
	p.countPlaced(query, n)
	for _, m := range p.unclassed {
		if m == n {
			if room, _ := p.room(n); room <= 0 || slices.ContainsFunc(p.q.ports, p.upcoming[query].clashesWith) {
				continue
			}
			p.rescoreDevices(n)
		}
		p.feasible.Add(m)
		p.insert(m)
	}
}

func (p *placer) takeOut(n nodeID) {
	if p.feasible.Has(n) {
		p.feasible.Remove(n)
		p.remove(n)
		p.unclassed = append(p.unclassed, n)
	}
}

// choose returns the node with the top score, or 0 if none is feasible.
func (p *placer) choose() nodeID {
	p.running = p.running[:0]
	feasible := 0
	for i := range p.classes {
		c := &p.classes[i]
		admitted := !slices.ContainsFunc(p.moving, func(r *countRule) bool { return !r.admits(c.sample) })
		if admitted != c.running {
			c.running = admitted
			p.spread.offerClass(c)
		}
		if c.running {
			p.running = append(p.running, c)
			feasible += c.size
		}
	}
	if feasible > 1 && p.q.invalidPreference != nil {
		return 0
	}

	p.spread.weighDomains()
	scale := newScale()
	for _, c := range p.running {
		c.raw.podAffinity = 0
		for _, t := range p.podAffinity {
			c.raw.podAffinity += t.at(c.sample)
		}
		c.raw.spread = p.spread.crowding(c.sample)
		scale.include(c.raw)
	}
	bestChoice := p.bestDeviceScore()
	// With the most promising class first, others may lose before their nodes are scored.
	for i, c := range p.running {
		c.score = int32(scale.score(c.raw) + c.fixed + p.choiceScore(c, bestChoice))
		if c.score > p.running[0].score {
			p.running[0], p.running[i] = c, p.running[0]
		}
	}
	top := member{score: math.MinInt16}
	for _, c := range p.running {
		if c.score+topResourceScore >= top.score {
			top = p.challenge(top, c)
		}
	}
	return top.node
}
