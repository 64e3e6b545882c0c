package accel

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

const (
	gfdProduct  = "nvidia.com/gpu.product"
	gfdReplicas = "nvidia.com/gpu.replicas"
	gfdStrategy = "nvidia.com/gpu.sharing-strategy"

	// dialectReplicas is the part of gfd in which only the number of replicas shows that a device is
	// shared, as older releases of the labeller have it. It doubles the terms, so it counts on its own.
	dialectReplicas = "gfd-replicas"
)

// DialectsOf returns the dialects in which a node's labels bear on the terms of
// [Catalog.Select], sorted, for [Catalog.Narrow]. Besides those of [Catalog.Dialects]
// there is gfd-replicas, for a node that only nvidia.com/gpu.replicas shows to be shared.
func (c *Catalog) DialectsOf(labels map[string]string) []string {
	c = c.orDefault()
	var dialects []string
	for name, value := range labels {
		for _, k := range c.keysByName[name] {
			if k.Select && k.Dialect != dialectHand && c.bearsOnTerms(k, value) {
				dialects = appendNew(dialects, k.Dialect)
			}
		}
	}
	replicas, hasReplicas := labels[gfdReplicas]
	saysShared := strings.HasSuffix(labels[gfdProduct], "-SHARED") ||
		labels[gfdStrategy] == "time-slicing" || labels[gfdStrategy] == "mps"
	if hasReplicas && replicas != "0" && replicas != "1" && !saysShared {
		dialects = append(dialects, dialectReplicas)
	}
	slices.Sort(dialects)
	return dialects
}

// bearsOnTerms passes over a key that every node has, such as the instance type, if no term names its value.
func (c *Catalog) bearsOnTerms(k *key, value string) bool {
	if k.Form == formListed {
		return len(c.readModel(k, value).candidates()) > 0
	}
	return len(k.when) == 0 || k.applies(value)
}

// Narrow shortens the terms of a [Selection] for a cluster whose nodes have only some
// dialects, as [Catalog.DialectsOf] gives them. The result matches the same of those
// nodes, and is empty if none of the dialects can name the hardware.
func (c *Catalog) Narrow(terms []corev1.NodeSelectorTerm, dialects []string) []corev1.NodeSelectorTerm {
	c = c.orDefault()
	isForeign := func(r requirement) bool { return !slices.Contains(dialects, c.dialectOf(r)) }
	needsForeignLabel := func(r requirement) bool {
		return isForeign(r) && (r.Operator == corev1.NodeSelectorOpIn || r.Operator == corev1.NodeSelectorOpExists)
	}
	var kept []term
	for _, whole := range terms {
		t := slices.Clone(whole.MatchExpressions)
		if slices.ContainsFunc(t, needsForeignLabel) {
			continue
		}
		if !slices.Contains(dialects, dialectReplicas) {
			t = withoutReplicas(t)
		}
		t = slices.DeleteFunc(t, isForeign)
		if len(t) > 0 {
			kept = append(kept, t)
		}
	}
	return selectorTerms(kept)
}

// DialectsIn returns the dialects that some terms are written in, sorted.
// For the result of [Catalog.Narrow], they are the least that give it again.
func (c *Catalog) DialectsIn(terms []corev1.NodeSelectorTerm) []string {
	c = c.orDefault()
	var dialects []string
	for _, t := range terms {
		for _, r := range t.MatchExpressions {
			if dialect := c.dialectOf(r); dialect != "" {
				dialects = appendNew(dialects, dialect)
			}
			if r.Key == gfdReplicas && r.Operator == corev1.NodeSelectorOpIn {
				dialects = appendNew(dialects, dialectReplicas)
			}
		}
	}
	slices.Sort(dialects)
	return dialects
}

// dialectOf returns the dialect that selects by a requirement's key.
func (c *Catalog) dialectOf(r requirement) string {
	for _, k := range c.keysByName[r.Key] {
		if k.Select {
			return k.Dialect
		}
	}
	return ""
}

// withoutReplicas makes one term of the two that [Catalog.gfdGuards] gives a product:
// it widens that for one replica, and returns nil for the other.
func withoutReplicas(t term) term {
	index := func(key string, operator corev1.NodeSelectorOperator) int {
		return slices.IndexFunc(t, func(r requirement) bool { return r.Key == key && r.Operator == operator })
	}
	if i := index(gfdReplicas, corev1.NodeSelectorOpIn); i >= 0 {
		t[i] = notIn(gfdReplicas, "0") // as on a node whose devices are all split
	}
	if index(gfdProduct, corev1.NodeSelectorOpIn) >= 0 && index(gfdReplicas, corev1.NodeSelectorOpDoesNotExist) >= 0 {
		return nil
	}
	return t
}
