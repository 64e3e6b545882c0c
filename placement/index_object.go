package placement

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/hwfit/hwfit/internal/cow"
	"github.com/hwfit/hwfit/internal/selector"
)

// An objectIndex holds what the scheduler reads besides nodes, pods, storage and devices.
type objectIndex struct {
	namespaces    cow.Map[string, selector.Labels]
	services      cow.Map[objectKey, selector.Selector]
	servicesByPod selectorIndex[string]
	controllers   cow.Map[controllerKey, selector.Selector]
}

type controllerKey struct {
	namespace string
	Owner
}

// The kinds of controller that placement tells apart.
const (
	daemonSetKind             = "DaemonSet"
	replicaSetKind            = "ReplicaSet"
	replicationControllerKind = "ReplicationController"
	statefulSetKind           = "StatefulSet"
	staticPodKind             = "Node"
)

// setObject adds or replaces an object if it exists, and else deletes it.
func (s *state) setObject(obj object, exists bool) error {
	key := keyOf(obj)
	switch obj := obj.(type) {
	case *corev1.Pod:
		if exists {
			return s.setPod(obj)
		}
		s.deletePod(key)
	case *corev1.Node:
		if exists {
			return s.setNode(obj)
		}
		s.deleteNode(key.name)
	case *corev1.Namespace:
		defaulted := labels.Merge(obj.Labels, labels.Set{corev1.LabelMetadataName: obj.Name})
		store(s, &s.namespaces, key.name, selector.LabelsOf(defaulted), exists)
	case *corev1.Service:
		return s.setService(key, obj.Spec.Selector, exists)
	case *corev1.ReplicationController:
		ls := &metav1.LabelSelector{MatchLabels: obj.Spec.Selector}
		return s.setController(key, replicationControllerKind, ls, exists)
	case *appsv1.ReplicaSet:
		return s.setController(key, replicaSetKind, obj.Spec.Selector, exists)
	case *appsv1.StatefulSet:
		return s.setController(key, statefulSetKind, obj.Spec.Selector, exists)
	case *corev1.PersistentVolumeClaim:
		return s.setClaim(key, obj, exists)
	case *corev1.PersistentVolume:
		return s.setVolume(obj, exists)
	case *storagev1.StorageClass:
		store(s, &s.storageClasses, key.name, storageClassOf(obj), exists)
	default:
		return s.setDeviceObject(obj, exists)
	}
	return nil
}

func store[K comparable, V any](s *state, m *cow.Map[K, V], key K, value V, exists bool) {
	if exists {
		*m.Edit(s.owner, key) = value
	} else {
		m.Delete(s.owner, key)
	}
}

func (s *state) setController(key objectKey, kind string, ls *metav1.LabelSelector, exists bool) error {
	sel, err := selector.Parse(ls)
	if err != nil && exists {
		return selector.Within(err, "spec.selector")
	}
	store(s, &s.controllers, controllerKey{key.namespace, Owner{kind, key.name}}, sel, exists && ls != nil)
	return nil
}

func (s *state) setService(key objectKey, podLabels map[string]string, exists bool) error {
	sel, err := selector.ParseEqualities(podLabels)
	if err != nil && exists {
		return selector.Within(err, "spec.selector")
	}
	s.servicesByPod.remove(s.owner, key.namespace, s.services.At(key), key.name)
	selectsPods := exists && len(sel) > 0
	store(s, &s.services, key, sel, selectsPods)
	if selectsPods {
		s.servicesByPod.add(s.owner, key.namespace, sel, key.name)
	}
	return nil
}
