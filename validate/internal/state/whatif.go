package state

import (
	"maps"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/validate/internal/fleet"
	"github.com/hwfit/hwfit/validate/internal/live"
)

// A Change is something that is supposed of the nodes. It is the same as validate.Change.
type Change struct {
	Drain []string
	Add   map[string]int
}

// A Supposing is a store whose views have some changes made, in order. It follows the store.
type Supposing struct {
	*Store
	Changes []Change
}

// View returns the cluster as it would be. A node that has since gone is passed over.
func (s Supposing) View() *View {
	v := s.Store.View()
	for _, change := range s.Changes {
		v.IsSupposed = true
		for _, name := range slices.Sorted(maps.Keys(change.Add)) {
			v.addTwins(name, change.Add[name])
		}
		v.drain(change.Drain)
	}
	return v
}

// addTwins adds n nodes like one, each with the pods that belong to that node.
func (v *View) addTwins(name string, n int) {
	like := v.Fleet.Node(name)
	if like == nil {
		return
	}
	model, _ := v.Cluster.Node(name)
	residents := slices.DeleteFunc(model.Pods, func(pod placement.Pod) bool { return pod.Terminating || !stays(pod) })
	added := map[string]*fleet.Node{}
	for i := 1; len(added) < n; i++ {
		twin := like.Twin(name + "-new-" + strconv.Itoa(i))
		if v.Fleet.Node(twin.Name) != nil {
			continue
		}
		added[twin.Name] = twin
		_ = v.Cluster.Set(twin.Node) // its like was accepted
		v.Cluster.CopyDevices(name, twin.Name)
		for _, resident := range residents {
			if pod := v.Live.Replacement(resident); pod != nil {
				pod.Name += "-" + twin.Name
				_ = v.Cluster.Bind(pod, twin.Name) // likewise
			}
		}
	}
	v.Fleet = v.Fleet.With(added)
}

// stays reports whether a pod is a DaemonSet's or static, so that a drain leaves it.
func stays(pod placement.Pod) bool { return pod.Owner.Kind == "DaemonSet" || pod.Owner.Kind == "Node" }

// drain cordons nodes and evicts their pods. The replacements wait with the other pending pods.
func (v *View) drain(names []string) {
	drained := map[string]*fleet.Node{}
	v.Pending = slices.Clone(v.Pending)
	for _, name := range names {
		node := v.Fleet.Node(name)
		if node == nil {
			continue
		}
		drained[name] = node.Drained()
		_ = v.Cluster.Set(drained[name].Node) // it was accepted before
		held, _ := v.Cluster.Node(name)
		for _, pod := range slices.DeleteFunc(held.Pods, stays) {
			v.evict(pod)
		}
	}
	slices.SortFunc(v.Pending, (*live.Pending).Compare)
	v.Fleet = v.Fleet.With(drained)
}

func (v *View) evict(pod placement.Pod) {
	v.Cluster.Evict(pod.Namespace, pod.Name)
	replacement := v.Live.Replacement(pod)
	switch {
	case pod.Terminating: // it has its replacement already
	case replacement == nil:
		v.Lost = append(v.Lost, pod)
	default:
		for _, volume := range replacement.Spec.Volumes {
			if volume.Ephemeral != nil { // its claim goes with the pod
				claim := metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name + "-" + volume.Name}
				_ = v.Cluster.Delete(&corev1.PersistentVolumeClaim{ObjectMeta: claim}) // it is always accepted
			}
		}
		v.Pending = append(v.Pending, live.NewPending(replacement))
	}
}
