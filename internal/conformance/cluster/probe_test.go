package cluster

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
)

// startProbe sends work through the controllers and the scheduler again and
// again. Their queues are first in, first out, so when a probe returns they
// have done what was waiting at its start, however busy the machine is.
func (c *controlPlane) startProbe(ctx context.Context, t *testing.T) {
	s := &sandbox{controlPlane: c, name: "probe"}
	must(t, s.apply(ctx, namespace(s.name, "")))
	must(t, s.probe(ctx, 0))

	ctx, stop := context.WithCancel(ctx)
	stopped := make(chan error)
	go func() {
		round := 0
		stopped <- wait.PollUntilContextCancel(ctx, 4*tick, true, func(ctx context.Context) (bool, error) {
			round++
			return false, s.probe(ctx, round)
		})
	}()
	t.Cleanup(func() {
		stop()
		if err := <-stopped; !errors.Is(err, context.Canceled) {
			t.Errorf("the probe: %v", err)
		}
	})
}

// probe has a controller observe a Deployment and the scheduler turn down a pod.
func (s *sandbox) probe(ctx context.Context, round int) error {
	start := time.Now()
	idle := workload{kind: "Deployment", namespace: s.name, name: "idle", app: "idle", resource: gpu, image: 1}
	deployment := idle.object().(*appsv1.Deployment)
	deployment.Spec.ProgressDeadlineSeconds = new(int32(600 + round))
	homeless := idle
	homeless.kind = "Pod"
	homeless.name = fmt.Sprint("pod-", round)
	for _, obj := range []object{deployment, homeless.object()} {
		if err := s.apply(ctx, obj); err != nil {
			return err
		}
	}
	err := wait.PollUntilContextTimeout(ctx, tick/4, patience, false, func(context.Context) (bool, error) {
		if !s.seesOwnWrites() {
			return false, nil
		}
		d := s.get("Deployment", idle.name).(*appsv1.Deployment)
		pod := s.get("Pod", homeless.name).(*corev1.Pod)
		return d.Status.ObservedGeneration == d.Generation && unschedulable(pod), nil
	})
	if err != nil {
		return err
	}
	s.probed.Store(&start)
	return s.delete(ctx, s.get("Pod", homeless.name))
}
