package admission

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hwfit/hwfit/internal/decode"
	"github.com/hwfit/hwfit/internal/quantity"
)

var (
	schedulerKind    = schema.GroupKind{Group: "config.openshift.io", Kind: "Scheduler"}
	clusterQuotaKind = schema.GroupKind{Group: "quota.openshift.io", Kind: "ClusterResourceQuota"}
)

// openShift holds the policies that OpenShift sets for many namespaces at once. It is replaced, never changed.
type openShift struct {
	defaultSelector labels.Set
	quotas          []*clusterQuota // by name
}

// A clusterQuota is one quota that several namespaces share.
type clusterQuota struct {
	*corev1.ResourceQuota // of the kind ClusterResourceQuota, and in no namespace

	labels      labels.Selector
	annotations map[string]string
	listed      []string // the namespaces that its status names
}

func (p *Policies) updateOpenShift(u *unstructured.Unstructured, keep bool) (err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch kind := u.GroupVersionKind().GroupKind(); {
	case kind == schedulerKind && u.GetName() == "cluster":
		err = p.openShift.setScheduler(u, keep)
	case kind == clusterQuotaKind:
		err = p.openShift.setQuota(u, keep)
	}
	if err != nil {
		return fmt.Errorf("%s %s: %w", u.GetKind(), u.GetName(), err)
	}
	return nil
}

func (o *openShift) setScheduler(u *unstructured.Unstructured, keep bool) error {
	if !keep {
		o.defaultSelector = nil
		return nil
	}
	text, _, err := unstructured.NestedString(u.Object, "spec", "defaultNodeSelector")
	if err != nil {
		return err
	}
	selector, err := labels.ConvertSelectorToLabelsMap(text)
	if err != nil {
		return fmt.Errorf("spec.defaultNodeSelector: %w", err)
	}
	o.defaultSelector = selector
	return nil
}

func (o *openShift) setQuota(u *unstructured.Unstructured, keep bool) error {
	quota := &clusterQuota{ResourceQuota: &corev1.ResourceQuota{}}
	quota.Kind, quota.Name = clusterQuotaKind.Kind, u.GetName()
	if keep {
		if err := quota.read(u); err != nil {
			return err
		}
	}
	var present []*corev1.ResourceQuota
	for _, old := range o.quotas {
		present = append(present, old.ResourceQuota)
	}
	quota.ResourceQuota = applied(quota.ResourceQuota, present)
	o.quotas = replace(o.quotas, quota, keep)
	return nil
}

func (q *clusterQuota) read(u *unstructured.Unstructured) (err error) {
	var written struct {
		Spec struct {
			Quota    corev1.ResourceQuotaSpec `json:"quota"`
			Selector struct {
				Labels      *metav1.LabelSelector `json:"labels"`
				Annotations map[string]string     `json:"annotations"`
			} `json:"selector"`
		} `json:"spec"`
		Status struct {
			Total      corev1.ResourceQuotaStatus `json:"total"`
			Namespaces []struct {
				Namespace string `json:"namespace"`
			} `json:"namespaces"`
		} `json:"status"`
	}
	if errs := decode.Value(u.Object, &written, nil); len(errs) > 0 {
		return errs.ToAggregate()
	}
	q.Spec, q.Status = written.Spec.Quota, written.Status.Total
	for _, status := range written.Status.Namespaces {
		q.listed = append(q.listed, status.Namespace)
	}
	selector := written.Spec.Selector
	q.annotations = selector.Annotations
	if selector.Labels == nil && len(selector.Annotations) > 0 {
		selector.Labels = new(metav1.LabelSelector)
	}
	q.labels, err = metav1.LabelSelectorAsSelector(selector.Labels)
	if err != nil {
		return fmt.Errorf("spec.selector.labels: %w", err)
	}
	return checkQuota(q.ResourceQuota)
}

// covers goes by the status too, as the namespace, or the annotation that selects it, may not have been supplied.
func (q *clusterQuota) covers(name string, ns namespaceRules) bool {
	if slices.Contains(q.listed, name) {
		return true
	}
	all := labels.Merge(ns.labels, labels.Set{corev1.LabelMetadataName: name})
	return q.labels.Matches(all) && labels.SelectorFromValidatedSet(q.annotations).Matches(ns.annotations)
}

// appliedTo returns the policies of a namespace, with those of the cluster that reach it.
func (o openShift) appliedTo(name string, ns namespace) namespace {
	if runLevel := ns.rules.labels["openshift.io/run-level"]; runLevel == "0" || runLevel == "1" {
		return ns // OpenShift's own plugins pass over it
	}
	hasOwnSelector := ns.rules.annotations.Has(upstreamSelector) || ns.rules.annotations.Has(openShiftSelector)
	if !hasOwnSelector && len(o.defaultSelector) > 0 {
		source := Source{Kind: "OpenShift's Scheduler", Name: "cluster"}
		ns.rules.selector = nodeSelector{source, o.defaultSelector}
	}
	for _, q := range o.quotas {
		if q.covers(name, ns.rules) {
			ns.quotas = append(slices.Clip(ns.quotas), q.ResourceQuota)
		}
	}
	return ns
}

// total adds up an entry over the namespaces that count against a quota.
func (p *Policies) total(
	q *corev1.ResourceQuota, entry corev1.ResourceName, of func(namespace string, entry corev1.ResourceName) int64,
) (milli int64) {
	if q.Kind != clusterQuotaKind.Kind {
		return of(orDefault(q.Namespace), entry)
	}
	p.mu.RLock()
	names := slices.Collect(maps.Keys(p.namespaces))
	p.mu.RUnlock()
	for _, name := range names {
		if slices.Contains(p.Quotas(name), q) {
			milli = quantity.Add(milli, of(name, entry))
		}
	}
	return milli
}
