package placement

// podCounts is all that a placer knows of the pods in whole domains. Counting
// visits every pod that matches, so it is done once and then kept up to date.
type podCounts struct {
	isCounted   bool
	barred      nodeBits     // by the rules whose counts stay as they are
	moving      []*countRule // the rules whose counts the upcoming pods change
	podAffinity []*tally
	spread      softSpread

	// The moving rules, and the length of each tally's touched, when the placer last started.
	markedRules   []countRule
	markedTallies []int
}

func (p *placer) count() {
	p.countPods()
	p.isCounted, p.barred = true, p.newSet()
	for i := range p.countRules {
		if r := &p.countRules[i]; r.moves() {
			p.moving = append(p.moving, r)
		} else {
			p.barred.Or(p.barredBy(r))
		}
	}
	p.podAffinity, p.spread = p.weighAffinity(), p.weighSpread()
}

// countPlaced counts a pod of an upcoming query.
func (p *placer) countPlaced(query int, n nodeID) {
	countPlaced(p.moving, query, n)
	for _, t := range p.podAffinity {
		t.placed(query, n)
	}
	for i := range p.spread.terms {
		p.spread.terms[i].tally.placed(query, n)
	}
}

// mark notes what recount goes back to.
func (p *placer) mark() {
	p.markedRules, p.markedTallies = p.markedRules[:0], p.markedTallies[:0]
	for _, r := range p.moving {
		p.markedRules = append(p.markedRules, *r)
	}
	for _, t := range p.tallies[:p.inUse] {
		p.markedTallies = append(p.markedTallies, len(t.touched))
	}
}

// recount takes back the pods that were counted since the mark, but for some.
func (p *placer) recount(counted, kept layout) {
	if !p.isCounted {
		return
	}
	p.spread.withdraw()
	for i, t := range p.tallies[:p.inUse] {
		for query, delta := range t.deltas {
			for _, n := range counted[query] {
				t.add(n, -delta)
			}
		}
		t.touched = t.touched[:p.markedTallies[i]]
	}
	for i, r := range p.moving {
		*r = p.markedRules[i]
	}
	for query, nodes := range kept {
		for _, n := range nodes {
			p.countPlaced(query, n)
		}
	}
}
