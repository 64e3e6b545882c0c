package admission

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func (v *validator) containerNames(spec *corev1.PodSpec) {
	if len(spec.Containers) == 0 {
		v.add(field.Required(containersPath, "a pod needs at least one container"))
	}
	names := sets.New[string]()
	for c, at := range allContainers(spec) {
		at := at.Child("name")
		v.dnsLabel(at, c.Name)
		if c.Name != "" {
			v.unique(at, c.Name, names)
		}
	}
}

// unique refuses a name that is among the earlier ones, and adds it to them.
func (v *validator) unique(at *field.Path, name string, earlier sets.Set[string]) {
	if earlier.Has(name) {
		v.add(field.Duplicate(at, name))
	}
	earlier.Insert(name)
}

// references checks the fields that name a node, a class or a gate.
func (v *validator) references(spec *corev1.PodSpec) {
	if spec.NodeName != "" {
		v.objectName(specPath.Child("nodeName"), spec.NodeName)
		if len(spec.SchedulingGates) > 0 {
			v.add(field.Forbidden(specPath.Child("nodeName"), "a pod with scheduling gates cannot name its node"))
		}
	}
	if spec.PriorityClassName != "" {
		v.objectName(specPath.Child("priorityClassName"), spec.PriorityClassName)
	}
	if name := spec.RuntimeClassName; name != nil {
		v.objectName(specPath.Child("runtimeClassName"), *name)
	}
	if policy := spec.PreemptionPolicy; policy != nil {
		oneOf(v, specPath.Child("preemptionPolicy"), *policy, corev1.PreemptLowerPriority, corev1.PreemptNever)
	}
	gates := sets.New[string]()
	for i, gate := range spec.SchedulingGates {
		at := specPath.Child("schedulingGates").Index(i).Child("name")
		v.labelKey(at, gate.Name)
		v.unique(at, gate.Name, gates)
	}
}

// claims checks the pod's resource claims, and the containers' use of them.
func (v *validator) claims(spec *corev1.PodSpec) {
	declared := sets.New[string]()
	for i, claim := range spec.ResourceClaims {
		at := specPath.Child("resourceClaims").Index(i)
		v.dnsLabel(at.Child("name"), claim.Name)
		v.unique(at.Child("name"), claim.Name, declared)
		switch name, template := claim.ResourceClaimName, claim.ResourceClaimTemplateName; {
		case name != nil && template == nil:
			v.objectName(at.Child("resourceClaimName"), *name)
		case name == nil && template != nil:
			v.objectName(at.Child("resourceClaimTemplateName"), *template)
		default:
			v.invalid(at, claim.Name, "must have exactly one of resourceClaimName and resourceClaimTemplateName")
		}
	}
	for c, at := range allContainers(spec) {
		v.containerClaims(c, declared, at)
	}
}

func (v *validator) containerClaims(c *corev1.Container, declared sets.Set[string], at *field.Path) {
	used, names := sets.New[corev1.ResourceClaim](), sets.New[string]()
	for i, claim := range c.Resources.Claims {
		at := at.Child("resources", "claims").Index(i)
		if !declared.Has(claim.Name) {
			v.invalid(at.Child("name"), claim.Name, "must be the name of one of the pod's resourceClaims")
		}
		if claim.Request != "" {
			v.dnsLabel(at.Child("request"), claim.Request)
		}
		// The whole of a claim includes each of its requests.
		whole := corev1.ResourceClaim{Name: claim.Name}
		if used.HasAny(claim, whole) || claim == whole && names.Has(claim.Name) {
			v.add(field.Duplicate(at, claim.Name))
		}
		used.Insert(claim)
		names.Insert(claim.Name)
	}
}

type hostPorts = sets.Set[corev1.ContainerPort]

func (v *validator) ports(spec *corev1.PodSpec) {
	taken := hostPorts{}
	for i, c := range spec.Containers {
		for j, port := range c.Ports {
			at := containersPath.Index(i).Child("ports").Index(j)
			if spec.HostNetwork && isPort(port.HostPort) && port.HostPort != port.ContainerPort {
				v.invalid(at.Child("hostPort"), port.HostPort,
					"must equal containerPort, as the pod uses the host's network")
			}
			v.port(port, spec.HostNetwork, taken, at)
		}
	}
	for i, c := range spec.InitContainers {
		clear(taken) // each is checked alone
		for j, port := range c.Ports {
			v.port(port, spec.HostNetwork, taken, initContainersPath.Index(i).Child("ports").Index(j))
		}
	}
}

// port checks one port of a container, and adds what it takes of the host to taken.
func (v *validator) port(port corev1.ContainerPort, hostNetwork bool, taken hostPorts, at *field.Path) {
	const portRule = "must be from 1 to 65535"
	protocol := cmp.Or(port.Protocol, corev1.ProtocolTCP)
	oneOf(v, at.Child("protocol"), protocol, corev1.ProtocolSCTP, corev1.ProtocolTCP, corev1.ProtocolUDP)
	if !isPort(port.ContainerPort) {
		v.invalid(at.Child("containerPort"), port.ContainerPort, portRule)
	}
	if port.HostPort != 0 && !isPort(port.HostPort) {
		v.invalid(at.Child("hostPort"), port.HostPort, portRule)
	}
	host := corev1.ContainerPort{HostPort: port.HostPort, HostIP: port.HostIP, Protocol: protocol}
	if hostNetwork {
		host.HostPort = cmp.Or(port.HostPort, port.ContainerPort)
	}
	if host.HostPort != 0 && taken.Has(host) {
		v.invalid(at.Child("hostPort"), host.HostPort, "the pod takes this host port twice")
	}
	taken.Insert(host)
}

func isPort(n int32) bool { return 1 <= n && n <= 65535 }
