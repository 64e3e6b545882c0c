package placement_test

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestBareKeepsWhatDaemonSetsHold(t *testing.T) {
	daemon := gpuPod("agent", 1, on("a"))
	daemon.OwnerReferences = []metav1.OwnerReference{{Kind: "DaemonSet", Name: "agent", Controller: new(true)}}
	c := newCluster(gpuNode("a", 4), daemon, gpuPod("train", 2, on("a")))
	pods := set(gpuPod("new", 1), 4)

	equal(t, "as it is", len(c.Place(pods).Nodes[0]), 1)
	equal(t, "bare", len(c.Bare().Place(pods).Nodes[0]), 3)
	equal(t, "vacated", len(c.Vacated().Place(pods).Nodes[0]), 4)

	check(c.Delete(daemon))
	equal(t, "bare without the DaemonSet", len(c.Bare().Place(pods).Nodes[0]), 4)
}
