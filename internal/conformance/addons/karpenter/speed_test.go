package karpenter

import (
	"fmt"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	v1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"

	"github.com/hwfit/hwfit/internal/cputime"
	"github.com/hwfit/hwfit/profile"
	"github.com/hwfit/hwfit/validate/internal/autoscale"
	"github.com/hwfit/hwfit/validate/internal/state"
)

// tenPools have one family each. That of the pool which is tried last has the L4.
func tenPools() *cluster {
	c := new(cluster)
	for i, family := range []string{"g6", "g4dn", "g4ad", "g5", "g5g", "g6e", "g7e", "p4d", "p5", "p5en"} {
		pool := newPool(fmt.Sprint("pool-", i), v1.NodeSelectorRequirementWithMinValues{
			Key: instance + "family", Operator: in, Values: []string{family},
		})
		pool.Spec.Template.Spec.Taints = taints[:1]
		c.Pools = append(c.Pools, pool)
	}
	return c
}

func l4Pods(replicas int32) *appsv1.Deployment {
	spec := podSpec(corev1.ResourceList{
		corev1.ResourceCPU: count(4), corev1.ResourceMemory: mebibytes(16 << 10), nvidiaGPU: count(1),
	})
	spec.NodeSelector = map[string]string{instance + "gpu-name": "l4"}
	spec.Tolerations = []corev1.Toleration{{Key: string(nvidiaGPU), Operator: corev1.TolerationOpExists}}
	return deployment(replicas, spec)
}

// BenchmarkVersusKarpenter holds two things against Karpenter's set-up and solve: the same decision, and a whole
// check, which also validates the object, places its pods on the new nodes and runs the rules.
// Karpenter's cloud has only the types with GPUs, and hwfit has its whole catalog.
func BenchmarkVersusKarpenter(b *testing.B) {
	c := tenPools()
	withGPUs := typesWhere(func(t *cloudprovider.InstanceType) bool { return labelOf(t, instance+"gpu-name") != "" })
	karpenter := newPeer(b, c, cloud{types: func(*v1.NodePool) []*cloudprovider.InstanceType { return withGPUs }})
	checker, pools := newChecker(b, c), poolsOf(b, c)
	for _, replicas := range []int32{1, 100} {
		workload := l4Pods(replicas)
		want, got := karpenter.decide(b, workload), check(checker, workload)
		if want.Pool != "pool-0" || want.String() != got.String() {
			b.Fatalf("Karpenter: %s\nhwfit:     %s", want, got)
		}
		pending := pendingPods(workload)
		b.Run(fmt.Sprintf("pods=%d/decide", replicas), func(b *testing.B) {
			race(b, karpenter, pending, func() {
				if nodes := startNodes(pools, &pending[0], len(pending)); len(nodes) != want.Nodes {
					b.Fatalf("%d nodes, want %d", len(nodes), want.Nodes)
				}
			})
		})
		b.Run(fmt.Sprintf("pods=%d/check", replicas), func(b *testing.B) {
			race(b, karpenter, pending, func() { checker.Check(workload) })
		})
	}
}

func poolsOf(b *testing.B, c *cluster) autoscale.Pools {
	store, err := state.NewStore(profile.Options{}, "")
	must(b, err)
	must(b, store.Set(nodeClass(), state.Origin{}))
	for i := range c.Pools {
		must(b, store.Set(&c.Pools[i], state.Origin{}))
	}
	return store.View().Pools()
}

// startNodes makes the calls that the checker does for pods that need nothing but room.
func startNodes(pools autoscale.Pools, pending *corev1.Pod, left int) []*autoscale.Node {
	pod := autoscale.NewPod(pending, nil)
	for placed := 1; left > 0 && placed > 0; left -= placed {
		placed = 0
		for offer := range pools.Offers(pod, left) {
			if _, isMisread := offer.Misread(); !isMisread {
				pools, placed = pools.Fill(offer, left)
			}
			break
		}
	}
	return pools.Started()
}

// race times Karpenter on some pods, and then ours.
func race(b *testing.B, karpenter *peer, pending []corev1.Pod, ours func()) {
	const runs = 50
	var pods []*corev1.Pod
	for i := range pending {
		pods = append(pods, &pending[i])
	}
	start := cputime.Used()
	for range runs {
		scheduler, err := karpenter.provisioner.NewScheduler(karpenter.ctx, pods, nil, nil)
		must(b, err)
		_, err = scheduler.Solve(karpenter.ctx, pods)
		must(b, err)
	}
	theirs := (cputime.Used() - start) / runs

	start = cputime.Used()
	for b.Loop() {
		ours()
	}
	each := (cputime.Used() - start) / time.Duration(b.N)
	b.ReportMetric(float64(each.Microseconds()), "hwfit-cpu-µs")
	b.ReportMetric(float64(theirs.Microseconds()), "karpenter-cpu-µs")
	b.ReportMetric(float64(theirs)/float64(each), "×faster")
}
