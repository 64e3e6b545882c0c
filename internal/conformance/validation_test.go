package conformance

import (
	"context"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/kubernetes/pkg/apis/core"
	_ "k8s.io/kubernetes/pkg/apis/core/install"
	corev1conversion "k8s.io/kubernetes/pkg/apis/core/v1"
	podregistry "k8s.io/kubernetes/pkg/registry/core/pod"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/hwfit/hwfit/internal/admission"
)

// asReceived returns a pod as the API server has it once decoded.
func asReceived(t *rapid.T, pod *corev1.Pod) *core.Pod {
	pod, internal := pod.DeepCopy(), new(core.Pod)
	corev1conversion.SetObjectDefaults_Pod(pod)
	if err := corev1conversion.Convert_v1_Pod_To_core_Pod(pod, internal, nil); err != nil {
		t.Fatal(err)
	}
	return internal
}

// prepareAndValidate does what the API server does between mutating and
// validating admission.
func prepareAndValidate(pod *core.Pod) field.ErrorList {
	ctx := request.WithRequestInfo(context.Background(), &request.RequestInfo{APIVersion: "v1", Resource: "pods"})
	podregistry.Strategy.PrepareForCreate(ctx, pod)
	return podregistry.Strategy.Validate(ctx, pod)
}

func asYAML(value any) string {
	text, _ := yaml.Marshal(value)
	return string(text)
}

func (d podDraw) weightedTerm() corev1.WeightedPodAffinityTerm {
	return corev1.WeightedPodAffinityTerm{Weight: d.weight(), PodAffinityTerm: d.podTerm()}
}

// podParts each draw one part of a pod.
var podParts = map[string]func(podDraw, *corev1.Pod){
	"labels": func(d podDraw, pod *corev1.Pod) { pod.Labels, pod.Spec.NodeSelector = d.labels(), d.labels() },
	"tolerations": func(d podDraw, pod *corev1.Pod) {
		pod.Spec.Tolerations = drawUpTo(d, 2, d.toleration)
	},
	"node affinity": func(d podDraw, pod *corev1.Pod) {
		a := new(corev1.NodeAffinity)
		if d.oneIn(2) {
			terms := drawUpTo(d, 2, d.nodeTerm)
			a.RequiredDuringSchedulingIgnoredDuringExecution = &corev1.NodeSelector{NodeSelectorTerms: terms}
		} else {
			term := corev1.PreferredSchedulingTerm{Weight: d.weight(), Preference: d.nodeTerm()}
			a.PreferredDuringSchedulingIgnoredDuringExecution = []corev1.PreferredSchedulingTerm{term}
		}
		pod.Spec.Affinity = &corev1.Affinity{NodeAffinity: a}
	},
	"pod affinity": func(d podDraw, pod *corev1.Pod) {
		terms := corev1.PodAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution:  drawUpTo(d, 1, d.podTerm),
			PreferredDuringSchedulingIgnoredDuringExecution: drawUpTo(d, 1, d.weightedTerm),
		}
		pod.Labels = d.labels()
		pod.Spec.Affinity = &corev1.Affinity{PodAffinity: &terms}
		if d.oneIn(2) {
			pod.Spec.Affinity = &corev1.Affinity{PodAntiAffinity: new(corev1.PodAntiAffinity(terms))}
		}
	},
	"spread": func(d podDraw, pod *corev1.Pod) {
		pod.Labels, pod.Spec.TopologySpreadConstraints = d.labels(), drawUpTo(d, 2, d.spread)
	},
	"resources": func(d podDraw, pod *corev1.Pod) {
		pod.Spec.Containers[0].Resources = d.resources(drawnResources...)
	},
	"pod-level resources": func(d podDraw, pod *corev1.Pod) {
		names := drawMostly(d, [][]corev1.ResourceName{{"cpu"}, {"cpu", "memory"}, {"memory", "hugepages-2Mi"}})
		pod.Spec.Resources = new(d.resources(names...))
		d.faults = false
		eachContainer(pod, func(c *corev1.Container) { c.Resources = d.resources(names...) })
	},
	"ports": func(d podDraw, pod *corev1.Pod) {
		pod.Spec.HostNetwork = d.oneIn(3)
		eachContainer(pod, func(c *corev1.Container) {
			c.Ports = drawUpTo(d, 2, func() corev1.ContainerPort {
				return corev1.ContainerPort{
					ContainerPort: drawMostly(d, []int32{80, 81, 65535}, 0, 65536),
					HostPort:      drawMostly(d, []int32{0, 0, 80, 81}, -1, 65536),
					Protocol:      drawMostly(d, []corev1.Protocol{"", "TCP", "UDP"}, "tcp"),
					HostIP:        drawMostly(d, []string{"", "10.0.0.1"}),
				}
			})
		})
	},
	"names": func(d podDraw, pod *corev1.Pod) {
		s := &pod.Spec
		s.Containers[0].Name = drawMostly(d, []string{"a", "b", "e-1"}, "", "A", "a_b", "a.b")
		s.NodeName = drawMostly(d, []string{"", "n.1"}, "N")
		s.PriorityClassName = drawMostly(d, []string{"", "high"}, "High")
		s.RuntimeClassName = drawMaybe(d, []string{"nvidia"}, "a b", "")
		s.PreemptionPolicy = drawMaybe(d, []corev1.PreemptionPolicy{"Never"}, "", "never")
		s.SchedulingGates = drawUpTo(d, 2, func() corev1.PodSchedulingGate {
			return corev1.PodSchedulingGate{Name: d.key()}
		})
	},
	"claims": func(d podDraw, pod *corev1.Pod) {
		name := func() string { return drawMostly(d, []string{"a", "b"}, "", "A") }
		pod.Spec.ResourceClaims = drawUpTo(d, 2, func() corev1.PodResourceClaim {
			if d.oneIn(8) {
				return corev1.PodResourceClaim{Name: name(), ResourceClaimName: drawMaybe(d, []string{"c"}, "C")}
			}
			return corev1.PodResourceClaim{Name: name(), ResourceClaimTemplateName: new("gpu")}
		})
		pod.Spec.Containers[0].Resources.Claims = drawUpTo(d, 2, func() corev1.ResourceClaim {
			return corev1.ResourceClaim{Name: name(), Request: drawMostly(d, []string{"", "x", "y"}, "X")}
		})
	},
}

// Each part of a pod is drawn alone, so the two sides must agree on that part.
func TestValidationAgreesWithKubernetes(t *testing.T) {
	for name, fill := range podParts {
		t.Run(name, func(t *testing.T) { validationAgrees(t, fill) })
	}
}

func validationAgrees(t *testing.T, fill func(podDraw, *corev1.Pod)) {
	verdicts := map[bool]int{}
	rapid.Check(t, func(t *rapid.T) {
		for range 10 {
			d := podDraw{t, true}
			pod := d.pod()
			fill(d, pod)
			ours, theirs := admission.Validate(pod), prepareAndValidate(asReceived(t, pod))
			if (len(ours) == 0) != (len(theirs) == 0) {
				t.Fatalf("ours: %v\nKubernetes: %v\n%s", ours, theirs, asYAML(pod))
			}
			verdicts[len(ours) == 0]++
		}
	})
	if !t.Failed() && (verdicts[true] < 20 || verdicts[false] < 20) {
		t.Errorf("too few pods of one kind: %d valid, %d invalid", verdicts[true], verdicts[false])
	}
}
