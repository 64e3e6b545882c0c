package state

import (
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// isStorage reports whether an object is of a kind that, as manifests write it,
// must not hide what the cluster has bound it to.
func isStorage(obj runtime.Object) bool {
	switch obj.(type) {
	case *corev1.PersistentVolumeClaim, *corev1.PersistentVolume, *storagev1.StorageClass:
		return true
	}
	return false
}
