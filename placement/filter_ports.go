package placement

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/internal/resources"
)

const everyAddress = "0.0.0.0"

type portNumber struct {
	number   int32
	protocol corev1.Protocol
}

func (p portNumber) String() string { return fmt.Sprintf("%d/%s", p.number, p.protocol) }

type hostPort struct {
	portNumber
	ip string
}

// hostPortsOf returns the ports that a pod holds for as long as it runs.
func hostPortsOf(spec *corev1.PodSpec) (ports []hostPort) {
	add := func(c *corev1.Container) {
		for i := range c.Ports {
			p := &c.Ports[i]
			number := p.HostPort
			if number == 0 && spec.HostNetwork {
				number = p.ContainerPort
			}
			if number > 0 {
				protocol := cmp.Or(p.Protocol, corev1.ProtocolTCP)
				ports = append(ports, hostPort{portNumber{number, protocol}, cmp.Or(p.HostIP, everyAddress)})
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

func (r *rules) clashesWith(want hostPort) bool {
	return slices.ContainsFunc(r.ports, func(p hostPort) bool {
		sameAddress := p.ip == want.ip || p.ip == everyAddress || want.ip == everyAddress
		return p.portNumber == want.portNumber && sameAddress
	})
}

func (e *evaluation) filterPorts() {
	for i, want := range e.q.ports {
		taken := e.newSet()
		for id := range e.portUsers.At(want.portNumber).All() {
			if t := &e.templates.Row(id).Value; t.clashesWith(want) {
				for n := range t.nodes.All() {
					taken.Add(n)
				}
			}
		}
		taken.And(e.all)
		e.reject(taken, func() Cause {
			port := want.String()
			return Cause{Kind: HostPort, Key: port, Rule: "host port " + port, Path: "spec.containers", index: i}
		})
	}
}
