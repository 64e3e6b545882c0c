package rules

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/accel"
	"github.com/hwfit/hwfit/internal/text"
	"github.com/hwfit/hwfit/validate/internal/fleet"
	"github.com/hwfit/hwfit/validate/internal/podspec"
	"github.com/hwfit/hwfit/validate/internal/prepare"
	"github.com/hwfit/hwfit/validate/internal/state"
)

// faults returns those of the pools, if the call reports any.
func (c *Context) faults() fleet.Faults {
	if c.Pools == nil {
		return fleet.Faults{}
	}
	return c.View.Fleet.Faults()
}

// reportPools reports each pool with a fault that bears on the workload.
func (c *Context) reportPools(
	pools []fleet.Group, bearsOn func(*prepare.Set, fleet.Nodes) bool, describe func(fleet.Nodes) Report,
) {
	for i := range pools {
		pool, index := &pools[i], c.Object.Input.Index
		// Whoever comes first in the call is where the finding points, so only later ones may skip it.
		if first, ok := c.Pools.Load(pool); ok && first.(int) < index {
			continue
		}
		if slices.ContainsFunc(c.Object.Sets, func(s *prepare.Set) bool { return bearsOn(s, pool.Nodes) }) {
			c.Pools.Store(pool, index)
			n := pool.Nodes.First()
			c.ClusterReports = append(c.ClusterReports, ClusterReport{
				Object: "Node/" + n.Name, Ignore: n.Annotations[state.IgnoreAnnotation],
				Report: func() Report { return describe(pool.Nodes) },
			})
		}
	}
}

func checkTaintEffects(c *Context) {
	always := func(*prepare.Set, fleet.Nodes) bool { return true }
	c.reportPools(c.faults().BadTaint, always, func(nodes fleet.Nodes) Report {
		i := nodes.First().BadTaint()
		taint := nodes.First().Spec.Taints[i]
		const format = "%s the taint %s with the effect %q, which keeps no pod off"
		return Report{
			fmt.Sprintf("spec.taints[%d].effect", i), fmt.Sprintf(format, nodes.Have(), taint.Key, taint.Effect),
			"write NoSchedule, PreferNoSchedule or NoExecute",
		}
	})
}

func checkUntainted(c *Context) {
	if !c.View.Fleet.HasPlain {
		return // the other pods have nowhere else to go
	}
	c.reportPools(c.faults().Untainted, c.mayCrowd, func(nodes fleet.Nodes) Report {
		device := nodes.First().GPUs[0]
		taint := string(device) + "=present:NoSchedule"
		if nodes.First().Device.Vendor == accel.NVIDIA {
			taint = "nvidia.com/gpu=present:NoSchedule" // the one that NVIDIA's own pods tolerate
		}
		const effect = "so pods that need no GPU can take the CPU and memory there"
		message := fmt.Sprintf("%s %s but no NoSchedule taint, %s", nodes.Have(), device, effect)
		advice := "taint the pool with " + taint + ", once its GPU pods tolerate that"
		return Report{"spec.taints", message, text.Lines(advice, nodes.Command("taint node", taint))}
	})
}

// mayCrowd reports whether a set's pods may use untainted nodes. Where a preference
// keeps those that need no GPU away, they count only if they land there.
func (c *Context) mayCrowd(s *prepare.Set, nodes fleet.Nodes) bool {
	isSoft := func(t corev1.Taint) bool { return t.Effect == corev1.TaintEffectPreferNoSchedule }
	avoids := func(r podspec.Requirement) bool { return r.Site == podspec.InPreferred && !r.NeedsKey() }
	softTaint := slices.ContainsFunc(nodes.First().Spec.Taints, isSoft)
	switch {
	case s.Source.PerNode:
		return false
	case !s.Request.Any && (softTaint || slices.ContainsFunc(c.ownAffinity(s), avoids)):
		return slices.ContainsFunc(slices.Collect(maps.Keys(c.outcome(s).Nodes)), nodes.Has)
	}
	return !softTaint && c.mayUse(s, nodes)
}

func checkUnlabelled(c *Context) {
	asks := func(s *prepare.Set, nodes fleet.Nodes) bool {
		return slices.Contains(nodes.First().GPUs, s.Request.Device)
	}
	c.reportPools(c.faults().Unlabelled, asks, func(nodes fleet.Nodes) Report {
		advice := "run GPU Feature Discovery there, or set the label nvidia.com/gpu.product"
		if nodes.First().Device.Vendor == accel.AMD {
			advice = "run AMD's node labeller there, or set the label amd.com/gpu.product-name"
		}
		message := fmt.Sprintf("%s %s but no label that names the model, so a selector cannot ask for the model",
			nodes.Have(), nodes.First().GPUs[0])
		return Report{"metadata.labels", message, advice}
	})
}

func checkNotOffered(c *Context) {
	if c.View.HasAny("DeviceClass") || c.View.HasAny("ResourceSlice") {
		return // a DRA driver offers devices elsewhere than on the node
	}
	wantsGPU := func(s *prepare.Set, _ fleet.Nodes) bool { return s.Request.Device != "" }
	c.reportPools(c.faults().NoneOffered, wantsGPU, func(nodes fleet.Nodes) Report {
		vendor := cmp.Or(string(nodes.First().Device.Vendor), "GPU")
		advice := "check that the " + vendor + " driver and device plugin run there, and tolerate the node's taints"
		return Report{"status.allocatable", nodes.NoneOfferedText(), advice}
	})
	c.reportPools(c.faults().Degraded, wantsGPU, func(nodes fleet.Nodes) Report {
		first := nodes.First()
		message := first.LostText(first.LostDevice())
		if nodes.Size() > 1 {
			message += "\n" + nodes.After(first).Have() + " lost devices too"
		}
		return Report{"status.allocatable", message, "read the device plugin's log on the node"}
	})
}
