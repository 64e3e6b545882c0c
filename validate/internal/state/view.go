package state

import (
	"cmp"

	"github.com/hwfit/hwfit/internal/admission"
	"github.com/hwfit/hwfit/internal/decode"
	"github.com/hwfit/hwfit/internal/kinds"
	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/validate/internal/fleet"
	"github.com/hwfit/hwfit/validate/internal/kueue"
	"github.com/hwfit/hwfit/validate/internal/live"
	"github.com/hwfit/hwfit/validate/internal/podspec"
)

// A View is the cluster as one call sees it, before any workload is placed.
// After the last [View.Add] it does not change, and is safe for concurrent use.
type View struct {
	holders
	Fleet     *fleet.Fleet
	Queues    *kueue.Queues
	Catalog   podspec.Catalog
	Namespace string // of the objects that name none
	Platform  string // "kubernetes" if it is none of the others

	Live    *live.Index // which alone goes on changing
	Pending []*live.Pending
	Daemons []*live.Daemon

	// IsSupposed says that nodes are drained or added. Lost are the evicted pods that nothing replaces.
	IsSupposed bool
	Lost       []placement.Pod

	// LivePolicies are the cluster's own, once [View.Add] may have changed Policies. Before, it is nil.
	LivePolicies *admission.Policies

	store    *Store
	added    *live.Index // the autoscalers among the checked objects; nil until there is one
	refused  []live.Key  // the claims and templates among the checked objects that cannot be created
	supplied supplied
	hasPools bool              // the cluster has some that are described
	origins  map[string]Origin // of the added objects; nil until there is one

	inventory inventory
}

// View returns the cluster as it is now.
func (s *Store) View() *View {
	s.mu.Lock()
	defer s.mu.Unlock()
	v := &View{holders: s.holders, Catalog: s.catalog, Namespace: s.namespace, store: s, supplied: s.supply.now()}
	v.Fleet, v.Cluster = s.nodesNow()
	v.hasPools = s.Autoscalers.Described() > 0
	v.Queues = s.queues.Queues()
	v.Live, v.Pending, v.Daemons = s.live, s.live.Pending(), s.live.Daemons()
	v.Platform = cmp.Or(s.platform, v.Fleet.Platform, "kubernetes")
	v.noteDeviceKinds()
	return v
}

// Add gives this view alone a profile, a policy or a runtime from among the
// checked objects. It lists the fields that the object's type lacks.
func (v *View) Add(id ID, d *Document) ([]decode.Unknown, error) {
	v.makePrivate()
	if id.Row == kinds.ResourceQuota {
		v.origins[id.String()] = OriginOf(d)
	}
	obj, unknown, err := id.convert(ObjectOf(d))
	if err != nil {
		v.refuse(id)
		return unknown, err
	}
	if kueue.Reads(id.Row) {
		if err := v.addToQueues(id, obj); err != nil {
			return unknown, err
		}
	}
	if id.IsAboutDevices() {
		v.countClaims(set, id.Row, obj)
		return unknown, v.addDevices(id, obj, len(unknown) > 0)
	}
	if id.Is(kinds.Autoscaler) {
		v.added = cmp.Or(v.added, live.NewIndex())
		return unknown, v.added.Set(id.Key(), id.Row.Role, obj)
	}
	if isStorage(obj) {
		return unknown, v.Cluster.Apply(obj)
	}
	return unknown, v.change(set, id.Row, obj)
}

// AddSource lets the checked objects take their pods from one of them. Its faults are found when it is read itself.
func (v *View) AddSource(d *Document) {
	v.makePrivate()
	_ = v.Reader.SetSource(ObjectOf(d))
}

// makePrivate has the view stop sharing what it is about to change.
func (v *View) makePrivate() {
	if v.origins == nil {
		v.origins = map[string]Origin{}
		v.LivePolicies = v.Policies
		v.Policies = v.Policies.Clone()
		v.Reader = v.Reader.Clone()
		v.Profiles = v.Profiles.Clone(v.Reader)
	}
}

// Autoscaler returns that of a workload once the checked objects are applied, or nil.
func (v *View) Autoscaler(target live.Key) *live.Autoscaler {
	running := v.Live.Autoscaler(target)
	if v.added == nil {
		return running
	}
	if running != nil && v.added.Has(running.Key) {
		running = nil // it is replaced, perhaps by one with another target
	}
	return cmp.Or(v.added.Autoscaler(target), running)
}

// AddedAutoscaler returns a checked object as an autoscaler, or nil.
func (v *View) AddedAutoscaler(id ID) *live.Autoscaler {
	if v.added == nil {
		return nil
	}
	return v.added.AutoscalerNamed(id.Key())
}

// Origin returns where a quota, or a node with a fault, was read from.
func (v *View) Origin(object string) Origin {
	if from, ok := v.origins[object]; ok {
		return from
	}
	v.store.mu.Lock()
	defer v.store.mu.Unlock()
	return v.store.origins[object]
}

// HasNodes reports whether there is anything to place pods on.
func (v *View) HasNodes() bool { return len(v.Fleet.List) > 0 || v.hasPools }

// HasQuota reports whether a namespace has a ResourceQuota.
func (v *View) HasQuota(namespace string) bool { return len(v.Policies.Quotas(namespace)) > 0 }

// AddsTolerations reports whether the platform has a pod tolerate each extended resource that it requests.
func (v *View) AddsTolerations() bool { return v.Platform != "kubernetes" }

// NodesIn returns the nodes of a set, but for any that a fix has added.
func (v *View) NodesIn(set placement.NodeSet) fleet.Nodes { return v.Fleet.In(v.Cluster, set) }
