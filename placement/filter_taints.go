package placement

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hwfit/hwfit/internal/selector"
)

type taint struct {
	key, value string
	effect     corev1.TaintEffect
}

func taintOf(t corev1.Taint) taint { return taint{t.Key, t.Value, t.Effect} }

func (t taint) api() corev1.Taint { return corev1.Taint{Key: t.key, Value: t.value, Effect: t.effect} }

type toleration struct {
	taint
	operator corev1.TolerationOperator
	seconds  int64
	expires  bool
}

func tolerationOf(t *corev1.Toleration) toleration {
	own := toleration{taint: taint{t.Key, t.Value, t.Effect}, operator: cmp.Or(t.Operator, corev1.TolerationOpEqual)}
	if t.TolerationSeconds != nil {
		own.seconds, own.expires = *t.TolerationSeconds, true
	}
	return own
}

// tolerates is false for Gt and Lt, which are behind a feature gate.
func (t *toleration) tolerates(taint taint) bool {
	return (t.key == "" || t.key == taint.key) && (t.effect == "" || t.effect == taint.effect) &&
		(t.operator == corev1.TolerationOpExists || t.operator == corev1.TolerationOpEqual && t.value == taint.value)
}

func parseTolerations(all []corev1.Toleration) ([]toleration, *field.Error) {
	parsed := make([]toleration, len(all))
	for i := range all {
		t := tolerationOf(&all[i])
		switch t.operator {
		case corev1.TolerationOpEqual, corev1.TolerationOpExists, corev1.TolerationOpGt, corev1.TolerationOpLt:
		default:
			return nil, field.NotSupported(field.NewPath("spec", "tolerations").Index(i).Child("operator"), t.operator,
				[]corev1.TolerationOperator{corev1.TolerationOpEqual, corev1.TolerationOpExists})
		}
		if err := checkEffect(t.effect); err != nil {
			return nil, selector.Within(err, "spec.tolerations[%d]", i)
		}
		parsed[i] = t
	}
	return parsed, nil
}

var effects = []corev1.TaintEffect{
	corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute,
}

func checkEffect(effect corev1.TaintEffect) *field.Error {
	if effect == "" || slices.Contains(effects, effect) {
		return nil
	}
	return field.NotSupported(field.NewPath("effect"), effect, effects)
}

// Tolerates reports whether any of the tolerations tolerates the taint.
func Tolerates(tolerations []corev1.Toleration, taint corev1.Taint) bool {
	return slices.ContainsFunc(tolerations, func(t corev1.Toleration) bool {
		own := tolerationOf(&t)
		return own.tolerates(taintOf(taint))
	})
}

// Untolerated returns the taints of a node that keep the pod off it.
func (q *Query) Untolerated(node *corev1.Node) (taints []corev1.Taint) {
	if node == nil {
		return nil
	}
	for _, t := range node.Spec.Taints {
		if q.orNothing().keptOffBy(taintOf(t)) {
			taints = append(taints, *t.DeepCopy())
		}
	}
	return taints
}

// tolerationFor returns the first toleration of a taint, or nil.
func (r *rules) tolerationFor(t taint) *toleration {
	for i := range r.tolerations {
		if r.tolerations[i].tolerates(t) {
			return &r.tolerations[i]
		}
	}
	return nil
}

func (q *Query) keptOffBy(t taint) bool {
	// The kubelet, which alone sees a pod that names its node, ignores NoSchedule.
	hard := t.effect == corev1.TaintEffectNoExecute || t.effect == corev1.TaintEffectNoSchedule && q.nodeName == ""
	return hard && q.tolerationFor(t) == nil
}

func (e *evaluation) filterTaints() {
	const path = "spec.tolerations"
	// A cordon acts as this taint, whether or not the node has it yet.
	cordon := taint{key: corev1.TaintNodeUnschedulable, effect: corev1.TaintEffectNoSchedule}
	if len(e.cordoned.Words) > 0 && e.q.keptOffBy(cordon) {
		e.reject(e.cordoned.AddTo(e.newSet()), func() Cause {
			return Cause{Kind: Cordon, Key: cordon.key, Rule: "cordon", Path: path, Taint: cordon.api()}
		})
	}

	var buf [8]taint
	untolerated := buf[:0]
	for t := range e.taints.All() {
		if e.q.keptOffBy(t) {
			untolerated = append(untolerated, t)
		}
	}
	slices.SortFunc(untolerated, func(a, b taint) int {
		return cmp.Or(cmp.Compare(a.key, b.key), cmp.Compare(a.effect, b.effect), cmp.Compare(a.value, b.value))
	})
	e.tainted = e.newSet()
	for nodes := e.newSet(); len(untolerated) > 0; clear(nodes) {
		t, alike := untolerated[0], 1
		// Autoscalers put a time in the value, which must not make a cause of each node.
		const manyValues = 16
		for alike < len(untolerated) && untolerated[alike].key == t.key && untolerated[alike].effect == t.effect {
			alike++
		}
		if alike < manyValues {
			alike = 1
		} else {
			t.value = ""
		}
		for _, each := range untolerated[:alike] {
			e.taints.At(each).AddTo(nodes)
		}
		untolerated = untolerated[alike:]
		e.tainted.Or(nodes)
		e.reject(nodes, func() Cause {
			taint := t.api()
			return Cause{Kind: Taint, Key: t.key, Rule: "taint " + taint.ToString(), Path: path, Taint: taint}
		})
	}
}

// discouragedNodes counts the PreferNoSchedule taints that the pod does not
// tolerate. Set i has the nodes with more than i of them.
func (e *evaluation) discouragedNodes() (sets weightedSets) {
	for t, nodes := range e.taints.All() {
		if t.effect != corev1.TaintEffectPreferNoSchedule || e.q.tolerationFor(t) != nil {
			continue
		}
		for _, w := range nodes.Words {
			for i, carry := 0, w.Bits&e.feasible[w.Index]; carry != 0; i++ {
				if i == len(sets) {
					sets = append(sets, weightedSet{e.newSet(), 1})
				}
				had := &sets[i].nodes[w.Index]
				*had, carry = *had|carry, *had&carry
			}
		}
	}
	return sets
}
