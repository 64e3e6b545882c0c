package kueue

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/hwfit/hwfit/internal/text"
	"github.com/hwfit/hwfit/validate/internal/spelling"
)

// An Edit is a change to Kueue's objects that may let a workload in. [Ledger.With] tries one.
type Edit struct {
	Text    string // an imperative phrase
	Snippet string // YAML or a command, or empty
	// RaisesQuota says that it is of no use unless there are nodes for that quota.
	RaisesQuota bool

	apply func(*Store)
}

// editQueue changes a copy of a ClusterQueue's spec, whose groups the change may write to.
func editQueue(name string, change func(*queueSpec)) func(*Store) {
	return func(s *Store) {
		q := *s.clusterQueues.At(name)
		q.Spec.ResourceGroups = slices.Clone(q.Spec.ResourceGroups)
		for i := range q.Spec.ResourceGroups {
			g := &q.Spec.ResourceGroups[i]
			g.Covered, g.Flavors = slices.Clone(g.Covered), slices.Clone(g.Flavors)
			for j := range g.Flavors {
				g.Flavors[j].Resources = slices.Clone(g.Flavors[j].Resources)
			}
		}
		change(&q.Spec)
		put(s, &s.clusterQueues, name, &q)
	}
}

func (spec *queueSpec) flavors(yield func(*flavorQuotas) bool) {
	for _, g := range spec.ResourceGroups {
		for i := range g.Flavors {
			if !yield(&g.Flavors[i]) {
				return
			}
		}
	}
}

// likely returns the name that was meant, or all of them if they are few.
func likely(name string, all []string) []string {
	if meant := spelling.Closest(name, all); meant != "" {
		return []string{meant}
	}
	if len(all) > 3 {
		return nil
	}
	return all
}

func resume(ref Ref) Edit {
	e := Edit{Text: "set the stopPolicy of " + ref.String() + " to None"}
	e.apply = editQueue(ref.Name, func(spec *queueSpec) { spec.StopPolicy = "" })
	if ref.Kind == "LocalQueue" {
		e.apply = func(s *Store) {
			local := *s.localQueues.At(ref)
			local.Spec.StopPolicy = ""
			put(s, &s.localQueues, ref, &local)
		}
	}
	return e
}

func pointTo(ref Ref, clusterQueue, sentence string) Edit {
	return Edit{Text: sentence, apply: func(s *Store) {
		local := new(localQueue)
		local.Spec.ClusterQueue = clusterQueue
		put(s, &s.localQueues, ref, local)
	}}
}

func selectAll(queue string) Edit {
	return Edit{
		Text: "let ClusterQueue " + queue + " take all namespaces", Snippet: "namespaceSelector: {}",
		apply: editQueue(queue, func(spec *queueSpec) { spec.NamespaceSelector = new(metav1.LabelSelector) }),
	}
}

// joinSelector returns the edits that have a queue's selector match a namespace.
func (t *tree) joinSelector(q *queue, namespace string) []Edit {
	selector := q.Spec.NamespaceSelector
	wanted := labels.Merge(nil, selector.MatchLabels)
	for _, r := range selector.MatchExpressions {
		if r.Operator == metav1.LabelSelectorOpIn && len(r.Values) > 0 {
			wanted[r.Key] = r.Values[0]
		}
	}
	if len(wanted) == 0 || wanted.Has(corev1.LabelMetadataName) {
		widen := selectAll(q.name) // as good as any selector that matches
		sentence := fmt.Sprintf("widen the namespaceSelector of %s to %s", q.ref(), namespace)
		return []Edit{{Text: sentence, apply: widen.apply}}
	}
	own, _ := t.namespaceLabels(namespace)
	pairs := strings.ReplaceAll(wanted.String(), ",", " ")
	return []Edit{{
		Text:    "label the namespace",
		Snippet: fmt.Sprintf("kubectl label --overwrite namespace %s %s", namespace, pairs),
		apply:   func(s *Store) { put(s, &s.namespaces, namespace, new(labels.Merge(own, wanted))) },
	}}
}

func makeRoot(name string) Edit {
	return Edit{Text: "remove the parentName of Cohort " + name, apply: func(s *Store) {
		c := *s.cohorts.At(name)
		c.Spec.ParentName = ""
		put(s, &s.cohorts, name, &c)
	}}
}

// replaceFlavor returns the edits of a queue that names a flavor which does not exist.
func (t *tree) replaceFlavor(q *queue, name string) (edits []Edit) {
	if meant := spelling.Closest(name, slices.Sorted(maps.Keys(maps.Collect(t.flavors.All())))); meant != "" {
		rename := func(spec *queueSpec) {
			for f := range spec.flavors {
				if f.Name == name {
					f.Name = meant
				}
			}
		}
		sentence := fmt.Sprintf("in %s, write the flavor %s in place of %s", q.ref(), meant, name)
		edits = append(edits, Edit{Text: sentence, apply: editQueue(q.name, rename)})
	}
	drop := func(spec *queueSpec) {
		for i := range spec.ResourceGroups {
			g := &spec.ResourceGroups[i]
			g.Flavors = slices.DeleteFunc(g.Flavors, func(f flavorQuotas) bool { return f.Name == name })
		}
	}
	sentence := fmt.Sprintf("take the flavor %s out of %s", name, q.ref())
	return append(edits, Edit{Text: sentence, apply: editQueue(q.name, drop)})
}

func dropCheck(queue, check string) Edit {
	return Edit{
		Text: fmt.Sprintf("take the check %s out of ClusterQueue %s", check, queue),
		apply: editQueue(queue, func(spec *queueSpec) {
			rules := &spec.ChecksStrategy.Rules
			*rules = slices.DeleteFunc(slices.Clone(*rules), func(r checkRule) bool { return r.Name == check })
		}),
	}
}

func mapClass(class string) Edit {
	return Edit{
		Text:    "add the class to resources.deviceClassMappings in Kueue's configuration",
		Snippet: fmt.Sprintf("- {name: %s, deviceClassNames: [%[1]s]}", class),
		apply: func(s *Store) {
			c := *s.config
			mapping := deviceMapping{Name: corev1.ResourceName(class), Classes: []string{class}}
			c.Resources.DeviceClasses = append(slices.Clip(c.Resources.DeviceClasses), mapping)
			s.setConfig(&c)
		},
	}
}

// Edits returns the changes that answer the misfits of a decision, which is on n such workloads and an empty ledger.
func (d *Decision) Edits(n int) (edits []Edit) {
	var uncovered amounts
	var flavors []*Flavor // that are too small
	for i := range d.Misfits {
		switch m := &d.Misfits[i]; {
		case m.Cause == Uncovered:
			uncovered = uncovered.plus(m.wanted.name, d.inAll(m.wanted.name, n))
		case m.cell != nil && !slices.Contains(flavors, m.Flavor):
			flavors = append(flavors, m.Flavor)
			edits = append(edits, d.raiseQuota(m.Flavor, n))
		case m.Cause == NoDomain:
			if level, _ := m.search.unlabelled(); level != "" {
				edits = append(edits, dropLevel(m.Flavor.Topology, level))
			}
		}
	}
	if len(uncovered) > 0 && len(d.queue.groups) > 0 {
		return []Edit{d.cover(uncovered)}
	}
	return edits
}

// inAll returns how much n workloads ask for of a resource.
func (d *Decision) inAll(name corev1.ResourceName, n int) (total int64) {
	for _, s := range d.request.Sets {
		total = add(total, times(s.quota.get(name), s.Count))
	}
	return times(total, n)
}

// cover adds resources to the group that the first pod set uses already, or else to the first.
func (d *Decision) cover(uncovered amounts) Edit {
	isUsed := func(g group) bool { return slices.ContainsFunc(g.covered, d.request.Sets[0].quota.has) }
	index := max(slices.IndexFunc(d.queue.groups, isUsed), 0)
	var names, entries []string
	var quotas []resourceQuota
	for _, a := range uncovered {
		quota := quantityOf(a.name, a.value)
		names = append(names, string(a.name))
		entries = append(entries, fmt.Sprintf("- {name: %s, nominalQuota: %s}", a.name, quota))
		quotas = append(quotas, resourceQuota{Name: a.name, Nominal: *quota})
	}
	const format = "add %s to resourceGroups[%d].coveredResources of %s, with at least this quota in each flavor"
	return Edit{
		Text: fmt.Sprintf(format, text.Names(names), index, d.queue.ref()), Snippet: text.Lines(entries...),
		apply: editQueue(d.queue.name, func(spec *queueSpec) {
			g := &spec.ResourceGroups[index]
			for _, quota := range quotas {
				g.Covered = append(g.Covered, quota.Name)
			}
			for i := range g.Flavors {
				g.Flavors[i].Resources = append(g.Flavors[i].Resources, quotas...)
			}
		}),
	}
}

// raiseQuota gives a flavor what n workloads lack of each resource.
func (d *Decision) raiseQuota(flavor *Flavor, n int) Edit {
	var raised amounts
	var parts []string
	for _, m := range d.Misfits {
		if c := m.cell; c != nil && m.Flavor == flavor && !raised.has(c.resource) {
			more := max(times(m.wanted.value, n)-max(d.ledger.free(c), 0), 1)
			raised = append(raised, amount{c.resource, add(c.nominal, more)})
			parts = append(parts, fmt.Sprintf("%s to %s", c.resource, quantityOf(c.resource, add(c.nominal, more))))
		}
	}
	const format = "in flavor %s of %s, raise the nominalQuota of %s"
	return Edit{
		Text: fmt.Sprintf(format, flavor.Name, d.queue.ref(), text.Names(parts)), RaisesQuota: true,
		apply: editQueue(d.queue.name, func(spec *queueSpec) {
			for f := range spec.flavors {
				for i, r := range f.Resources {
					if f.Name == flavor.Name && raised.has(r.Name) {
						f.Resources[i].Nominal = *quantityOf(r.Name, raised.get(r.Name))
					}
				}
			}
		}),
	}
}

func dropLevel(name, level string) Edit {
	return Edit{Text: fmt.Sprintf("create Topology %s anew without the level %s", name, level), apply: func(s *Store) {
		t := *s.topologies.At(name)
		isDropped := func(l topologyLevel) bool { return l.NodeLabel == level }
		t.Spec.Levels = slices.DeleteFunc(slices.Clone(t.Spec.Levels), isDropped)
		put(s, &s.topologies, name, &t)
	}}
}

// Tolerate returns the edit that has a flavor add tolerations to its pods.
func Tolerate(f *Flavor, tolerations []corev1.Toleration, snippet string) Edit {
	sentence := "add to the tolerations of ResourceFlavor " + f.Name
	if f.Topology != "" { // then they cannot be changed
		sentence = "create ResourceFlavor " + f.Name + " anew with these tolerations too"
	}
	return Edit{Text: sentence, Snippet: snippet, apply: func(s *Store) {
		edited := *s.flavors.At(f.Name)
		edited.Tolerations = slices.Concat(edited.Tolerations, tolerations)
		put(s, &s.flavors, f.Name, &edited)
	}}
}
