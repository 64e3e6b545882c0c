package fleet

import (
	"fmt"
	"os"
	"slices"
	"strings"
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

		// Some of the nodes, so that a label is read beside the whole shape.
		some, rest := ps.After(nodes[n/3]), nodes[n/3+1:]
		value := nodes[n-1].Labels["rack"]
		differs := func(n *Node) bool { return !n.HasLabel("rack") || n.Labels["rack"] != value }
		got := some.WhereLabel("rack", func(own string) bool { return own == value })
		same("by", got.Head(got.Size()), slices.DeleteFunc(slices.Clone(rest), differs))
		if last := nodes[len(nodes)-1]; len(rest) > 0 && got.Has(last.Name) == differs(last) {
			t.Fatalf("Has is wrong about %s", last.Name)
		}

		witnesses := slices.DeleteFunc(slices.Clone(rest), func(n *Node) bool { return !n.HasLabel("rack") })
		byRack := func(a, b *Node) int { return strings.Compare(a.Labels["rack"], b.Labels["rack"]) }
		slices.SortStableFunc(witnesses, byRack)
		witnesses = slices.CompactFunc(witnesses, func(a, b *Node) bool { return byRack(a, b) == 0 })
		same("witnesses", some.Witnesses("rack"), witnesses)
	})
}
