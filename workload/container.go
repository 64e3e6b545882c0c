package workload

import (
	"maps"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/hwfit/hwfit/internal/quantity"
	"github.com/hwfit/hwfit/internal/resources"
)

// defaultContainer is the annotation by which a pod names its main container.
const defaultContainer = "kubectl.kubernetes.io/default-container"

func indexOf(containers []corev1.Container, name string) int {
	return slices.IndexFunc(containers, func(c corev1.Container) bool { return name != "" && c.Name == name })
}

// setMain makes the container at an index the main one. It does nothing for -1.
func (s *PodSet) setMain(i int) {
	if i < 0 || i >= len(s.Declared.Containers) {
		return
	}
	s.Main = i
	name := s.Declared.Containers[i].Name
	unique := indexOf(s.Declared.Containers[:i], name) < 0 && indexOf(s.Declared.Containers[i+1:], name) < 0
	s.Resources = itemAt(s.Spec.Child("containers"), "name", name, i, unique).Child("resources")
}

// WithMain returns s with one of its Rivals as the main container, for a caller
// that knows better.
func (s *PodSet) WithMain(rival int) PodSet {
	out := *s
	out.Rivals = nil
	out.setMain(rival)
	return out
}

// needMain makes the named container the main one, and adds it if the pod
// leaves it to a runtime or preset that we do not have. The set must own its
// Declared, as a merged one does, but need not own the containers.
func (s *PodSet) needMain(name string) {
	if indexOf(s.Declared.Containers, name) < 0 {
		s.Declared.Containers = with(s.Declared.Containers, corev1.Container{Name: name})
		s.Template.Spec.Containers = s.Declared.Containers
	}
	s.Rivals = nil
	s.setMain(indexOf(s.Declared.Containers, name))
}

// chooseMain makes the named container the main one. Failing that, it goes by
// the pod's annotation, the name "main", and at last the likeliest container.
func (b *builder) chooseMain(s *PodSet, name string) {
	containers := s.Declared.Containers
	for _, name := range [...]string{name, s.Template.Annotations[defaultContainer], "main"} {
		if i := indexOf(containers, name); i >= 0 {
			s.setMain(i)
			return
		}
	}
	best := 0
	if len(containers) > 1 {
		highest := -1
		for i := range containers {
			if rank := b.likelihood(&containers[i]); rank > highest {
				best, highest = i, rank
				s.Rivals = nil
			} else if rank == highest {
				s.Rivals = append(s.Rivals, i)
			}
		}
	}
	s.setMain(best)
}

var (
	sidecarName = regexp.MustCompile(`proxy|sidecar|exporter|envoy|router|fluent|promtail|filebeat|modelcar|` +
		`^transformer-container$|` +
		`(^|-)(logs?|logger|logging|metrics|otel|oauth2?|istio|linkerd|nginx|reloader|git-sync|vault|daprd)(-|$)`)
	serverName = regexp.MustCompile(`vllm|sglang|triton|ollama|jupyter|` +
		`(^|-)(tgi|llm|inference|predictor|trainer|notebook|model-server)(-|$)`)
	networkDevice = regexp.MustCompile(`rdma|roce|hca|mlnx|mellanox|sriov|hostdev|infiniband|/efa$`)
)

// likelihood ranks a container as the one that runs the model. Each sign
// outweighs all the later ones.
func (b *builder) likelihood(c *corev1.Container) (rank int) {
	for _, sign := range [...]bool{
		c.Name == b.name || !sidecarName.MatchString(c.Name),
		asksFor(c, func(name corev1.ResourceName) bool { return !networkDevice.MatchString(string(name)) }),
		asksForDevice(*c),
		c.Name == b.name,
		serverName.MatchString(c.Name),
	} {
		rank *= 2
		if sign {
			rank++
		}
	}
	return rank
}

func (s *PodSet) asksForDevice() bool {
	return slices.ContainsFunc(s.Declared.Containers, asksForDevice)
}

func asksForDevice(c corev1.Container) bool {
	return asksFor(&c, func(corev1.ResourceName) bool { return true })
}

// asksFor reports whether c asks for an extended resource that matches.
func asksFor(c *corev1.Container, matches func(corev1.ResourceName) bool) bool {
	for _, list := range [...]corev1.ResourceList{c.Resources.Requests, c.Resources.Limits} {
		for name, q := range list {
			if resources.IsExtended(name) && !q.IsZero() && matches(name) {
				return true
			}
		}
	}
	return false
}

// editMain returns the resources of Template's main container to change, leaving Declared as it is.
func (s *PodSet) editMain() corev1.ResourceRequirements {
	spec := &s.Template.Spec
	spec.Containers = slices.Clone(spec.Containers)
	own := &spec.Containers[s.Main].Resources
	own.Requests, own.Limits = cloned(own.Requests), cloned(own.Limits)
	return *own
}

// cloned is [maps.Clone], but never returns nil.
func cloned[M ~map[K]V, K comparable, V any](m M) M {
	out := make(M, len(m)+1)
	maps.Copy(out, m)
	return out
}

// fillDefaults gives the main container in Template the cpu and memory that it
// lacks, from a controller's stock configuration. It skips and returns those
// that would put a request above its limit: many clusters change the defaults,
// so that is no certain refusal.
func (s *PodSet) fillDefaults(requests, limits corev1.ResourceList) (skipped []corev1.ResourceName) {
	have := s.editMain()
	for _, name := range [...]corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory} {
		request, requested := have.Requests[name]
		limit, limited := have.Limits[name]
		if !requested {
			request = requests[name]
		}
		if !limited {
			limit = limits[name]
		}
		low, _ := quantity.Milli(request)
		high, _ := quantity.Milli(limit)
		if low > high && requested != limited {
			skipped = append(skipped, name)
			continue
		}
		have.Requests[name], have.Limits[name] = request, limit
	}
	return skipped
}

// with returns list and one more item, leaving list's array as it is.
func with[T any](list []T, item T) []T { return append(slices.Clip(list), item) }

// addContainer adds a container of the controller's to Template, unless the pod has one of that name.
func (s *PodSet) addContainer(c corev1.Container) {
	if spec := &s.Template.Spec; indexOf(spec.Containers, c.Name) < 0 {
		spec.Containers = with(spec.Containers, c)
	}
}

func (s *PodSet) addInitContainer(c corev1.Container) {
	if spec := &s.Template.Spec; indexOf(spec.InitContainers, c.Name) < 0 {
		spec.InitContainers = with(spec.InitContainers, c)
	}
}

// sized returns a container that a controller adds.
func sized(name string, requests, limits corev1.ResourceList) corev1.Container {
	return corev1.Container{Name: name, Resources: corev1.ResourceRequirements{Requests: requests, Limits: limits}}
}

func cpuAndMemory(cpu, memory string) corev1.ResourceList {
	return corev1.ResourceList{"cpu": resource.MustParse(cpu), "memory": resource.MustParse(memory)}
}
