package kinds

import corev1 "k8s.io/api/core/v1"

// TaintEffects are those that a node's taint may have, and a toleration may name.
var TaintEffects = []corev1.TaintEffect{
	corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute,
}
