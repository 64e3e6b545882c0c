package kueue

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hwfit/hwfit/internal/decode"
	"github.com/hwfit/hwfit/internal/kinds"
)

// A document is an object that is being read. The types below take every version of their kind.
type document struct {
	ref                   Ref
	isManifest, isDeleted bool

	content map[string]any
	faults  field.ErrorList
}

// open takes only the fields that a snapshot keeps, so that the two give the same answers.
func (d *document) open(row *kinds.Kind, obj runtime.Object) error {
	if d.isDeleted {
		return nil
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
	if err != nil {
		return err
	}
	d.content = content // if a field is in the way, decoding tells which
	if kept, err := row.Fields.Select(content, row.Fields.Status...); err == nil {
		d.content = kept.Object
	}
	return nil
}

// read returns nil for an object that is being deleted.
func read[T any](d *document) *T {
	if d.isDeleted {
		return nil
	}
	out := new(T)
	d.faults = decode.Value(d.content, out, nil)
	return out
}

func readLabels(d *document) *labels.Set {
	namespace := read[metav1.PartialObjectMetadata](d)
	if namespace == nil {
		return nil
	}
	return new(labels.Merge(namespace.Labels, labels.Set{corev1.LabelMetadataName: d.ref.Name}))
}

// The values of policies.
const (
	never         = "Never"
	anyWorkload   = "Any"
	lowerPriority = "LowerPriority"
	lowerOrNewer  = "LowerOrNewerEqualPriority"
	tryNextFlavor = "TryNextFlavor"
	preemptFirst  = "PreemptionOverBorrowing"
	strictFIFO    = "StrictFIFO"
	hold          = "Hold"
	holdAndDrain  = "HoldAndDrain"
)

type localQueue struct {
	Spec struct {
		ClusterQueue string `json:"clusterQueue"`
		StopPolicy   string `json:"stopPolicy"`
	} `json:"spec"`
}

type clusterQueue struct {
	APIVersion string `json:"apiVersion"`
	Metadata   struct {
		DeletionTimestamp string `json:"deletionTimestamp"`
	} `json:"metadata"`
	Spec   queueSpec `json:"spec"`
	Status struct {
		Reserved   []flavorUsage `json:"flavorsReservation"`
		Admitted   []flavorUsage `json:"flavorsUsage"`
		Pending    int32         `json:"pendingWorkloads"`
		Conditions conditions    `json:"conditions"`
	} `json:"status"`
}

type queueSpec struct {
	ResourceGroups    []resourceGroup       `json:"resourceGroups"`
	FairSharing       fairSharing           `json:"fairSharing"`
	CohortName        string                `json:"cohortName"`
	Cohort            string                `json:"cohort"` // v1beta1
	NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector"`
	StopPolicy        string                `json:"stopPolicy"`
	QueueingStrategy  string                `json:"queueingStrategy"`
	Fungibility       struct {
		WhenCanBorrow  string `json:"whenCanBorrow"`
		WhenCanPreempt string `json:"whenCanPreempt"`
		Preference     string `json:"preference"`
	} `json:"flavorFungibility"`
	Preemption     preemptionPolicy `json:"preemption"`
	Checks         []string         `json:"admissionChecks"` // v1beta1
	ChecksStrategy struct {
		Rules []checkRule `json:"admissionChecks"`
	} `json:"admissionChecksStrategy"`
}

type preemptionPolicy struct {
	WithinQueue string `json:"withinClusterQueue"`
	Reclaim     string `json:"reclaimWithinCohort"`
	Borrow      struct {
		Policy      string `json:"policy"`
		MaxPriority *int32 `json:"maxPriorityThreshold"`
	} `json:"borrowWithinCohort"`
}

type checkRule struct {
	Name      string   `json:"name"`
	OnFlavors []string `json:"onFlavors"`
}

type fairSharing struct {
	Weight *resource.Quantity `json:"weight"`
}

type resourceGroup struct {
	Covered []corev1.ResourceName `json:"coveredResources"`
	Flavors []flavorQuotas        `json:"flavors"`
}

type flavorQuotas struct {
	Name      string          `json:"name"`
	Resources []resourceQuota `json:"resources"`
}

type resourceQuota struct {
	Name           corev1.ResourceName `json:"name"`
	Nominal        resource.Quantity   `json:"nominalQuota"`
	BorrowingLimit *resource.Quantity  `json:"borrowingLimit"`
	LendingLimit   *resource.Quantity  `json:"lendingLimit"`
}

type flavorUsage struct {
	Name      string `json:"name"`
	Resources []struct {
		Name  corev1.ResourceName `json:"name"`
		Total resource.Quantity   `json:"total"`
	} `json:"resources"`
}

// readClusterQueue takes the one that it replaces, or nil.
func readClusterQueue(d *document, old *clusterQueue) *clusterQueue {
	q := read[clusterQueue](d)
	if q == nil {
		return nil
	}
	if d.isManifest && old != nil {
		q.Status = old.Status
		q.Status.Conditions = nil // they were about the old spec
	}
	spec := &q.Spec
	if !strings.HasSuffix(q.APIVersion, "/v1beta2") {
		spec.CohortName = cmp.Or(spec.CohortName, spec.Cohort)
		for _, name := range spec.Checks {
			spec.ChecksStrategy.Rules = append(spec.ChecksStrategy.Rules, checkRule{Name: name})
		}
		spec.Cohort, spec.Checks = "", nil
	}
	d.faults = append(d.faults, negativeQuotas(spec.ResourceGroups)...)
	return q
}

type cohort struct {
	Spec struct {
		ResourceGroups []resourceGroup `json:"resourceGroups"`
		FairSharing    fairSharing     `json:"fairSharing"`
		ParentName     string          `json:"parentName"`
		Parent         string          `json:"parent"` // v1alpha1
	} `json:"spec"`
}

func readCohort(d *document) *cohort {
	c := read[cohort](d)
	if c != nil {
		c.Spec.ParentName = cmp.Or(c.Spec.ParentName, c.Spec.Parent)
		d.faults = append(d.faults, negativeQuotas(c.Spec.ResourceGroups)...)
	}
	return c
}

// A Flavor is a ResourceFlavor. It must not be changed.
type Flavor struct {
	Name        string              `json:"-"`
	NodeLabels  map[string]string   `json:"nodeLabels"`
	NodeTaints  []corev1.Taint      `json:"nodeTaints"`
	Tolerations []corev1.Toleration `json:"tolerations"`
	Topology    string              `json:"topologyName"`
	// Unknown are the fields of its spec that Kueue does not have.
	Unknown []decode.Unknown `json:"-"`
}

func readFlavor(d *document) *Flavor {
	object := read[struct {
		Spec Flavor `json:"spec"`
	}](d)
	if object == nil {
		return nil
	}
	object.Spec.Name = d.ref.Name
	object.Spec.Unknown, _ = decode.Strict(d.content["spec"], new(Flavor), specPath) // the faults are noted
	return &object.Spec
}

// Selects reports whether a node has the flavor's labels.
func (f *Flavor) Selects(nodeLabels map[string]string) bool {
	for key, value := range f.NodeLabels {
		if own, ok := nodeLabels[key]; !ok || own != value {
			return false
		}
	}
	return true
}

type topology struct {
	Spec struct {
		Levels []topologyLevel `json:"levels"`
	} `json:"spec"`
}

type topologyLevel struct {
	NodeLabel string `json:"nodeLabel"`
}

// The controllers of admission checks that come with Kueue.
const (
	multiKueue   = kinds.KueueGroup + "/multikueue"
	provisioning = kinds.KueueGroup + "/provisioning-request"
)

type admissionCheck struct {
	Spec struct {
		Controller string `json:"controllerName"`
		Parameters struct {
			Name string `json:"name"`
		} `json:"parameters"`
	} `json:"spec"`
	Status struct {
		Conditions conditions `json:"conditions"`
	} `json:"status"`
}

// A provisioner is a ProvisioningRequestConfig.
type provisioner struct {
	Spec struct {
		Class string `json:"provisioningClassName"`
	} `json:"spec"`
}

type priorityClass struct {
	Value int32 `json:"value"`
}

type conditions []condition

type condition struct {
	Type   string      `json:"type"`
	Status string      `json:"status"`
	Reason string      `json:"reason"`
	Since  metav1.Time `json:"lastTransitionTime"`
}

// find returns the condition of a type, which is zero if there is none.
func (all conditions) find(name string) condition {
	if i := slices.IndexFunc(all, func(c condition) bool { return c.Type == name }); i >= 0 {
		return all[i]
	}
	return condition{}
}

func (c condition) isTrue() bool  { return c.Status == string(metav1.ConditionTrue) }
func (c condition) isFalse() bool { return c.Status == string(metav1.ConditionFalse) }
