package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hwfit/hwfit/internal/text"
	"github.com/hwfit/hwfit/validate/internal/live"
)

// gpuSoftware are the parts that make a node offer its GPUs, each of which waits for those
// before it. Their pods are known by words in their names.
var gpuSoftware = []struct {
	part  string
	words []string
}{
	{"Node Feature Discovery", []string{"node-feature-discovery", "nfd-"}},
	{"the driver", []string{"nvidia-driver", "gpu-driver", "driver-installer", "vgpu-manager"}},
	{"the container toolkit", []string{"container-toolkit"}},
	{"the device plugin", []string{"device-plugin"}},
	{"GPU Feature Discovery", []string{"gpu-feature-discovery"}},
	{"the MIG manager", []string{"mig-manager"}},
	{"the operator's validator", []string{"operator-validator"}},
	{"DCGM", []string{"nvidia-dcgm"}},
}

func checkGPUSoftware(c *Context) {
	isPendingOnGPUs := c.Object.PodsExist() && len(c.Trial.Failures) > 0 && c.Object.Sets[0].Request.Device != ""
	if !isPendingOnGPUs {
		return
	}
	device := c.Object.Sets[0].Request.Device
	lacksDevice := func(stuck *live.Stuck) bool {
		node := c.View.Fleet.Node(stuck.Node)
		return node != nil && node.Offers[device] == 0 && (node.IsGPU || !c.View.Fleet.Offers(device))
	}
	stuck := c.View.Live.Stuck()
	for _, software := range gpuSoftware {
		i := slices.IndexFunc(stuck, func(pod *live.Stuck) bool {
			isNamed := func(word string) bool { return strings.Contains(pod.Name, word) }
			return slices.ContainsFunc(software.words, isNamed) && lacksDevice(pod)
		})
		if i >= 0 {
			pod := stuck[i].Pod
			c.report("", text.Lines(
				fmt.Sprintf("%s offers no %s, and %s does not run there", pod.Node, device, software.part),
				c.stuckText(pod, pod.Namespace+"/"+pod.Name)+" is the first part of the GPU software that is stuck"),
				readEvents(pod))
			return
		}
	}
}
