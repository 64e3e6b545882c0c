package devices

import (
	"cmp"
	"fmt"
	"slices"
	"unique"
)

// A PoolID names a pool.
type PoolID struct{ Driver, Name string }

func (id PoolID) String() string { return id.Driver + "/" + id.Name }

// A Pool is the slices that have one [PoolID], of every generation, by name. It is immutable.
type Pool []*Slice

// With returns the pool with one more slice.
func (p Pool) With(s *Slice) Pool {
	i, _ := slices.BinarySearchFunc(p, s, func(a, b *Slice) int { return cmp.Compare(a.Name, b.Name) })
	return slices.Concat(p[:i], Pool{s}, p[i:])
}

// Without returns the pool less a slice.
func (p Pool) Without(s *Slice) Pool {
	return p.where(func(other *Slice) bool { return other != s })
}

func (p Pool) where(keep func(*Slice) bool) Pool {
	drop := func(s *Slice) bool { return !keep(s) }
	if !slices.ContainsFunc(p, drop) {
		return p
	}
	return slices.DeleteFunc(slices.Clone(p), drop)
}

func (p Pool) newestGeneration() int64 {
	return slices.MaxFunc(p, func(a, b *Slice) int { return cmp.Compare(a.generation, b.generation) }).generation
}

// A seenPool is a pool as one node sees it.
type seenPool struct {
	id      PoolID
	reached Pool // the slices that offer devices to the node
	current Pool // those, and the rest of their generation

	// counters has the place of each counter among those of the view.
	counters     map[unique.Handle[counterID]]int
	firstCounter int
	isLocal      bool // no other node sees any of it
}

// seenFrom returns nil if the pool has nothing for the node, and an error if it is unusable there.
func (p Pool) seenFrom(node Node) (*seenPool, error) {
	reached := p.where(func(s *Slice) bool {
		return slices.ContainsFunc(s.Reaches, func(r Reach) bool { return r.has(node) })
	})
	if len(reached) == 0 {
		return nil, nil
	}
	generation := reached.newestGeneration()
	isCurrent := func(s *Slice) bool { return s.generation == generation }
	reached = reached.where(isCurrent)
	id, size := p[0].Pool, reached[0].poolSize

	// Kubernetes looks at the slices of other nodes only if the node's own do not make up the pool.
	current := reached
	if int64(len(reached)) != size {
		if p.newestGeneration() > generation {
			return nil, nil
		}
		current = p.where(isCurrent)
	}
	if int64(len(current)) != size {
		return nil, fmt.Errorf("pool %s is incomplete: it has %d of its %d ResourceSlices", id, len(current), size)
	}
	seen := &seenPool{
		id: id, current: current, reached: reached.where(func(s *Slice) bool { return len(s.counterSets) == 0 }),
		isLocal: !slices.ContainsFunc(p, func(s *Slice) bool { return s.OnlyNode() != node.Name }),
	}
	if err := cmp.Or(seen.checkNames(), seen.checkCounters()); err != nil {
		return nil, fmt.Errorf("pool %s is invalid: %w", id, err)
	}
	return seen, nil
}

func (p *seenPool) checkNames() error {
	names := map[string]bool{}
	for _, s := range p.reached {
		for i := range s.devices {
			name := s.devices[i].name
			if names[name] {
				return fmt.Errorf("it has two devices named %s", name)
			}
			names[name] = true
		}
	}
	return nil
}

func (p *seenPool) checkCounters() error {
	sets, known := map[string]bool{}, map[unique.Handle[counterID]]bool{}
	for _, s := range p.current {
		for _, set := range s.counterSets {
			if sets[set.name] {
				return fmt.Errorf("it has two counter sets named %s", set.name)
			}
			sets[set.name] = true
			for _, c := range set.counters {
				known[c.id] = true
			}
		}
	}
	for _, s := range p.current {
		for _, d := range s.devices {
			if i := slices.IndexFunc(d.draws, func(c counter) bool { return !known[c.id] }); i >= 0 {
				id := d.draws[i].id.Value()
				return fmt.Errorf("it lacks counter %q of set %s, which device %s needs", id.name, id.set, d.name)
			}
		}
	}
	return nil
}

// compare gives the order in which pools are searched: by name, and those that delay binding last.
func (p *seenPool) compare(other *seenPool) int {
	bindsLate := func(s *Slice) bool { return s.bindsLate }
	switch a, b := slices.ContainsFunc(p.reached, bindsLate), slices.ContainsFunc(other.reached, bindsLate); {
	case a && !b:
		return 1
	case b && !a:
		return -1
	}
	return cmp.Or(cmp.Compare(p.id.Driver, other.id.Driver), cmp.Compare(p.id.Name, other.id.Name))
}
