package devices

import "slices"

// A matching gives each of some takers items of its own, and moves those given before to make room.
type matching struct {
	choices [][]int // by taker
	owners  []int   // by item, its taker plus one
	visited []bool  // by item
	budget  *int
}

func newMatching(items int, budget *int) *matching {
	return &matching{owners: make([]int, items), visited: make([]bool, items), budget: budget}
}

// add reports whether one more taker can have so many of its choices.
func (m *matching) add(count int, choices []int) bool {
	m.choices = append(m.choices, choices)
	for range count {
		clear(m.visited)
		if !m.augment(len(m.choices) - 1) {
			return false
		}
	}
	return true
}

// augment finds a taker one more item.
func (m *matching) augment(taker int) bool {
	*m.budget -= len(m.choices[taker])
	if i := slices.IndexFunc(m.choices[taker], func(item int) bool { return m.owners[item] == 0 }); i >= 0 {
		m.owners[m.choices[taker][i]] = taker + 1
		return true
	}
	for _, item := range m.choices[taker] {
		owner := m.owners[item] - 1
		if m.visited[item] || owner == taker {
			continue
		}
		m.visited[item] = true
		if m.augment(owner) {
			m.owners[item] = taker + 1
			return true
		}
	}
	return false
}
