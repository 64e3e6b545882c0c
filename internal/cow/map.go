package cow

import (
	"hash/maphash"
	"iter"
	"reflect"
	"slices"
)

const (
	fanBits   = 4
	fanOut    = 1 << fanBits
	leafBytes = 1536 // a larger leaf splits, while the hash has bits left
	hashBits  = 32
	fewKeys   = 4 // comparing so many is quicker than hashing one
)

var seed = maphash.MakeSeed()

// A Map is a hash trie. A small one is a single slice of entries.
type Map[K comparable, V any] struct {
	root *trie[K, V]
	len  int
}

// A trie is a leaf with entries, in the order of their hashes, or else has children. None is empty.
type trie[K comparable, V any] struct {
	owner    *Owner
	entries  []entry[K, V]
	children *[fanOut]*trie[K, V]
}

type entry[K comparable, V any] struct {
	value V
	hash  uint32
	key   K
}

func hashOf[K comparable](key K) uint32 {
	return uint32(maphash.Comparable(seed, key))
}

// Len returns the number of keys.
func (m Map[K, V]) Len() int { return m.len }

// Find returns the value of key for reading, or nil if there is none.
func (m Map[K, V]) Find(key K) *V {
	t := m.root
	if t == nil {
		return nil
	}
	if len(t.entries) > 0 && len(t.entries) <= fewKeys {
		for i := range t.entries {
			if e := &t.entries[i]; e.key == key {
				return &e.value
			}
		}
		return nil
	}
	hash := hashOf(key)
	for h := hash; t.children != nil; h >>= fanBits {
		t = t.children[h%fanOut]
		if t == nil {
			return nil
		}
	}
	if i, ok := t.find(hash, key); ok {
		return &t.entries[i].value
	}
	return nil
}

// At returns the value of key, or the zero value.
func (m Map[K, V]) At(key K) (value V) {
	if found := m.Find(key); found != nil {
		return *found
	}
	return value
}

// Edit returns the value of key for writing, and adds a zero one if there is
// none. The pointer is valid until the map's next write.
func (m *Map[K, V]) Edit(o *Owner, key K) *V {
	hash := hashOf(key)
	link := &m.root
	for shift := 0; ; shift += fanBits {
		t := own(link, o)
		if t.children == nil {
			i, ok := t.find(hash, key)
			if ok {
				return &t.entries[i].value
			}
			if !t.isFull() || shift >= hashBits {
				m.len++
				t.insert(i, entry[K, V]{hash: hash, key: key})
				return &t.entries[i].value
			}
			t.split(shift)
		}
		link = &t.children[hash>>shift%fanOut]
	}
}

// Delete removes key, if it is there.
func (m *Map[K, V]) Delete(o *Owner, key K) {
	if m.Find(key) != nil {
		m.len--
		remove(&m.root, o, hashOf(key), 0, key)
	}
}

// Shrink calls remove on the value of key, if there is one, and deletes the key
// if remove reports that nothing is left of the value.
func (m *Map[K, V]) Shrink(o *Owner, key K, remove func(*V) (empty bool)) {
	if m.Find(key) != nil && remove(m.Edit(o, key)) {
		m.Delete(o, key)
	}
}

// All yields the entries, in an order that differs from run to run.
func (m Map[K, V]) All() iter.Seq2[K, V] {
	return func(yield func(K, V) bool) {
		var c cursor[K, V]
		for leaf := c.descend(m.root); leaf != nil; leaf = c.descend(nil) {
			for i := range leaf.entries {
				if e := &leaf.entries[i]; !yield(e.key, e.value) {
					return
				}
			}
		}
	}
}

// Keys yields the keys, in an order that differs from run to run.
func (m Map[K, V]) Keys() iter.Seq[K] {
	return func(yield func(K) bool) {
		for key := range m.All() {
			if !yield(key) {
				return
			}
		}
	}
}

// A cursor walks the leaves of a trie. Recursion would be shorter, but would
// move every loop body that ranges over a map to the heap.
type cursor[K comparable, V any] struct {
	path  [hashBits / fanBits]*trie[K, V]
	next  [hashBits / fanBits]uint8
	depth int
}

// descend returns the first leaf of t or, if t is nil, the next leaf.
func (c *cursor[K, V]) descend(t *trie[K, V]) *trie[K, V] {
	for {
		switch {
		case t != nil && t.children == nil:
			return t
		case t != nil:
			c.path[c.depth], c.next[c.depth], t = t, 0, nil
			c.depth++
		case c.depth == 0:
			return nil
		case c.next[c.depth-1] == fanOut:
			c.depth--
		default:
			t = c.path[c.depth-1].children[c.next[c.depth-1]]
			c.next[c.depth-1]++
		}
	}
}

// find returns where a key is in a leaf, or belongs. Hashes are evenly spread,
// so one tells to within an entry or two where to look.
func (t *trie[K, V]) find(hash uint32, key K) (int, bool) {
	entries := t.entries
	i := int(uint64(hash) * uint64(len(entries)) >> hashBits)
	for i > 0 && entries[i-1].hash >= hash {
		i--
	}
	for ; i < len(entries) && entries[i].hash <= hash; i++ {
		if e := &entries[i]; e.hash == hash && e.key == key {
			return i, true
		}
	}
	return i, false
}

func (t *trie[K, V]) isFull() bool {
	return len(t.entries) >= fanOut && len(t.entries)*int(reflect.TypeFor[entry[K, V]]().Size()) >= leafBytes
}

func (t *trie[K, V]) insert(i int, e entry[K, V]) {
	old, n := t.entries, len(t.entries)
	if n == cap(old) {
		// Append would double it, and most leaves soon stop growing.
		t.entries = append(slices.Grow([]entry[K, V](nil), n+n/2+1), old[:i]...)
	}
	t.entries = t.entries[:n+1]
	copy(t.entries[i+1:], old[i:])
	t.entries[i] = e
}

func (t *trie[K, V]) split(shift int) {
	t.children = new([fanOut]*trie[K, V])
	for _, e := range t.entries {
		child := own(&t.children[e.hash>>shift%fanOut], t.owner)
		child.entries = append(child.entries, e)
	}
	t.entries = nil
}

// own makes *link a trie that o may change, and returns it.
func own[K comparable, V any](link **trie[K, V], o *Owner) *trie[K, V] {
	old := *link
	if old != nil && old.owner == o {
		return old
	}
	t := &trie[K, V]{owner: o}
	switch {
	case old == nil:
	case old.children != nil:
		t.children = new(*old.children)
	default:
		t.entries = append(make([]entry[K, V], 0, len(old.entries)+1), old.entries...)
	}
	*link = t
	return t
}

// remove deletes a key that is there.
func remove[K comparable, V any](link **trie[K, V], o *Owner, hash uint32, shift int, key K) {
	t := own(link, o)
	if t.children == nil {
		i, _ := t.find(hash, key)
		t.entries = slices.Delete(t.entries, i, i+1)
		if len(t.entries) == 0 {
			*link = nil
		}
		return
	}
	child := &t.children[hash>>shift%fanOut]
	remove(child, o, hash, shift+fanBits, key)
	if *child == nil && *t.children == [fanOut]*trie[K, V]{} {
		*link = nil
	}
}
