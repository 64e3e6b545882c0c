package placement

import corev1 "k8s.io/api/core/v1"

// Under the default feature gates, this is the only feature that a pod can need
// a node to declare.
const restartAllFeature = "RestartAllContainersOnContainerExits"

func restartsAllContainers(spec *corev1.PodSpec) bool {
	for _, containers := range [...][]corev1.Container{spec.InitContainers, spec.Containers} {
		for i := range containers {
			for _, rule := range containers[i].RestartPolicyRules {
				if rule.Action == corev1.ContainerRestartRuleActionRestartAllContainers {
					return true
				}
			}
		}
	}
	return false
}

func (e *evaluation) filterFeatures() {
	if e.q.needsRestartAll {
		e.reject(e.others(e.restartsAll.AddTo(e.newSet())), func() Cause {
			const rule = "node feature " + restartAllFeature
			return Cause{Kind: NodeFeature, Key: restartAllFeature, Rule: rule, Path: "spec.containers"}
		})
	}
}
