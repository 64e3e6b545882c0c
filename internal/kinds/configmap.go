package kinds

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// ConfigMaps are the rows of the ConfigMaps that are read, each by its name. They are not in [All],
// as nobody should list or watch the others, which may hold anything. It must not be changed.
var ConfigMaps = []*Kind{
	configMap("kueue-system", "kueue-manager-config", Queue, &Fields{Derive: keepKueueConfig}),
	configMap("kube-system", "cluster-autoscaler-status", Pool, &Fields{Derive: keepAutoscalerStatus}),
}

func configMap(namespace, name string, role Role, fields *Fields) *Kind {
	return &Kind{
		Kind: "ConfigMap", Namespace: namespace, Name: name,
		Role: role, Type: &corev1.ConfigMap{}, Applies: true, Fields: fields,
	}
}

// For returns the row of the object with a kind and a name, or nil.
func For(kind schema.GroupKind, name string) *Kind {
	for _, k := range ConfigMaps {
		if k.Name == name && k.GroupKind() == kind {
			return k
		}
	}
	return Named(kind)
}
