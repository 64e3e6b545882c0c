package kueue

import (
	"cmp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hwfit/hwfit/internal/resources"
	"github.com/hwfit/hwfit/placement"
)

// A Workload holds quota or waits for some. It must not be changed.
type Workload struct {
	Ref
	Owners   []Ref
	Queue    string // the LocalQueue
	Priority int32
	PodSets  []WorkloadPodSet // those of one that waits
	// Unpassed are the admission checks that hold back one that has its quota.
	Unpassed []CheckState

	clusterQueue string // empty if it waits
	usage        usage
	pods         []heldPods
	uid          string
	created      time.Time
	reserved     time.Time
	evicted      bool
	// planned says that it stands for a checked object. That has been judged, and so is no victim.
	planned bool
	// provisional says that its pods do not exist yet, so that it is decided anew if its owner is.
	provisional bool
}

// A CheckState is an entry of a Workload's status.admissionChecks.
type CheckState struct {
	Name  string `json:"name"`
	State string `json:"state"`
}

// A WorkloadPodSet is an entry of a Workload's spec.podSets.
type WorkloadPodSet struct {
	Name     string                 `json:"name"`
	Count    *int32                 `json:"count"`
	MinCount int32                  `json:"minCount"`
	Template corev1.PodTemplateSpec `json:"template"`
	Topology map[string]any         `json:"topologyRequest"`
}

// Pods returns the set's count.
func (s *WorkloadPodSet) Pods() int { return max(int(*cmp.Or(s.Count, new(int32(1)))), 0) }

// heldPods are the pods of one pod set of an admitted workload.
type heldPods struct {
	count   int
	each    amounts // what one takes of a node
	flavors []string
	domains []Domain // if Kueue has chosen any
}

type workloadObject struct {
	Metadata metav1.ObjectMeta `json:"metadata"`
	Spec     struct {
		Queue    string           `json:"queueName"`
		Priority int32            `json:"priority"`
		Active   *bool            `json:"active"`
		PodSets  []WorkloadPodSet `json:"podSets"`
	} `json:"spec"`
	Status struct {
		Conditions conditions `json:"conditions"`
		Admission  *struct {
			ClusterQueue string             `json:"clusterQueue"`
			PodSets      []podSetAssignment `json:"podSetAssignments"`
		} `json:"admission"`
		Reclaimable []WorkloadPodSet `json:"reclaimablePods"`
		Checks      []CheckState     `json:"admissionChecks"`
	} `json:"status"`
}

type podSetAssignment struct {
	Name     string                         `json:"name"`
	Count    *int32                         `json:"count"`
	Flavors  map[corev1.ResourceName]string `json:"flavors"`
	Usage    corev1.ResourceList            `json:"resourceUsage"`
	Topology topologyAssignment             `json:"topologyAssignment"`
}

// readWorkload returns nil for one that neither holds quota nor waits.
func readWorkload(d *document) *Workload {
	o := read[workloadObject](d)
	if o == nil || o.Status.Conditions.find("Finished").isTrue() || o.Spec.Active != nil && !*o.Spec.Active {
		return nil
	}
	reserved := o.Status.Conditions.find("QuotaReserved")
	w := &Workload{
		Ref: d.ref, Queue: o.Spec.Queue, Priority: o.Spec.Priority, uid: string(o.Metadata.UID),
		created: o.Metadata.CreationTimestamp.Time, reserved: reserved.Since.Time,
		evicted: o.Status.Conditions.find("Evicted").isTrue(),
	}
	for _, owner := range o.Metadata.OwnerReferences {
		w.Owners = append(w.Owners, Ref{owner.Kind, d.ref.Namespace, owner.Name})
	}
	if o.Status.Admission == nil || reserved.isFalse() {
		w.PodSets = o.Spec.PodSets
		return w
	}
	w.clusterQueue = o.Status.Admission.ClusterQueue
	if !o.Status.Conditions.find("Admitted").isTrue() {
		w.Unpassed = slices.DeleteFunc(o.Status.Checks, func(c CheckState) bool { return c.State == "Ready" })
	}
	for i := range o.Status.Admission.PodSets {
		w.addAssignment(o, &o.Status.Admission.PodSets[i])
	}
	return w
}

func (w *Workload) addAssignment(o *workloadObject, a *podSetAssignment) {
	isSame := func(s WorkloadPodSet) bool { return cmp.Or(s.Name, "main") == cmp.Or(a.Name, "main") }
	set := &WorkloadPodSet{Count: a.Count}
	if i := slices.IndexFunc(o.Spec.PodSets, isSame); i >= 0 {
		set = &o.Spec.PodSets[i]
	}
	admitted := (&WorkloadPodSet{Count: cmp.Or(a.Count, set.Count)}).Pods()
	pods := heldPods{count: admitted, domains: a.Topology.domains()}
	if i := slices.IndexFunc(o.Status.Reclaimable, isSame); i >= 0 {
		pods.count = min(admitted, max(set.Pods()-o.Status.Reclaimable[i].Pods(), 0))
	}
	for name, flavor := range a.Flavors {
		total := valueOf(name, a.Usage[name])
		each := total / int64(max(admitted, 1))
		if pods.count < admitted {
			total = times(each, pods.count)
		}
		w.usage = w.usage.plus(slot{flavor, name}, total)
		if name != corev1.ResourcePods {
			pods.each = append(pods.each, amount{name, each})
		}
		if !slices.Contains(pods.flavors, flavor) {
			pods.flavors = append(pods.flavors, flavor)
		}
	}
	if requests, _ := resources.Requests(&set.Template.Spec); len(requests) > 0 { // none if one is out of range
		pods.each = amountsOf(requests)
	}
	w.pods = append(w.pods, pods)
}

// String names the workload by its owner, which is what people know.
func (w *Workload) String() string {
	if len(w.Owners) == 1 {
		return w.Owners[0].String()
	}
	return w.Ref.String()
}

func (w *Workload) uses(cells []*cell) bool {
	return slices.ContainsFunc(w.usage, func(u use) bool {
		return slices.ContainsFunc(cells, func(c *cell) bool { return c.slot == u.slot })
	})
}

// Pods returns those of some running pods that are the workload's. Where
// nothing links the two, it takes pods that ask for just what its own do.
func (w *Workload) Pods(running []placement.Pod) (own []placement.Pod) {
	most := 0
	for i := range w.pods {
		most += w.pods[i].count
	}
	for _, pod := range running {
		if len(own) < most && w.owns(&pod) {
			own = append(own, pod)
		}
	}
	return own
}

func (w *Workload) owns(pod *placement.Pod) bool {
	switch {
	case pod.Namespace != w.Namespace || pod.Assumed != w.planned || pod.Owner.Kind == "DaemonSet":
		return false
	case w.planned || len(w.Owners) == 0:
		return slices.ContainsFunc(w.pods, func(held heldPods) bool { return held.isLike(pod) })
	}
	return slices.ContainsFunc(w.Owners, func(owner Ref) bool { return isOwner(owner, pod) })
}

func (h *heldPods) isLike(pod *placement.Pod) bool {
	differs := func(a amount) bool { return valueOf(a.name, pod.Requests[a.name]) != a.value }
	return len(h.each) > 0 && !slices.ContainsFunc(h.each, differs)
}

// isOwner also knows a custom kind that makes its pods through other controllers, which it names after itself.
func isOwner(owner Ref, pod *placement.Pod) bool {
	switch {
	case owner.Kind == "Pod":
		return pod.Name == owner.Name
	case pod.Owner.Name == owner.Name:
		return true
	case owner.Kind == "Job":
		return pod.Owner.Name == "" && strings.HasPrefix(pod.Name, owner.Name+"-")
	}
	return strings.HasPrefix(cmp.Or(pod.Owner.Name, pod.Name), owner.Name+"-")
}

// compareTurns orders workloads as they wait: by priority, and then by age.
func compareTurns(a, b *Workload) int {
	return cmp.Or(cmp.Compare(b.Priority, a.Priority), a.created.Compare(b.created), compareNames(a, b))
}

func compareNames(a, b *Workload) int {
	return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
}

// A topologyAssignment lists its domains in v1beta1, and packs them into slices in v1beta2.
type topologyAssignment struct {
	Levels  []string `json:"levels"`
	Domains []struct {
		Values []string `json:"values"`
		Count  int32    `json:"count"`
	} `json:"domains"`
	Slices []topologySlice `json:"slices"`
}

type topologySlice struct {
	Levels []struct {
		Universal  string `json:"universal"`
		Individual struct {
			Prefix string   `json:"prefix"`
			Suffix string   `json:"suffix"`
			Roots  []string `json:"roots"`
		} `json:"individual"`
	} `json:"valuesPerLevel"`
	Counts struct {
		Universal  int32   `json:"universal"`
		Individual []int32 `json:"individual"`
	} `json:"podCounts"`
}

func (a *topologyAssignment) domains() (all []Domain) {
	for _, d := range a.Domains {
		all = append(all, Domain{a.Levels, d.Values, int(d.Count)})
	}
	for i := range a.Slices {
		all = append(all, a.Slices[i].domains(a.Levels)...)
	}
	return slices.DeleteFunc(all, func(d Domain) bool {
		return len(d.Levels) == 0 || len(d.Values) != len(d.Levels) || d.Pods <= 0
	})
}

func (s *topologySlice) domains(levels []string) []Domain {
	n := 1
	for _, level := range s.Levels {
		n = max(n, len(level.Individual.Roots))
	}
	all := make([]Domain, n)
	for i := range all {
		all[i] = Domain{Levels: levels, Pods: int(s.Counts.Universal)}
		if i < len(s.Counts.Individual) {
			all[i].Pods = int(s.Counts.Individual[i])
		}
		for _, level := range s.Levels {
			value := level.Universal
			if each := level.Individual; i < len(each.Roots) {
				value = each.Prefix + each.Roots[i] + each.Suffix
			}
			all[i].Values = append(all[i].Values, value)
		}
	}
	return all
}
