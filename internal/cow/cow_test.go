package cow_test

import (
	"maps"
	"math/rand/v2"
	"testing"

	"github.com/hwfit/hwfit/internal/cow"
)

// A version is the three containers, and plain maps of what they should hold.
type version struct {
	owner *cow.Owner
	m     cow.Map[int32, int]
	vec   cow.Vec[int]
	table cow.Table[int32, int]
	want  map[int32]int
}

func TestCopiesStayApart(t *testing.T) {
	const keys = 9000 // several books of a Vec
	random := rand.New(rand.NewPCG(1, 2))
	versions := []*version{{owner: new(cow.Owner), want: map[int32]int{}}}
	for step := 1; step <= 200_000; step++ {
		v, key := versions[random.IntN(len(versions))], random.Int32N(keys)
		switch {
		case step%20_000 == 0:
			fork := *v
			v.owner, fork.owner, fork.want = new(cow.Owner), new(cow.Owner), maps.Clone(v.want)
			versions = append(versions, &fork)
		case random.IntN(3) == 0:
			v.remove(key)
		default:
			id, _ := v.table.Add(v.owner, key)
			v.want[key] = step
			*v.m.Edit(v.owner, key) = step
			*v.vec.Edit(v.owner, key) = step
			*v.table.Edit(v.owner, id) = step
		}
	}
	for _, v := range versions {
		sameSize := v.m.Len() == len(v.want) && v.table.Len() == len(v.want)
		if !maps.Equal(maps.Collect(v.m.All()), v.want) || !sameSize || v.table.Bound() > keys+1 {
			t.Fatal("the map or table has other keys than it was given")
		}
		for key := range int32(keys) {
			inTable := 0
			if id := v.table.ID(key); id != 0 {
				inTable = v.table.Row(id).Value
			}
			if want := v.want[key]; v.m.At(key) != want || v.vec.At(key) != want || inTable != want {
				t.Fatalf("key %d: map %d, vec %d, table %d, want %d", key, v.m.At(key), v.vec.At(key), inTable, want)
			}
			v.remove(key)
		}
		if v.m != (cow.Map[int32, int]{}) {
			t.Error("an emptied map still holds memory")
		}
	}
}

func (v *version) remove(key int32) {
	delete(v.want, key)
	v.m.Delete(v.owner, key)
	*v.vec.Edit(v.owner, key) = 0
	if id := v.table.ID(key); id != 0 {
		v.table.Remove(v.owner, id)
	}
}
