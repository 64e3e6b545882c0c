package placement

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hwfit/hwfit/internal/kinds"
	"github.com/hwfit/hwfit/internal/selector"
)

// taintOf drops the time at which a taint was added, so that it can be a key.
func taintOf(t corev1.Taint) corev1.Taint {
	return corev1.Taint{Key: t.Key, Value: t.Value, Effect: t.Effect}
}

// A toleration is Kubernetes' own, without the pointer.
type toleration struct {
	key, value string
	effect     corev1.TaintEffect
	seconds    int64 // for which a running pod may stay, or forever
	anyValue   bool
	ordered    bool // Gt or Lt, which are behind a feature gate and so tolerate nothing
}

const forever = -1

func tolerationOf(t *corev1.Toleration) toleration {
	parsed := toleration{key: t.Key, value: t.Value, effect: t.Effect, seconds: forever}
	parsed.anyValue = t.Operator == corev1.TolerationOpExists
	parsed.ordered = !parsed.anyValue && t.Operator != corev1.TolerationOpEqual && t.Operator != ""
	if t.TolerationSeconds != nil {
		parsed.seconds = max(*t.TolerationSeconds, 0)
	}
	return parsed
}

func (t *toleration) tolerates(taint corev1.Taint) bool {
	return (t.key == "" || t.key == taint.Key) && (t.effect == "" || t.effect == taint.Effect) &&
		(t.anyValue || !t.ordered && t.value == taint.Value)
}

func parseTolerations(all []corev1.Toleration) ([]toleration, *field.Error) {
	parsed := make([]toleration, len(all))
	for i := range all {
		t := &all[i]
		switch t.Operator {
		case "", corev1.TolerationOpEqual, corev1.TolerationOpExists, corev1.TolerationOpGt, corev1.TolerationOpLt:
		default:
			return nil, field.NotSupported(field.NewPath("spec", "tolerations").Index(i).Child("operator"), t.Operator,
				[]corev1.TolerationOperator{corev1.TolerationOpEqual, corev1.TolerationOpExists})
		}
		if err := checkEffect(t.Effect); err != nil {
			return nil, selector.Within(err, "spec.tolerations[%d]", i)
		}
		parsed[i] = tolerationOf(t)
	}
	return parsed, nil
}

func checkEffect(effect corev1.TaintEffect) *field.Error {
	if effect == "" || slices.Contains(kinds.TaintEffects, effect) {
		return nil
	}
	return field.NotSupported(field.NewPath("effect"), effect, kinds.TaintEffects)
}

// Tolerates reports whether any of the tolerations tolerates the taint.
func Tolerates(tolerations []corev1.Toleration, taint corev1.Taint) bool {
	return slices.ContainsFunc(tolerations, func(written corev1.Toleration) bool {
		t := tolerationOf(&written)
		return t.tolerates(taint)
	})
}

// Untolerated returns the taints of a node that keep the pod off it.
func (q *Query) Untolerated(node *corev1.Node) (taints []corev1.Taint) {
	if node == nil {
		return nil
	}
	for _, t := range node.Spec.Taints {
		if q.orNothing().keptOffBy(t) {
			taints = append(taints, *t.DeepCopy())
		}
	}
	return taints
}

// tolerationFor returns the first toleration of a taint, or nil.
func (r *rules) tolerationFor(t corev1.Taint) *toleration {
	for i := range r.tolerations {
		if r.tolerations[i].tolerates(t) {
			return &r.tolerations[i]
		}
	}
	return nil
}

func (q *Query) keptOffBy(t corev1.Taint) bool {
	// The kubelet, which alone sees a pod that names its node, ignores NoSchedule.
	hard := t.Effect == corev1.TaintEffectNoExecute || t.Effect == corev1.TaintEffectNoSchedule && q.nodeName == ""
	return hard && q.tolerationFor(t) == nil
}

func (e *evaluation) filterTaints() {
	const path = "spec.tolerations"
	// A cordon acts as this taint, whether or not the node has it yet.
	cordon := corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}
	if len(e.cordoned.Words) > 0 && e.q.keptOffBy(cordon) {
		e.reject(e.cordoned.AddTo(e.newSet()), func() Cause {
			return Cause{Kind: Cordon, Key: cordon.Key, Rule: "cordon", Path: path, Taint: cordon}
		})
	}

	var buf [8]corev1.Taint
	untolerated := buf[:0]
	for t := range e.taints.All() {
		if e.q.keptOffBy(t) {
			untolerated = append(untolerated, t)
		}
	}
	slices.SortFunc(untolerated, func(a, b corev1.Taint) int {
		return cmp.Or(cmp.Compare(a.Key, b.Key), cmp.Compare(a.Effect, b.Effect), cmp.Compare(a.Value, b.Value))
	})
	e.tainted = e.newSet()
	for nodes := e.newSet(); len(untolerated) > 0; clear(nodes) {
		t, alike := untolerated[0], 1
		// Autoscalers put a time in the value, which must not make a cause of each node.
		const manyValues = 16
		for alike < len(untolerated) && untolerated[alike].Key == t.Key && untolerated[alike].Effect == t.Effect {
			alike++
		}
		if alike < manyValues {
			alike = 1
		} else {
			t.Value = ""
		}
		for _, each := range untolerated[:alike] {
			e.taints.At(each).AddTo(nodes)
		}
		untolerated = untolerated[alike:]
		e.tainted.Or(nodes)
		e.reject(nodes, func() Cause {
			return Cause{Kind: Taint, Key: t.Key, Rule: "taint " + t.ToString(), Path: path, Taint: t}
		})
	}
}

// discouragedNodes counts the PreferNoSchedule taints that the pod does not
// tolerate. Set i has the nodes with more than i of them.
func (e *evaluation) discouragedNodes() (sets weightedSets) {
	for t, nodes := range e.taints.All() {
		if t.Effect != corev1.TaintEffectPreferNoSchedule || e.q.tolerationFor(t) != nil {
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
