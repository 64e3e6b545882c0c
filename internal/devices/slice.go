// Package devices allocates devices to resource claims on one node, with the
// answers of the allocator of Kubernetes 1.37.
//
// A [View] is the devices that a node reaches, and a [Usage] says which of them
// are held. A [Solver] takes the two and gives an [Outcome] for some claims.
// Nodes whose devices differ in nothing that the claims read share one search.
package devices

import (
	"crypto/sha256"
	"slices"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hwfit/hwfit/internal/selector"
)

// A Slice is a parsed ResourceSlice. It is immutable.
type Slice struct {
	Name string
	Pool PoolID
	// Reaches says which nodes see the slice: those of any one.
	Reaches []Reach

	generation, poolSize int64
	devices              []device
	byName               map[string]int // only if there are many devices
	attributes           table          // by qualified name
	capacities           table          // by name as written
	counterSets          []counterSet
	bindsLate            bool // a device has binding conditions

	// shape is the same for slices that differ only in names, reach and attributes.
	shape [sha256.Size]byte
}

type device struct {
	name        string
	reach       *Reach
	taints      []resourcev1.DeviceTaint
	draws       []counter
	shareable   bool
	bindsToNode bool
}

// A Reach is the nodes from which a device can be used. The zero value is none.
type Reach struct {
	Node  string
	All   bool
	Terms selector.Terms

	written *corev1.NodeSelector
}

// A Node is what a [Reach] is tested against.
type Node struct {
	Name  string
	Label func(key string) (value string, ok bool)
}

func (r *Reach) has(node Node) bool {
	if r.Node != "" {
		return r.Node == node.Name
	}
	matches := func(term selector.Selector) bool { return term.FirstUnmet(node.Name, node.Label) == nil }
	return r.All || slices.ContainsFunc(r.Terms, matches)
}

func reachOf(node *string, all *bool, nodes *corev1.NodeSelector) (Reach, *field.Error) {
	terms, err := selector.ParseTerms(nodes)
	if err != nil {
		return Reach{}, selector.Within(err, "nodeSelector")
	}
	return Reach{Node: valueOf(node), All: valueOf(all), Terms: terms, written: nodes.DeepCopy()}, nil
}

func valueOf[T any](p *T) (value T) {
	if p != nil {
		value = *p
	}
	return value
}

// ParseSlice reads a ResourceSlice, and keeps no pointer into it.
func ParseSlice(obj *resourcev1.ResourceSlice) (*Slice, *field.Error) {
	spec := &obj.Spec
	s := &Slice{
		Name: obj.Name, Pool: PoolID{spec.Driver, spec.Pool.Name},
		generation: spec.Pool.Generation, poolSize: spec.Pool.ResourceSliceCount,
		devices: make([]device, len(spec.Devices)),
	}
	if err := s.parseReaches(spec); err != nil {
		return nil, selector.Within(err, "spec")
	}
	for i, set := range spec.SharedCounters {
		counters, err := countersOf(set.Name, set.Counters)
		if err != nil {
			return nil, selector.Within(err, "spec.sharedCounters[%d]", i)
		}
		s.counterSets = append(s.counterSets, counterSet{set.Name, append(counters, itself(set.Name))})
	}
	for i := range spec.Devices {
		if err := s.devices[i].parse(&spec.Devices[i]); err != nil {
			return nil, selector.Within(err, "spec.devices[%d]", i)
		}
		s.bindsLate = s.bindsLate || len(spec.Devices[i].BindingConditions) > 0
	}
	s.attributes, s.capacities = tabulate(spec.Driver, spec.Devices)
	s.indexNames()
	s.shape = s.digest()
	return s, nil
}

func (s *Slice) parseReaches(spec *resourcev1.ResourceSliceSpec) *field.Error {
	if !valueOf(spec.PerDeviceNodeSelection) {
		reach, err := reachOf(spec.NodeName, spec.AllNodes, spec.NodeSelector)
		s.Reaches = []Reach{reach}
		for i := range s.devices {
			s.devices[i].reach = &s.Reaches[0]
		}
		return err
	}
	s.Reaches = make([]Reach, len(spec.Devices))
	for i := range spec.Devices {
		d := &spec.Devices[i]
		reach, err := reachOf(d.NodeName, d.AllNodes, d.NodeSelector)
		if err != nil {
			return selector.Within(err, "devices[%d]", i)
		}
		s.Reaches[i] = reach
		s.devices[i].reach = &s.Reaches[i]
	}
	return nil
}

func (d *device) parse(from *resourcev1.Device) *field.Error {
	d.name = from.Name
	d.shareable = valueOf(from.AllowMultipleAllocations)
	d.bindsToNode = valueOf(from.BindsToNode)
	for name, value := range from.Attributes {
		if value.Size() == 0 {
			return field.Required(field.NewPath("attributes").Key(string(name)), "a string, int, bool or version")
		}
	}
	for _, t := range from.Taints {
		d.taints = append(d.taints, resourcev1.DeviceTaint{Key: t.Key, Value: t.Value, Effect: t.Effect})
	}
	for i, use := range from.ConsumesCounters {
		draws, err := countersOf(use.CounterSet, use.Counters)
		if err != nil {
			return selector.Within(err, "consumesCounters[%d]", i)
		}
		if len(draws) == 0 {
			draws = append(draws, itself(use.CounterSet))
		}
		d.draws = slices.Concat(d.draws, draws)
	}
	return nil
}

func (s *Slice) indexNames() {
	const few = 16
	if len(s.devices) <= few {
		return
	}
	s.byName = make(map[string]int, len(s.devices))
	for i := range s.devices {
		s.byName[s.devices[i].name] = i
	}
}

// find returns the index of a device.
func (s *Slice) find(name string) (int, bool) {
	if s.byName != nil {
		i, ok := s.byName[name]
		return i, ok
	}
	for i := range s.devices {
		if s.devices[i].name == name {
			return i, true
		}
	}
	return 0, false
}

func (s *Slice) digest() [sha256.Size]byte {
	var k key
	k.addString(s.Pool.Driver)
	k.addInt(int64(len(s.devices)))
	for i := range s.devices {
		d := &s.devices[i]
		k.addBool(d.shareable)
		k.addTaints(d.taints)
		k.addCounters(d.draws)
	}
	k.addInt(int64(len(s.counterSets)))
	for _, set := range s.counterSets {
		k.addCounters(set.counters)
	}
	for _, c := range s.capacities {
		k.addString(c.name.Value())
		k.addString(c.packed.Value())
	}
	return sha256.Sum256(k)
}

// OnlyNode returns the node that the slice names, if it reaches no other.
func (s *Slice) OnlyNode() string {
	isOther := func(r Reach) bool { return r.Node != s.Reaches[0].Node }
	if len(s.Reaches) == 0 || slices.ContainsFunc(s.Reaches, isOther) {
		return ""
	}
	return s.Reaches[0].Node
}

// CopyFor returns a slice like one that reaches only one node, for another node and in a pool of its own.
func (s *Slice) CopyFor(node string) *Slice {
	c := *s
	c.Name, c.Pool.Name = node+"/"+s.Name, node+"/"+s.Pool.Name
	c.Reaches = []Reach{{Node: node}}
	c.devices = slices.Clone(s.devices)
	for i := range c.devices {
		c.devices[i].reach = &c.Reaches[0]
		c.devices[i].taints = nil // they tell of the health of that one device
	}
	c.shape = c.digest()
	return &c
}

// describe returns a device as a selector sees it, with some of the slice's columns.
func (s *Slice) describe(i int, attributes, capacities table) *resourcev1.Device {
	d := &resourcev1.Device{
		Name: s.devices[i].name, Attributes: attributes.attributesOf(i, s.Pool.Driver),
		Capacity: capacities.capacityOf(i),
	}
	if s.devices[i].shareable {
		d.AllowMultipleAllocations = new(true)
	}
	return d
}
