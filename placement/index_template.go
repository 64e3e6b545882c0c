package placement

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/internal/cow"
)

// A templateIndex stores each distinct set of rules once, and finds those that
// bear on other pods: affinity terms and host ports.
type templateIndex struct {
	templates cow.Table[templateKey, template]
	// The terms that keep other pods away, and those that only bear on their score.
	repelling, scoring selectorIndex[termRef]
	portUsers          cow.Map[int32, set[templateID]] // by number
}

type templateID = int32

// A templateKey is the encoded spec of running pods, or the rules of assumed ones.
type templateKey struct {
	namespace, encoded string
	compiled           *rules
}

type template struct {
	*rules
	pods  int32
	nodes counts // kept only if the rules bear on other pods
}

type termRef struct {
	template templateID
	term     *podTerm
}

func (x *templateIndex) termIndex(t *podTerm) *selectorIndex[termRef] {
	if t.repels() {
		return &x.repelling
	}
	return &x.scoring
}

// templateOf returns the template of a running pod, which it adds if it is new.
func (s *state) templateOf(namespace string, obj *corev1.Pod) (templateID, error) {
	spec := rulesSpec(obj)
	size := spec.Size()
	encoded := slices.Grow(make([]byte, 0, 512), size)[:size]
	if _, err := spec.MarshalToSizedBuffer(encoded); err != nil {
		return 0, err
	}
	key := templateKey{namespace: namespace, encoded: string(encoded)}
	if id := s.templates.ID(key); id != 0 {
		return id, nil
	}
	r, err := parseRunning(namespace, &spec)
	if err != nil {
		return 0, err
	}
	return s.addTemplate(key, r), nil
}

// rulesSpec returns the part of a running pod's spec that its rules are read from.
func rulesSpec(obj *corev1.Pod) corev1.PodSpec {
	from := &obj.Spec
	spec := corev1.PodSpec{
		SchedulerName: from.SchedulerName, NodeSelector: from.NodeSelector, Tolerations: from.Tolerations,
		Affinity: from.Affinity, TopologySpreadConstraints: from.TopologySpreadConstraints,
		ResourceClaims: from.ResourceClaims,
	}
	// A DaemonSet pins each pod to its node, which would give every one a template of its own, and they never move.
	if a := from.Affinity; a != nil && controllerOf(obj).Kind == daemonSetKind {
		spec.Affinity = &corev1.Affinity{PodAffinity: a.PodAffinity, PodAntiAffinity: a.PodAntiAffinity}
	}
	if ports := hostPortsOf(from); ports != nil {
		spec.Containers = []corev1.Container{{Ports: ports}}
	}
	return spec
}

func (s *state) addTemplate(key templateKey, r *rules) templateID {
	id, isNew := s.templates.Add(s.owner, key)
	if !isNew {
		return id
	}
	s.templates.Edit(s.owner, id).rules = r
	for i := range r.podTerms {
		t := &r.podTerms[i]
		s.termIndex(t).add(s.owner, t.onlyNamespace(), t.selector, termRef{id, t})
	}
	for _, p := range r.ports {
		s.portUsers.Edit(s.owner, p.HostPort).Edit(s.owner, id)
	}
	return id
}

// countTemplate counts a pod in or out, and drops the template with its last pod.
func (s *state) countTemplate(p *pod, delta int32) {
	id := p.template
	row := s.templates.Edit(s.owner, id)
	if bearsOnOthers := len(row.podTerms)+len(row.ports) > 0; bearsOnOthers {
		count(s.owner, &row.nodes, p.node, delta)
	}
	row.pods += delta
	if row.pods > 0 {
		return
	}
	for i := range row.podTerms {
		t := &row.podTerms[i]
		s.termIndex(t).remove(s.owner, t.onlyNamespace(), t.selector, termRef{id, t})
	}
	for _, p := range row.ports {
		deleteNested(s.owner, &s.portUsers, p.HostPort, id)
	}
	s.templates.Remove(s.owner, id)
}
