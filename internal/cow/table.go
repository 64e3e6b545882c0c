package cow

// A Table gives each key a small number, and finds its row by either. The
// numbers start at 1, so that 0 can mean none, and are used again once freed.
type Table[K comparable, V any] struct {
	ids  Map[K, int32]
	rows Vec[Row[K, V]]
	last int32
	free *freed
}

// A Row is a key and its value.
type Row[K comparable, V any] struct {
	Key   K
	Value V
}

type freed struct {
	id   int32
	next *freed
}

// ID returns the number of key, or 0.
func (t *Table[K, V]) ID(key K) int32 { return t.ids.At(key) }

// Bound returns a number above all that are in use.
func (t *Table[K, V]) Bound() int { return int(t.last) + 1 }

// Row returns the row of a number that is in use, for reading.
func (t *Table[K, V]) Row(id int32) *Row[K, V] {
	return &t.rows.Page(int(uint32(id) / PageSize))[uint32(id)%PageSize]
}

// Edit returns the value of a number that is in use, for writing.
func (t *Table[K, V]) Edit(o *Owner, id int32) *V { return &t.rows.Edit(o, id).Value }

// Add returns the number of key. If the key is new, so is its zero value.
func (t *Table[K, V]) Add(o *Owner, key K) (id int32, isNew bool) {
	if id := t.ID(key); id != 0 {
		return id, false
	}
	if t.free != nil {
		id, t.free = t.free.id, t.free.next
	} else {
		t.last++
		id = t.last
	}
	*t.ids.Edit(o, key) = id
	t.rows.Edit(o, id).Key = key
	return id, true
}

// Remove frees a number that is in use.
func (t *Table[K, V]) Remove(o *Owner, id int32) {
	row := t.rows.Edit(o, id)
	t.ids.Delete(o, row.Key)
	*row = Row[K, V]{}
	t.free = &freed{id, t.free}
}

// Len returns the number of keys.
func (t *Table[K, V]) Len() int { return t.ids.Len() }

// Same reports whether t and other are copies with the same keys and numbers.
// It may miss that of tables that were changed and changed back. Neither table
// may have been written to by its present owner.
func (t *Table[K, V]) Same(other *Table[K, V]) bool {
	return t.ids == other.ids && t.last == other.last
}
