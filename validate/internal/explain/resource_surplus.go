package explain

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/hwfit/hwfit/internal/resources"
	"github.com/hwfit/hwfit/validate/internal/fix"
	"github.com/hwfit/hwfit/validate/internal/fleet"
	"github.com/hwfit/hwfit/validate/internal/podspec"
)

// surplusRemedies take a resource from containers that were not meant to have it.
func (d *diagnosis) surplusRemedies(name corev1.ResourceName) (edits []fix.Edit) {
	if name == corev1.ResourceCPU {
		return d.millicoreRemedies()
	}
	if !resources.IsExtended(name) {
		return nil
	}
	var defaulted, asking []string
	var limitRange string
	for c := range podspec.Containers(d.pod) {
		switch source, ok := d.defaultedBy(c, name); {
		case c.Request(name) == 0:
		case ok:
			defaulted = append(defaulted, c.Name)
			limitRange = source.String()
		case c.IsLongRunning():
			asking = append(asking, c.Name)
		}
	}
	if len(defaulted) > 0 {
		edits = append(edits, fix.DeclineDefault(name, defaulted, limitRange))
	}
	if len(asking) < 2 {
		return edits
	}
	main := asking[0]
	if i := d.set.Source.Main; i >= 0 && slices.Contains(asking, d.pod.Spec.Containers[i].Name) {
		main = d.pod.Spec.Containers[i].Name
	}
	sentence := fmt.Sprintf("ask for %s in container %s alone", name, main)
	alone := fix.OfPod(fix.Small, sentence, fix.EachContainer(func(c podspec.Container) {
		if c.Name != main && slices.Contains(asking, c.Name) {
			c.Drop(name)
		}
	}))
	const loss = "containers cannot share a device, so the others get none"
	return append(append(edits, d.sidecarRemedies(name)...), alone.GivingUp(loss))
}

// sidecarRemedies have an init container hand its devices on to the others.
func (d *diagnosis) sidecarRemedies(name corev1.ResourceName) (edits []fix.Edit) {
	for sidecar := range podspec.Containers(d.written) {
		if !sidecar.IsSidecar() || sidecar.Request(name) == 0 {
			continue
		}
		sentence := "if the init container " + sidecar.Name + " ends by itself, remove its restartPolicy"
		edits = append(edits, fix.OfPod(fix.Small, sentence, func(pod *corev1.Pod) {
			if c, ok := podspec.Named(pod, sidecar.Name); ok {
				c.RestartPolicy = nil
			}
		}))
	}
	return edits
}

// millicoreRemedies are for "cpu: 500", where "500m" was meant.
func (d *diagnosis) millicoreRemedies() []fix.Edit {
	const cpu = corev1.ResourceCPU
	cores := podspec.TopRequester(d.written, cpu).Request(cpu) / podspec.Unit
	comesNear := func(n *fleet.Node) bool { return n.Offers[cpu] > cores*podspec.Unit/2 }
	if cores < 100 || cores%50 != 0 || d.view.Fleet.All().Any(comesNear) {
		return nil
	}
	return []fix.Edit{{
		Cost: fix.Correction, Text: "write millicores with their m", Snippet: fmt.Sprintf("cpu: %dm", cores),
		Pod: func(pod *corev1.Pod) {
			podspec.TopRequester(pod, cpu).SetRequest(cpu, *resource.NewMilliQuantity(cores, resource.DecimalSI))
		},
	}}
}
