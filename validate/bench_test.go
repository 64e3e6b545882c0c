package validate_test

import (
	"fmt"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/hwfit/hwfit/profile"
	"github.com/hwfit/hwfit/validate"
)

// gpuNode returns a tainted node with eight GPUs.
func gpuNode(name, product string) *corev1.Node {
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{
			Name:   name,
			Labels: map[string]string{corev1.LabelHostname: name, "nvidia.com/gpu.product": product},
		},
		Spec: corev1.NodeSpec{
			Taints: []corev1.Taint{{Key: "nvidia.com/gpu", Value: "present", Effect: corev1.TaintEffectNoSchedule}},
		},
		Status: corev1.NodeStatus{Allocatable: corev1.ResourceList{
			"cpu": resource.MustParse(
				"96",
			),
			"memory":         resource.MustParse("1Ti"),
			"pods":           resource.MustParse("110"),
			"nvidia.com/gpu": resource.MustParse("8"),
		}},
	}
}

// largeChecker returns a cluster in which every fourth node has no GPUs, and
// each node runs ten pods, one of which holds two of its GPUs.
func largeChecker(tb testing.TB, nodes int) *validate.Checker {
	tb.Helper()
	checker := newChecker(tb, validate.Options{})
	for i := range nodes {
		product := []string{"NVIDIA-H100-80GB-HBM3", "NVIDIA-A100-SXM4-80GB", "NVIDIA-L40S", ""}[i%4]
		n := gpuNode(fmt.Sprintf("node-%05d", i), product)
		n.Labels["rack"] = fmt.Sprint("rack-", i/8)
		n.Labels[corev1.LabelTopologyZone] = fmt.Sprint("zone-", i%3)
		if i%4 == 3 {
			delete(n.Labels, "nvidia.com/gpu.product")
			delete(n.Status.Allocatable, "nvidia.com/gpu")
			n.Spec.Taints = nil
		}
		if err := checker.Set(n); err != nil {
			tb.Fatal(err)
		}
		for j := range 10 {
			limits := corev1.ResourceList{"cpu": resource.MustParse("2")}
			if j == 0 && i%4 != 3 {
				limits["nvidia.com/gpu"] = resource.MustParse("2")
			}
			if err := checker.Set(&corev1.Pod{
				ObjectMeta: metav1.ObjectMeta{
					Namespace: "serving",
					Name:      fmt.Sprintf("pod-%d-%d", i, j),
					Labels:    map[string]string{"app": fmt.Sprint("running-", i%50)},
				},
				Spec: corev1.PodSpec{
					NodeName: n.Name,
					Containers: []corev1.Container{
						{Name: "main", Resources: corev1.ResourceRequirements{Limits: limits}},
					},
				},
			}); err != nil {
				tb.Fatal(err)
			}
		}
	}
	return checker
}

// A shape is a Deployment that fits largeChecker, or fails in one way.
type shape struct {
	name, product, taint string
	gpus, replicas       int
	rule                 string
}

var shapes = []shape{
	{"fits", "NVIDIA-H100-80GB-HBM3", "nvidia.com/gpu", 1, 2, ""},
	{"toleration", "NVIDIA-H100-80GB-HBM3", "other", 1, 2, "never-fits"},
	{"two-edits", "h100", "other", 1, 2, "never-fits"},
	{"too-large", "NVIDIA-H100-80GB-HBM3", "nvidia.com/gpu", 16, 2, "never-fits"},
	{"busy", "NVIDIA-H100-80GB-HBM3", "nvidia.com/gpu", 8, 2, "cluster-busy"},
	{"two-billion", "NVIDIA-H100-80GB-HBM3", "nvidia.com/gpu", 1, 2e9, "never-fits"},
}

func (s shape) json(i int) []byte {
	return fmt.Appendf(nil, `{"apiVersion":"apps/v1","kind":"Deployment",
"metadata":{"name":"model-%d","namespace":"serving","labels":{"app":"model-%[1]d"}},
"spec":{"replicas":%d,"selector":{"matchLabels":{"app":"model-%[1]d"}},
"template":{"metadata":{"labels":{"app":"model-%[1]d"}},"spec":{
"nodeSelector":{"nvidia.com/gpu.product":%[3]q},"tolerations":[{"key":%q,"operator":"Exists","effect":"NoSchedule"}],
"containers":[{"name":"server","image":"example.com/server:1","args":["--port","8000"],
"ports":[{"containerPort":8000}],"env":[{"name":"MODE","value":"fast"}],
"resources":{"requests":{"cpu":"4","memory":"16Gi"},"limits":{"memory":"16Gi","nvidia.com/gpu":%d}}}]}}}}`,
		i, s.replicas, s.product, s.taint, s.gpus)
}

func (s shape) documents(n int) []validate.Document {
	docs := make([]validate.Document, n)
	for i := range docs {
		docs[i].JSON = s.json(i)
	}
	return docs
}

func (s shape) typed(tb testing.TB) *appsv1.Deployment {
	tb.Helper()
	var d appsv1.Deployment
	if err := yaml.Unmarshal(s.json(0), &d); err != nil {
		tb.Fatal(err)
	}
	return &d
}

// verify fails unless a result has what the shape is for: no finding, or a fix.
func (s shape) verify(tb testing.TB, result validate.Result) {
	tb.Helper()
	if f := result.Findings; s.rule == "" && len(f) > 0 ||
		s.rule != "" && (len(f) == 0 || f[0].Rule != s.rule || f[0].Fix == "") {
		tb.Fatalf("%s: want rule %q with a fix, got %+v", s.name, s.rule, f[:min(len(f), 1)])
	}
}

// BenchmarkCheck checks a workload that fits, and explains and mends those that do not.
func BenchmarkCheck(b *testing.B) {
	for _, nodes := range []int{100, 5000, 50000} {
		var checker *validate.Checker
		for _, s := range shapes {
			b.Run(fmt.Sprintf("nodes=%d/%s", nodes, s.name), func(b *testing.B) {
				if checker == nil {
					checker = largeChecker(b, nodes)
				}
				obj := s.typed(b)
				s.verify(b, checker.Check(obj))
				b.ReportAllocs()
				for b.Loop() {
					checker.Check(obj)
				}
			})
		}
	}
}

// BenchmarkCronJob checks a kind whose pods no selector finds, in a namespace with many others.
func BenchmarkCronJob(b *testing.B) {
	doc := validate.Document{JSON: []byte(`{"apiVersion":"batch/v1","kind":"CronJob",
"metadata":{"name":"report","namespace":"serving"},"spec":{"schedule":"@daily","jobTemplate":{"spec":{"template":{
"spec":{"restartPolicy":"Never","containers":[{"name":"main","image":"report"}]}}}}}}`)}
	checker := largeChecker(b, 5000)
	shape{name: "CronJob"}.verify(b, checker.CheckEach(doc))
	for b.Loop() {
		checker.CheckEach(doc)
	}
}

// BenchmarkFailing explains and mends a pod that asks for what no node has. Placing
// it once mended is all that should grow with the nodes, but for a label such as the
// host name, of which each value is compared with the pod's.
func BenchmarkFailing(b *testing.B) {
	const gpu = `"nvidia.com/gpu": 1`
	for _, nodes := range []int{100, 5000, 50000} {
		b.Run(fmt.Sprint("nodes=", nodes), func(b *testing.B) {
			checker := largeChecker(b, nodes)
			for _, c := range []struct{ name, selector, limits string }{
				{"model", `"nvidia.com/gpu.product": "h100"`, gpu},
				{"label", `"pool": "training"`, gpu},
				{"zone", `"topology.kubernetes.io/zone": "west"`, gpu},
				{"rack", `"rack": "west"`, gpu},
				{"host", `"kubernetes.io/hostname": "gone"`, gpu},
				{"resource", "", `"nvidia.com/gpus": 1`},
			} {
				b.Run(c.name, func(b *testing.B) {
					doc := validate.Document{JSON: fmt.Appendf(nil, `{"apiVersion": "v1", "kind": "Pod",
						"metadata": {"name": "model"},
						"spec": {"nodeSelector": {%s}, "tolerations": [{"operator": "Exists"}],
						"containers": [{"name": "main", "resources": {"limits": {%s}}}]}}`, c.selector, c.limits)}
					shape{name: c.name, rule: "never-fits"}.verify(b, checker.CheckEach(doc))
					b.ReportAllocs()
					for b.Loop() {
						checker.CheckEach(doc)
					}
				})
			}
		})
	}
}

// BenchmarkRun reports the time for each object, which should not grow with their number.
func BenchmarkRun(b *testing.B) {
	checker := largeChecker(b, 100)
	for _, run := range []struct {
		name  string
		check func(...validate.Document) validate.Result
		shape shape
	}{
		{"each", checker.CheckEach, shapes[0]},
		{"each", checker.CheckEach, shapes[2]},
		{"all", checker.CheckAll, shapes[0]}, // the cluster fills up, and the rest are busy
		{"all", checker.CheckAll, shapes[2]},
	} {
		for _, objects := range []int{1000, 10000} {
			b.Run(fmt.Sprintf("%s/%s/objects=%d", run.name, run.shape.name, objects), func(b *testing.B) {
				docs := run.shape.documents(objects)
				run.shape.verify(b, run.check(docs[0]))
				b.ReportAllocs()
				for b.Loop() {
					run.check(docs...)
				}
				b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*objects), "µs/object")
			})
		}
	}
}

// BenchmarkSetNode is an informer's update of a node, and the next check.
func BenchmarkSetNode(b *testing.B) {
	checker, obj := largeChecker(b, 5000), shapes[0].typed(b)
	for _, name := range []string{"heartbeat", "relabelled"} {
		b.Run(name, func(b *testing.B) {
			n := gpuNode("node-00000", "NVIDIA-H100-80GB-HBM3")
			for i := 0; b.Loop(); i++ {
				if name == "relabelled" {
					n.Labels["generation"] = fmt.Sprint(i)
				}
				if err := checker.Set(n); err != nil {
					b.Fatal(err)
				}
				checker.Check(obj)
			}
		})
	}
}

// BenchmarkProfile checks a pod that fits, and whose profile names its hardware as a need.
func BenchmarkProfile(b *testing.B) {
	checker := largeChecker(b, 5000)
	needs := map[string]string{"model": `{"models": ["h100"]}`, "memory": `{"vendor": "nvidia", "minMemory": "40Gi"}`}
	for name, need := range needs {
		b.Run(name, func(b *testing.B) {
			err := checker.SetDocument(validate.Document{JSON: fmt.Appendf(nil, `{"apiVersion": "hwfit.io/v1alpha1",
				"kind": "HardwareProfile", "metadata": {"name": "large"}, "spec": {"accelerator": %s, "identifiers": [
				{"identifier": "nvidia.com/gpu", "displayName": "GPU", "minCount": 1, "defaultCount": 1}]}}`, need)})
			if err != nil {
				b.Fatal(err)
			}
			obj := shapes[0].typed(b)
			obj.Annotations = map[string]string{profile.NameAnnotation: "large"}
			obj.Spec.Template.Spec.NodeSelector = nil
			shapes[0].verify(b, checker.Check(obj))
			for b.Loop() {
				checker.Check(obj)
			}
		})
	}
}

// BenchmarkGroups checks a LeaderWorkerSet that asks for more than the cluster has.
func BenchmarkGroups(b *testing.B) {
	const exclusive = `"leaderworkerset.sigs.k8s.io/exclusive-topology": "rack"`
	const subgroup = `"leaderworkerset.sigs.k8s.io/subgroup-exclusive-topology": "kubernetes.io/hostname"`
	for _, nodes := range []int{5000, 50000} {
		checker := largeChecker(b, nodes)
		for _, g := range []struct {
			name, annotations string
			replicas, gpus    int
			rule              string
		}{
			{"anywhere", "", 2e9, 1, "never-fits"},
			{"exclusive", exclusive, 2e9, 1, "never-fits"},
			{"subgroups", exclusive + "," + subgroup, 2e9, 1, "never-fits"},
			{"exclusive-busy", exclusive, 1, 8, "cluster-busy"},
		} {
			b.Run(fmt.Sprintf("nodes=%d/%s", nodes, g.name), func(b *testing.B) {
				doc := validate.Document{JSON: fmt.Appendf(nil, `{"apiVersion": "leaderworkerset.x-k8s.io/v1",
					"kind": "LeaderWorkerSet", "metadata": {"name": "model", "annotations": {%s}},
					"spec": {"replicas": %d, "leaderWorkerTemplate": {"size": 2, "subGroupPolicy": {"subGroupSize": 1},
					"workerTemplate": {"spec": {"nodeSelector": {"nvidia.com/gpu.product": "NVIDIA-L40S"},
					"tolerations": [{"operator": "Exists"}],
					"containers": [{"name": "main", "resources": {"limits": {"nvidia.com/gpu": %d}}}]}}}}}`,
					g.annotations, g.replicas, g.gpus)}
				for b.Loop() {
					shape{name: g.name, rule: g.rule}.verify(b, checker.CheckAll(doc))
				}
			})
		}
	}
}
