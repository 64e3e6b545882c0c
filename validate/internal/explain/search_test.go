package explain_test

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"pgregory.net/rapid"

	"github.com/hwfit/hwfit/internal/proptest"
	"github.com/hwfit/hwfit/profile"
	"github.com/hwfit/hwfit/validate"
	"github.com/hwfit/hwfit/validate/internal/run"
	"github.com/hwfit/hwfit/validate/internal/simulate"
	"github.com/hwfit/hwfit/validate/internal/state"
)

func TestMain(m *testing.M) {
	proptest.Seed()
	os.Exit(m.Run())
}

const productKey = "nvidia.com/gpu.product"

// spellings holds ways to write each of some models whose names are alike.
var spellings = [][]string{
	{"NVIDIA-A10", "a10", "nvidia-a10", "NVIDIA-A10-SHARED"},
	{"NVIDIA-A10G", "a10g"},
	{"NVIDIA-L4", "L4", "NVIDA-L4"},
	{"NVIDIA-L40", "l40"},
	{"NVIDIA-L40S", "nvidia-l40s"},
	{"NVIDIA-A100-SXM4-40GB", "nvidia-a100-sxm4-40gb"},
	{"NVIDIA-A100-SXM4-80GB", "A100-SXM4-80GB"},
}

func oneOf[T any](t *rapid.T, values ...T) T { return rapid.SampledFrom(values).Draw(t, "") }

func drawAmount(t *rapid.T, values ...string) resource.Quantity {
	return resource.MustParse(oneOf(t, values...))
}

func drawCluster(t *rapid.T) (objects []runtime.Object) {
	for i := range rapid.IntRange(1, 5).Draw(t, "nodes") {
		n := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("node-", i)}}
		device := oneOf[corev1.ResourceName](t, "nvidia.com/gpu", "nvidia.com/gpu", "nvidia.com/gpu.shared")
		n.Labels = map[string]string{
			corev1.LabelHostname:     n.Name,
			corev1.LabelTopologyZone: oneOf(t, "a", "b"),
			productKey:               oneOf(t, spellings...)[0],
		}
		n.Status.Allocatable = corev1.ResourceList{
			"pods": resource.MustParse("10"), "cpu": drawAmount(t, "4", "16"),
			device: drawAmount(t, "0", "1", "4", "8"),
		}
		key := oneOf(t, "", "nvidia.com/gpu", "nvidia.com/gpu", "sku",
			corev1.TaintNodeNotReady, corev1.TaintNodeUnschedulable, "node-role.kubernetes.io/control-plane")
		if key != "" {
			n.Spec.Taints = []corev1.Taint{{Key: key, Effect: corev1.TaintEffectNoSchedule}}
		}
		limits := corev1.ResourceList{device: drawAmount(t, "0", "0", "1")}
		objects = append(objects, n, &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: n.Name}, Spec: corev1.PodSpec{
			NodeName: n.Name, Containers: []corev1.Container{{Resources: corev1.ResourceRequirements{Limits: limits}}},
		}})
	}
	return objects
}

func drawDeployment(t *rapid.T, product string) *appsv1.Deployment {
	own := &metav1.LabelSelector{MatchLabels: map[string]string{"app": "app"}}
	spec := corev1.PodSpec{
		NodeSelector: oneOf(t, nil, labels.Set{productKey: product}, labels.Set{productKey: product, "zone": "a"}),
		Tolerations:  oneOf(t, nil, []corev1.Toleration{{Key: "nvidia.com/gpu", Operator: corev1.TolerationOpExists}}),
		TopologySpreadConstraints: oneOf(t, nil, nil, []corev1.TopologySpreadConstraint{{
			MaxSkew: 1, TopologyKey: corev1.LabelTopologyZone, LabelSelector: own,
			WhenUnsatisfiable: corev1.DoNotSchedule,
		}}),
		Affinity: oneOf(t, nil, nil, &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{
				{TopologyKey: corev1.LabelHostname, LabelSelector: own},
			},
		}}),
		Containers: []corev1.Container{{Name: "main"}},
	}
	spec.Containers[0].Resources.Limits = corev1.ResourceList{
		"cpu": drawAmount(t, "1", "8"), "nvidia.com/gpu": drawAmount(t, "0", "1", "1", "2", "16"),
	}
	return &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Name: "app"}, Spec: appsv1.DeploymentSpec{
		Replicas: new(rapid.Int32Range(1, 4).Draw(t, "replicas")), Selector: own,
		Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: own.MatchLabels}, Spec: spec},
	}}
}

// TestFixesWork makes each fix that is offered, and checks the outcome afresh.
func TestFixesWork(t *testing.T) {
	tried := 0
	for range 5 {
		rapid.Check(t, func(t *rapid.T) { tried += tryFixes(t) })
	}
	if tried < 20 {
		t.Errorf("only %d fixes were tried", tried)
	}
}

func tryFixes(t *rapid.T) (tried int) {
	model, platform := oneOf(t, spellings...), oneOf(t, validate.Kubernetes, validate.GKE)
	checker, err1 := validate.New(validate.Options{Platform: platform})
	store, err2 := state.NewStore(profile.Options{}, string(platform))
	for _, obj := range drawCluster(t) {
		if err := errors.Join(err1, err2, checker.Set(obj), store.Set(obj, state.Origin{})); err != nil {
			t.Fatal(err)
		}
	}
	obj := drawDeployment(t, oneOf(t, model...))
	r := run.New(store.View(), []state.Document{{Object: obj}})
	c := r.Try(r.Prepare(0), simulate.Start(r.View))
	if len(c.Trial.Failures) == 0 {
		return 0
	}
	if c.Explainer.Explain(c.Trial.Failures[0]).Evidence == "" {
		t.Fatal("a failure has no evidence")
	}
	for _, f := range c.Explainer.Fixes(c.Trial.Failures[0]) {
		spec := f.Draft.Parts[0].Written.Spec
		product := spec.NodeSelector[productKey]
		if obj.Spec.Template.Spec.NodeSelector != nil && !slices.Contains(model, product) {
			t.Fatalf("%s became %q", model[0], product)
		}
		isSystem := func(t corev1.Toleration) bool { return strings.Contains(t.Key, "kubernetes.io") }
		if slices.ContainsFunc(spec.Tolerations, isSystem) {
			t.Fatalf("tolerations: %v", spec.Tolerations)
		}
		if f.Draft.Cluster != c.Trial.Before.Cluster {
			continue // it changes the cluster or the count, which a Deployment cannot show
		}
		fixed := obj.DeepCopy()
		fixed.Spec.Template.Spec = spec
		result := checker.Check(fixed)
		if result.Count(validate.Error) > 0 || result.Placements[0].Verdict != validate.Fits {
			t.Fatalf("after %q: %+v", c.Explainer.Prover.Text(f), result)
		}
		tried++
	}
	return tried
}
