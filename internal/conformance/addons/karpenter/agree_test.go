package karpenter

import (
	"flag"
	"fmt"
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	v1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/yaml"

	"github.com/hwfit/hwfit/validate"
)

var (
	drawnPods = flag.Int("pods", 2000, "how many pods to draw")
	firstSeed = flag.Uint64("seed", 1, "the seed of the first cluster")
)

const podsPerCluster = 20

// An answer says which nodes are started for a workload. It is zero unless every pod gets one.
type answer struct {
	Pool  string
	Nodes int
	Types []string // those that are left for the fullest node

	isMisread, isUnknown bool // why no node is promised; not compared
}

func (a answer) String() string {
	return fmt.Sprintf("%d nodes of %q, among %v", a.Nodes, a.Pool, a.Types)
}

func newChecker(tb testing.TB, c *cluster) *validate.Checker {
	// These rules search for fixes, which takes most of the time and changes no verdict.
	checker, err := validate.New(validate.Options{Severities: map[string]validate.Severity{
		"never-fits": validate.Off, "cluster-busy": validate.Off, "not-evaluated": validate.Off,
	}})
	must(tb, err)
	must(tb, checker.Set(nodeClass()))
	for i := range c.Pools {
		must(tb, checker.Set(&c.Pools[i]))
	}
	for i := range c.Daemons {
		must(tb, checker.Set(&c.Daemons[i]))
	}
	for i := range c.Nodes {
		must(tb, checker.Set(&c.Nodes[i]))
	}
	return checker
}

func check(checker *validate.Checker, d *appsv1.Deployment) answer {
	p := checker.Check(d).Placements[0]
	if p.Verdict != validate.ScaleUp {
		return answer{isUnknown: p.Verdict == validate.Unknown}
	}
	fullest := slices.MinFunc(p.NewNodes, func(a, b validate.NewNodes) int {
		return len(a.InstanceTypes) - len(b.InstanceTypes)
	})
	out := answer{Pool: fullest.Pool, Types: fullest.InstanceTypes}
	for _, nodes := range p.NewNodes {
		out.Nodes += nodes.Count
	}
	return out
}

// A tally counts the workloads of a run.
type tally struct{ all, started, misread, unknown, different int }

// compare draws the cluster of a seed, and describes the workloads on which the two differ.
// The checker's copy of the cluster is first given to tamper.
func (n *tally) compare(t *testing.T, seed uint64, tamper func(*cluster)) (differences []string) {
	d := newDrawer(seed)
	c, own := d.cluster(), newDrawer(seed).cluster()
	tamper(own)
	karpenter, checker := newPeer(t, c, cloudFor(c)), newChecker(t, own)
	for range podsPerCluster {
		workload := d.workload(c)
		want, got := karpenter.decide(t, workload), check(checker, workload)
		n.all++
		switch {
		case want.String() != got.String():
			n.different++
			differences = append(differences, fmt.Sprintf("-seed %d\nKarpenter: %s\nhwfit:     %s\n%s",
				seed, want, got, describe(t, c, workload)))
		case want.Nodes > 0:
			n.started++
		case want.isMisread:
			n.misread++
		case got.isUnknown:
			n.unknown++
		}
	}
	return differences
}

func describe(t *testing.T, c *cluster, d *appsv1.Deployment) []byte {
	text, err := yaml.Marshal(struct {
		*cluster
		Workload appsv1.DeploymentSpec `json:"workload"`
	}{c, d.Spec})
	must(t, err)
	return text
}

func TestAgree(t *testing.T) {
	const mostShown = 10
	var n tally
	for seed, shown := *firstSeed, 0; n.all < *drawnPods; seed++ {
		if differences := n.compare(t, seed, func(*cluster) {}); len(differences) > 0 && shown < mostShown {
			t.Error(differences[0])
			shown++
		}
	}
	t.Logf("%d workloads: %d differences, %d get nodes, %d get a node that they cannot use, %d of the rest are unknown",
		n.all, n.different, n.started, n.misread, n.unknown)
	if n.all >= 1000 && (n.started < n.all/5 || n.started > n.all*4/5) {
		t.Errorf("%d of %d get nodes, so the draws test too little of one outcome", n.started, n.all)
	}
}

// TestNoticesDifferences hides one thing at a time from the checker.
func TestNoticesDifferences(t *testing.T) {
	inPools := func(edit func(*v1.NodePoolSpec)) func(*cluster) {
		return func(c *cluster) {
			for i := range c.Pools {
				edit(&c.Pools[i].Spec)
			}
		}
	}
	hasMinValues := func(r v1.NodeSelectorRequirementWithMinValues) bool { return r.MinValues != nil }
	isSoft := func(t corev1.Taint) bool { return t.Effect == corev1.TaintEffectPreferNoSchedule }
	for name, tamper := range map[string]func(*cluster){
		"DaemonSets": func(c *cluster) { c.Daemons = nil },
		"nodes":      func(c *cluster) { c.Nodes = nil },
		"weights":    inPools(func(s *v1.NodePoolSpec) { s.Weight = nil }),
		"limits":     inPools(func(s *v1.NodePoolSpec) { s.Limits = nil }),
		"labels":     inPools(func(s *v1.NodePoolSpec) { s.Template.Labels = nil }),
		"soft taints": inPools(func(s *v1.NodePoolSpec) {
			s.Template.Spec.Taints = slices.DeleteFunc(s.Template.Spec.Taints, isSoft)
		}),
		"minValues": inPools(func(s *v1.NodePoolSpec) {
			s.Template.Spec.Requirements = slices.DeleteFunc(s.Template.Spec.Requirements, hasMinValues)
		}),
	} {
		t.Run(name, func(t *testing.T) {
			var n tally
			for seed := uint64(1); n.different == 0; seed++ {
				n.compare(t, seed, tamper)
				if n.all > 2000 {
					t.Fatalf("no difference in %d workloads", n.all)
				}
			}
		})
	}
}
