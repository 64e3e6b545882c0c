package state

import (
	"errors"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/hwfit/hwfit/internal/nodepool"
	"github.com/hwfit/hwfit/internal/text"
	"github.com/hwfit/hwfit/profile"
	"github.com/hwfit/hwfit/validate/internal/fleet"
)

func gpuNode(t *testing.T, metadata, rest string) *corev1.Node {
	t.Helper()
	if !strings.Contains(rest, "status") {
		rest = "status: {allocatable: {cpu: 15, nvidia.com/gpu: 1}}, " + rest
	}
	node := new(corev1.Node)
	if err := yaml.Unmarshal([]byte("{metadata: {"+metadata+"}, "+rest+"}"), node); err != nil {
		t.Fatal(err)
	}
	return node
}

func wantNodes(t *testing.T, s *Store, want string) {
	t.Helper()
	view := s.View()
	inFleet := strings.Join(text.Each(view.Fleet.List, (*fleet.Node).GetName), " ")
	inCluster := strings.Join(view.Cluster.Nodes().Names(), " ")
	if inFleet != want || inCluster != want {
		t.Errorf("the fleet has %q and the cluster %q, want %q", inFleet, inCluster, want)
	}
}

func TestAWrittenPoolIncludesItsLiveNodes(t *testing.T) {
	const own, named = "labels: {pool: l4, zone: a}", "labels: {agentpool: l4, model: L4}"
	const (
		rounded = "status: {allocatable: {cpu: 15890m, nvidia.com/gpu: 1}}"
		larger  = "status: {allocatable: {cpu: 15, nvidia.com/gpu: 2}}"
		tainted = "spec: {taints: [{key: spot, effect: NoSchedule}]}"
	)
	for name, c := range map[string]struct{ pool, live, rest, want string }{
		"alike":        {own, "name: x, " + own, "", "l4-1 l4-2 x"},
		"cordoned":     {own, "name: x, " + own, "spec: {unschedulable: true}", "l4-1 l4-2 x"},
		"rounded":      {own, "name: x, " + own, rounded, "l4-1 l4-2 x"},
		"first name":   {own, "name: l4-1, " + own, "", "l4-1 l4-2 l4-3"},
		"last name":    {own, "name: l4-3, " + own, "", "l4-1 l4-2 l4-3"},
		"unlabelled":   {named, "name: x, labels: {agentpool: l4}", "", "l4-1 l4-2 x"},
		"another pool": {named, "name: x, labels: {agentpool: spot, model: L4}", "", "l4-1 l4-2 l4-3 x"},
		"another zone": {own, "name: x, labels: {pool: l4, zone: b}", "", "l4-1 l4-2 l4-3 x"},
		"larger":       {own, "name: x, " + own, larger, "l4-1 l4-2 l4-3 x"},
		"tainted":      {own, "name: x, " + own, tainted, "l4-1 l4-2 l4-3 x"},
	} {
		t.Run(name, func(t *testing.T) {
			pool := gpuNode(t, `name: l4, annotations: {hwfit.io/count: "3"}, `+c.pool, "")
			live := gpuNode(t, c.live, c.rest)
			members := []*corev1.Node{nodepool.Member(pool, 0), nodepool.Member(pool, 1), nodepool.Member(pool, 2)}
			for _, order := range [][]*corev1.Node{
				{pool, live}, {live, pool},
				append(slices.Clip(members), live), append([]*corev1.Node{live}, members...),
			} {
				s, err := NewStore(profile.Options{}, "")
				for _, node := range order {
					err = errors.Join(err, s.Set(node, Origin{}))
				}
				wantNodes(t, s, c.want)
				if err := errors.Join(err, s.Delete(live)); err != nil {
					t.Fatal(err)
				}
				wantNodes(t, s, "l4-1 l4-2 l4-3")
			}
		})
	}
}
