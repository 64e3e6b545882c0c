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
	page        int // that the gauges read, or noPage
}

// A gauge reads one resource on the nodes of one page.
type gauge struct {
	column                     *column
	need, weight               int64
	allocatable, free, imputed *[cow.PageSize]int64
}

// topResourceScore is the most that the two scores add up to.
const topResourceScore = 2 * maxScore

const noPage = -1

var emptyPage [cow.PageSize]int64 // never written

func evenWeights() []amount { return []amount{{corev1.ResourceCPU, 1}, {corev1.ResourceMemory, 1}} }

// resourceScorer uses the memory of fit.
func (e *evaluation) resourceScorer(fit []gauge) resourceScorer {
	d, scored := &e.q.demand, cmp.Or(e.q.scoredAs, &e.q.demand)
	s := resourceScorer{
		fit:     fit[:0],
		packing: e.q.packing != nil,
		page:    noPage,
		cpu:     gauge{column: &e.cpu, need: d.cpu},
		memory:  gauge{column: &e.memory, need: d.memory},
	}
	weights := e.q.packing
	if weights == nil {
		weights = evenWeights()
	}
	for _, w := range weights {
		g := gauge{weight: w.value}
		switch w.name {
		case corev1.ResourceCPU:
			g.column, g.need = &e.cpu, scored.rankedCPU
		case corev1.ResourceMemory:
			g.column, g.need = &e.memory, scored.rankedMemory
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
	return s
}

func (g *gauge) turnTo(page int) {
	g.allocatable = cmp.Or(g.column.allocatable.Page(page), &emptyPage)
	g.free = cmp.Or(g.column.free.Page(page), &emptyPage)
	g.imputed = cmp.Or(g.column.imputed.Page(page), &emptyPage)
}

func (s *resourceScorer) turnTo(page int) {
	s.page = page
	for i := range s.fit {
		s.fit[i].turnTo(page)
	}
	s.cpu.turnTo(page)
	s.memory.turnTo(page)
}

func (s *resourceScorer) score(n nodeID) int32 {
	if page := int(n) / cow.PageSize; page != s.page {
		s.turnTo(page)
	}
	i := uint32(n) % cow.PageSize
	return s.fitScore(i) + s.balanceScore(i)
}

func (s *resourceScorer) fitScore(i uint32) int32 {
	var sum, weights uint32
	for k := range s.fit {
		g := &s.fit[k]
		allocatable := g.allocatable[i]
		if allocatable == 0 {
			continue
		}
		part := max(g.free[i]-g.imputed[i]-g.need, 0)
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

// evenScore is the balance score of a pod that leaves the balance as it is.
const evenScore = maxScore * 3 / 4

func (s *resourceScorer) balanceScore(i uint32) int32 {
	cpus, bytes := s.cpu.allocatable[i], s.memory.allocatable[i]
	if cpus == 0 || bytes == 0 {
		return evenScore
	}
	cpu, memory := cpus-s.cpu.free[i], bytes-s.memory.free[i]
	before := balanceOf(shareOf(cpu, cpus) - shareOf(memory, bytes))
	after := balanceOf(shareOf(cpu+s.cpu.need, cpus) - shareOf(memory+s.memory.need, bytes))
	return (2*evenScore + after - before) / 2
}

func shareOf(used, allocatable int64) float64 {
	return float64(min(used, allocatable)) / float64(allocatable)
}

// balanceOf rates the gap between the shares of CPU and memory in use, from 50 to 100.
func balanceOf(lean float64) int32 { return int32((1 - math.Abs(lean/2)) * maxScore) }
