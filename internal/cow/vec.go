package cow

import "slices"

// PageSize is the number of elements in a page of a [Vec]: one for each bit of
// a word, so that a bit set and a vector can be read side by side.
const PageSize = 64

const bookSize = 32

// A Vec is an endless array of zeros, stored in pages that exist once written.
type Vec[T any] struct {
	owner *Owner
	books []*book[T]
}

type book[T any] struct {
	owner *Owner
	pages [bookSize]*page[T]
}

type page[T any] struct {
	owner *Owner
	items [PageSize]T
}

// Page returns the elements from p*PageSize on, for reading, or nil if none of
// them was ever written.
func (v *Vec[T]) Page(p int) *[PageSize]T {
	if b := uint(p) / bookSize; b < uint(len(v.books)) && v.books[b] != nil {
		if page := v.books[b].pages[uint(p)%bookSize]; page != nil {
			return &page.items
		}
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
		v.owner, v.books = o, slices.Clone(v.books)
	}
	p := uint32(i) / PageSize
	for int(p/bookSize) >= len(v.books) {
		v.books = append(v.books, nil)
	}
	b := &v.books[p/bookSize]
	if *b == nil || (*b).owner != o {
		*b = clone(*b)
		(*b).owner = o
	}
	page := &(*b).pages[p%bookSize]
	if *page == nil || (*page).owner != o {
		*page = clone(*page)
		(*page).owner = o
	}
	return &(*page).items[uint32(i)%PageSize]
}

func clone[T any](old *T) *T {
	if old == nil {
		return new(T)
	}
	return new(*old)
}
