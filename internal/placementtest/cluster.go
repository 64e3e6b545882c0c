package placementtest

import (
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"pgregory.net/rapid"
)

// NodeName names the nodes so that their order by name is not their order here.
func NodeName(i int) string { return fmt.Sprintf("n%d", i*7%100) }

// Cluster draws nodes, the pods on them, and the other objects that placement reads.
func Cluster(t *rapid.T) (objects []runtime.Object) {
	nodes := 1 + upTo(t, 9)
	if oneIn(t, 40) {
		nodes += 64 // more than a word of a bit set
	}
	for i := range nodes {
		objects = append(objects, Node(t, NodeName(i)))
	}
	for i := range upTo(t, min(2*nodes, 30)) {
		// Now and then the pod's node is not in the cluster.
		objects = append(objects, RunningPod(t, fmt.Sprintf("p%d", i), NodeName(upTo(t, nodes))))
	}
	for _, draw := range others {
		if !oneIn(t, 3) {
			objects = append(objects, draw(t))
		}
	}
	for _, name := range claims {
		objects = append(objects, claim(t, name), volume(t, name))
	}
	return objects
}

// Other draws an object that is neither a node nor a pod.
func Other(t *rapid.T) runtime.Object {
	switch upTo(t, 5) {
	case 4:
		return claim(t, pick(t, claims...))
	case 5:
		return volume(t, pick(t, claims...))
	}
	return pick(t, others...)(t)
}

// Node draws a node.
func Node(t *rapid.T, name string) *corev1.Node {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{}}}
	maybeSet(t, node.Labels, Host, name, name, name, name, name, name, name, name, name, name, name, name, "twin", "-")
	maybeSet(t, node.Labels, Zone, "z1", "z1", "z1", "z2", "z2", "z2", "z3", "z3", "", "-")
	maybeSet(t, node.Labels, Rack, "r1", "r2", "r3", "r4", "r5", "-")
	maybeSet(t, node.Labels, "model", "h100", "h100", "a100", "-")
	maybeSet(t, node.Labels, "count", "-", "1", "4", "8", "08", "16Gi")
	if oneIn(t, 10) {
		node.Labels[corev1.LabelFailureDomainBetaZone] = "z2"
	}
	node.Spec.Unschedulable = oneIn(t, 12)
	seen := map[corev1.Taint]bool{}
	for _, taint := range sometimes(t, 3, 3, taint) {
		if id := (corev1.Taint{Key: taint.Key, Effect: taint.Effect}); !seen[id] {
			seen[id] = true
			node.Spec.Taints = append(node.Spec.Taints, taint)
		}
	}

	offered := corev1.ResourceList{}
	maybeAdd(t, offered, corev1.ResourcePods,
		"110", "110", "110", "110", "110", "110", "110", "110", "110", "6", "3", "-")
	maybeAdd(t, offered, corev1.ResourceCPU, "16", "16", "16", "8", "8", "7900m", "4", "64", "32", "2", "24", "-")
	maybeAdd(t, offered, corev1.ResourceMemory,
		"64Gi", "64Gi", "32Gi", "32Gi", "16Gi", "30G", "8Gi", "1Ti", "48Gi", "24Gi", "4Gi", "-")
	maybeAdd(t, offered, GPU, "8", "8", "4", "1", "0", "-")
	maybeAdd(t, offered, corev1.ResourceEphemeralStorage, "100Gi", "10Gi", "-")
	maybeAdd(t, offered, hugePages, "1Gi", "8Mi", "-")
	node.Status.Capacity = offered
	if !oneIn(t, 10) {
		node.Status.Allocatable = offered
	}
	for i, size := range []int64{9 << 30, 700 << 20, 1500 << 20} {
		if oneIn(t, 4) {
			name := []string{"vllm:1", "torch:latest", "host:5000/proxy:latest"}[i]
			image := corev1.ContainerImage{Names: []string{name + "@sha256:0", name}, SizeBytes: size}
			node.Status.Images = append(node.Status.Images, image)
		}
	}
	if oneIn(t, 2) {
		node.Status.DeclaredFeatures = []string{"RestartAllContainersOnContainerExits"}
	}
	return node
}

func taint(t *rapid.T) corev1.Taint {
	return corev1.Taint{
		Key: pick(t, "gpu", "gpu", "spot", "team"), Value: pick(t, "", "yes"),
		Effect: pick[corev1.TaintEffect](t, "PreferNoSchedule", "PreferNoSchedule", "NoSchedule", "NoExecute"),
	}
}

var others = []func(*rapid.T) runtime.Object{
	func(t *rapid.T) runtime.Object { return namespace(t, "default") },
	func(t *rapid.T) runtime.Object { return namespace(t, "team") },
	func(t *rapid.T) runtime.Object { return service(t, "front") },
	func(t *rapid.T) runtime.Object { return service(t, "back") },
	func(t *rapid.T) runtime.Object {
		spec := appsv1.ReplicaSetSpec{Selector: ownerSelector(t)}
		return &appsv1.ReplicaSet{ObjectMeta: inDefault("owner"), Spec: spec}
	},
	func(t *rapid.T) runtime.Object {
		spec := appsv1.StatefulSetSpec{Selector: ownerSelector(t)}
		return &appsv1.StatefulSet{ObjectMeta: inDefault("owner"), Spec: spec}
	},
	func(*rapid.T) runtime.Object {
		spec := corev1.ReplicationControllerSpec{Selector: map[string]string{"app": "a"}}
		return &corev1.ReplicationController{ObjectMeta: inDefault("owner"), Spec: spec}
	},
}

func inDefault(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: "default", Name: name}
}

func ownerSelector(t *rapid.T) *metav1.LabelSelector {
	if s := podSelector(t); s != nil {
		return s
	}
	return &metav1.LabelSelector{MatchLabels: map[string]string{"rev": "1"}}
}

func namespace(t *rapid.T, name string) *corev1.Namespace {
	ns := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{}}}
	maybeSet(t, ns.Labels, "env", "prod", "dev", "-")
	return ns
}

func service(t *rapid.T, name string) *corev1.Service {
	return &corev1.Service{ObjectMeta: inDefault(name), Spec: corev1.ServiceSpec{Selector: podLabels(t)}}
}

func claim(t *rapid.T, name string) *corev1.PersistentVolumeClaim {
	c := &corev1.PersistentVolumeClaim{ObjectMeta: inDefault(name)}
	c.Annotations = map[string]string{"pv.kubernetes.io/bind-completed": "yes"}
	c.Spec.VolumeName, c.Status.Phase = name, corev1.ClaimBound
	switch upTo(t, 15) {
	case 14:
		c.Status.Phase = corev1.ClaimLost
	case 15:
		c.DeletionTimestamp = &metav1.Time{}
	}
	return c
}

func volume(t *rapid.T, name string) *corev1.PersistentVolume {
	v := &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{}}}
	v.Spec.NFS = &corev1.NFSVolumeSource{Server: "files", Path: "/"}
	maybeSet(t, v.Labels, pick(t, Zone, corev1.LabelFailureDomainBetaZone), "-", "-", "z1", "z1__z2")
	if oneIn(t, 2) {
		v.Spec.NodeAffinity = &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{
			NodeSelectorTerms: several(t, 1, 2, func(t *rapid.T) corev1.NodeSelectorTerm { return nodeTerm(t, false) }),
		}}
	}
	return v
}
