package workload

import (
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
)

func refineKnative(b *builder) {
	b.findMisplaced(specAt)
	for _, s := range b.sets {
		b.findMisplaced(templateAt)
		serves := func(c corev1.Container) bool { return len(c.Ports) > 0 }
		if i := slices.IndexFunc(s.Declared.Containers, serves); i >= 0 {
			s.Rivals = nil
			s.setMain(i)
		}
		pod := &s.Template.Spec
		pod.Containers = withNames(pod.Containers, "user-container")
		pod.InitContainers = withNames(pod.InitContainers, "init-container")
		if b.Kind.Kind == "Service" {
			s.label("serving.knative.dev/service", b.name)
		}
		b.asDeployment(s, nil)
	}
}

// withNames returns a copy of some containers in which all have a name.
func withNames(containers []corev1.Container, prefix string) []corev1.Container {
	containers = slices.Clone(containers)
	for i := range containers {
		switch c := &containers[i]; {
		case c.Name != "":
		case len(containers) == 1:
			c.Name = prefix
		default:
			c.Name = prefix + "-" + strconv.Itoa(i)
		}
	}
	return containers
}
