package placement

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/internal/resources"
)

const everyAddress = "0.0.0.0"

func portName(p corev1.ContainerPort) string { return fmt.Sprintf("%d/%s", p.HostPort, p.Protocol) }

// hostPortsOf returns the ports that a pod holds for as long as it runs, with their defaults.
func hostPortsOf(spec *corev1.PodSpec) (ports []corev1.ContainerPort) {
	add := func(c *corev1.Container) {
		for i := range c.Ports {
			p := &c.Ports[i]
			number := p.HostPort
			if number == 0 && spec.HostNetwork {
				number = p.ContainerPort
			}
			if number > 0 {
				protocol, ip := cmp.Or(p.Protocol, corev1.ProtocolTCP), cmp.Or(p.HostIP, everyAddress)
				ports = append(ports, corev1.ContainerPort{HostPort: number, Protocol: protocol, HostIP: ip})
			}
		}
	}
	for i := range spec.InitContainers {
		if c := &spec.InitContainers[i]; resources.IsSidecar(c) {
			add(c)
		}
	}
	for i := range spec.Containers {
		add(&spec.Containers[i])
	}
	return ports
}

func (r *rules) clashesWith(want corev1.ContainerPort) bool {
	return slices.ContainsFunc(r.ports, func(p corev1.ContainerPort) bool {
		sameAddress := p.HostIP == want.HostIP || p.HostIP == everyAddress || want.HostIP == everyAddress
		return p.HostPort == want.HostPort && p.Protocol == want.Protocol && sameAddress
	})
}

func (e *evaluation) filterPorts() {
	for i, want := range e.q.ports {
		taken := e.newSet()
		for id := range e.portUsers.At(want.HostPort).All() {
			if t := &e.templates.Row(id).Value; t.clashesWith(want) {
				for n := range t.nodes.All() {
					taken.Add(n)
				}
			}
		}
		taken.And(e.all)
		e.reject(taken, func() Cause {
			port := portName(want)
			return Cause{Kind: HostPort, Key: port, Rule: "host port " + port, Path: "spec.containers", index: i}
		})
	}
}
