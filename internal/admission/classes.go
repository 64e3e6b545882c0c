package admission

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/hwfit/hwfit/internal/quantity"
	"github.com/hwfit/hwfit/internal/text"
)

// systemClasses are in every cluster.
var systemClasses = map[string]*schedulingv1.PriorityClass{
	"system-cluster-critical": {Value: 2000000000},
	"system-node-critical":    {Value: 2000001000},
}

// lowestDefault returns the class of a pod that names none, or nil.
func lowestDefault(classes map[string]*schedulingv1.PriorityClass) (lowest *schedulingv1.PriorityClass) {
	for _, c := range classes {
		if !c.GlobalDefault {
			continue
		}
		if lowest == nil || cmp.Or(cmp.Compare(c.Value, lowest.Value), strings.Compare(c.Name, lowest.Name)) < 0 {
			lowest = c
		}
	}
	return lowest
}

// missingClass reports a class that the pod names and that is not among those
// known. Where none is known, that proves nothing.
func missingClass[V any](a *admitter, source Source, field string, known map[string]V) {
	if len(known) == 0 {
		message := source.String() + " may not exist: no " + source.Kind + " was supplied"
		a.Unknown = append(a.Unknown, Refusal{Source: source, Field: field, Message: message})
		return
	}
	a.refuse(source, field, "does not exist; the cluster has %s", text.Choices(slices.Sorted(maps.Keys(known))))
}

func (a *admitter) priority(p *Policies) {
	p.mu.RLock()
	defer p.mu.RUnlock()
	spec := a.spec
	source, class := Source{Kind: "PriorityClass", Name: spec.PriorityClassName}, lowestDefault(p.priorityClasses)
	switch {
	case source.Name != "":
		class = cmp.Or(p.priorityClasses[source.Name], systemClasses[source.Name])
		if class == nil {
			missingClass(a, source, "spec.priorityClassName", p.priorityClasses)
			return
		}
	case class != nil:
		source.Name, spec.PriorityClassName = class.Name, class.Name
	case len(p.priorityClasses) == 0 || spec.Priority == nil && spec.PreemptionPolicy == nil:
		return
	default:
		source.Kind, class = "The absence of a PriorityClass", new(schedulingv1.PriorityClass)
	}

	value, policy := class.Value, *cmp.Or(class.PreemptionPolicy, new(corev1.PreemptLowerPriority))
	if spec.Priority == nil {
		a.changed(source, "spec.priority", strconv.Itoa(int(value)))
	} else if *spec.Priority != value {
		a.refuse(source, "spec.priority", "gives the priority %d, but the pod sets %d", value, *spec.Priority)
	}
	if spec.PreemptionPolicy != nil && *spec.PreemptionPolicy != policy {
		a.refuse(source, "spec.preemptionPolicy", "gives the preemption policy %s, but the pod sets %s",
			policy, *spec.PreemptionPolicy)
	}
	spec.Priority, spec.PreemptionPolicy = &value, &policy
}

func (a *admitter) runtimeClass(p *Policies) {
	spec, source := a.spec, Source{Kind: "RuntimeClass"}
	if spec.RuntimeClassName == nil {
		if len(spec.Overhead) > 0 {
			a.refuse(source, "spec.overhead", "alone may set a pod's overhead, and the pod names none")
		}
		return
	}
	source.Name = *spec.RuntimeClassName
	p.mu.RLock()
	defer p.mu.RUnlock()
	class := p.runtimeClasses[source.Name]
	if class == nil {
		missingClass(a, source, "spec.runtimeClassName", p.runtimeClasses)
		return
	}

	overhead := cmp.Or(class.Overhead, new(nodev1.Overhead)).PodFixed
	if len(spec.Overhead) == 0 {
		spec.Overhead = overhead.DeepCopy()
		for _, name := range sortedNames(overhead) {
			a.changed(source, "spec.overhead["+string(name)+"]", quantity.Describe(overhead[name]))
		}
	} else if !maps.EqualFunc(overhead, spec.Overhead, sameAmount) {
		a.refuse(source, "spec.overhead", "has another overhead than the pod sets")
	}
	if scheduling := class.Scheduling; scheduling != nil {
		a.selectNodes(source, scheduling.NodeSelector)
		a.tolerate(source, scheduling.Tolerations...)
	}
}

func sameAmount(a, b resource.Quantity) bool { return quantity.Saturated(a) == quantity.Saturated(b) }

func sortedNames(list corev1.ResourceList) []corev1.ResourceName {
	return slices.Sorted(maps.Keys(list))
}
