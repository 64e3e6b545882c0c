package placement_test

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hwfit/hwfit/placement"
)

func TestReasonsHaveNamesAndNumbers(t *testing.T) {
	const port = "containers: [{ports: [{hostPort: 8080}], resources: {limits: {nvidia.com/gpu: %d}}}]"
	node := gpuNode("a", 8, "model=a100", "zone=z1")
	node.Spec.Taints = []corev1.Taint{
		{Key: "team", Value: "ml", Effect: "NoSchedule"}, {Key: "gpu", Effect: "NoExecute"},
	}
	c := newCluster(node, gpuNode("b", 8, "zone=z1"),
		gpuPod("small", 1, on("a")), gpuPod("web", 0, on("a"), fmt.Sprintf(port, 5)),
		gpuPod("loner", 0, on("b"), podAffinity("podAntiAffinity", "new", "zone")))
	pod := gpuPod("new", 0, "nodeSelector: {model: h100}", fmt.Sprintf(port, 4),
		podAffinity("podAntiAffinity", "small", "zone"))
	x := c.Explain(compile(pod))
	check(c.Delete(node))

	var got []string
	for _, r := range x.Reasons("a") {
		got = append(got, fmt.Sprintf("%s | %s | %s | %s of %s free, %s missing | %v %v",
			r.Rule, r.Path, r.Value, &r.Free, &r.Allocatable, &r.Missing, podNames(r.Pods), r.Unmet))
	}
	equal(t, "reasons", got, []string{
		"nodeSelector model=h100 | spec.nodeSelector[model] | a100 | 0 of 0 free, 0 missing | [] []",
		"taint gpu:NoExecute | spec.tolerations |  | 0 of 0 free, 0 missing | [] []",
		"taint team=ml:NoSchedule | spec.tolerations |  | 0 of 0 free, 0 missing | [] []",
		"4 nvidia.com/gpu | spec.containers |  | 2 of 8 free, 2 missing | [web small] []",
		"host port 8080/TCP | spec.containers |  | 0 of 0 free, 0 missing | [web] []",
		"anti-affinity to app=small on zone | spec.affinity.podAntiAffinity." +
			"requiredDuringSchedulingIgnoredDuringExecution[0] | z1 | 0 of 0 free, 0 missing | [small] []",
		"anti-affinity of running pods on zone | metadata.labels | z1 | 0 of 0 free, 0 missing | [loner] " +
			"[anti-affinity to app=new on zone]",
	})
}

func TestDomainsShowTheEmptyZone(t *testing.T) {
	c := newCluster(gpuNode("a", 8, "zone=z1"), gpuNode("cpu", 0, "zone=z2"), gpuPod("llm-1", 1, on("a")))
	x := c.Explain(compile(gpuPod("llm-2", 1, zoneSpread("llm", 1))))
	equal(t, "domains", x.Domains(x.Causes[1]), []placement.Domain{{Name: "z1", Pods: 1}, {Name: "z2"}})
}

func TestNotEvaluated(t *testing.T) {
	nominee := gpuPod("urgent", 8)
	nominee.Status.NominatedNodeName = "a"
	meta := metav1.ObjectMeta{Name: "bound"}
	class := &resourcev1.DeviceClass{ObjectMeta: meta}
	class.Spec.ExtendedResourceName = new(string(gpu))
	claim := &corev1.PersistentVolumeClaim{ObjectMeta: meta}
	claim.Spec.VolumeName = "bound"
	claim.Spec.AccessModes = []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOncePod}
	volume := &corev1.PersistentVolume{ObjectMeta: meta}
	volume.Spec.CSI = &corev1.CSIPersistentVolumeSource{}
	c := newCluster(gpuNode("a", 8), nominee, class, claim, volume)
	q := compile(gpuPod("p", 1, "schedulerName: volcano", "schedulingGates: [{name: quota}]",
		"resourceClaims: [{name: gpus}]",
		"volumes: [{persistentVolumeClaim: {claimName: bound}}, {persistentVolumeClaim: {claimName: absent}},",
		"  {name: disk, iscsi: {}}]"))
	want := []placement.Unknown{
		{Kind: placement.DeviceClass, Name: "nvidia.com/gpu"}, {Kind: placement.NominatedPod, Name: "default/urgent"},
		{Kind: placement.OtherScheduler, Name: "volcano"}, {Kind: placement.ResourceClaim, Name: "gpus"},
		{Kind: placement.SchedulingGate, Name: "quota"}, {Kind: placement.UnboundVolume, Name: "absent"},
		{Kind: placement.VolumeLimits, Name: "bound"}, {Kind: placement.VolumeSharing, Name: "disk"},
	}
	for _, got := range [][]placement.Unknown{
		c.NotEvaluated(q), c.Explain(q).NotEvaluated,
		c.Place(placement.PodSet{Query: q, Count: 1}).NotEvaluated, c.Capacity(q).NotEvaluated,
	} {
		equal(t, "not evaluated", got, want)
	}
	equal(t, "for a more urgent pod", c.NotEvaluated(compile(gpuPod("p", 0, "priority: 1"))), nil)
}

func TestTaintsWithManyValuesAreOneCause(t *testing.T) {
	c := new(placement.Cluster)
	for i := range 40 {
		node := gpuNode(fmt.Sprint("n", i), 8)
		node.Spec.Taints = []corev1.Taint{{Key: "leaving", Value: fmt.Sprint(i), Effect: "NoSchedule"}}
		check(c.Set(node))
	}
	x := c.Explain(compile(gpuPod("p", 1, `tolerations: [{key: leaving, value: "7"}]`)))
	equal(t, "explanation", x.String(), "40 nodes\n 1 passes the taint leaving:NoSchedule")
}

func TestTrimmedPendingPodCompilesTheSame(t *testing.T) {
	pod := gpuPod("p", 1, "schedulingGates: [{name: quota}]")
	got := newCluster().NotEvaluated(compile(placement.Trim(pod).(*corev1.Pod)))
	equal(t, "not evaluated", got, []placement.Unknown{{Kind: placement.SchedulingGate, Name: "quota"}})
}

func TestNominatedNodeWinsUnscored(t *testing.T) {
	pod := gpuPod("p", 4)
	pod.Status.NominatedNodeName = "b"
	c := newCluster(gpuNode("a", 8), gpuNode("b", 8), gpuPod("other", 4, on("b")))
	equal(t, "plan", c.Place(set(pod, 4)).Nodes[0], []string{"b", "a", "a"})
}

func TestWithControllerSpreadsReplicas(t *testing.T) {
	c := newCluster(gpuNode("a", 8), gpuNode("b", 8), gpuPod("llm-1", 1, on("a")),
		gpuPod("other-1", 1, on("b")), gpuPod("other-2", 1, on("b")))
	alone, _ := c.Best(compile(gpuPod("llm-2", 1)))
	replicas := &metav1.LabelSelector{MatchLabels: map[string]string{"app": "llm"}}
	replica, _ := c.Best(compile(gpuPod("llm-2", 1), placement.WithController(replicas)))
	equal(t, "best nodes", []string{alone, replica}, []string{"a", "b"})
}
