package kueue

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hwfit/hwfit/internal/text"
)

// An Obstacle keeps a workload out, whatever quota is free, until someone edits something.
type Obstacle struct {
	Message string
	// Unknown says that it may be none. Message is then a phrase for what was not evaluated.
	Unknown bool
	// Missing is an object that was not found. It is an obstacle only if all of its kind were supplied.
	Missing Ref

	Field      string   // of the pod, if the fault is there
	Label      string   // of the object, if the fault may be there
	Annotation string   // likewise
	Choices    []string // other values for that label
	Edits      []Edit
	Advice     string // what cannot be tried
}

// missing takes who names the object, unless that is the workload.
func missing(ref Ref, namedBy string) *Obstacle {
	if namedBy == "" {
		return &Obstacle{Message: ref.String() + " does not exist", Missing: ref}
	}
	return &Obstacle{Message: fmt.Sprintf("%s names %s, which does not exist", namedBy, ref), Missing: ref}
}

func (q *queue) ref() Ref { return Ref{Kind: "ClusterQueue", Name: q.name} }

// obstaclesTo takes nil for a queue that was not found.
func (t *tree) obstaclesTo(r *Request, q *queue) []Obstacle {
	namespace := r.Owner.Namespace
	ref := Ref{"LocalQueue", namespace, r.Queue}
	local := t.localQueues.At(ref)
	switch {
	case !t.managesNamespace(namespace):
		return []Obstacle{{
			Message: "Kueue holds the workload and never looks at it, as it does not manage the namespace " + namespace,
			Advice:  "use another namespace, or widen managedJobsNamespaceSelector in Kueue's configuration",
		}}
	case local == nil:
		return []Obstacle{t.noLocalQueue(ref)}
	case t.unreadable.At(ref) != nil:
		return []Obstacle{t.malformed(ref)}
	case isStopped(local.Spec.StopPolicy):
		return []Obstacle{stopped(ref, local.Spec.StopPolicy)}
	case q == nil:
		return []Obstacle{t.noClusterQueue(ref, local.Spec.ClusterQueue)}
	}
	if obstacle := t.refusesNamespace(q, namespace); obstacle != nil {
		return append(slices.Clip(q.obstacles), *obstacle)
	}
	return q.obstacles
}

func isStopped(policy string) bool { return policy == hold || policy == holdAndDrain }

func stopped(ref Ref, policy string) Obstacle {
	message := fmt.Sprintf("%s is stopped: its stopPolicy is %s", ref, policy)
	return Obstacle{Message: message, Edits: []Edit{resume(ref)}}
}

func (t *tree) malformed(ref Ref) Obstacle {
	return Obstacle{Message: fmt.Sprintf("%s is malformed: %v", ref, (*t.unreadable.At(ref))[0])}
}

func (t *tree) noLocalQueue(ref Ref) Obstacle {
	obstacle := *missing(ref, "")
	if ref.Name == "" {
		obstacle = Obstacle{Message: "the workload names no queue, and with manageJobsWithoutQueueName Kueue holds it"}
	}
	obstacle.Label = QueueLabel
	for other := range t.localQueues.All() {
		if other.Namespace == ref.Namespace {
			obstacle.Choices = append(obstacle.Choices, other.Name)
		}
	}
	slices.Sort(obstacle.Choices)
	if len(obstacle.Choices) > 0 {
		obstacle.Message += "; the namespace has " + text.Few(obstacle.Choices, 5)
	}
	if ref.Name == "" {
		return obstacle
	}
	targets := []string{ref.Name} // people often name the ClusterQueue
	if elsewhere := t.NamespacesWith(ref.Name); len(elsewhere) > 0 {
		obstacle.Message += "; one of that name is in " + text.Few(elsewhere, 3)
		targets = append(targets, t.localQueues.At(Ref{ref.Kind, elsewhere[0], ref.Name}).Spec.ClusterQueue)
	}
	for _, name := range text.Distinct(append(targets, t.someQueues()...)) {
		if t.queues[name] != nil {
			sentence := fmt.Sprintf("create %s for ClusterQueue %s", ref, name)
			obstacle.Edits = append(obstacle.Edits, pointTo(ref, name, sentence))
		}
	}
	return obstacle
}

// someQueues returns the names of the ClusterQueues, unless they are too many to guess among.
func (t *tree) someQueues() []string {
	if len(t.queues) > 3 {
		return nil
	}
	return slices.Sorted(maps.Keys(t.queues))
}

func (t *tree) noClusterQueue(local Ref, name string) Obstacle {
	obstacle := *missing(Ref{Kind: "ClusterQueue", Name: name}, local.String())
	for _, other := range likely(name, slices.Sorted(maps.Keys(t.queues))) {
		sentence := fmt.Sprintf("create %s anew for ClusterQueue %s", local, other)
		obstacle.Edits = append(obstacle.Edits, pointTo(local, other, sentence))
	}
	return obstacle
}

// selectsNamespace does not know the answer if it depends on the labels of a namespace that was not supplied.
func (q *Queues) selectsNamespace(s *metav1.LabelSelector, namespace string) (matches, isKnown bool) {
	if len(s.MatchLabels)+len(s.MatchExpressions) == 0 {
		return true, true
	}
	parsed, err := metav1.LabelSelectorAsSelector(s)
	if err != nil {
		return false, true
	}
	labels, isKnown := q.namespaceLabels(namespace)
	requirements, _ := parsed.Requirements()
	matches = true
	needsLabels := false
	for _, r := range requirements {
		if isKnown || r.Key() == corev1.LabelMetadataName {
			matches = matches && r.Matches(labels)
		} else {
			needsLabels = true
		}
	}
	return matches && !needsLabels, !matches || !needsLabels
}

func (t *tree) refusesNamespace(q *queue, namespace string) *Obstacle {
	selector := q.Spec.NamespaceSelector
	if selector == nil {
		return &Obstacle{
			Message: q.ref().String() + " has no namespaceSelector, and so takes workloads from no namespace",
			Edits:   []Edit{selectAll(q.name)},
		}
	}
	matches, isKnown := t.selectsNamespace(selector, namespace)
	switch {
	case matches:
		return nil
	case !isKnown:
		return &Obstacle{
			Message: fmt.Sprintf("the namespaceSelector of %s, as Namespace %s was not supplied", q.ref(), namespace),
			Unknown: true, Advice: "add it to the cluster dump: kubectl get namespaces -o yaml",
		}
	}
	const format = "the namespaceSelector of %s, %s, does not match the namespace %s"
	return &Obstacle{
		Message: fmt.Sprintf(format, q.ref(), metav1.FormatLabelSelector(selector), namespace),
		Edits:   t.joinSelector(q, namespace),
	}
}

// whyInactive returns what keeps a ClusterQueue from admitting anything.
func (t *tree) whyInactive(q *queue) (all []Obstacle) {
	ref := q.ref()
	switch {
	case t.unreadable.At(ref) != nil:
		return []Obstacle{t.malformed(ref)}
	case q.Metadata.DeletionTimestamp != "":
		return []Obstacle{{Message: ref.String() + " is being deleted"}}
	case isStopped(q.Spec.StopPolicy):
		all = append(all, stopped(ref, q.Spec.StopPolicy))
	}
	inactive := slices.Concat(t.cohortFaults(q), t.flavorFaults(q), t.checkFaults(q))
	active := q.Status.Conditions.find("Active")
	for _, obstacle := range inactive {
		obstacle.Message = ref.String() + " is inactive: " + obstacle.Message
		kind := strings.TrimPrefix(obstacle.Missing.Kind, "Resource")
		if active.isFalse() && active.Reason == kind+"NotFound" {
			obstacle.Missing = Ref{} // its status bears that out
		}
		all = append(all, obstacle)
	}
	return all
}

func (t *tree) cohortFaults(q *queue) []Obstacle {
	for n := q.parent; n != nil; n = n.parent {
		if ref := (Ref{Kind: "Cohort", Name: n.name}); t.unreadable.At(ref) != nil {
			return []Obstacle{t.malformed(ref)}
		}
	}
	if q.parent == nil || q.parent.cycle == "" {
		return nil
	}
	return []Obstacle{t.cycleAt(q.parent.cycle)}
}

func (t *tree) cycleAt(name string) Obstacle {
	const most = 8
	path := []string{name}
	for len(path) == 1 || path[len(path)-1] != name && len(path) < most {
		path = append(path, t.Queues.cohorts.At(path[len(path)-1]).Spec.ParentName)
	}
	if path[len(path)-1] != name {
		path = append(path, "...")
	}
	return Obstacle{
		Message: "the cohorts form a cycle, " + strings.Join(path, " -> "),
		Edits:   []Edit{makeRoot(path[1])},
	}
}

func (t *tree) flavorFaults(q *queue) (all []Obstacle) {
	for o := range q.offers {
		flavor, topology := Ref{Kind: "ResourceFlavor", Name: o.Name}, Ref{Kind: "Topology", Name: o.Topology}
		switch {
		case t.flavors.At(o.Name) == nil:
			obstacle := missing(flavor, "it")
			obstacle.Edits = t.replaceFlavor(q, o.Name)
			obstacle.Advice = "create " + flavor.String()
			all = append(all, *obstacle)
		case t.unreadable.At(flavor) != nil:
			all = append(all, t.malformed(flavor))
		case o.Topology == "" || o.levels != nil || !t.settings().enables(topologyGate):
		case t.topologies.At(o.Topology) != nil:
			all = append(all, Obstacle{Message: topology.String() + " has no levels that can be read"})
		case len(t.checksBy(q, multiKueue)) == 0:
			obstacle := missing(topology, "its flavor "+o.Name)
			obstacle.Advice = "create " + topology.String()
			all = append(all, *obstacle)
		}
	}
	return all
}
