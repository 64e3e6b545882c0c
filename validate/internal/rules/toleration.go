package rules

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/accel"
	"github.com/hwfit/hwfit/internal/admission"
	"github.com/hwfit/hwfit/internal/text"
	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/validate/internal/fix"
	"github.com/hwfit/hwfit/validate/internal/podspec"
	"github.com/hwfit/hwfit/validate/internal/prepare"
)

func checkNeedlessToleration(c *Context, s *prepare.Set) {
	if s.Request.Any || s.Source.PerNode {
		return
	}
	for i, t := range s.Pod.Spec.Tolerations {
		message := c.admitsToGPUs(s, t)
		if message == "" {
			continue
		}
		if _, meant := c.View.Catalog.GPURequirement(s.Written); meant {
			break // it is the request that is missing
		}
		if i < len(s.Written.Spec.Tolerations) {
			c.reportOwnToleration(s, i, message)
		} else {
			c.reportAddedToleration(s, i, message)
		}
	}
}

// admitsToGPUs says how a toleration lets a pod without GPUs onto GPU nodes, or returns "".
func (c *Context) admitsToGPUs(s *prepare.Set, t corev1.Toleration) string {
	const format = "asks for no GPU but tolerates the taint %s, so it can take the CPU and memory of %s"
	if podspec.IsTransient(corev1.Taint{Key: t.Key}) {
		return "" // as are those that every pod is given
	}
	if !c.View.HasNodes() && c.View.Catalog.IsGPUTaint(corev1.Taint{Key: t.Key}) {
		return c.pod(s, format, t.Key, "GPU nodes")
	}
	for _, tainted := range c.View.Fleet.GPUTaints() {
		if podspec.Tolerates(t, tainted.Taint) && c.mayUse(s, tainted.Nodes) {
			return c.pod(s, format, tainted.Taint.ToString(), tainted.Nodes)
		}
	}
	return ""
}

func (c *Context) reportOwnToleration(s *prepare.Set, i int, message string) {
	advice := c.prove(s, fix.Edit{Text: "remove the toleration", Pod: func(pod *corev1.Pod) {
		pod.Spec.Tolerations = slices.Delete(pod.Spec.Tolerations, i, i+1)
	}})
	if advice == "" && !c.View.Fleet.HasPlain {
		return // it has nowhere else to go
	}
	vendor := c.View.Catalog.Resource(corev1.ResourceName(s.Pod.Spec.Tolerations[i].Key)).Vendor
	if ask := c.prove(s, fix.AskForGPU(c.View, s, cmp.Or(vendor, accel.NVIDIA))); ask != "" {
		advice = strings.TrimPrefix(text.Lines(advice, "or if it needs one, "+ask), "or ")
	}
	c.report(s.Path(podspec.TolerationPath(i)), message, advice)
}

// reportAddedToleration reports a toleration that admission gave to a pod without GPUs.
func (c *Context) reportAddedToleration(s *prepare.Set, index int, message string) {
	changes := s.Admission.Changes
	i := slices.IndexFunc(changes, func(c admission.Change) bool { return c.Field == podspec.TolerationPath(index) })
	if i < 0 || !c.View.Fleet.HasPlain {
		return
	}
	switch source := changes[i].Source; source.Kind {
	case "RuntimeClass": // it is the request that is missing
	case admission.KindExtendedResources:
		name, path := corev1.ResourceName(s.Pod.Spec.Tolerations[index].Key), "spec"
		for container := range podspec.Containers(s.Written) {
			if container.Mentions(name) {
				path = container.RequestPath(name)
			}
		}
		why := fmt.Sprintf("this platform adds the toleration to a pod that names %s, even with the amount 0", name)
		c.report(s.Path(path), text.Lines(message, why), c.prove(s, fix.DropResource(name)))
	default:
		c.report(s.Path("spec"), text.Lines(message, source.String()+" adds the toleration"), "")
	}
}

func checkExpiry(c *Context, s *prepare.Set) {
	for i, t := range s.Written.Spec.Tolerations {
		if t.TolerationSeconds != nil && !podspec.IsTransient(corev1.Taint{Key: t.Key}) {
			c.reportExpiry(s, i)
		}
	}
}

// reportExpiry reports the first node of a set on which a toleration runs out.
func (c *Context) reportExpiry(s *prepare.Set, i int) {
	tolerations := s.Written.Spec.Tolerations
	for _, name := range slices.Sorted(maps.Keys(c.outcome(s).Nodes)) {
		for _, taint := range c.Trial.Node(name).Spec.Taints {
			// The first toleration that matches is the one that counts.
			counts := podspec.Tolerates(tolerations[i], taint) && !placement.Tolerates(tolerations[:i], taint)
			if !counts || taint.Effect != corev1.TaintEffectNoExecute || !podspec.IsTolerable(taint) {
				continue
			}
			forGood := func(pod *corev1.Pod) { pod.Spec.Tolerations[i].TolerationSeconds = nil }
			c.report(s.Path(podspec.TolerationPath(i)+".tolerationSeconds"),
				c.pod(s, "is placed on %s and evicted after %d seconds, by the taint %s",
					name, *tolerations[i].TolerationSeconds, taint.ToString()),
				c.prove(s, fix.Edit{Text: "remove tolerationSeconds", Pod: forGood}))
			return
		}
	}
}
