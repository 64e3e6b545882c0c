package bitset_test

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/hwfit/hwfit/internal/bitset"
	"github.com/hwfit/hwfit/internal/cow"
)

const words = 4

func TestSparseAgreesWithAMap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var s bitset.Sparse
	want := map[int32]bool{}
	for range 5000 {
		before, wantBefore := s, slices.Sorted(maps.Keys(want))
		n, owner := random.Int32N(words)*bitset.WordSize+random.Int32N(2)*63, new(cow.Owner)
		if random.IntN(3) == 0 {
			want[n] = true
			s.Add(owner, n)
		} else {
			delete(want, n)
			if empty := s.Remove(owner, n); empty != (len(want) == 0) {
				t.Fatalf("Remove reports empty: %t, with %v left", empty, want)
			}
		}
		if s.Has(n) != want[n] {
			t.Fatalf("Has(%d) = %t, in %v", n, s.Has(n), want)
		}
		holds(t, "the set", s.AddTo(make(bitset.Set, words)), slices.Sorted(maps.Keys(want))...)
		holds(t, "an earlier copy", before.AddTo(make(bitset.Set, words)), wantBefore...)
	}
}

func TestAmong(t *testing.T) {
	var s bitset.Sparse
	for _, n := range []int32{1, 63, 130, 255} {
		s.Add(nil, n)
	}
	if got := slices.Collect(s.Among(setOf(2, 63, 64, 255))); !slices.Equal(got, []int32{63, 255}) {
		t.Errorf("got %v, want 63 and 255", got)
	}
}

func TestSetOperations(t *testing.T) {
	for _, tc := range []struct {
		name  string
		apply func(b, other bitset.Set)
		want  []int32
	}{
		{"And", bitset.Set.And, []int32{64}},
		{"AndNot", bitset.Set.AndNot, []int32{63}},
		{"Or", bitset.Set.Or, []int32{63, 64, 255}},
		{"Invert", bitset.Set.Invert, []int32{255}},
	} {
		b := setOf(63, 64)
		tc.apply(b, setOf(64, 255))
		holds(t, tc.name, b, tc.want...)
	}
}

func setOf(numbers ...int32) bitset.Set {
	b := make(bitset.Set, words)
	for _, n := range numbers {
		b.Add(n)
	}
	return b
}

func holds(t *testing.T, what string, b bitset.Set, want ...int32) {
	t.Helper()
	got := slices.Collect(b.All())
	if !slices.Equal(got, want) || b.Len() != len(want) || len(want) > 0 && b.First() != want[0] {
		t.Fatalf("%s: got %v, Len %d, First %d; want %v", what, got, b.Len(), b.First(), want)
	}
}
