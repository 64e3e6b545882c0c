package kueue

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hwfit/hwfit/internal/quantity"
	"github.com/hwfit/hwfit/internal/text"
)

var (
	specPath   = field.NewPath("spec")
	groupsPath = specPath.Child("resourceGroups")
)

// Faults returns why the API server or Kueue's webhook would refuse an object.
func (q *Queues) Faults(ref Ref) field.ErrorList {
	if errs := q.unreadable.At(ref); errs != nil {
		return *errs
	}
	switch ref.Kind {
	case "LocalQueue":
		if local := q.localQueues.At(ref); local != nil {
			return local.faults()
		}
	case "ClusterQueue":
		if queue := q.clusterQueues.At(ref.Name); queue != nil {
			return queue.Spec.faults()
		}
	case "Cohort":
		if c := q.cohorts.At(ref.Name); c != nil {
			return groupFaults(c.Spec.ResourceGroups, c.Spec.ParentName != "")
		}
	case "ResourceFlavor":
		if f := q.flavors.At(ref.Name); f != nil && f.Topology != "" && len(f.NodeLabels) == 0 {
			return field.ErrorList{field.Required(specPath.Child("nodeLabels"), "a flavor with a topology needs one")}
		}
	case "Topology":
		if t := q.topologies.At(ref.Name); t != nil {
			return t.faults()
		}
	}
	return nil
}

// Inactive returns why a LocalQueue, a ClusterQueue or the queues of a Cohort admit nothing, unless that is meant.
func (q *Queues) Inactive(ref Ref) []Obstacle {
	t := q.Ledger().tree
	local, queue, cohort := t.localQueues.At(ref), t.queues[ref.Name], t.cohorts[ref.Name]
	switch {
	case q.unreadable.At(ref) != nil:
	case local != nil && local.Spec.ClusterQueue != "" && t.queues[local.Spec.ClusterQueue] == nil:
		return []Obstacle{t.noClusterQueue(ref, local.Spec.ClusterQueue)}
	case ref.Kind == "ClusterQueue" && queue != nil && !isStopped(queue.Spec.StopPolicy):
		return queue.obstacles
	case ref.Kind == "Cohort" && cohort != nil && cohort.cycle != "":
		return []Obstacle{t.cycleAt(cohort.cycle)}
	}
	return nil
}

// IsClosed reports whether an object is a ClusterQueue that selects no namespace.
func (q *Queues) IsClosed(ref Ref) bool {
	queue := q.clusterQueues.At(ref.Name)
	isRead := ref.Kind == "ClusterQueue" && queue != nil && q.unreadable.At(ref) == nil
	return isRead && queue.Spec.NamespaceSelector == nil
}

// Flavor returns the ResourceFlavor of a name, or nil.
func (q *Queues) Flavor(name string) *Flavor { return q.flavors.At(name) }

// FlavorsOf returns the flavors of a ClusterQueue that exist.
func (q *Queues) FlavorsOf(name string) (all []*Flavor) {
	if queue := q.clusterQueues.At(name); queue != nil {
		for f := range queue.Spec.flavors {
			if flavor := q.flavors.At(f.Name); flavor != nil {
				all = append(all, flavor)
			}
		}
	}
	return all
}

func oneOf(path *field.Path, value string, allowed ...string) field.ErrorList {
	if value == "" || slices.Contains(allowed, value) {
		return nil
	}
	return field.ErrorList{field.NotSupported(path, value, allowed)}
}

func (l *localQueue) faults() field.ErrorList {
	errs := oneOf(specPath.Child("stopPolicy"), l.Spec.StopPolicy, "None", hold, holdAndDrain)
	if l.Spec.ClusterQueue == "" {
		errs = append(errs, field.Required(specPath.Child("clusterQueue"), ""))
	}
	return errs
}

func (spec *queueSpec) faults() field.ErrorList {
	const mayStop = "MayStopSearch"
	fungibility, preemption := specPath.Child("flavorFungibility"), specPath.Child("preemption")
	policy := &spec.Preemption
	errs := slices.Concat(
		groupFaults(spec.ResourceGroups, spec.CohortName+spec.Cohort != ""),
		oneOf(specPath.Child("stopPolicy"), spec.StopPolicy, "None", hold, holdAndDrain),
		oneOf(specPath.Child("queueingStrategy"), spec.QueueingStrategy, "BestEffortFIFO", strictFIFO),
		oneOf(fungibility.Child("whenCanBorrow"), spec.Fungibility.WhenCanBorrow, mayStop, tryNextFlavor, "Borrow"),
		oneOf(fungibility.Child("whenCanPreempt"), spec.Fungibility.WhenCanPreempt, mayStop, tryNextFlavor, "Preempt"),
		oneOf(fungibility.Child("preference"), spec.Fungibility.Preference, "BorrowingOverPreemption", preemptFirst),
		oneOf(preemption.Child("withinClusterQueue"), policy.WithinQueue, never, lowerPriority, lowerOrNewer),
		oneOf(preemption.Child("reclaimWithinCohort"), policy.Reclaim, never, lowerPriority, anyWorkload),
		oneOf(preemption.Child("borrowWithinCohort", "policy"), policy.Borrow.Policy, never, lowerPriority),
	)
	if isOn(policy.Borrow.Policy) && !isOn(policy.Reclaim) {
		errs = append(errs, field.Forbidden(preemption.Child("borrowWithinCohort"), "needs reclaimWithinCohort"))
	}
	errs = append(errs, spec.choiceFaults()...)
	if _, err := metav1.LabelSelectorAsSelector(spec.NamespaceSelector); err != nil {
		errs = append(errs, field.Invalid(specPath.Child("namespaceSelector"), field.OmitValueType{}, err.Error()))
	}
	if spec.Cohort != "" {
		errs = append(errs, field.Forbidden(specPath.Child("cohort"), "v1beta2 calls it cohortName"))
	}
	if spec.Checks != nil {
		errs = append(errs, field.Forbidden(specPath.Child("admissionChecks"), "v1beta2 has admissionChecksStrategy"))
	}
	return errs
}

// choiceFaults are those of the settings that bear on the choice of a flavor.
func (spec *queueSpec) choiceFaults() (errs field.ErrorList) {
	policy := &spec.Fungibility
	triesAll := policy.WhenCanBorrow == tryNextFlavor && cmp.Or(policy.WhenCanPreempt, tryNextFlavor) == tryNextFlavor
	if policy.Preference != "" && !triesAll {
		const why = "needs TryNextFlavor in both whenCanBorrow and whenCanPreempt"
		errs = append(errs, field.Forbidden(specPath.Child("flavorFungibility", "preference"), why))
	}
	var flavors []string
	for f := range spec.flavors {
		flavors = append(flavors, f.Name)
	}
	for i, rule := range spec.ChecksStrategy.Rules {
		at := specPath.Child("admissionChecksStrategy", "admissionChecks").Index(i).Child("onFlavors")
		for j, name := range rule.OnFlavors {
			errs = append(errs, oneOf(at.Index(j), name, flavors...)...)
		}
	}
	return errs
}

func groupFaults(groups []resourceGroup, hasParent bool) (errs field.ErrorList) {
	covered, flavors := sets.New[corev1.ResourceName](), sets.New[string]()
	for i, g := range groups {
		at := groupsPath.Index(i)
		if len(g.Covered) == 0 || len(g.Flavors) == 0 {
			errs = append(errs, field.Required(at, "a group needs coveredResources and flavors"))
		}
		for j, name := range g.Covered {
			if covered.Has(name) {
				errs = append(errs, field.Duplicate(at.Child("coveredResources").Index(j), name))
			}
			covered.Insert(name)
		}
		for j, f := range g.Flavors {
			if flavors.Has(f.Name) {
				errs = append(errs, field.Duplicate(at.Child("flavors").Index(j).Child("name"), f.Name))
			}
			flavors.Insert(f.Name)
			errs = append(errs, f.faults(at.Child("flavors").Index(j).Child("resources"), g.Covered, hasParent)...)
		}
	}
	return errs
}

func (f *flavorQuotas) faults(at *field.Path, covered []corev1.ResourceName, hasParent bool) (errs field.ErrorList) {
	isSame := func(r resourceQuota, name corev1.ResourceName) bool { return r.Name == name }
	if !slices.EqualFunc(f.Resources, covered, isSame) {
		names := text.Few(text.Each(covered, corev1.ResourceName.String), 8)
		why := "must be the coveredResources, in their order: " + names
		errs = append(errs, field.Invalid(at, field.OmitValueType{}, why))
	}
	for i, r := range f.Resources {
		switch {
		case !hasParent && r.BorrowingLimit != nil:
			errs = append(errs, field.Forbidden(at.Index(i).Child("borrowingLimit"), "needs a cohort to borrow from"))
		case r.LendingLimit == nil:
		case !hasParent:
			errs = append(errs, field.Forbidden(at.Index(i).Child("lendingLimit"), "needs a cohort to lend to"))
		case valueOf(r.Name, *r.LendingLimit) > valueOf(r.Name, r.Nominal):
			path, limit := at.Index(i).Child("lendingLimit"), quantity.Describe(*r.LendingLimit)
			errs = append(errs, field.Invalid(path, limit, "must be at most the nominalQuota"))
		}
	}
	return errs
}

func negativeQuotas(groups []resourceGroup) (errs field.ErrorList) {
	check := func(at *field.Path, q *resource.Quantity) {
		if q != nil && q.Sign() < 0 {
			errs = append(errs, field.Invalid(at, quantity.Describe(*q), "must not be negative"))
		}
	}
	for i, g := range groups {
		for j, f := range g.Flavors {
			for k, r := range f.Resources {
				at := groupsPath.Index(i).Child("flavors").Index(j).Child("resources").Index(k)
				check(at.Child("nominalQuota"), &r.Nominal)
				check(at.Child("borrowingLimit"), r.BorrowingLimit)
				check(at.Child("lendingLimit"), r.LendingLimit)
			}
		}
	}
	return errs
}

func (t *topology) faults() (errs field.ErrorList) {
	at, levels := specPath.Child("levels"), t.Spec.Levels
	if len(levels) == 0 {
		return field.ErrorList{field.Required(at, "")}
	}
	seen := sets.New[string]()
	for i, level := range levels {
		if seen.Has(level.NodeLabel) {
			errs = append(errs, field.Duplicate(at.Index(i), level.NodeLabel))
		} else if level.NodeLabel == corev1.LabelHostname && i < len(levels)-1 {
			errs = append(errs, field.Invalid(at.Index(i), level.NodeLabel, "may only be the last level"))
		}
		seen.Insert(level.NodeLabel)
	}
	return errs
}
