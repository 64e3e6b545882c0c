package kueue

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"
	api "sigs.k8s.io/kueue/apis/kueue/v1beta2"
	"sigs.k8s.io/yaml"

	"github.com/hwfit/hwfit/validate"
)

var (
	workloads = flag.Int("workloads", 2000, "how many to draw")
	firstSeed = flag.Uint64("seed", 1, "that of the first world")
	verbose   = flag.Bool("reasons", false, "print why Kueue does not admit a workload")
	keep      = flag.String("keep", "", "a folder for the objects of each difference")
)

const (
	workloadsInWorld = 25
	// Kueue breaks some ties in the order of a map, so it is asked again before its answer counts as another.
	mostAskings = 60
)

// A comparison plays worlds on both sides. Each workload stays as Kueue admits it, for the next to meet.
type comparison struct {
	t           *testing.T
	distort     func(*world) // changes a copy of the world, which hwfit is given in its place
	seen        map[string]int
	differences []string
}

func compare(t *testing.T, worlds int, distort func(*world)) *comparison {
	c := &comparison{t: t, distort: distort, seen: map[string]int{}}
	for i := range uint64(worlds) { //nolint:gosec // it is not negative
		c.play(*firstSeed + i)
	}
	return c
}

func (c *comparison) play(seed uint64) {
	d, shown := drawWorld(seed), drawWorld(seed).world
	c.distort(shown)
	m := newModel(c.t, shown.dump(c.t))
	for turn := 1; turn <= workloadsInWorld; turn++ {
		if i := d.IntN(len(d.queues)); d.oneIn(40) {
			d.queues[i] = d.drawChange(d.queues[i])
			m.set(c.t, d.dumpQueue(c.t, d.queues[i]))
		}
		wl := d.drawWorkload(turn)
		admission, victims, difference := c.decide(d.world, m, wl)
		if difference == "" && wl.CreationTimestamp == at(turn) && turn%3 == 0 { // it costs more than the rest
			difference = c.check(d.world, m, wl, kueueAnswer(admission, victims))
		}
		if difference != "" {
			c.differences = append(c.differences, fmt.Sprintf("seed %d, workload %s: %s", seed, wl.Name, difference))
			c.save(seed, d.world, wl)
			return
		}
		d.workloads = slices.DeleteFunc(d.workloads, func(old *api.Workload) bool {
			leaves := slices.Contains(victims, old.Name) || d.oneIn(50)
			if leaves {
				m.delete(c.t, d.dumpWorkload(c.t, old)...)
			}
			return leaves
		})
		if admission != nil {
			admitted := d.withAdmission(wl, admission, at(turn))
			d.workloads = append(d.workloads, admitted)
			m.set(c.t, d.dumpWorkload(c.t, admitted)...)
		}
	}
}

// decide compares admission, counts, flavors, domains and victims.
func (c *comparison) decide(w *world, m *model, wl *api.Workload) (_ *api.Admission, _ []string, difference string) {
	decision := m.decide(wl)
	got := hwfitAnswer(&decision)
	for asked := 1; ; asked++ {
		admission, victims := askKueue(c.t, w, wl)
		want := kueueAnswer(admission, victims)
		switch {
		case reflect.DeepEqual(got, want):
			c.count(w, wl, want, asked)
			return admission, victims, ""
		case asked == mostAskings:
			return nil, nil, fmt.Sprintf("hwfit decides %v, Kueue %v", got, want)
		}
	}
}

func (c *comparison) count(w *world, wl *api.Workload, a answer, asked int) {
	isAdmitted := a.Sets != nil
	for kind, is := range map[string]bool{
		"in all":          true,
		"not admitted":    !isAdmitted,
		"admitted":        isAdmitted,
		"in part":         isAdmitted && a.Sets[0].Count < int(wl.Spec.PodSets[0].Count),
		"by a topology":   isAdmitted && a.Sets[0].Domains != nil,
		"by preemption":   a.Victims != nil,
		"by fair sharing": a.Victims != nil && w.config.FairSharing != nil,
		"on asking again": asked > 1,
	} {
		if is {
			c.seen[kind]++
		}
	}
}

// check holds what the checker says of a new Job or JobSet to Kueue's answer. One
// that is not admitted is never admitted if Kueue also refuses it once all others have left.
func (c *comparison) check(w *world, m *model, wl *api.Workload, want answer) (difference string) {
	result := m.checker.Check(jobFor(c.t, wl))
	has := func(rule string) bool {
		return slices.ContainsFunc(result.Findings, func(f validate.Finding) bool { return f.Rule == rule })
	}
	isNow := want.Sets != nil
	if !isNow {
		want = kueueAnswer(askKueue(c.t, w.emptied(), wl))
	}
	switch {
	case len(result.Placements) != len(wl.Spec.PodSets):
		return fmt.Sprint("the checker places no pods: ", result.Findings)
	case want.Sets == nil && (has("never-admitted") || has("cluster-busy")):
		return ""
	case want.Sets == nil, has("never-admitted"),
		has("waits-in-queue") != (!isNow || want.Sets[0].Count < int(wl.Spec.PodSets[0].Count)):
		return fmt.Sprintf("Kueue decides %v (now: %t), and the checker finds %v", want, isNow, result.Findings)
	}
	for i, set := range want.Sets {
		flavors := map[string]int{}
		for _, name := range set.Flavors {
			flavors[name] = set.Count
		}
		if got := result.Placements[i].Flavors; !maps.Equal(got, flavors) {
			return fmt.Sprintf("pod set %d: the checker says %v, Kueue %v (now: %t)", i, got, flavors, isNow)
		}
	}
	c.seen["through the checker"]++
	return ""
}

// save writes files for hwfit check.
func (c *comparison) save(seed uint64, w *world, wl *api.Workload) {
	if *keep == "" {
		return
	}
	cluster := append(w.dump(c.t), priorityClass(*wl.Spec.Priority))
	for name, objects := range map[string][]runtime.Object{"cluster": cluster, "job": {jobFor(c.t, wl)}} {
		text, err := yaml.Marshal(map[string]any{"apiVersion": "v1", "kind": "List", "items": objects})
		must(c.t, err)
		must(c.t, os.WriteFile(filepath.Join(*keep, fmt.Sprint(seed, "-", name, ".yaml")), text, 0o600))
	}
}

func TestAgreesWithKueue(t *testing.T) {
	c := compare(t, *workloads/workloadsInWorld, func(*world) {})
	t.Log(c.seen)
	if len(c.differences) > 0 {
		t.Fatalf("%d differences:\n%s", len(c.differences), strings.Join(c.differences, "\n"))
	}
	for _, kind := range []string{"not admitted", "in part", "by a topology", "by preemption", "by fair sharing"} {
		if c.seen[kind] < c.seen["in all"]/200 {
			t.Errorf("too few workloads were %s", kind)
		}
	}
}

// TestAgreesInRareWorlds plays those that a short run would miss. Each has a rule of Kueue's that seldom decides.
func TestAgreesInRareWorlds(t *testing.T) {
	c := &comparison{t: t, distort: func(*world) {}, seen: map[string]int{}}
	for _, seed := range []uint64{150, 251, 646, 773, 1073, 1142, 1176, 1245, 1421, 1501, 1609, 1709, 1822} {
		c.play(seed)
	}
	if len(c.differences) > 0 {
		t.Error(strings.Join(c.differences, "\n"))
	}
}

// TestNoticesDifferences hides one kind of setting at a time from hwfit, as if it did not follow that.
func TestNoticesDifferences(t *testing.T) {
	inQueues := func(change func(*api.ClusterQueueSpec)) func(*world) {
		return func(w *world) {
			for _, queue := range w.queues {
				change(&queue.Spec)
			}
		}
	}
	inQuotas := func(change func(*api.ResourceQuota)) func(*world) {
		return inQueues(func(spec *api.ClusterQueueSpec) {
			for _, flavor := range spec.ResourceGroups[0].Flavors {
				for i := range flavor.Resources {
					change(&flavor.Resources[i])
				}
			}
		})
	}
	for name, distort := range map[string]func(*world){
		"borrowing limits": inQuotas(func(q *api.ResourceQuota) { q.BorrowingLimit = nil }),
		"lending limits":   inQuotas(func(q *api.ResourceQuota) { q.LendingLimit = nil }),
		"flavor order":     inQueues(func(s *api.ClusterQueueSpec) { slices.Reverse(s.ResourceGroups[0].Flavors) }),
		"fungibility":      inQueues(func(s *api.ClusterQueueSpec) { s.FlavorFungibility = nil }),
		"preemption":       inQueues(func(s *api.ClusterQueueSpec) { s.Preemption.WithinClusterQueue = "Never" }),
		"cohorts":          func(w *world) { w.cohorts = nil },
		"fair sharing":     func(w *world) { w.config.FairSharing = nil },
		"other pods":       func(w *world) { w.pods = nil },
	} {
		t.Run(name, func(t *testing.T) {
			c := &comparison{t: t, distort: distort, seen: map[string]int{}}
			for seed := uint64(1); len(c.differences) == 0; seed++ {
				if seed > 200 {
					t.Fatal("no difference was noticed")
				}
				c.play(seed)
			}
			t.Log(c.differences[0])
		})
	}
}
