package validate

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/accel"
	"github.com/hwfit/hwfit/internal/resources"
)

func checkUnits(p *Pass) {
	for _, s := range p.PodSets {
		for c := range containers(s.written) {
			p.checkUnitsOf(s, c, "requests", c.Resources.Requests)
			p.checkUnitsOf(s, c, "limits", c.Resources.Limits)
		}
	}
}

func (p *Pass) checkUnitsOf(s *PodSet, c container, side string, list corev1.ResourceList) {
	for _, name := range [...]corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory, corev1.ResourceEphemeralStorage} {
		message, meant := resources.WrongUnit(name, list[name])
		if message == "" {
			continue
		}
		p.Report(Finding{
			Path: s.Path(c.amountPath(side, name)), Message: message,
			Fix: "write the unit that was meant, such as " + meant,
		})
	}
}

func checkRDMA(p *Pass) {
	for _, s := range p.PodSets {
		for c := range containers(s.written) {
			var found []corev1.ResourceName
			for name := range c.resources {
				if classify(name).GrantsAll && c.asks(name) > unit {
					found = append(found, name)
				}
			}
			slices.Sort(found)
			for _, name := range found {
				p.Report(Finding{
					Path:    s.Path(c.resourcePath(name)),
					Message: fmt.Sprintf("container %s asks for %d %s, but 1 already grants every NIC behind that name", c.Name, c.asks(name)/unit, name),
					Fix:     p.proved(s, askForOne(name)),
				})
			}
		}
	}
}

func checkSharedCount(p *Pass) {
	for _, s := range p.PodSets {
		name := s.request.device
		if s.request.count < 2 {
			continue
		}
		shared := p.fleet.devices()[name].shared
		// Each AMD partition and Neuron core is a device of its own, and several are of use.
		byName := isSlice(name) && classify(name).Vendor == accel.NVIDIA
		if !byName && (len(shared) == 0 || !p.mayUse(s, shared)) {
			continue
		}
		var whole pools
		if !byName {
			usable := s.eligible.where(func(n *node) bool { return n.offers[name] > 0 })
			shared, whole = usable.where(func(n *node) bool { return n.shared(name) }), usable.where(func(n *node) bool { return !n.shared(name) })
		}
		message := fmt.Sprintf("%s asks for %d %s", p.thePod(s), s.request.count, name)
		switch {
		case strings.Contains(string(name), "/mig-") || len(shared) > 0 && shared.first().device.Replicas < 2 && shared.first().device.Sharing == accel.MIG:
			message += ", which are MIG slices" + onNodes(shared) + ": they do not add up to a larger GPU, and have no peer-to-peer links"
		default:
			message += ", which are shares" + onNodes(shared) + ": they may all be of one card, bring no more memory or time, and the device plugin may refuse more than 1"
		}
		edits := selectOnly(whole, shared, "keep to whole GPUs with this nodeSelector")
		p.Report(Finding{Path: s.Path(hungriest(s.written, name).resourcePath(name)), Message: message, Fix: p.proved(s, append(edits, askForOne(name))...)})
	}
}

func onNodes(nodes pools) string {
	if len(nodes) == 0 {
		return ""
	}
	return " on " + namesOf(nodes)
}

func checkVisibility(p *Pass) {
	const variable = "NVIDIA_VISIBLE_DEVICES"
	for s := range p.whole {
		if s.src.PerNode || len(s.Pod.Spec.ResourceClaims) > 0 {
			continue // a node's own agents are meant to see all its GPUs
		}
		for c := range containers(s.written) {
			asked := c.asks(s.request.device) / unit
			for i, env := range c.Env {
				hides := slices.Contains([]string{"", "none", "void"}, env.Value)
				if env.Name != variable || env.ValueFrom != nil || hides && asked == 0 {
					continue
				}
				f := Finding{Path: s.Path(c.path() + ".env[" + strconv.Itoa(i) + "]"), Fix: "remove the variable; the device plugin sets it"}
				if f.Message = fmt.Sprintf("%s=%s in container %s can override the device plugin's choice of its %d %s", variable, env.Value, c.Name, asked, s.request.device); asked == 0 {
					f.Message = fmt.Sprintf("%s=%s lets container %s use GPUs that it does not ask for, which the scheduler gives to other pods too", variable, env.Value, c.Name)
					f.Fix = "ask for nvidia.com/gpu under limits, and remove the variable"
				}
				p.Report(f)
			}
			if sc := c.SecurityContext; asked > 0 && sc != nil && sc.Privileged != nil && *sc.Privileged {
				p.reportPrivileged(s, c, asked)
			}
		}
	}
}

func (p *Pass) reportPrivileged(s *PodSet, c container, asked int64) {
	var larger []string
	for name := range s.Placement.Nodes {
		if n := p.fleet.node(name); n.offers[s.request.device] > asked*unit && n.device.Count != 1 {
			larger = append(larger, name)
		}
	}
	if len(larger) > 0 {
		p.Report(Finding{
			Path:    s.Path(c.path() + ".securityContext.privileged"),
			Message: fmt.Sprintf("container %s is privileged, so it sees every GPU of %s, and not only its %d %s", c.Name, names(distinct(larger)), asked, s.request.device),
			Fix:     "grant the capabilities that it needs, such as IPC_LOCK, in place of privileged mode",
		})
	}
}
