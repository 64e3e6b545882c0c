package cluster

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/klog/v2"

	"github.com/hwfit/hwfit/profile"
	hwworkload "github.com/hwfit/hwfit/workload"
)

var withOperators = flag.Bool("operators", false, "build four operators, and compare their pods with ours")

// afterwards is how long a manager has to make pods that it should not.
const afterwards = 5 * time.Second

func TestPodsMatchOperators(t *testing.T) {
	if !*withOperators {
		t.Skip("it takes the flag -operators, as it builds four programs")
	}
	klog.SetLogger(logr.Discard())
	for _, o := range []*operator{&lwsOperator, &jobSetOperator, &rayOperator, &trainerOperator} {
		t.Run(o.name, func(t *testing.T) {
			ctx := t.Context()
			c := startControlPlane(ctx, t)
			c.addRacks(ctx, t, 3*int(*scenarios)+10)
			c.startOperator(ctx, t, o)
			c.compareWith(ctx, t, o)
		})
	}
}

// addRacks adds nodes that have room for all.
func (c *controlPlane) addRacks(ctx context.Context, t *testing.T, n int) {
	for i := range n {
		name := fmt.Sprint("rack-", i)
		labels := map[string]string{rack: name, "pool": "gpu"}
		node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels}}
		node.Status.Allocatable = corev1.ResourceList{
			"pods": amount(1000), "cpu": amount(10_000), "memory": amount(1 << 50), gpu: amount(10_000),
		}
		_, err := c.client.CoreV1().Nodes().Create(ctx, node, metav1.CreateOptions{})
		must(t, err)
	}
}

// A submission is one drawn object, as hwfit and the cluster have taken it.
type submission struct {
	seed    uint64
	object  *unstructured.Unstructured
	ours    *hwworkload.Workload
	refusal error // of the API server
}

func (s *submission) weRefuse() bool { return len(s.ours.Refusals)+len(s.ours.UnknownFields) > 0 }

func (c *controlPlane) compareWith(ctx context.Context, t *testing.T, o *operator) {
	var all []*submission
	for seed := *firstSeed; seed < *firstSeed+*scenarios; seed++ {
		all = append(all, c.submit(ctx, t, o, seed))
	}
	// A submission that never has its pods is reported below.
	_ = wait.PollUntilContextTimeout(ctx, tick, patience, true, func(context.Context) (bool, error) {
		return !slices.ContainsFunc(all, c.lacksPods), nil
	})
	must(t, sleep(ctx, afterwards))

	refused, pods := 0, 0
	for _, s := range all {
		made := c.podsOf(s)
		pods += len(made)
		if s.weRefuse() {
			refused++
		}
		if err := s.compare(made); err != nil {
			text, _ := s.object.MarshalJSON()
			t.Errorf("seed %d: %v\n%s", s.seed, err, text)
		}
	}
	t.Logf("%d objects, of which %d were refused, made %d pods", len(all), refused, pods)
}

func (c *controlPlane) submit(ctx context.Context, t *testing.T, o *operator, seed uint64) *submission {
	ns := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint(strings.ToLower(o.name), "-", seed)}}
	_, err := c.client.CoreV1().Namespaces().Create(ctx, ns, metav1.CreateOptions{})
	must(t, err)
	text, references := o.draw(&drawing{Rand: rand.New(rand.NewPCG(seed, 0))})
	s := &submission{seed: seed, object: parseObject(t, text, ns.Name)}

	reader := new(hwworkload.Reader)
	for _, text := range references {
		obj := parseObject(t, text, ns.Name)
		if obj.GetKind() == "HardwareProfile" {
			s.object = withProfile(t, reader, obj, s.object)
			continue
		}
		must(t, reader.Set(obj))
		must(t, c.create(ctx, obj, metav1.CreateOptions{}))
	}
	s.ours, err = reader.Read(s.object, "")
	must(t, err)

	eventually(ctx, t, "the object is taken or refused", func() error {
		s.refusal = c.create(ctx, s.object, metav1.CreateOptions{FieldValidation: metav1.FieldValidationStrict})
		lacksRuntime := s.refusal != nil && strings.Contains(s.refusal.Error(), "not found")
		if apierrors.IsInternalError(s.refusal) || lacksRuntime {
			return s.refusal // the webhook is busy, or has not yet seen the runtime
		}
		return nil
	})
	return s
}

func withProfile(t *testing.T, r *hwworkload.Reader, p, obj *unstructured.Unstructured) *unstructured.Unstructured {
	set := profile.NewSet(profile.Options{Workloads: r})
	must(t, set.Set(p))
	result := set.ApplyNamed(obj, p.GetName())
	must(t, result.Err())
	return result.Object
}

func (c *controlPlane) podsOf(s *submission) (pods []*corev1.Pod) {
	for _, obj := range (&sandbox{controlPlane: c, name: s.object.GetNamespace()}).list("Pod") {
		pods = append(pods, obj.(*corev1.Pod))
	}
	return pods
}

func (c *controlPlane) lacksPods(s *submission) bool {
	wanted := 0
	for _, count := range s.counts() {
		wanted += count
	}
	return s.refusal == nil && len(c.podsOf(s)) < wanted
}

// counts returns the pods of each set that should exist while none has ended.
func (s *submission) counts() []int {
	counts := make([]int, len(s.ours.PodSets))
	if !s.weRefuse() && !s.ours.Suspended {
		for _, i := range s.ours.Stages[0] {
			counts[i] = s.ours.PodSets[i].Count
		}
	}
	return counts
}

func total(w *hwworkload.Workload) (pods int) {
	for _, set := range w.PodSets {
		pods += set.Count
	}
	return pods
}

func (s *submission) compare(pods []*corev1.Pod) error {
	switch {
	case s.refusal != nil && !s.weRefuse():
		return fmt.Errorf("only the cluster refuses it: %w", s.refusal)
	case s.refusal == nil && s.weRefuse() && len(pods) >= total(s.ours):
		return fmt.Errorf("it has all its pods, though we refuse it: %w", s.ours.Refusals.ToAggregate())
	case s.weRefuse():
		return nil
	}

	var errs []error
	bySet := make([][]*corev1.Pod, len(s.ours.PodSets))
	for _, pod := range pods {
		i := slices.IndexFunc(s.ours.PodSets, func(set hwworkload.PodSet) bool { return hasLabelsOf(pod, &set) })
		if i < 0 {
			return fmt.Errorf("the pod %s has the labels of no set: %v", pod.Name, pod.Labels)
		}
		bySet[i] = append(bySet[i], pod)
		if len(bySet[i]) == 1 || len(errs) == 0 {
			errs = append(errs, comparePod(pod, s.ours, &s.ours.PodSets[i])...)
		}
	}
	for i, want := range s.counts() {
		if got := len(bySet[i]); got != want {
			errs = append(errs, fmt.Errorf("the set %s has %d pods, not %d", s.ours.PodSets[i].Name, got, want))
		}
	}
	for _, g := range s.ours.Groups {
		errs = append(errs, compareGroups(g, bySet))
	}
	return errors.Join(errs...)
}
