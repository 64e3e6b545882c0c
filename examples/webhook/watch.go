package main

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	toolscache "k8s.io/client-go/tools/cache"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// watch feeds the checker the objects of one kind, unless the cluster lacks it.
func (h *handler) watch(ctx context.Context, manager ctrl.Manager, kind schema.GroupKind) error {
	mapping, err := manager.GetRESTMapper().RESTMapping(kind)
	if meta.IsNoMatchError(err) {
		return nil
	} else if err != nil {
		return err
	}
	return h.follow(ctx, manager.GetCache(), empty(manager.GetScheme(), mapping.GroupVersionKind))
}

// watchConfigMap feeds the checker one ConfigMap, through a cache that asks for no other.
func (h *handler) watchConfigMap(ctx context.Context, manager ctrl.Manager, name types.NamespacedName) error {
	one, err := cache.New(manager.GetConfig(), cache.Options{
		HTTPClient: manager.GetHTTPClient(), Mapper: manager.GetRESTMapper(), DefaultTransform: h.checker.Transform,
		DefaultNamespaces:    map[string]cache.Config{name.Namespace: {}},
		DefaultFieldSelector: fields.OneTermEqualSelector("metadata.name", name.Name),
	})
	if err != nil {
		return err
	}
	if err := h.follow(ctx, one, &corev1.ConfigMap{}); err != nil {
		return err
	}
	return manager.Add(one)
}

func (h *handler) follow(ctx context.Context, source cache.Cache, like client.Object) error {
	informer, err := source.GetInformer(ctx, like)
	if err != nil {
		return err
	}
	registration, err := informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc:    func(item any) { deliver(h.checker.Set, item) },
		UpdateFunc: func(_, item any) { deliver(h.checker.Set, item) },
		DeleteFunc: func(item any) { deliver(h.checker.Delete, item) },
	})
	if err != nil {
		return err
	}
	h.synced = append(h.synced, registration.HasSynced)
	return nil
}

// empty returns a typed object for a built-in kind of version v1, which is quicker to watch.
func empty(scheme *runtime.Scheme, kind schema.GroupVersionKind) client.Object {
	if obj, err := scheme.New(kind); err == nil && kind.Version == "v1" {
		return obj.(client.Object)
	}
	obj := &unstructured.Unstructured{}
	obj.SetGroupVersionKind(kind)
	return obj
}

func deliver(to func(runtime.Object) error, item any) {
	if missed, ok := item.(toolscache.DeletedFinalStateUnknown); ok {
		item = missed.Obj
	}
	obj, _ := item.(runtime.Object)
	if err := to(obj); err != nil {
		ctrl.Log.Error(err, "cannot use an object of the cluster")
	}
}
