package placement

import (
	"cmp"
	"math"
	"math/bits"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/internal/cow"
)

// A resourceScorer gives the two scores that depend on a node's own resources:
// how empty it would be (or how full, when packing), and how much the pod would
// even out its use of CPU and memory.
type resourceScorer struct {
	fit         []gauge
	packing     bool
	cpu, memory gauge
	mostBalance int32
}

// A gauge reads one resource on the nodes of one page.
type gauge struct {
	column            *column
	need, weight      int64
	allocatable, free *[cow.PageSize]int64
}

var emptyPage [cow.PageSize]int64 // never written

func evenWeights() []amount { return []amount{{corev1.ResourceCPU, 1}, {corev1.ResourceMemory, 1}} }

func (e *evaluation) resourceScorer() resourceScorer {
	d, scored := &e.q.demand, cmp.Or(e.q.scoredAs, &e.q.demand)
	s := resourceScorer{
		packing: e.q.packing != nil,
		cpu:     gauge{column: &e.cpu, need: d.cpu},
		memory:  gauge{column: &e.memory, need: d.memory},
	}
	weights := e.q.packing
	if weights == nil {
		weights = evenWeights()
	}
	s.fit = make([]gauge, 0, len(weights))
	for _, w := range weights {
		g := gauge{weight: w.value}
		switch w.name {
		case corev1.ResourceCPU:
			g.column, g.need = &e.rankedCPU, scored.rankedCPU
		case corev1.ResourceMemory:
			g.column, g.need = &e.rankedMemory, scored.rankedMemory
		case corev1.ResourcePods:
			continue
		default:
			g.need = scored.of(w.name)
			if g.need == 0 && w.name != corev1.ResourceEphemeralStorage {
				continue // a pod without GPUs is not packed onto GPU nodes
			}
			g.column = e.scoredColumn(w.name)
		}
		s.fit = append(s.fit, g)
	}
	s.boundBalance(e.feasible)
	return s
}

func (g *gauge) turnTo(page int) {
	g.allocatable = cmp.Or(g.column.allocatable.Page(page), &emptyPage)
	g.free = cmp.Or(g.column.free.Page(page), &emptyPage)
}

// turnTo must be called before the nodes of a page are scored.
func (s *resourceScorer) turnTo(page int) {
	for i := range s.fit {
		s.fit[i].turnTo(page)
	}
	s.cpu.turnTo(page)
	s.memory.turnTo(page)
}

// score may return any lower score for a node whose true one is below floor.
func (s *resourceScorer) score(n nodeID, floor int32) int32 {
	i := uint32(n) % cow.PageSize
	fit := s.fitScore(i)
	if fit+s.mostBalance < floor {
		return fit
	}
	return fit + s.balanceScore(i)
}

// boundBalance sets mostBalance. A pod that is small for every node changes
// the balance of none by much.
func (s *resourceScorer) boundBalance(nodes nodeBits) {
	share := func(g *gauge) float64 { return float64(g.need) / float64(max(g.column.allocatable.atLeast(nodes), 1)) }
	s.mostBalance = min(maxScore*3/4+int32(min(max(share(&s.cpu), share(&s.memory)), 1)*maxScore/4)+1, maxScore)
}

func (s *resourceScorer) fitScore(i uint32) int32 {
	var sum, weights uint32
	for k := range s.fit {
		g := &s.fit[k]
		allocatable := g.allocatable[i]
		if allocatable == 0 {
			continue
		}
		part := max(g.free[i]-g.need, 0)
		if s.packing {
			part = allocatable - part
		}
		high, low := bits.Mul64(uint64(part), maxScore)
		percent, _ := bits.Div64(high, low, uint64(allocatable))
		sum += uint32(percent) * uint32(g.weight)
		weights += uint32(g.weight)
	}
	return int32(sum / max(weights, 1))
}

func (s *resourceScorer) balanceScore(i uint32) int32 {
	const half = maxScore / 2
	cpus, bytes := s.cpu.allocatable[i], s.memory.allocatable[i]
	if cpus == 0 || bytes == 0 {
		return half + half/2
	}
	balance := func(cpu, memory int64) int32 {
		cpuShare, memoryShare := float64(min(cpu, cpus))/float64(cpus), float64(min(memory, bytes))/float64(bytes)
		return int32((1 - math.Abs((cpuShare-memoryShare)/2)) * maxScore)
	}
	cpu, memory := cpus-s.cpu.free[i], bytes-s.memory.free[i]
	return half + (half+balance(cpu+s.cpu.need, memory+s.memory.need)-balance(cpu, memory))/2
}
