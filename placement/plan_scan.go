package placement

// A scan looks for the best node for one pod. It scores only the nodes
// whose ceiling could put them first.
type scan struct {
	*placer
	ceiling ceiling
	nodes   nodeBits
	top     member

	tries, rungs int // so far
}

// A try takes about as long as scoring a node, looking at a ladder, or passing over this many rungs.
const rungsPerTry = 16

// scan returns the first of top and the unscored nodes of a class.
func (p *placer) scan(c *class, top member) member {
	s := scan{placer: p, ceiling: p.resources.ceiling(&p.columns), nodes: c.unscored, top: top}
	if nodes := c.size - len(c.members); nodes <= p.ladders.Len()+p.nodes.Bound()/rungsPerTry {
		for n := range s.nodes.All() {
			s.try(n)
		}
	} else {
		s.descendLadders()
		for n := range p.offLadder.Among(s.nodes) {
			s.try(n)
		}
	}
	c.effort = s.tries + s.rungs/rungsPerTry
	return s.top
}

// A descent is a ladder, with what the pod takes off the height of its nodes.
type descent struct {
	*ladder
	section int32
	cost    float32
}

// descendLadders begins with the most promising, after which most are too low.
func (s *scan) descendLadders() {
	descents := make([]descent, 0, 64)
	s.tries += s.ladders.Len()
	highest := float32(s.top.score)
	for key, l := range s.ladders.All() {
		d := descent{l, key.section, s.ceiling.cost(key.slope)}
		descents = append(descents, d)
		if s.reaches(d, highest) {
			highest = d.rungs[0].height - d.cost
			descents[0], descents[len(descents)-1] = d, descents[0]
		}
	}
	for _, d := range descents {
		if s.reaches(d, float32(s.top.score)) {
			s.descend(d)
		}
	}
}

// reaches reports whether a ladder is high enough, and has any of the nodes.
func (s *scan) reaches(d descent, height float32) bool {
	return d.rungs[0].height-d.cost >= height && s.nodes[d.section*sectionWords:].Meets(d.nodes[:])
}

// descend tries the nodes of a ladder, down to where their planes are below the top score.
func (s *scan) descend(d descent) {
	rungs, lowest := d.rungs, float32(s.top.score)+d.cost
	i := 0
	for ; i < len(rungs) && rungs[i].height >= lowest; i++ {
		if !s.nodes.Has(rungs[i].node) {
			continue
		}
		twinsLose := s.try(rungs[i].node)
		lowest = float32(s.top.score) + d.cost
		for twinsLose && i+1 < len(rungs) && rungs[i+1].isTwin {
			i++
		}
	}
	s.rungs += i
}

// try makes a node the top if it is before it. It reports whether that rules
// out the nodes with the same load and a later name.
func (s *scan) try(n nodeID) (twinsLose bool) {
	s.tries++
	atMost := member{n, s.ceiling.of(s.load(n))}
	if !s.before(&atMost, &s.top) {
		return true
	}
	s.tries++
	scored := member{n, s.resources.score(n)}
	if s.before(&scored, &s.top) {
		s.top = scored
	}
	return scored == atMost
}
