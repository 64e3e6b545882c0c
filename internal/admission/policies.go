package admission

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hwfit/hwfit/internal/nilness"
)

// Policies holds the objects that decide how a pod is admitted. The zero value
// holds none. It is safe for concurrent use.
type Policies struct {
	mu              sync.RWMutex
	namespaces      map[string]namespace
	runtimeClasses  map[string]*nodev1.RuntimeClass
	priorityClasses map[string]*schedulingv1.PriorityClass
	devices         deviceObjects
	openShift       openShift
	cluster         *liveUsage
	isClone         bool
}

// liveUsage is what the cluster has that counts against quotas.
type liveUsage struct {
	pods    runningPods
	objects liveObjects
}

// A namespace holds the policies of one. Its lists are replaced, never changed.
type namespace struct {
	rules       namespaceRules
	limitRanges []*corev1.LimitRange
	quotas      []*corev1.ResourceQuota
}

// Set adds or replaces a typed LimitRange, ResourceQuota, Namespace,
// RuntimeClass or PriorityClass, OpenShift's Scheduler or ClusterResourceQuota, or
// any object of a namespace, which counts against quotas. It keeps no pointer into obj.
func (p *Policies) Set(obj runtime.Object) error { return p.update(obj, true) }

// Delete forgets an object. For an unknown one nothing happens.
func (p *Policies) Delete(obj runtime.Object) error { return p.update(obj, false) }

func (p *Policies) update(obj runtime.Object, keep bool) error {
	if nilness.IsNil(obj) {
		return errors.New("the object is nil")
	}
	if pod, ok := obj.(*corev1.Pod); ok {
		return p.live().pods.update(pod, keep)
	}
	if !p.isClone {
		p.live().objects.update(obj, keep)
	}
	p.devices.update(obj, keep)
	return p.updatePolicy(obj, keep)
}

func (p *Policies) updatePolicy(obj runtime.Object, keep bool) error {
	switch o := obj.(type) {
	case *corev1.Namespace:
		var rules namespaceRules
		if keep {
			rules = parseNamespace(o)
		}
		p.editNamespace(o.Name, func(ns *namespace) { ns.rules = rules })
	case *corev1.LimitRange:
		defaulted, err := defaultLimitRange(o)
		if keep && err != nil {
			return fmt.Errorf("LimitRange %s: %w", o.Name, err)
		}
		p.editNamespace(o.Namespace, func(ns *namespace) { ns.limitRanges = replace(ns.limitRanges, defaulted, keep) })
	case *corev1.ResourceQuota:
		if err := checkQuota(o); keep && err != nil {
			return fmt.Errorf("ResourceQuota %s: %w", o.Name, err)
		}
		p.editNamespace(o.Namespace, func(ns *namespace) {
			ns.quotas = replace(ns.quotas, applied(o, ns.quotas), keep)
		})
	case *nodev1.RuntimeClass:
		if keep && o.Overhead != nil {
			if err := checkAmounts(o.Overhead.PodFixed, field.NewPath("overhead", "podFixed")); err != nil {
				return fmt.Errorf("RuntimeClass %s: %w", o.Name, err)
			}
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		put(&p.runtimeClasses, o.Name, o.DeepCopy(), keep)
	case *schedulingv1.PriorityClass:
		p.mu.Lock()
		defer p.mu.Unlock()
		put(&p.priorityClasses, o.Name, o.DeepCopy(), keep)
	case *unstructured.Unstructured:
		return p.updateOpenShift(o, keep)
	}
	return nil
}

func put[K comparable, V any](m *map[K]V, key K, value V, keep bool) {
	switch {
	case !keep:
		delete(*m, key)
	case *m == nil:
		*m = map[K]V{key: value}
	default:
		(*m)[key] = value
	}
}

// replace returns a copy of a list sorted by name, with or without an object.
func replace[T metav1.Object](list []T, obj T, keep bool) []T {
	list = slices.DeleteFunc(slices.Clone(list), func(old T) bool { return old.GetName() == obj.GetName() })
	if keep {
		list = append(list, obj)
		slices.SortFunc(list, func(a, b T) int { return strings.Compare(a.GetName(), b.GetName()) })
	}
	return list
}

func orDefault(namespace string) string { return cmp.Or(namespace, metav1.NamespaceDefault) }

func (p *Policies) editNamespace(name string, edit func(*namespace)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	ns := p.namespaces[orDefault(name)]
	edit(&ns)
	exists := ns.rules.source != Source{}
	matters := exists || len(ns.limitRanges)+len(ns.quotas) > 0
	put(&p.namespaces, orDefault(name), ns, matters)
}

func (p *Policies) namespace(name string) namespace {
	p.mu.RLock()
	defer p.mu.RUnlock()
	return p.openShift.appliedTo(orDefault(name), p.namespaces[orDefault(name)])
}

func (p *Policies) live() *liveUsage {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.cluster == nil {
		p.cluster = new(liveUsage)
	}
	return p.cluster
}

// Clone returns a private copy of the policies. The cluster's pods and other
// objects, which may be very many, are shared with it. The policies that it is
// given are yet to be created, and so do not count among those.
func (p *Policies) Clone() *Policies {
	cluster := p.live()
	p.mu.RLock()
	defer p.mu.RUnlock()
	return &Policies{
		namespaces:      maps.Clone(p.namespaces),
		runtimeClasses:  maps.Clone(p.runtimeClasses),
		priorityClasses: maps.Clone(p.priorityClasses),
		devices:         p.devices.above(),
		openShift:       p.openShift,
		cluster:         cluster,
		isClone:         true,
	}
}

// Quotas returns the quotas of a namespace by name, scoped ones included. They
// must not be changed.
func (p *Policies) Quotas(namespace string) []*corev1.ResourceQuota {
	return p.namespace(namespace).quotas
}
