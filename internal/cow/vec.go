package cow

import "slices"

// PageSize is the number of elements in a page of a [Vec]: one for each bit of
// a word, so that a bit set and a vector can be read side by side.
const PageSize = 64

// A Vec is an endless array of zeros, stored in pages that exist once written.
type Vec[T any] struct {
	owner *Owner
	pages []*page[T]
}

type page[T any] struct {
	owner *Owner
	items [PageSize]T
}

// Page returns the elements from p*PageSize on, for reading, or nil if none of
// them was ever written.
func (v *Vec[T]) Page(p int) *[PageSize]T {
	if uint(p) < uint(len(v.pages)) && v.pages[p] != nil {
		return &v.pages[p].items
	}
	return nil
}

// At returns element i.
func (v *Vec[T]) At(i int32) (item T) {
	if page := v.Page(int(uint32(i) / PageSize)); page != nil {
		return page[uint32(i)%PageSize]
	}
	return item
}

// Edit returns element i for writing.
func (v *Vec[T]) Edit(o *Owner, i int32) *T {
	if v.owner != o {
		v.owner, v.pages = o, slices.Clone(v.pages)
	}
	p := int(uint32(i) / PageSize)
	for p >= len(v.pages) {
		v.pages = append(v.pages, nil)
	}
	if old := v.pages[p]; old == nil {
		v.pages[p] = &page[T]{owner: o}
	} else if old.owner != o {
		v.pages[p] = &page[T]{o, old.items}
	}
	return &v.pages[p].items[uint32(i)%PageSize]
}
