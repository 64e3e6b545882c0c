package explain_test

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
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
	"github.com/hwfit/hwfit/validate/internal/fix"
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
		limits := corev1.ResourceList{device: drawAmount(t, "0", "0", "1", "4", "8")}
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
	tried := map[string]int{}
	for range 10 {
		rapid.Check(t, func(t *rapid.T) { tryFixes(t, tried) })
	}
	for kind, least := range map[string]int{"pod": 20, "count": 5, "new nodes": 5, "eviction": 1, "node": 5} {
		if tried[kind] < least {
			t.Errorf("only %d edits of the kind %q were tried", tried[kind], kind)
		}
	}
}

func tryFixes(t *rapid.T, tried map[string]int) {
	model, platform := oneOf(t, spellings...), oneOf(t, validate.Kubernetes, validate.GKE)
	store, err := state.NewStore(profile.Options{}, string(platform))
	must(t, err)
	cluster := drawCluster(t)
	for _, obj := range cluster {
		must(t, store.Set(obj, state.Origin{}))
	}
	obj := drawDeployment(t, oneOf(t, model...))
	r := run.New(store.View(), []state.Document{{Object: obj}})
	c := r.Try(r.Prepare(0), simulate.Start(r.View))
	if len(c.Trial.Failures) == 0 {
		return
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
		u := user{cluster: slices.Clone(cluster), app: obj.DeepCopy()}
		for _, e := range f.Edits {
			tried[u.follow(e, f)]++
		}
		result := u.check(t, platform)
		if result.Count(validate.Error) > 0 || result.Placements[0].Verdict != validate.Fits {
			t.Fatalf("after %q: %+v", c.Explainer.Prover.Text(f), result)
		}
	}
}

func must(t *rapid.T, err error) {
	if err != nil {
		t.Fatal(err)
	}
}

// A user has a cluster and a Deployment, and changes them as a fix says.
type user struct {
	cluster []runtime.Object
	app     *appsv1.Deployment
}

var (
	lowerCount = regexp.MustCompile(`^lower spec.replicas to run (\d+) pod`)
	addNodes   = regexp.MustCompile(`^add (\d+) nodes? like (\S+)$`)
)

// follow makes an edit, by its words where they say it all, and returns its kind.
func (u *user) follow(e fix.Edit, f *fix.Fix) string {
	if e.Pod != nil {
		u.app.Spec.Template.Spec = f.Draft.Parts[0].Written.Spec
		return "pod"
	}
	if m := lowerCount.FindStringSubmatch(e.Text); m != nil {
		n, _ := strconv.Atoi(m[1])
		u.app.Spec.Replicas = new(int32(n))
		return "count"
	}
	if m := addNodes.FindStringSubmatch(e.Text); m != nil {
		n, _ := strconv.Atoi(m[1])
		u.addNodes(n, m[2])
		return "new nodes"
	}
	if strings.HasPrefix(e.Text, "stop or move ") {
		u.cluster = slices.DeleteFunc(u.cluster, func(obj runtime.Object) bool {
			pod, ok := obj.(*corev1.Pod)
			return ok && strings.Contains(e.Text, "/"+pod.Name+" on ")
		})
		return "eviction"
	}
	// The text abridges a list of nodes, so the draft says which they are.
	for i, obj := range u.cluster {
		if n, ok := obj.(*corev1.Node); ok {
			edited, _ := f.Draft.Cluster.Node(n.Name)
			n = n.DeepCopy()
			n.Labels, n.Status.Allocatable = edited.Labels, edited.Allocatable
			n.Spec = corev1.NodeSpec{Taints: edited.Taints, Unschedulable: edited.Unschedulable}
			u.cluster[i] = n
		}
	}
	return "node"
}

func (u *user) addNodes(count int, like string) {
	at := slices.IndexFunc(u.cluster, func(obj runtime.Object) bool {
		n, ok := obj.(*corev1.Node)
		return ok && n.Name == like
	})
	for i := range count {
		n := u.cluster[at].(*corev1.Node).DeepCopy()
		n.Name = fmt.Sprint("added-", i)
		n.Labels[corev1.LabelHostname] = n.Name
		u.cluster = append(u.cluster, n)
	}
}

func (u *user) check(t *rapid.T, platform validate.Platform) validate.Result {
	checker, err := validate.New(validate.Options{Platform: platform})
	must(t, err)
	for _, obj := range u.cluster {
		must(t, checker.Set(obj))
	}
	return checker.Check(u.app)
}
