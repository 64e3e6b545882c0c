package conformance

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"pgregory.net/rapid"

	"github.com/hwfit/hwfit/accel"
	"github.com/hwfit/hwfit/profile"
)

// profileDraw draws profiles and pods from few names and amounts, so that they often meet.
type profileDraw struct{ podDraw }

var profileAmounts = []struct {
	name    corev1.ResourceName
	exact   bool     // the request must equal the limit
	amounts []string // ascending
}{
	{"cpu", false, []string{"0", "250m", "1", "2500m", "8"}},
	{"memory", false, []string{"0", "1G", "1Gi", "1.5Gi", "64Gi"}},
	{"ephemeral-storage", false, []string{"0", "1Gi", "10Gi", "20Gi", "1Ti"}},
	{"hugepages-2Mi", true, []string{"0", "2Mi", "8Mi", "1Gi", "2Gi"}},
	{"nvidia.com/gpu", true, []string{"0", "1", "2", "4", "8"}},
}

// ascending draws n of the amounts, none below the one before.
func (d profileDraw) ascending(amounts []string, n int) (out []resource.Quantity) {
	for range n {
		amounts = amounts[rapid.IntRange(0, len(amounts)-1).Draw(d.t, "amount"):]
		out = append(out, resource.MustParse(amounts[0]))
	}
	return out
}

func (d profileDraw) amounts(kinds int) corev1.ResourceRequirements {
	r := corev1.ResourceRequirements{Requests: corev1.ResourceList{}, Limits: corev1.ResourceList{}}
	for _, kind := range profileAmounts[:kinds] {
		if d.oneIn(2) {
			continue
		}
		q := d.ascending(kind.amounts, 2)
		if kind.exact {
			q[0] = q[1]
		}
		if d.oneIn(2) {
			r.Requests[kind.name] = q[0]
		}
		if kind.exact || d.oneIn(2) {
			r.Limits[kind.name] = q[1]
		}
	}
	return r
}

func (d profileDraw) nodeAffinity() *corev1.NodeAffinity {
	preferred := drawUpTo(d.podDraw, 1, func() corev1.PreferredSchedulingTerm {
		return corev1.PreferredSchedulingTerm{Weight: d.weight(), Preference: d.nodeTerm()}
	})
	a := &corev1.NodeAffinity{PreferredDuringSchedulingIgnoredDuringExecution: preferred}
	if terms := drawUpTo(d.podDraw, 2, d.nodeTerm); terms != nil {
		a.RequiredDuringSchedulingIgnoredDuringExecution = &corev1.NodeSelector{NodeSelectorTerms: terms}
	}
	return a
}

func (d profileDraw) profile() *profile.HardwareProfile {
	p := &profile.HardwareProfile{ObjectMeta: metav1.ObjectMeta{Name: "p"}}
	for _, kind := range profileAmounts {
		if d.oneIn(2) {
			continue
		}
		q := d.ascending(kind.amounts, 3)
		id := profile.Identifier{Identifier: kind.name, MinCount: q[0], DefaultCount: q[1]}
		if d.oneIn(2) {
			id.MaxCount = &q[2]
		}
		p.Spec.Identifiers = append(p.Spec.Identifiers, id)
	}
	if d.oneIn(4) {
		p.Spec.Accelerator = &accel.Need{Vendor: accel.NVIDIA, MinMemory: "80Gi"}
	}
	p.Spec.Scheduling = &profile.Scheduling{Type: profile.ByNode, Node: &profile.NodeRules{
		NodeSelector: d.labels(), Tolerations: drawUpTo(d.podDraw, 2, d.toleration), NodeAffinity: d.nodeAffinity(),
	}}
	return p
}

func (d profileDraw) workload() *corev1.Pod {
	container := func(name string) corev1.Container {
		return corev1.Container{Name: name, Image: "image", Resources: d.amounts(len(profileAmounts))}
	}
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "pod", Namespace: "ml"}, Spec: corev1.PodSpec{
		Containers:   []corev1.Container{container("main")},
		NodeSelector: d.labels(), Tolerations: drawUpTo(d.podDraw, 2, d.toleration),
		Affinity: &corev1.Affinity{NodeAffinity: d.nodeAffinity()},
	}}
	if d.oneIn(4) {
		pod.Spec.Containers = append(pod.Spec.Containers, container("side"))
	}
	if d.oneIn(4) {
		pod.Spec.InitContainers = []corev1.Container{container("init")}
	}
	if d.oneIn(3) {
		pod.Spec.Resources = new(d.amounts(2))
	}
	return pod
}

// forInjected checks a property of the pods that Kubernetes and a profile both accept.
func forInjected(t *testing.T, property func(t *rapid.T, p *profile.Profile, before, after *corev1.Pod)) {
	injected := 0
	rapid.Check(t, func(t *rapid.T) {
		var set profile.Set
		if set.Set(profileDraw{podDraw{t: t, faults: true}}.profile()) != nil {
			return
		}
		for range 10 {
			before := profileDraw{podDraw{t: t}}.workload()
			r := set.ApplyNamed(before, "p")
			if r.Object == nil || len(prepareAndValidate(asReceived(t, before))) > 0 {
				continue
			}
			after := new(corev1.Pod)
			if err := runtime.DefaultUnstructuredConverter.FromUnstructured(r.Object.Object, after); err != nil {
				t.Fatal(err)
			}
			injected++
			property(t, r.Profile, before, after)
		}
	})
	t.Logf("%d pods were injected into", injected)
	if injected == 0 {
		t.Error("the property was never tried")
	}
}

func TestInjectedPodPassesKubernetesValidation(t *testing.T) {
	forInjected(t, func(t *rapid.T, p *profile.Profile, before, after *corev1.Pod) {
		if errs := prepareAndValidate(asReceived(t, after)); len(errs) > 0 {
			t.Fatalf("%v\nprofile:\n%s\nbefore:\n%s", errs, p.Describe(), asYAML(before.Spec))
		}
	})
}

func TestInjectedPodMatchesTheNodesThatBothMatch(t *testing.T) {
	forInjected(t, func(t *rapid.T, p *profile.Profile, before, after *corev1.Pod) {
		for range 10 {
			d := podDraw{t: t}
			node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "a", Labels: d.labels()}}
			for key, value := range after.Spec.NodeSelector {
				if !d.oneIn(8) {
					node.Labels[key] = value
				}
			}
			matches := func(pod *corev1.Pod) bool {
				// A term that cannot be parsed matches nothing.
				ok, _ := nodeaffinity.GetRequiredNodeAffinity(pod).Match(node)
				return ok
			}
			if want := matches(before) && matches(p.Pod()); matches(after) != want {
				t.Fatalf("want match %v on %v\nprofile:\n%s\nafter:\n%s", want,
					node.Labels, p.Describe(), asYAML(after.Spec))
			}
		}
	})
}
