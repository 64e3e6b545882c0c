package admission

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/internal/quantity"
	"github.com/hwfit/hwfit/internal/resources"
)

// PodObjects is the entry of a quota that counts finished pods too, as "pods" does not.
const PodObjects corev1.ResourceName = "count/pods"

// one is one object, pod or device, in the thousandths in which quotas are kept.
const one = 1000

// usage is what one pod counts against quotas.
type usage struct {
	requests, limits resources.List
	templates        []string // of its resource claims
	awaitsClaims     bool     // it exists, and none has been made for it
	finished         bool
}

// newUsage returns that of a valid pod that is yet to be created.
func newUsage(spec *corev1.PodSpec) usage {
	requests, _ := resources.Requests(spec)
	limits, _ := resources.Limits(spec)
	return usage{requests: requests, limits: limits, templates: templatesOf(spec)}
}

// parseEntry returns the resource that an entry of a quota is about.
func parseEntry(entry corev1.ResourceName) (name corev1.ResourceName, isLimit bool) {
	text, isLimit := strings.CutPrefix(string(entry), "limits.")
	if !isLimit {
		text = strings.TrimPrefix(text, corev1.DefaultResourceRequestsPrefix)
	}
	return corev1.ResourceName(text), isLimit
}

// of returns the thousandths that the pod takes of an entry of a quota.
func (u *usage) of(entry corev1.ResourceName) (milli int64) {
	name, isLimit := parseEntry(entry)
	compute := name == corev1.ResourceCPU || name == corev1.ResourceMemory || name == corev1.ResourceEphemeralStorage
	switch {
	case entry == PodObjects, entry == corev1.ResourcePods && !u.finished:
		milli = one
	case isLimit && compute:
		milli, _ = u.limits.Get(name)
	case !isLimit && (compute || resources.IsHugePages(name) || name != entry):
		milli, _ = u.requests.Get(name)
	}
	return milli
}

// runningPods holds the usage of the cluster's pods. Replicas share one record,
// so a pod costs little more than its name.
type runningPods struct {
	mu         sync.RWMutex
	namespaces map[string]namespacePods
}

type namespacePods struct {
	byName  map[string]*sharedUsage
	byUsage map[string]*sharedUsage
}

type sharedUsage struct {
	usage
	key  string
	pods int64
}

func (r *runningPods) update(pod *corev1.Pod, keep bool) error {
	u := usage{finished: resources.IsFinished(pod)}
	if keep && !u.finished {
		var requestsErr, limitsErr error
		u.requests, requestsErr = resources.Held(pod)
		u.limits, limitsErr = resources.Limits(&pod.Spec)
		u.templates, u.awaitsClaims = templatesOf(&pod.Spec), awaitsClaims(pod)
		if err := cmp.Or(requestsErr, limitsErr); err != nil {
			return fmt.Errorf("pod %s/%s: %w", orDefault(pod.Namespace), pod.Name, err)
		}
	}
	key := u.appendKey(make([]byte, 0, 256))

	r.mu.Lock()
	defer r.mu.Unlock()
	namespace := orDefault(pod.Namespace)
	ns := r.namespaces[namespace]
	if old := ns.byName[pod.Name]; old != nil {
		old.pods--
		put(&ns.byUsage, old.key, old, old.pods > 0)
	}
	shared := ns.byUsage[string(key)]
	if keep {
		if shared == nil {
			shared = &sharedUsage{usage: u, key: string(key)}
			put(&ns.byUsage, shared.key, shared, true)
		}
		shared.pods++
	}
	put(&ns.byName, pod.Name, shared, keep)
	put(&r.namespaces, namespace, ns, len(ns.byName) > 0)
	return nil
}

// appendKey appends text that is the same only for the same usage.
func (u *usage) appendKey(key []byte) []byte {
	if u.finished {
		return key
	}
	for _, list := range [...]resources.List{u.requests, u.limits} {
		slices.SortFunc(list, func(a, b resources.Amount) int { return cmp.Compare(a.Name, b.Name) })
		key = binary.AppendUvarint(key, uint64(len(list)))
		for _, a := range list {
			key = binary.AppendUvarint(key, uint64(len(a.Name)))
			key = binary.AppendVarint(append(key, a.Name...), a.Milli)
		}
	}
	for _, name := range u.templates {
		key = append(append(key, name...), ' ')
	}
	return strconv.AppendBool(key, u.awaitsClaims)
}

// total returns the thousandths of an entry that the pods of a namespace take.
func (r *runningPods) total(namespace string, entry corev1.ResourceName) (milli int64) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	for _, shared := range r.namespaces[namespace].byUsage {
		milli = quantity.Add(milli, quantity.Mul(shared.of(entry), shared.pods))
	}
	return milli
}

// largest returns the names of the few pods that take the most of an entry.
func (r *runningPods) largest(namespace string, entry corev1.ResourceName, skip func(name string) bool) []string {
	const few = 3
	r.mu.RLock()
	defer r.mu.RUnlock()
	var names []string
	var amounts []int64
	for name, shared := range r.namespaces[namespace].byName {
		milli, i := shared.of(entry), len(names)
		for i > 0 && (milli > amounts[i-1] || milli == amounts[i-1] && name < names[i-1]) {
			i--
		}
		if i < few && milli > 0 && !skip(name) {
			keep := min(len(names)+1, few)
			names = slices.Insert(names, i, name)[:keep]
			amounts = slices.Insert(amounts, i, milli)[:keep]
		}
	}
	return names
}

// usageOf returns nil for an unknown pod.
func (r *runningPods) usageOf(pod podName) *sharedUsage {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.namespaces[pod.namespace].byName[pod.name]
}
