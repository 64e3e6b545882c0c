package fleet

import (
	"fmt"
	"os"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/hwfit/hwfit/internal/proptest"
	"github.com/hwfit/hwfit/internal/text"
	"github.com/hwfit/hwfit/validate/internal/podspec"
)

func TestMain(m *testing.M) {
	proptest.Seed()
	os.Exit(m.Run())
}

func oneOf[T any](t *rapid.T, values ...T) T { return rapid.SampledFrom(values).Draw(t, "") }

func nodeNames(nodes []*Node) []string { return text.Each(nodes, (*Node).GetName) }

// TestNodesAgreeWithLists compares each question to Nodes with a walk over the nodes.
func TestNodesAgreeWithLists(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		nodes := make([]*Node, rapid.IntRange(1, 20).Draw(t, "nodes"))
		for i := range nodes {
			labels := map[string]string{corev1.LabelTopologyZone: oneOf(t, "a", "b", "c")}
			if rapid.Bool().Draw(t, "racked") {
				labels["rack"] = oneOf(t, "", "1", "2")
			}
			meta := metav1.ObjectMeta{Name: fmt.Sprintf("n%02d", i), Labels: labels}
			nodes[i] = NewNode(&corev1.Node{ObjectMeta: meta}, podspec.Catalog{})
		}
		ps, n := NodesOf(nodes), rapid.IntRange(1, len(nodes)).Draw(t, "n")
		same := func(what string, got, want []*Node) {
			if !slices.Equal(got, want) {
				t.Fatalf("%s: got %v, want %v", what, nodeNames(got), nodeNames(want))
			}
		}
		same("head", ps.Head(n), nodes[:n])
		same("after", ps.After(nodes[n-1]).Head(len(nodes)), nodes[n:])

		value, has := nodes[n-1].Labels["rack"]
		differs := func(n *Node) bool { own, ok := n.Labels["rack"]; return own != value || ok != has }
		alike := slices.DeleteFunc(slices.Clone(nodes), differs)
		got := ps.SplitBy("rack").Where(func(n *Node) bool { return !differs(n) })
		same("by", got.Head(got.Size()), alike)
		if ps.anyByLabel("rack", differs) != (len(alike) < len(nodes)) || got.Has(nodes[0].Name) == differs(nodes[0]) {
			t.Fatalf("some or has is wrong about %v", nodeNames(alike))
		}
	})
}
