package cluster

import (
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// finishes is the command of a container that succeeds at once. All others run for ever.
var finishes = []string{"true"}

// playKubelet starts the pods that are bound and removes those that are deleted.
func (s *sandbox) playKubelet(ctx context.Context) error {
	for _, obj := range s.list("Pod") {
		pod := obj.(*corev1.Pod)
		var err error
		switch {
		case pod.DeletionTimestamp != nil:
			err = s.delete(ctx, pod)
		case pod.Spec.NodeName != "" && pod.Status.Phase == corev1.PodPending:
			_, err = s.client.CoreV1().Pods(s.name).UpdateStatus(ctx, started(pod), metav1.UpdateOptions{})
		}
		if err != nil && !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) {
			return err
		}
	}
	return nil
}

func started(pod *corev1.Pod) *corev1.Pod {
	pod = pod.DeepCopy()
	now := metav1.Now()
	pod.Status.StartTime = &now
	if slices.Equal(pod.Spec.Containers[0].Command, finishes) {
		pod.Status.Phase = corev1.PodSucceeded
		return pod
	}
	pod.Status.Phase = corev1.PodRunning
	pod.Status.Conditions = append(pod.Status.Conditions, corev1.PodCondition{
		Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: now,
	})
	return pod
}

func unschedulable(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		turnedDown := c.Reason == corev1.PodReasonUnschedulable || strings.Contains(c.Message, "CEL runtime error")
		return c.Type == corev1.PodScheduled && turnedDown
	})
}
