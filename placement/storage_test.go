package placement_test

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/hwfit/hwfit/placement"
)

func parse[T any](format string, args ...any) *T {
	obj := new(T)
	check(yaml.UnmarshalStrict(fmt.Appendf(nil, format, args...), obj))
	return obj
}

const asks = "accessModes: [ReadWriteOnce], resources: {requests: {storage: 10Gi}}"

func newClaim(name, spec string) *corev1.PersistentVolumeClaim {
	return parse[corev1.PersistentVolumeClaim]("{metadata: {name: %s}, spec: {%s, %s}}", name, asks, spec)
}

// volumeOn returns a volume of 10Gi, with the name of its node.
func volumeOn(node, spec string) *corev1.PersistentVolume {
	return parse[corev1.PersistentVolume](`{metadata: {name: %[1]s}, spec: {
  accessModes: [ReadWriteOnce], capacity: {storage: 10Gi}, nodeAffinity: {required: {nodeSelectorTerms: [
    {matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [%[1]s]}]}]}}, %s}}`, node, spec)
}

func newClass(name, provisioner string) *storagev1.StorageClass {
	const format = "{metadata: {name: %s}, provisioner: %s, volumeBindingMode: WaitForFirstConsumer}"
	return parse[storagev1.StorageClass](format, name, provisioner)
}

func withNodes(objects ...runtime.Object) *placement.Cluster {
	return newCluster(append(objects, gpuNode("a", 1), gpuNode("b", 1), gpuNode("c", 1))...)
}

const (
	mountsData = "volumes: [{name: d, persistentVolumeClaim: {claimName: data}}]"
	template   = "{spec: {storageClassName: local, " + asks + "}}"
	ownsData   = "volumes: [{name: d, ephemeral: {volumeClaimTemplate: " + template + "}}]"
)

func TestUnboundClaims(t *testing.T) {
	type objects = []runtime.Object
	all, local := []string{"a", "b", "c"}, newClass("local", "kubernetes.io/no-provisioner")
	for name, tc := range map[string]struct {
		objects  objects
		feasible []string
		unknown  bool
	}{
		"no class was supplied":   {objects{newClaim("data", "storageClassName: disk")}, all, true},
		"its class is missing":    {objects{newClaim("data", "storageClassName: disk"), local}, nil, false},
		"no volume was supplied":  {objects{newClaim("data", "storageClassName: local"), local}, all, true},
		"it names a free volume":  {objects{newClaim("data", "volumeName: b"), volumeOn("b", "")}, all[1:2], false},
		"it names an unknown one": {objects{newClaim("data", "volumeName: b")}, all, true},
		"it names another claim's": {
			objects{newClaim("data", "volumeName: b"), volumeOn("b", "claimRef: {name: other}")}, nil, false,
		},
		"it names one of another mode": {
			objects{newClaim("data", "volumeName: b"), volumeOn("b", "volumeMode: Block")}, nil, false,
		},
		"another claim names the only volume": {
			objects{newClaim("data", `storageClassName: ""`), newClaim("other", "volumeName: b"), volumeOn("b", "")},
			nil, false,
		},
		"a volume was supplied without its spec": {
			objects{newClaim("data", `storageClassName: ""`), parse[corev1.PersistentVolume]("metadata: {name: old}")},
			all, true,
		},
		"a provisioner may refuse its selector": {
			objects{newClaim("data", "storageClassName: disk, selector: {matchLabels: {a: b}}"), newClass("disk", "x")},
			all, true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			c, q := withNodes(tc.objects...), compile(gpuPod("p", 1, mountsData))
			equal(t, "feasible", c.Feasible(q).Names(), tc.feasible)
			equal(t, "not evaluated", len(c.NotEvaluated(q)) > 0, tc.unknown)
		})
	}
}

func TestGroupsUseUpFreeVolumes(t *testing.T) {
	const class = "storageClassName: local"
	c := withNodes(newClass("local", "kubernetes.io/no-provisioner"), volumeOn("a", class), volumeOn("c", class))
	plan := c.PlaceGroups(placement.Group{Sets: []placement.PodSet{set(gpuPod("p", 0, ownsData), 1)}, Count: 3})
	equal(t, "plan", plan.Nodes, [][]string{{"a", "c"}})
}

func TestALocalProvisionerTiesPodsToOneNode(t *testing.T) {
	c := withNodes(newClass("path", "rancher.io/local-path"), newClaim("data", "storageClassName: path"))
	equal(t, "plan", c.Place(set(gpuPod("p", 0, mountsData), 3)).Nodes, [][]string{{"a", "a", "a"}})
}

func TestApplyKeepsABinding(t *testing.T) {
	c := withNodes(newClaim("data", "volumeName: b"), volumeOn("b", "claimRef: {name: data}"))
	check(c.Apply(newClaim("data", "")))
	check(c.Apply(volumeOn("b", "")))
	check(c.Apply(newClaim("data-db-0", `storageClassName: ""`)))
	equal(t, "the bound claim", c.Feasible(compile(gpuPod("p", 1, mountsData))).Names(), []string{"b"})

	replica := compile(gpuPod("p", 1, ownsData)).WithClaimNames(map[string]string{"d": "data-db-0"})
	equal(t, "another claim", c.Feasible(replica).Len(), 0)
	c.SetComplete("PersistentVolume", false)
	equal(t, "with volumes left out", c.NotEvaluated(replica),
		[]placement.Unknown{{Kind: placement.UnboundVolume, Name: "data-db-0"}})
}

func TestPreemptionFreesAnExclusiveClaim(t *testing.T) {
	data := newClaim("data", "storageClassName: disk")
	data.Spec.AccessModes[0] = corev1.ReadWriteOncePod
	c := withNodes(data, newClass("disk", "x"), gpuPod("holder", 0, on("b"), mountsData))
	plan, victims := c.Preempt(set(gpuPod("p", 1, "priority: 1", mountsData), 2))
	equal(t, "plan", plan.Nodes, [][]string{{"b"}})
	equal(t, "victims", podNames(victims), []string{"holder"})
}
