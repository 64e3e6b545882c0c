package fix

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/hwfit/hwfit/accel"
	"github.com/hwfit/hwfit/internal/resources"
	"github.com/hwfit/hwfit/internal/text"
	"github.com/hwfit/hwfit/validate/internal/podspec"
	"github.com/hwfit/hwfit/validate/internal/prepare"
	"github.com/hwfit/hwfit/validate/internal/state"
)

// EachContainer returns the change of a pod that makes one to each container.
func EachContainer(change func(podspec.Container)) func(*corev1.Pod) {
	return func(pod *corev1.Pod) {
		for c := range podspec.Containers(pod) {
			change(c)
		}
	}
}

// DropResource removes a resource from every container.
func DropResource(name corev1.ResourceName) Edit {
	sentence := "remove " + string(name) + " from the requests and limits"
	return OfPod(Drastic, sentence, EachContainer(func(c podspec.Container) { c.Drop(name) }))
}

// RenameResource asks for as much of another resource. The note says what that gives up.
func RenameResource(from, to corev1.ResourceName, cost int, note string) Edit {
	sentence := fmt.Sprintf("ask for %s in place of %s", to, from)
	if note != "" {
		sentence += " (" + note + ")"
	}
	return OfPod(cost, sentence, EachContainer(func(c podspec.Container) {
		if n := c.Request(from); n > 0 {
			c.Drop(from)
			c.SetRequest(to, resources.Quantity(to, n))
		}
	}))
}

// AskForOne lowers every request for a resource to 1.
func AskForOne(name corev1.ResourceName) Edit {
	return Edit{Text: "ask for 1", Snippet: podspec.EntryYAML(name, "1"), Pod: EachContainer(func(c podspec.Container) {
		if c.Request(name) > podspec.Unit {
			c.SetRequest(name, resource.MustParse("1"))
		}
	})}
}

// AskForGPU gives the main container of a set one of a vendor's GPUs.
func AskForGPU(view *state.View, s *prepare.Set, vendor accel.Vendor) Edit {
	name := cmp.Or(s.Request.Device, corev1.ResourceName(vendor+".com/gpu"))
	offered := view.Fleet.ResourceNames(func(other corev1.ResourceName) bool {
		r := view.Catalog.Resource(other)
		return r.IsDevice() && r.Vendor == vendor
	})
	if !view.Fleet.Offers(name) && len(offered) > 0 {
		name = corev1.ResourceName(offered[len(offered)-1])
	}
	main := max(s.Source.Main, 0)
	return Edit{
		Cost: Small, Text: "ask for a GPU under the limits of container " + s.Written.Spec.Containers[main].Name,
		Snippet: podspec.EntryYAML(name, "1"),
		Pod: func(pod *corev1.Pod) {
			podspec.Container{Container: &pod.Spec.Containers[main]}.SetRequest(name, resource.MustParse("1"))
		},
	}
}

// DeclineDefault keeps a LimitRange from giving a device to some containers.
func DeclineDefault(name corev1.ResourceName, containers []string, limitRange string) Edit {
	return Edit{
		Cost: Correction, Snippet: podspec.EntryYAML(name, "0"),
		Text: fmt.Sprintf("give container %s this limit (or make it the default and defaultRequest of %s)",
			text.Names(containers), limitRange),
		Pod: EachContainer(func(c podspec.Container) {
			if slices.Contains(containers, c.Name) {
				c.SetRequest(name, resource.MustParse("0"))
			}
		}),
	}
}
