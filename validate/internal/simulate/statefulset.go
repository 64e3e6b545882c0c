package simulate

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/validate/internal/live"
)

var statefulSet = schema.GroupKind{Group: "apps", Kind: "StatefulSet"}

// playStatefulSet first gives every ordinal a pod, and then replaces the old
// ones from the last down. It waits for each new pod before it goes on.
func (c *course) playStatefulSet() {
	controller := cmp.Or(c.trial.Object.Update.New, new(live.Controller))
	kept, old := c.byOrdinal(c.kept, controller), c.byOrdinal(c.old, controller)
	c.kept, c.old = nil, nil
	for _, i := range slices.Sorted(maps.Keys(kept)) {
		if pod := kept[i]; isPending(pod) {
			c.world.remove([]placement.Pod{pod}) // it is made again, so that it is explained like a new one
			delete(kept, i)
			c.hasWaited = true
		} else {
			c.kept = append(c.kept, pod)
			c.nodes = append(c.nodes, pod.Node)
		}
	}
	partition := controller.Spec.UpdateStrategy.RollingUpdate.Partition
	c.fillPartition(kept, old, min(partition, c.wanted(), mostCopies), controller.Spec.Ordinals.Start)
	goesOn := c.fillOrdinals(kept, old)

	for _, i := range slices.Backward(slices.Sorted(maps.Keys(old))) {
		switch pod, isSpared := old[i], controller.IsOnDelete() || i < partition; {
		case isSpared && !isPending(pod):
			c.kept = append(c.kept, pod)
			c.nodes = append(c.nodes, pod.Node)
		case isSpared || !goesOn:
			c.old = append(c.old, pod)
		default:
			c.world.stop([]placement.Pod{pod})
			goesOn = c.createAt(i, 1)
		}
	}
}

// byOrdinal counts from 0, and stops the pods that are past the count.
func (c *course) byOrdinal(pods []placement.Pod, controller *live.Controller) map[int]placement.Pod {
	byOrdinal := map[int]placement.Pod{}
	var surplus []placement.Pod
	for _, pod := range pods {
		n, err := strconv.Atoi(pod.Name[strings.LastIndex(pod.Name, "-")+1:])
		if i := n - controller.Spec.Ordinals.Start; err == nil && i >= 0 && i < c.wanted() {
			byOrdinal[i] = pod
		} else {
			surplus = append(surplus, pod)
		}
	}
	c.world.stop(surplus)
	return byOrdinal
}

// fillPartition gives the missing ordinals below the partition pods of the old template.
func (c *course) fillPartition(kept, old map[int]placement.Pod, partition, start int) {
	if len(old) == 0 {
		return
	}
	sample := c.world.index.Sample(old[slices.Min(slices.Collect(maps.Keys(old)))])
	for i := range partition {
		if sample == nil || kept[i].Name != "" || old[i].Name != "" {
			continue
		}
		name := c.trial.Object.Meta.Name + "-" + strconv.Itoa(start+i)
		c.world.wait(sample, name)
		c.world.Quota.Charge(sample, 1)
		c.world.schedule()
		own := OwnPods(c.trial.View, c.trial.Object, *c.world)
		if j := slices.IndexFunc(own, func(pod placement.Pod) bool { return pod.Name == name }); j >= 0 {
			old[i] = own[j]
		}
	}
}

// fillOrdinals creates the pods that are missing, and reports whether the controller goes on to update.
// In order, it gets no further than a pod that waits, and never replaces that one.
func (c *course) fillOrdinals(kept, old map[int]placement.Pod) bool {
	present := slices.Sorted(maps.Keys(kept))
	present = slices.AppendSeq(present, maps.Keys(old))
	slices.Sort(present)
	ordered, allRun, next := c.trial.Object.Workload.Ordered, true, 0
	for _, i := range append(present, c.wanted()) {
		allRun = c.createAt(next, i-next) && allRun
		pod, isOld := old[i]
		if ordered && (!allRun || isOld && isPending(pod)) {
			return false
		}
		next = i + 1
	}
	return allRun
}

// createAt creates the pods of some ordinals, and reports whether they all run.
func (c *course) createAt(ordinal, pods int) bool {
	if pods <= 0 {
		return true
	}
	before, waiting := len(c.nodes), c.waiting
	c.waiting = 0 // each keeps its own claims, so no other takes its turn
	c.create(pods, ordinal)
	c.waiting += waiting
	return len(c.nodes)-before == pods
}
