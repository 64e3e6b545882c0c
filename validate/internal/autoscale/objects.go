package autoscale

import (
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/hwfit/hwfit/accel"
	"github.com/hwfit/hwfit/internal/decode"
	"github.com/hwfit/hwfit/internal/kinds"
	"github.com/hwfit/hwfit/validate/internal/fleet"
)

// Objects are those that describe a cluster's autoscalers. A value never changes, and is
// safe for concurrent use. The zero value has none.
type Objects struct {
	objects
	last atomic.Pointer[compiled]
}

// objects are by kind, and then by [key].
type objects struct {
	nodePools        table[nodePool]
	nodeClasses      table[nodeClass]
	overlays         table[nodeOverlay]
	computeClasses   table[computeClass]
	groups           table[machineGroup]
	machineTemplates table[machineTemplate]
	ranges           table[machineAutoscaler]
	caps             table[clusterAutoscaler]
	statuses         table[status]
}

// compiled is the pools of some objects in one fleet.
type compiled struct {
	fleet *fleet.Fleet
	pools Pools
}

type table[T any] map[string]*T

func key(kind, namespace, name string) string { return kind + "/" + namespace + "/" + name }

// put replaces the table by one with an object, or with nil content, without it.
func (t *table[T]) put(key string, content map[string]any) error {
	next := make(table[T], len(*t)+1)
	maps.Copy(next, *t)
	delete(next, key)
	if content != nil {
		next[key] = new(T)
		if errs := decode.Value(content, next[key], nil); len(errs) > 0 {
			return errs.ToAggregate()
		}
	}
	*t = next
	return nil
}

func (t table[T]) sorted() []*T {
	var all []*T
	for _, key := range slices.Sorted(maps.Keys(t)) {
		all = append(all, t[key])
	}
	return all
}

// metadata is what is read of an object's.
type metadata struct {
	Name              string            `json:"name"`
	Namespace         string            `json:"namespace"`
	Labels            map[string]string `json:"labels"`
	Annotations       map[string]string `json:"annotations"`
	DeletionTimestamp string            `json:"deletionTimestamp"`
	OwnerReferences   []reference       `json:"ownerReferences"`
}

type reference struct {
	Group      string `json:"group"`
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Name       string `json:"name"`
}

// With returns the objects with one more, or with a newer version of one. Its row has the role [kinds.Pool].
func (o *Objects) With(row *kinds.Kind, obj runtime.Object) (*Objects, error) {
	content, err := contentOf(obj)
	if err != nil {
		return o, fmt.Errorf("%s: %w", row.Kind, err)
	}
	return o.put(row, obj, content)
}

// Without returns the objects without one.
func (o *Objects) Without(row *kinds.Kind, obj runtime.Object) (*Objects, error) {
	return o.put(row, obj, nil)
}

func contentOf(obj runtime.Object) (map[string]any, error) {
	switch obj := obj.(type) {
	case *corev1.ConfigMap:
		return kinds.AutoscalerStatus(obj.Data["status"]), nil
	case runtime.Unstructured:
		return obj.UnstructuredContent(), nil
	}
	return runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
}

func (o *Objects) put(row *kinds.Kind, obj runtime.Object, content map[string]any) (*Objects, error) {
	named, ok := obj.(metav1.Object)
	if !ok {
		return o, fmt.Errorf("the %s has no metadata", row.Kind)
	}
	namespace := named.GetNamespace()
	if row.ClusterScoped {
		namespace = ""
	}
	next := &Objects{objects: o.objects}
	if err := next.tableOf(row.Kind).put(key(row.Kind, namespace, named.GetName()), content); err != nil {
		return o, fmt.Errorf("%s %s: %w", row.Kind, named.GetName(), err)
	}
	return next, nil
}

func (o *objects) tableOf(kind string) interface {
	put(key string, content map[string]any) error
} {
	switch kind {
	case "NodePool":
		return &o.nodePools
	case "EC2NodeClass", "NodeClass", "AKSNodeClass":
		return &o.nodeClasses
	case "NodeOverlay":
		return &o.overlays
	case "ComputeClass":
		return &o.computeClasses
	case "MachineSet", "MachineDeployment", "MachinePool":
		return &o.groups
	case "MachineAutoscaler":
		return &o.ranges
	case "ClusterAutoscaler":
		return &o.caps
	case "ConfigMap":
		return &o.statuses
	}
	return &o.machineTemplates
}

// Described counts the pools by which pods can be judged, even in a cluster without nodes.
func (o *Objects) Described() int {
	n := len(o.computeClasses) + len(o.groups)
	for _, p := range o.nodePools {
		if p.Spec.Template != nil {
			n++
		}
	}
	return n
}

// Labels returns samples of those by which the pools' new nodes name their GPUs.
func (o *Objects) Labels() (samples []map[string]string) {
	byProvider := map[string]map[string]string{
		awsGroup:      {awsGroup + "/instance-gpu-name": "t4"},
		autoModeGroup: {autoModeGroup + "/instance-gpu-name": "t4"},
		azureGroup:    {corev1.LabelInstanceTypeStable: "Standard_NC4as_T4_v3"},
	}
	for _, p := range o.nodePools {
		if t := p.Spec.Template; t != nil {
			group := providerGroup(t.Spec.NodeClassRef, t.Spec.Requirements)
			samples = append(samples, t.Metadata.Labels, byProvider[group])
		} else {
			samples = slices.AppendSeq(samples, maps.Values(byProvider))
		}
	}
	if len(o.computeClasses) > 0 {
		samples = append(samples, map[string]string{acceleratorKey: "nvidia-tesla-t4"})
	}
	for _, g := range o.groups {
		samples = append(samples, g.nodeLabels())
	}
	return samples
}

// Pools returns those of a cluster with some nodes. They are worked out on first use.
// The catalog must be the same in every call.
func (o *Objects) Pools(nodes *fleet.Fleet, catalog *accel.Catalog) Pools {
	if last := o.last.Load(); last != nil && last.fleet == nodes {
		return last.pools
	}
	b := &builder{objects: o.objects, fleet: nodes, catalog: catalog}
	pools := Pools{list: sync.OnceValue(b.build)}
	o.last.Store(&compiled{nodes, pools})
	return pools
}

// A builder turns objects into pools.
type builder struct {
	objects
	fleet   *fleet.Fleet
	catalog *accel.Catalog

	providers map[string]*provider  // by API group
	machines  map[string][]*machine // by node class
}

func (b *builder) build() []*Pool {
	b.providers, b.machines = map[string]*provider{}, map[string][]*machine{}
	pools := slices.Concat(b.karpenterPools(), b.gkePools(), b.groupPools(), b.statusPools())
	usual := map[string][]string{}
	for _, key := range []string{corev1.LabelTopologyZone, corev1.LabelTopologyRegion} {
		usual[key] = slices.Sorted(maps.Keys(b.fleet.Values(key)))
	}
	for _, p := range pools {
		p.usual = usual
	}
	return pools
}

// liveNodes returns those that pass a test.
func (b *builder) liveNodes(test func(*fleet.Node) bool) (nodes []*fleet.Node) {
	for _, n := range b.fleet.List {
		if n.IsLive() && test(n) {
			nodes = append(nodes, n)
		}
	}
	return nodes
}

// labelled returns the live nodes with a label.
func (b *builder) labelled(key, value string) []*fleet.Node {
	return slices.DeleteFunc(slices.Clone(b.fleet.Values(key)[value]), func(n *fleet.Node) bool { return !n.IsLive() })
}
