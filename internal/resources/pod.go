package resources

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hwfit/hwfit/internal/quantity"
)

// The scheduler ranks nodes as if a container with no CPU or memory request
// asked for a little. [Scheduled] gives those totals under these names.
const (
	RankedCPU    corev1.ResourceName = "ranked cpu"
	RankedMemory corev1.ResourceName = "ranked memory"
)

var rankedDefaults = [...]struct {
	real, ranked corev1.ResourceName
	milli        int64
}{
	{corev1.ResourceCPU, RankedCPU, 100},
	{corev1.ResourceMemory, RankedMemory, 200 << 20 * 1000},
}

// Requests returns what a new pod requests in all. A limit stands in for a
// missing request. The error is a [*field.Error] for a quantity out of range.
func Requests(spec *corev1.PodSpec) (_ List, err error) {
	r := reader{spec: spec, err: &err}
	total := r.requests(make(List, 0, 4))
	return total, err
}

// Held is [Requests] for a running pod, which during a resize holds the largest
// of what it asks for, was granted, and has.
func Held(pod *corev1.Pod) (_ List, err error) {
	r := reader{spec: &pod.Spec, status: &pod.Status, err: &err}
	total := r.requests(make(List, 0, 4))
	return total, err
}

// Scheduled is [Requests], or with a status [Held], and adds [RankedCPU] and
// [RankedMemory]. It uses buf's storage.
func Scheduled(buf List, spec *corev1.PodSpec, status *corev1.PodStatus) (_ List, err error) {
	r := reader{spec: spec, status: status, ranked: true, err: &err}
	total := r.requests(buf[:0])
	return total, err
}

// Limits returns the total of a pod's limits.
func Limits(spec *corev1.PodSpec) (_ List, err error) {
	r := reader{spec: spec, err: &err}
	total := r.containers(make(List, 0, 4), limited)
	if spec.Resources != nil {
		total = total.replace(r.podLevel(nil, spec.Resources.Limits, "spec.resources.limits"))
	}
	for _, a := range r.read(nil, spec.Overhead, at{path: "spec.overhead"}) {
		// Overhead does not put a limit on what has none.
		if limit, _ := total.Get(a.Name); limit > 0 {
			total = total.add(List{a})
		}
	}
	return total, err
}

// A source is one of the places that give a container's resources.
type source int

const (
	requested source = iota // the spec's requests
	limited                 // the spec's limits
	allocated               // what the kubelet granted
	actual                  // what the runtime has applied
)

// A reader adds up one pod, and notes the first error.
type reader struct {
	spec       *corev1.PodSpec
	status     *corev1.PodStatus // nil for a new pod
	ranked     bool
	infeasible bool   // the spec asks for a resize that will never happen
	err        *error // a pointer, because returning a field would move the spec to the heap
}

func (r *reader) requests(total List) List {
	total = r.containers(total, requested)
	podLevel := r.podRequests(total)
	if r.status != nil {
		total, podLevel = r.resized(total, podLevel)
	}
	total = total.replace(r.rank(podLevel, false))
	total = total.add(r.rank(r.read(nil, r.spec.Overhead, at{path: "spec.overhead"}), false))

	if r.ranked && len(podLevel) > 0 {
		// A pod with pod-level requests is ranked by what it really holds of
		// each resource that it names at all.
		for _, d := range rankedDefaults {
			if milli, ok := total.Get(d.real); ok {
				total = total.replace(List{{d.ranked, milli}})
			}
		}
	}
	return total
}

// podRequests returns the pod-level requests, defaulted from the containers' total and from limits.
func (r *reader) podRequests(total List) List {
	pod := r.spec.Resources
	if pod == nil || len(pod.Requests)+len(pod.Limits) == 0 {
		return nil
	}
	requests := r.podLevel(nil, pod.Requests, "spec.resources.requests")
	for _, a := range total {
		if a.Name == corev1.ResourceCPU || a.Name == corev1.ResourceMemory {
			requests = requests.fill(List{a})
		}
	}
	requests = requests.fill(r.podLevel(nil, pod.Limits, "spec.resources.limits"))
	hugePages := slices.DeleteFunc(r.containers(nil, limited), func(a Amount) bool { return !IsHugePages(a.Name) })
	return requests.fill(hugePages)
}

// resized raises the containers' total and the pod-level requests to what the
// status reports.
func (r *reader) resized(total, podLevel List) (List, List) {
	status := r.status
	for i := range status.Conditions {
		if c := &status.Conditions[i]; c.Type == corev1.PodResizePending {
			r.infeasible = c.Reason == corev1.PodReasonInfeasible
			break
		}
	}
	if r.infeasible {
		total = total[:0]
	}
	var buf [8]Amount
	switch {
	case status.AllocatedResources != nil && status.Resources != nil && status.Resources.Requests != nil:
		granted := r.read(buf[:0], status.AllocatedResources, at{path: "status.allocatedResources"})
		applied := r.read(nil, status.Resources.Requests, at{path: "status.resources.requests"})
		total = total.atLeast(r.rank(granted.atLeast(applied), false))
	case r.infeasible || len(status.ContainerStatuses)+len(status.InitContainerStatuses) > 0:
		total = total.atLeast(r.containers(buf[:0], allocated))
		total = total.atLeast(r.containers(buf[:0], actual))
	}
	if len(podLevel) > 0 && status.Resources != nil {
		if r.infeasible {
			podLevel = podLevel[:0]
		}
		podLevel = podLevel.atLeast(r.podLevel(buf[:0], status.Resources.Requests, "status.resources.requests"))
		podLevel = podLevel.atLeast(r.podLevel(buf[:0], status.AllocatedResources, "status.allocatedResources"))
	}
	return total, podLevel
}

// containers returns the most that the pod's containers need at one time:
// while an init container runs beside the sidecars before it, or once all the
// others have started.
func (r *reader) containers(total List, from source) List {
	var buf, peakBuf [8]Amount
	peak := List(peakBuf[:0])
	for i := range r.spec.InitContainers {
		c := &r.spec.InitContainers[i]
		own := r.container(buf[:0], c, from, at{path: "spec.initContainers", index: i})
		if IsSidecar(c) {
			total = total.add(own)
		} else {
			peak = peak.atLeast(own.add(total))
		}
	}
	for i, c := range r.spec.Containers { // the copy fetches all of a container from memory at once
		total = total.add(r.container(buf[:0], &c, from, at{path: "spec.containers", index: i}))
	}
	return total.atLeast(peak)
}

func (r *reader) container(own List, c *corev1.Container, from source, where at) List {
	if from == limited {
		return r.read(own, c.Resources.Limits, where.in("resources.limits"))
	}
	if from != requested {
		status, where := r.containerStatus(c.Name)
		switch {
		case status != nil && from == actual && status.Resources != nil && status.Resources.Requests != nil:
			return r.rank(r.read(own, status.Resources.Requests, where.in("resources.requests")), true)
		case status != nil && status.AllocatedResources != nil:
			return r.rank(r.read(own, status.AllocatedResources, where.in("allocatedResources")), true)
		case r.infeasible:
			return r.rank(own, true)
		}
	}
	own = r.read(own, c.Resources.Requests, where.in("resources.requests"))
	return r.rank(r.read(own, c.Resources.Limits, where.in("resources.limits")), true)
}

func (r *reader) containerStatus(name string) (*corev1.ContainerStatus, at) {
	named := func(s corev1.ContainerStatus) bool { return s.Name == name }
	if i := slices.IndexFunc(r.status.ContainerStatuses, named); i >= 0 {
		return &r.status.ContainerStatuses[i], at{path: "status.containerStatuses", index: i}
	}
	if i := slices.IndexFunc(r.status.InitContainerStatuses, named); i >= 0 {
		return &r.status.InitContainerStatuses[i], at{path: "status.initContainerStatuses", index: i}
	}
	return nil, at{}
}

// rank repeats CPU and memory under their ranked names.
func (r *reader) rank(l List, withDefaults bool) List {
	if !r.ranked {
		return l
	}
	for i := range rankedDefaults {
		d := &rankedDefaults[i]
		if milli, ok := l.Get(d.real); ok {
			l = append(l, Amount{d.ranked, milli})
		} else if withDefaults {
			l = append(l, Amount{d.ranked, d.milli})
		}
	}
	return l
}

func (r *reader) podLevel(l List, list corev1.ResourceList, path string) List {
	return slices.DeleteFunc(r.read(l, list, at{path: path}), func(a Amount) bool { return !IsPodLevel(a.Name) })
}

// read appends the resources of list that l does not name yet.
func (r *reader) read(l List, list corev1.ResourceList, where at) List {
	if len(list) == 0 {
		return l
	}
	known := l
	var worst *field.Error
	for name, q := range list {
		if known.index(name) >= 0 {
			continue
		}
		milli, err := quantity.Milli(q)
		// Of several errors the first by name is kept, so that it is the same on every run.
		if err != nil {
			e := field.Invalid(where.key(name), quantity.Describe(q), err.Error())
			if worst == nil || e.Field < worst.Field {
				worst = e
			}
		}
		l = append(l, Amount{name, milli})
	}
	if worst != nil && *r.err == nil {
		*r.err = worst
	}
	return l
}

// at names a resource list, without the cost of a field path until one is needed.
type at struct {
	path  string
	index int
	rest  string // if not empty, the list is path[index].rest
}

func (a at) in(rest string) at {
	a.rest = rest
	return a
}

func (a at) key(name corev1.ResourceName) *field.Path {
	path := field.NewPath(a.path)
	if a.rest != "" {
		path = path.Index(a.index).Child(a.rest)
	}
	return path.Key(string(name))
}
