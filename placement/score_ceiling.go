package placement

import "math"

// A ceiling works out the resource scores of nodes from their loads. It allows
// for the errors of float32, so it is never below the true score, and seldom above.
type ceiling struct {
	cpu, memory             float32 // the pod's requests
	rankedCPU, rankedMemory float32
	// What to take as the requests under a plane, which knows only one of each.
	leastCPU, leastMemory float32
	packing               bool

	// A resource scores offset, and slope times the share that would be free.
	offset, slope float32
	// The weights are in parts of fullWeight. The other resources add at most rest.
	cpuWeight, memoryWeight, rest int64
}

const (
	margin     = 0.001 // of a point
	weightBits = 24
	fullWeight = 1 << weightBits
)

func (s *resourceScorer) ceiling(columns *columns) ceiling {
	c := ceiling{cpu: float32(s.cpu.need), memory: float32(s.memory.need), offset: margin, slope: maxScore}
	if s.packing {
		c.packing, c.offset, c.slope = true, maxScore+margin, -maxScore
	}
	var weights int64
	for _, g := range s.fit {
		weights += g.weight
	}
	for _, g := range s.fit {
		weight := (g.weight*fullWeight + weights - 1) / weights
		switch g.column {
		case &columns.cpu:
			c.rankedCPU, c.cpuWeight = float32(g.need), weight
		case &columns.memory:
			c.rankedMemory, c.memoryWeight = float32(g.need), weight
		default:
			c.rest += weight * maxScore
		}
	}
	c.leastCPU, c.leastMemory = leastOf(c.cpu, c.rankedCPU), leastOf(c.memory, c.rankedMemory)
	return c
}

func leastOf(request, ranked float32) float32 {
	least := min(request, 2*ranked-request)
	return min(least, least*(1+mostTruncated)) // below zero, a slope that was rounded down would earn too little
}

// cost returns the least that the pod takes off the height of a plane.
func (c *ceiling) cost(s slope) float32 {
	if c.packing {
		return -math.MaxFloat32 // the planes do not bound those scores
	}
	return c.leastCPU*s.cpu.float32() + c.leastMemory*s.memory.float32() - margin
}

// points returns the fit score for one resource, of which a share would be free.
func (c *ceiling) points(free float32) int64 {
	return min(max(int64(c.offset+c.slope*free), 0), maxScore)
}

// of returns the ceiling of a node that has room for the pod.
func (c *ceiling) of(l *load) int32 {
	if !l.isKnown() {
		return topResourceScore
	}
	cpu := c.points(l.cpu - c.rankedCPU*l.perCPU)
	memory := c.points(l.memory - c.rankedMemory*l.perByte)
	fit := (cpu*c.cpuWeight + memory*c.memoryWeight + c.rest) >> weightBits

	lean := l.lean + c.cpu*l.perCPU - c.memory*l.perByte
	balance := int32(maxScore + margin - maxScore/2*math.Abs(float64(lean)))
	return int32(fit) + (2*evenScore+balance-l.balance)>>1
}
