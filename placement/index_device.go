package placement

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	resourcev1beta2 "k8s.io/api/resource/v1beta2"

	"github.com/hwfit/hwfit/internal/cow"
	"github.com/hwfit/hwfit/internal/devices"
)

// A deviceIndex holds the devices that drivers publish, and what can be asked of them.
type deviceIndex struct {
	compiler *devices.Compiler // shared with forks

	resourceSlices cow.Map[string, *devices.Slice]
	pools          cow.Map[devices.PoolID, devices.Pool]
	// By the node that their slices name. Under "" are the pools that may reach any.
	poolsOn    cow.Map[string, cow.Map[devices.PoolID, int32]]
	taintRules cow.Map[string, devices.TaintRule]

	deviceClasses  cow.Map[string, *devices.Class]
	classesServing cow.Map[corev1.ResourceName, set[*devices.Class]]
	claimTemplates cow.Map[objectKey, devices.Spec]
	resourceClaims cow.Map[objectKey, *resourceClaim]
	claimsListing  cow.Map[objectKey, set[string]] // by pod, the claims that name it as their owner or user

	views cow.Vec[*devices.View] // by node

	// What has changed since refreshDevices, which runs before any question.
	staleViews              posting
	stalePools, staleUsages set[devices.PoolID]
}

// The kinds of which a cluster may have been given all or only some.
const (
	sliceKind         = "ResourceSlice"
	deviceClassKind   = "DeviceClass"
	resourceClaimKind = "ResourceClaim"
	claimTemplateKind = "ResourceClaimTemplate"
)

// setDeviceObject is [state.setObject] for the kinds of dynamic resource allocation.
func (s *state) setDeviceObject(obj object, exists bool) error {
	switch obj := obj.(type) {
	case *resourcev1.ResourceSlice:
		slice, err := devices.ParseSlice(obj)
		if err != nil && exists {
			return err
		}
		s.deleteSlice(obj.Name)
		if exists {
			s.addSlice(slice)
		}
	case *resourcev1beta2.DeviceTaintRule:
		store(s, &s.taintRules, obj.Name, devices.ParseTaintRule(obj), exists)
		for id := range s.pools.All() {
			s.stalePools.Edit(s.owner, id)
		}
	case *resourcev1.DeviceClass:
		s.setDeviceClass(devices.ParseClass(obj), exists)
	case *resourcev1.ResourceClaimTemplate:
		store(s, &s.claimTemplates, keyOf(obj), devices.SpecOf(&obj.Spec.Spec.Devices), exists)
	case *resourcev1.ResourceClaim:
		if exists {
			return s.setResourceClaim(obj)
		}
		s.deleteResourceClaim(keyOf(obj))
	default:
		return ErrUnsupported
	}
	return nil
}

func (s *state) addSlice(slice *devices.Slice) {
	*s.resourceSlices.Edit(s.owner, slice.Name) = slice
	*s.pools.Edit(s.owner, slice.Pool) = s.pools.At(slice.Pool).With(slice)
	s.countSlice(slice, 1)
}

func (s *state) deleteSlice(name string) {
	slice := s.resourceSlices.At(name)
	if slice == nil {
		return
	}
	s.resourceSlices.Delete(s.owner, name)
	rest := s.pools.At(slice.Pool).Without(slice)
	store(s, &s.pools, slice.Pool, rest, len(rest) > 0)
	s.countSlice(slice, -1)
	s.addReached(&s.staleViews, devices.Pool{slice})
}

func (s *state) countSlice(slice *devices.Slice, delta int32) {
	s.stalePools.Edit(s.owner, slice.Pool)
	for _, reach := range slice.Reaches {
		pools := s.poolsOn.Edit(s.owner, reach.Node)
		count(s.owner, pools, slice.Pool, delta)
		if pools.Len() == 0 {
			s.poolsOn.Delete(s.owner, reach.Node)
		}
	}
}

// touchDevices notes that a node has come, gone or changed.
func (s *state) touchDevices(n nodeID) {
	if s.resourceSlices.Len() > 0 {
		s.staleViews.Add(s.owner, n)
	}
}

// addReached adds the nodes that see any slice of a pool.
func (s *state) addReached(nodes *posting, pool devices.Pool) {
	for _, slice := range pool {
		for _, reach := range slice.Reaches {
			if reach.Node == "" {
				s.addMatching(nodes, reach)
			} else if n := s.lookup(reach.Node); n != 0 {
				nodes.Add(s.owner, n)
			}
		}
	}
}

func (s *state) addMatching(nodes *posting, reach devices.Reach) {
	e := s.begin(nil)
	defer e.end()
	for n := range e.allowedBy(reach.Terms).All() {
		nodes.Add(s.owner, n)
	}
}

func (s *state) setDeviceClass(class *devices.Class, exists bool) {
	if old := s.deviceClasses.At(class.Name); old != nil {
		deleteNested(s.owner, &s.classesServing, old.Resource, old)
	}
	store(s, &s.deviceClasses, class.Name, class, exists)
	if exists && class.Resource != "" {
		s.classesServing.Edit(s.owner, class.Resource).Edit(s.owner, class)
	}
}

// classServing returns the class that provides an extended resource, or nil. Of several, it is the newest.
func (x *deviceIndex) classServing(name corev1.ResourceName) (newest *devices.Class) {
	if class, ok := strings.CutPrefix(string(name), resourcev1.ResourceDeviceClassPrefix); ok {
		return x.deviceClasses.At(class)
	}
	for c := range x.classesServing.At(name).All() {
		if newest == nil || cmp.Or(compareAge(newest.Created, c.Created), cmp.Compare(c.Name, newest.Name)) < 0 {
			newest = c
		}
	}
	return newest
}

// refreshDevices brings the views and usages of the nodes up to date. Leaving
// that until a question is asked makes it once for many changes.
func (s *state) refreshDevices() {
	if len(s.staleViews.Words)+s.stalePools.Len()+s.staleUsages.Len() == 0 {
		return
	}
	stale := s.staleViews
	for id := range s.stalePools.All() {
		s.addReached(&stale, s.pools.At(id))
	}
	s.refreshViews(stale)
	s.refreshUsages(stale)
	s.staleViews, s.stalePools, s.staleUsages = posting{}, set[devices.PoolID]{}, set[devices.PoolID]{}
}

func (s *state) refreshViews(nodes posting) {
	if len(nodes.Words) == 0 {
		return
	}
	var rules []devices.TaintRule
	for _, name := range slices.Sorted(s.taintRules.Keys()) {
		rules = append(rules, s.taintRules.At(name))
	}
	var pools []devices.Pool
	anywhere := s.poolsOn.At("")
	for id := range anywhere.All() {
		pools = append(pools, s.pools.At(id))
	}
	for n := range nodes.All() {
		pools = pools[:anywhere.Len()]
		for id := range s.poolsOn.At(s.name(n)).All() {
			if anywhere.Find(id) == nil {
				pools = append(pools, s.pools.At(id))
			}
		}
		var view *devices.View
		if len(pools) > 0 && s.present.Has(n) {
			label := func(key string) (string, bool) { return s.label(n, key) }
			view = devices.NewView(devices.Node{Name: s.name(n), Label: label}, pools, rules)
		}
		*s.views.Edit(s.owner, n) = view
	}
}

// refreshUsages counts again on the nodes that have a new view, and on those whose pools have new holds.
func (s *state) refreshUsages(newViews posting) {
	totals := map[devices.PoolID][]devices.Hold{}
	recount := devices.Recount{
		HasChanged: func(id devices.PoolID) bool { return s.staleUsages.Find(id) != nil },
		HoldsOn: func(id devices.PoolID) []devices.Hold {
			if _, known := totals[id]; !known {
				totals[id] = devices.Totals(s.holds.At(id).Keys())
			}
			return totals[id]
		},
	}
	for n := range newViews.All() {
		*s.usages.Edit(s.owner, n) = s.views.At(n).Usage(recount.HoldsOn)
	}
	var changed posting
	for id := range s.staleUsages.Keys() {
		s.addReached(&changed, s.pools.At(id))
	}
	for n := range changed.All() {
		if !newViews.Has(n) {
			usage := s.usages.Edit(s.owner, n)
			*usage = recount.Usage(s.views.At(n), *usage)
		}
	}
}

func (s *state) deviceNodes() devices.Nodes { return devices.Nodes{Views: &s.views, Usages: &s.usages} }
