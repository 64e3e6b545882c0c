package state

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/hwfit/hwfit/internal/nodepool"
	"github.com/hwfit/hwfit/internal/proptest"
	"github.com/hwfit/hwfit/internal/text"
	"github.com/hwfit/hwfit/profile"
	"github.com/hwfit/hwfit/validate/internal/fleet"
)

func TestMain(m *testing.M) {
	proptest.Seed()
	os.Exit(m.Run())
}

// A model is what has been set, by name.
type model map[string]*corev1.Node

// change sets or deletes a node or a pool, in the store and in the model.
func (m model) change(t *rapid.T, s *Store) error {
	n := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("node", rapid.IntRange(0, 5).Draw(t, "node"))}}
	key := rapid.SampledFrom([]string{"", "a", "b"}).Draw(t, "key")
	if key == "" {
		delete(m, n.Name)
		return s.Delete(n)
	}
	n.Labels = map[string]string{key: "yes"}
	if size := rapid.IntRange(-3, 3).Draw(t, "size"); size > 0 {
		n.Annotations = map[string]string{nodepool.CountAnnotation: strconv.Itoa(size)}
		n.Spec.Taints = []corev1.Taint{{Key: "written", Effect: "NoSchedule"}} // so no live node is the pool's
	}
	m[n.Name] = n
	return s.Set(n, Origin{})
}

// keys returns the label key of each node, with the pools expanded.
func (m model) keys() map[string]string {
	keys := map[string]string{}
	for name, n := range m {
		size, err := strconv.Atoi(n.Annotations[nodepool.CountAnnotation])
		key := slices.Collect(maps.Keys(n.Labels))[0]
		if err != nil {
			keys[name] = key
		}
		for i := range size {
			keys[fmt.Sprintf("%s-%d", name, i+1)] = key
		}
	}
	return keys
}

// TestNodesFollowTheirHistory compares the fleet and the cluster with a plain map.
func TestNodesFollowTheirHistory(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, err := NewStore(profile.Options{}, "")
		m := model{}
		for range 30 {
			if err := errors.Join(err, m.change(t, s)); err != nil {
				t.Fatal(err)
			}
			if rapid.Bool().Draw(t, "more changes first") {
				continue
			}
			compare(t, s.View(), m.keys())
		}
	})
}

func compare(t *rapid.T, view *View, want map[string]string) {
	got := map[string]string{}
	keys := slices.DeleteFunc(slices.Clone(view.Fleet.Keys()), func(key string) bool { return len(key) > 1 })
	for _, key := range keys {
		for _, n := range view.Fleet.Values(key)["yes"] {
			got[n.Name] = key
		}
	}
	if !maps.Equal(got, want) || !slices.Equal(keys, text.Distinct(slices.Collect(maps.Values(want)))) {
		t.Fatalf("the nodes, with keys %v, are %v, want %v", keys, got, want)
	}
	names := slices.Sorted(maps.Keys(want))
	inFleet, inCluster := text.Each(view.Fleet.List, (*fleet.Node).GetName), view.Cluster.Nodes().Names()
	if !slices.Equal(inFleet, names) || !slices.Equal(inCluster, names) {
		t.Fatalf("the fleet has %v and the cluster %v, want %v", inFleet, inCluster, names)
	}
}

func TestAPoolNamedAsAnotherPoolsNodeLeavesThatNode(t *testing.T) {
	pool := func(name string) *corev1.Node {
		count := map[string]string{nodepool.CountAnnotation: "2"}
		return &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: count}}
	}
	s, err := NewStore(profile.Options{}, "")
	expect := func(change error, want ...string) {
		t.Helper()
		if got := s.View().Cluster.Nodes().Names(); change != nil || !slices.Equal(got, want) {
			t.Fatalf("the nodes are %v, with the error %v, want %v", got, change, want)
		}
	}
	expect(err)
	expect(s.Set(pool("gpu"), Origin{}), "gpu-1", "gpu-2")
	expect(s.Set(pool("gpu-2"), Origin{}), "gpu-1", "gpu-2", "gpu-2-1", "gpu-2-2")
	expect(s.Delete(pool("gpu-2")), "gpu-1", "gpu-2")
}
