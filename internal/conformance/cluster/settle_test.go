package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	tick     = 100 * time.Millisecond
	patience = 3 * time.Minute

	// quiet outlasts the timers of the control plane: the scheduler's backoff of a
	// second, which it looks at once a second, and the Job controller's batching.
	quiet = 2500 * time.Millisecond
	// longQuiet is waited before a difference is believed.
	longQuiet = 12 * time.Second
)

// A progress is how far the cluster has got with one object.
type progress struct {
	id     string
	detail string // all of the object that shows a change
	moving bool   // something is sure to act on it
	done   bool   // it has all its pods, in their latest version
}

// settle plays the kubelet until nothing more will happen: every object is done,
// or none is moving and none has changed for a while. Either must still hold
// when a later probe has returned.
func (s *sandbox) settle(ctx context.Context, while time.Duration) error {
	var last []progress
	changed, retried := time.Now(), false
	for deadline := changed.Add(patience); time.Now().Before(deadline); {
		if err := sleep(ctx, tick); err != nil {
			return err
		}
		current := s.seesOwnWrites()
		now := s.progress()
		if !current || !slices.Equal(now, last) {
			last = now
			changed, retried = time.Now(), false
			continue
		}

		var err error
		allDone := !slices.ContainsFunc(now, func(p progress) bool { return !p.done })
		switch {
		case slices.ContainsFunc(now, func(p progress) bool { return p.moving }):
			err = s.playNodes(ctx)
			changed = time.Now()
		case allDone && s.probed.Load().After(changed), s.probed.Load().After(changed.Add(while)):
			return nil
		case !allDone && !retried && time.Since(changed) > 4*tick:
			err = s.retryCreations(ctx)
			retried = true
		}
		if err != nil {
			return err
		}
	}
	return fmt.Errorf("not settled after %v: %+v", patience, last)
}

// playNodes acts once the ReplicaSets have counted their pods. On stale counts the
// Deployment controller stops more pods than its strategy allows.
func (s *sandbox) playNodes(ctx context.Context) error {
	for _, set := range s.list("ReplicaSet") {
		if s.progressOf(set).moving {
			return nil
		}
	}
	return errors.Join(s.playKubelet(ctx), s.playProvisioner(ctx), s.playGarbageCollector(ctx))
}

// retryCreations wakes the controllers that lack pods, and the one that makes their claims.
// One that a quota has refused backs off for ever longer, and is not told when the quota has room.
func (s *sandbox) retryCreations(ctx context.Context) error {
	if len(s.list("ResourceQuota")) == 0 {
		return nil
	}
	patch := fmt.Appendf(nil, `{"metadata": {"annotations": {"example.com/woken": "%d"}}}`, time.Now().UnixNano())
	unclaimed := slices.DeleteFunc(s.list("Pod"), func(pod object) bool { return !s.awaitsClaim(pod.(*corev1.Pod)) })
	makers := slices.Concat(s.list("ReplicaSet"), s.list("StatefulSet"), s.list("DaemonSet"), s.list("Job"))
	for _, obj := range slices.Concat(makers, unclaimed) {
		if s.progressOf(obj).done {
			continue
		}
		if _, err := s.patch(ctx, obj, patch); err != nil && !apierrors.IsNotFound(err) {
			return err
		}
	}
	return nil
}

func (s *sandbox) progress() (all []progress) {
	for _, obj := range s.dump(true) {
		all = append(all, s.progressOf(obj))
	}
	return all
}

func (s *sandbox) progressOf(obj object) progress {
	p := progress{done: true}
	switch obj := obj.(type) {
	case *corev1.Pod:
		p = s.podProgress(obj)
	case *resourcev1.ResourceClaim:
		p = s.claimProgress(obj)
	case *appsv1.ReplicaSet:
		status, want := obj.Status, *obj.Spec.Replicas
		p.detail = fmt.Sprintf("wants %d, has %d, %d available", want, status.Replicas, status.AvailableReplicas)
		counted := status.AvailableReplicas == s.runningPodsOf(obj) && status.Replicas <= want
		p.moving = status.ObservedGeneration != obj.Generation || !counted
		p.done = status.AvailableReplicas == want
	case *appsv1.Deployment:
		status, want := obj.Status, *obj.Spec.Replicas
		p = rollout(want, want, status.Replicas, status.UpdatedReplicas, status.AvailableReplicas)
		p.moving = status.ObservedGeneration != obj.Generation
	case *appsv1.StatefulSet:
		status, want := obj.Status, *obj.Spec.Replicas
		p = rollout(want, podsToUpdate(obj), status.Replicas, status.UpdatedReplicas, status.ReadyReplicas)
		p.moving = status.ObservedGeneration != obj.Generation || status.ReadyReplicas != s.runningPodsOf(obj)
	case *appsv1.DaemonSet:
		p = daemonSetProgress(obj)
	case *batchv1.Job:
		p = s.jobProgress(obj)
	case *autoscalingv2.HorizontalPodAutoscaler:
		p.moving = s.belowMinimum(obj)
	case *corev1.PersistentVolumeClaim:
		p.detail = string(obj.Status.Phase)
		p.moving = s.awaitsVolume(obj)
	case *corev1.PersistentVolume:
		p.detail = string(obj.Status.Phase)
		p.moving = obj.Status.Phase == corev1.VolumePending
	case *corev1.ResourceQuota:
		p.detail = string(toJSON(obj.Status.Used))
		p.moving = !s.counted(obj)
	}
	p.id = idOf(obj)
	return p
}

func (s *sandbox) podProgress(pod *corev1.Pod) progress {
	p := progress{detail: fmt.Sprintf("%s on %q, uid %.8s", pod.Status.Phase, pod.Spec.NodeName, pod.UID)}
	switch {
	case pod.DeletionTimestamp != nil:
		p.moving = true
	case s.awaitsClaim(pod):
		p.detail += ", without its claim"
	case pod.Status.Phase == corev1.PodPending:
		p.moving = pod.Spec.NodeName != "" || pod.Status.NominatedNodeName != "" || !unschedulable(pod)
	default:
		p.done = true
		p.moving = pod.Status.Phase == corev1.PodSucceeded && len(pod.Finalizers) > 0 // its Job has not counted it
	}
	return p
}

func rollout(want, toUpdate, have, updated, ready int32) progress {
	return progress{
		detail: fmt.Sprintf("wants %d, has %d, %d updated, %d ready", want, have, updated, ready),
		done:   have == want && ready == want && updated >= toUpdate,
	}
}

func podsToUpdate(set *appsv1.StatefulSet) int32 {
	strategy := set.Spec.UpdateStrategy
	switch {
	case strategy.Type == appsv1.OnDeleteStatefulSetStrategyType:
		return 0
	case strategy.RollingUpdate != nil:
		return *set.Spec.Replicas - *strategy.RollingUpdate.Partition
	}
	return *set.Spec.Replicas
}

func daemonSetProgress(set *appsv1.DaemonSet) progress {
	status := set.Status
	want, toUpdate := status.DesiredNumberScheduled, status.DesiredNumberScheduled
	if set.Spec.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType {
		toUpdate = 0
	}
	p := rollout(want, toUpdate, status.CurrentNumberScheduled, status.UpdatedNumberScheduled, status.NumberReady)
	// While its pods are refused, the controller leaves the generation unobserved.
	p.done = p.done && status.ObservedGeneration == set.Generation
	return p
}

func (s *sandbox) jobProgress(job *batchv1.Job) progress {
	status := job.Status
	p := progress{
		detail: fmt.Sprintf("%d active, %d of %d succeeded", status.Active, status.Succeeded, *job.Spec.Completions),
		done:   status.CompletionTime != nil,
	}
	if !slices.Equal(job.Spec.Template.Spec.Containers[0].Command, finishes) {
		p.done = s.runningPodsOf(job) == *job.Spec.Parallelism
	}
	return p
}

func (s *sandbox) runningPodsOf(owner object) (n int32) {
	for _, obj := range s.list("Pod") {
		pod := obj.(*corev1.Pod)
		if metav1.IsControlledBy(pod, owner) && pod.Status.Phase == corev1.PodRunning && pod.DeletionTimestamp == nil {
			n++
		}
	}
	return n
}

func (s *sandbox) belowMinimum(autoscaler *autoscalingv2.HorizontalPodAutoscaler) bool {
	ref := autoscaler.Spec.ScaleTargetRef
	switch target := s.get(ref.Kind, ref.Name).(type) {
	case *appsv1.Deployment:
		return *target.Spec.Replicas < *autoscaler.Spec.MinReplicas
	case *appsv1.StatefulSet:
		return *target.Spec.Replicas < *autoscaler.Spec.MinReplicas
	}
	return false
}

// counted reports whether a quota's status agrees with the pods and claims.
func (s *sandbox) counted(quota *corev1.ResourceQuota) bool {
	var pods, gpus, cpus int64
	for _, obj := range s.list("Pod") {
		if pod := obj.(*corev1.Pod); pod.Status.Phase != corev1.PodSucceeded {
			requests := pod.Spec.Containers[0].Resources.Requests
			pods++
			gpus += requests.Name(gpu, resource.DecimalSI).Value()
			cpus += requests.Cpu().Value()
		}
	}
	actual := map[corev1.ResourceName]int64{"pods": pods, "requests." + gpu: gpus, "requests.cpu": cpus}
	actual[claimCount], actual[deviceCount(s.name)] = s.claimUsage()
	for name := range quota.Spec.Hard {
		used, reported := quota.Status.Used[name]
		if want, known := actual[name]; !reported || known && used.Value() != want {
			return false
		}
	}
	return true
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
