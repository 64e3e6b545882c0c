package cluster

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/hwfit/hwfit/internal/resources"
	hwworkload "github.com/hwfit/hwfit/workload"
)

// hasLabelsOf reports whether a pod has the labels of a set. Any value will do for one that is generated.
func hasLabelsOf(pod *corev1.Pod, set *hwworkload.PodSet) bool {
	for key, want := range set.Template.Labels {
		got, ok := pod.Labels[key]
		isGenerated := strings.HasPrefix(want, "new-") || strings.Contains(want, "-xxxxx")
		if !ok || got != want && !isGenerated {
			return false
		}
	}
	return true
}

// comparePod lists how a pod differs from its set in what a scheduler or a quota reads.
func comparePod(pod *corev1.Pod, w *hwworkload.Workload, set *hwworkload.PodSet) (errs []error) {
	same := func(what string, got, want any) {
		if !equality.Semantic.DeepEqual(got, want) {
			errs = append(errs, fmt.Errorf("the pod %s has the %s %v, not %v", pod.Name, what, got, want))
		}
	}
	ours := &set.Template.Spec
	same("requests", requestsOf(&pod.Spec), requestsOf(ours))
	same("containers", containersOf(&pod.Spec), containersOf(ours))
	same("tolerations", tolerationsOf(&pod.Spec), tolerationsOf(ours))
	same("claims", claimsOf(&pod.Spec), claimsOf(ours))

	selector := maps.Clone(pod.Spec.NodeSelector)
	delete(selector, rack) // by which a group's pods follow their leader
	same("node selector", selector, ours.NodeSelector)

	unknown := maps.Clone(pod.Labels)
	maps.DeleteFunc(unknown, func(key, _ string) bool {
		_, known := set.Template.Labels[key]
		return known || slices.Contains(set.Varying, key)
	})
	same("further labels", unknown, map[string]string{})
	if !w.Owns(pod.Namespace, pod.Name, pod.Labels) {
		errs = append(errs, fmt.Errorf("the pod %s is not taken for the workload's", pod.Name))
	}
	return errs
}

func requestsOf(pod *corev1.PodSpec) map[corev1.ResourceName]int64 {
	amounts := map[corev1.ResourceName]int64{}
	requests, _ := resources.Requests(pod) // the drawn amounts are small
	for _, a := range requests {
		amounts[a.Name] = a.Milli
	}
	return amounts
}

func containersOf(pod *corev1.PodSpec) (names []string) {
	for _, c := range slices.Concat(pod.Containers, pod.InitContainers) {
		names = append(names, c.Name)
	}
	slices.Sort(names)
	return names
}

// tolerationsOf leaves out those that the API server adds.
func tolerationsOf(pod *corev1.PodSpec) (keys []string) {
	for _, t := range pod.Tolerations {
		if !strings.HasPrefix(t.Key, "node.kubernetes.io/") {
			keys = append(keys, t.Key)
		}
	}
	return keys
}

func claimsOf(pod *corev1.PodSpec) (names []string) {
	for _, v := range pod.Volumes {
		if v.PersistentVolumeClaim != nil || v.Ephemeral != nil {
			names = append(names, v.Name)
		}
	}
	return names
}

// compareGroups holds the pods that share a value of the group's label to its size.
func compareGroups(g hwworkload.Group, bySet [][]*corev1.Pod) error {
	size, sizes := 0, map[string]int{}
	for _, m := range g.Members {
		size += m.Count
		for _, pod := range bySet[m.Set] {
			sizes[pod.Labels[g.Label]]++
		}
	}
	for value, got := range sizes {
		if got != size {
			return fmt.Errorf("%d pods have %s=%s, not %d", got, g.Label, value, size)
		}
	}
	return nil
}
