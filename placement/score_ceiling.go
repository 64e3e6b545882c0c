package placement

import (
	"math"

	"github.com/hwfit/hwfit/internal/bitset"
	"github.com/hwfit/hwfit/internal/cow"
)

// A ceiling works out the resource scores of nodes from their loads. It allows
// for the errors of float32, so it is never below the true score, and seldom above.
type ceiling struct {
	cpu, memory             float32 // the pod's requests
	rankedCPU, rankedMemory float32
	// What to take as the requests under a tangent, which knows only one of each.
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
	c.leastCPU, c.leastMemory = min(c.cpu, 2*c.rankedCPU-c.cpu), min(c.memory, 2*c.rankedMemory-c.memory)
	return c
}

// mayReach returns those nodes of a word whose tangent reaches floor. It lets
// more through than reaching does, in a fraction of the time.
func (c *ceiling) mayReach(floor int32, word uint64, tangents *[wordSize]tangent) uint64 {
	if c.packing || tangents == nil {
		return word
	}
	least, cpu, memory := float32(floor-topResourceScore)-margin, c.leastCPU, c.leastMemory
	for rest := word; rest != 0; rest &= rest - 1 {
		t := &tangents[bitset.Lowest(rest)]
		excess := t.idle - cpu*t.cpuCost - memory*t.byteCost - least
		word &^= rest & -rest & uint64(int32(math.Float32bits(excess))>>31)
	}
	return word
}

// points returns the fit score for one resource, of which a share would be free.
func (c *ceiling) points(free float32) int64 {
	return min(max(int64(c.offset+c.slope*free), 0), maxScore)
}

var noLoads [cow.PageSize]load // never written

// reaching notes the ceiling of each node of a word, and returns those for which
// it is at least floor. They must have room for the pod.
func (c *ceiling) reaching(floor int32, word uint64, loads *[wordSize]load, ceilings *[wordSize]int32) uint64 {
	for rest := word; rest != 0; rest &= rest - 1 {
		i := bitset.Lowest(rest)
		l := &loads[i]
		if l.balance == 0 {
			ceilings[i] = topResourceScore
			continue
		}
		cpu := c.points(l.cpu - c.rankedCPU*l.perCPU)
		memory := c.points(l.memory - c.rankedMemory*l.perByte)
		fit := (cpu*c.cpuWeight + memory*c.memoryWeight + c.rest) >> weightBits

		lean := l.lean + c.cpu*l.perCPU - c.memory*l.perByte
		balance := int32(maxScore + margin - maxScore/2*math.Abs(float64(lean)))
		ceilings[i] = int32(fit) + (2*evenScore+balance-l.balance)>>1

		// The sign of the difference spares a branch that cannot be predicted.
		word &^= rest & -rest & uint64((ceilings[i]-floor)>>31)
	}
	return word
}
