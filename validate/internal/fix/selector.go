package fix

import (
	"fmt"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/hwfit/hwfit/accel"
	"github.com/hwfit/hwfit/internal/text"
	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/validate/internal/fleet"
	"github.com/hwfit/hwfit/validate/internal/podspec"
)

// Replace puts another requirement in the place of one.
func Replace(r, by podspec.Requirement, cost int, sentence string) Edit {
	return Edit{Cost: cost, Text: sentence, Snippet: by.YAML(), Pod: func(pod *corev1.Pod) { r.ReplaceIn(pod, by) }}
}

// Remove takes a requirement out.
func Remove(r podspec.Requirement, cost int) Edit {
	return OfPod(cost, fmt.Sprintf("remove %s from the %s", r, r.Site), func(pod *corev1.Pod) { r.ReplaceIn(pod) })
}

// AddSelector adds an entry to the nodeSelector, unless that has the key.
func AddSelector(key, value, sentence string) Edit {
	return Edit{Cost: Modest, Text: sentence, Snippet: podspec.EntryYAML(key, value), Pod: func(pod *corev1.Pod) {
		pod.Spec.NodeSelector = labels.Merge(labels.Set{key: value}, pod.Spec.NodeSelector)
	}}
}

// SelectOnly returns the edit that selects wanted and not avoid, if a label does.
// The sentence speaks of a nodeSelector.
func SelectOnly(wanted, avoid fleet.Nodes, sentence string) []Edit {
	r, ok := fleet.Separator(wanted, avoid)
	switch {
	case !ok:
		return nil
	case r.Site == podspec.InSelector:
		return []Edit{AddSelector(r.Key, r.Values[0], sentence)}
	}
	sentence = strings.Replace(sentence, "nodeSelector", "required node affinity", 1)
	return []Edit{{Cost: Modest, Text: sentence, Snippet: r.YAML(), Pod: r.AddTo}}
}

// CompareInMiB turns a size that a requirement compares with into the unit of the label.
func CompareInMiB(catalog podspec.Catalog, r podspec.Requirement) []Edit {
	mib, ok := podspec.Mebibytes(r.Values[0])
	value := strconv.FormatInt(mib, 10)
	labelInMiB := catalog.Meaning(r).Role == accel.RoleMemory && !strings.HasSuffix(r.Key, "vram")
	if !ok || !labelInMiB || value == r.Values[0] {
		return nil
	}
	return []Edit{Replace(r, r.With(r.Key, value), Correction, "compare with a number of MiB")}
}

// Unpin leaves the choice of a node to the scheduler.
func Unpin() Edit {
	return OfPod(Modest, "remove nodeName", func(pod *corev1.Pod) { pod.Spec.NodeName = "" })
}

// Tolerate adds the tolerations for some taints.
func Tolerate(catalog podspec.Catalog, taints []corev1.Taint) Edit {
	tolerate := func(tolerations []corev1.Toleration) []corev1.Toleration {
		for _, t := range taints {
			if !placement.Tolerates(tolerations, t) {
				tolerations = append(tolerations, catalog.TolerationFor(t))
			}
		}
		return tolerations
	}
	items := text.Each(tolerate(nil), func(t corev1.Toleration) string { return "- " + podspec.TolerationYAML(t) })
	return Edit{
		Cost: Correction, Text: text.Pick(len(items), "add this toleration", "add these tolerations"),
		Snippet: text.Lines(items...),
		Pod:     func(pod *corev1.Pod) { pod.Spec.Tolerations = tolerate(pod.Spec.Tolerations) },
	}
}
