// Package placementtest makes clusters and pods for tests and benchmarks.
//
// The drawn ones come from a small vocabulary, so that rules meet often, and
// hold only what an API server would accept.
package placementtest

import (
	"math/bits"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"
)

// Names that the drawn objects use.
const (
	GPU       corev1.ResourceName = "nvidia.com/gpu"
	hugePages corev1.ResourceName = "hugepages-2Mi"

	Host = corev1.LabelHostname
	Zone = corev1.LabelTopologyZone
	Rack = "rack"
)

var (
	namespaces = []string{"default", "default", "default", "team", "ghost"} // the last has no Namespace object
	images     = []string{"vllm:1", "torch", "torch:latest", "host:5000/proxy"}
	claims     = []string{"data", "cache"}

	draws = rapid.Uint64()
)

// upTo draws a number from 0 to n. rapid favours small numbers, which would
// leave most cases trivial, so the draw is scrambled. It still shrinks to 0.
func upTo(t *rapid.T, n int) int {
	high, _ := bits.Mul64((draws.Draw(t, "")+draws.Draw(t, "")*31)*0x9e3779b97f4a7c15, uint64(n)+1)
	return int(high)
}

func pick[T any](t *rapid.T, values ...T) T { return values[upTo(t, len(values)-1)] }

func oneIn(t *rapid.T, n int) bool { return upTo(t, n-1) == n-1 }

func several[T any](t *rapid.T, least, most int, draw func(*rapid.T) T) (values []T) {
	for range least + upTo(t, most-least) {
		values = append(values, draw(t))
	}
	return values
}

// sometimes draws from 1 to most values one time in n, and otherwise none.
func sometimes[T any](t *rapid.T, n, most int, draw func(*rapid.T) T) []T {
	if !oneIn(t, n) {
		return nil
	}
	return several(t, 1, most, draw)
}

// maybeSet adds one of some values under a key. "-" leaves the key out.
func maybeSet(t *rapid.T, labels map[string]string, key string, values ...string) {
	if value := pick(t, values...); value != "-" {
		labels[key] = value
	}
}

func maybeAdd(t *rapid.T, list corev1.ResourceList, name corev1.ResourceName, values ...string) {
	if value := pick(t, values...); value != "-" {
		list[name] = resource.MustParse(value)
	}
}

func podLabels(t *rapid.T) map[string]string {
	labels := map[string]string{}
	maybeSet(t, labels, "app", "a", "a", "b", "c", "-")
	maybeSet(t, labels, "rev", "-", "1", "2")
	return labels
}

func podSelector(t *rapid.T) *metav1.LabelSelector {
	switch upTo(t, 11) {
	case 9:
		return nil
	case 10:
		return &metav1.LabelSelector{}
	case 6, 7, 8, 11:
		return &metav1.LabelSelector{MatchExpressions: several(t, 1, 2, podRequirement)}
	}
	return &metav1.LabelSelector{MatchLabels: map[string]string{"app": pick(t, "a", "a", "b", "c")}}
}

func podRequirement(t *rapid.T) metav1.LabelSelectorRequirement {
	return pick(t,
		metav1.LabelSelectorRequirement{Key: "app", Operator: "In", Values: []string{"a", "b", "a"}},
		metav1.LabelSelectorRequirement{Key: "app", Operator: "NotIn", Values: []string{"b"}},
		metav1.LabelSelectorRequirement{Key: "app", Operator: "Exists"},
		metav1.LabelSelectorRequirement{Key: "tier", Operator: "DoesNotExist"},
		metav1.LabelSelectorRequirement{Key: "app", Operator: "DoesNotExist"},
	)
}
