package placement_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/hwfit/hwfit/placement"
)

func TestPartitionAgreesWithHas(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c, parts := newCluster(), make([][]string, 3)
		for i := range rapid.IntRange(0, 150).Draw(t, "nodes") {
			name, part := fmt.Sprint("n", i), rapid.IntRange(0, 2).Draw(t, "part")
			check(c.Set(gpuNode(name, min(part+rapid.IntRange(0, 1).Draw(t, "gpus"), 2))))
			parts[part] = slices.Insert(parts[part], 0, name)
		}
		parts[0] = append(parts[0], "unknown")
		p := placement.NewPartition(c, parts, func(name string) string { return name })
		if rapid.Bool().Draw(t, "renumbered") {
			check(c.Delete(gpuNode("n0", 0)))
			check(c.Set(gpuNode("new", 2)))
		}
		for _, set := range []placement.NodeSet{
			{}, c.Nodes(), c.Feasible(compile(gpuPod("p", 1))), c.Feasible(compile(gpuPod("p", 2))),
		} {
			want := map[int][]string{}
			for i, names := range parts {
				for _, name := range names {
					if set.Has(name) {
						want[i] = append(want[i], name)
					}
				}
			}
			equal(t, "parts", maps.Collect(p.Within(set)), want)
		}
	})
}
