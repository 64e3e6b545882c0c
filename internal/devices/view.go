package devices

import (
	"crypto/sha256"
	"iter"
	"slices"
	"strings"
	"unique"

	resourcev1 "k8s.io/api/resource/v1"
)

// A View is the devices that one node reaches, numbered in the order in which
// they are tried. It is immutable. A nil view has none.
type View struct {
	pools    []*seenPool
	parts    []part
	size     int
	counters []counter // of all the pools
	unusable []error   // one for each pool that is incomplete or invalid

	// By device. Both are nil on most nodes.
	elsewhere map[int]bool // it is in one of the slices, but for other nodes
	added     map[int][]resourcev1.DeviceTaint

	// shape is the same for views that differ only in names and attributes.
	shape unique.Handle[[sha256.Size]byte]
	idle  *Usage
}

// A part is a slice within a view.
type part struct {
	*Slice
	pool  *seenPool
	first int // the number of its first device
}

// A seenDevice is a device within a view.
type seenDevice struct {
	*device
	*part
	number int
}

func (d seenDevice) inSlice() int { return d.number - d.first }

func (d seenDevice) id() ID { return ID{d.Pool, d.name} }

// An ID names a device.
type ID struct {
	Pool PoolID
	Name string
}

func (id ID) String() string { return id.Pool.String() + "/" + id.Name }

var emptyView = NewView(Node{}, nil, nil)

func (v *View) orEmpty() *View {
	if v == nil {
		return emptyView
	}
	return v
}

// NewView returns what a node sees of some pools, which must include all that reach it.
func NewView(node Node, pools []Pool, rules []TaintRule) *View {
	v := new(View)
	for _, p := range pools {
		seen, err := p.seenFrom(node)
		if err != nil {
			v.unusable = append(v.unusable, err)
		} else if seen != nil && len(seen.reached) > 0 {
			v.pools = append(v.pools, seen)
		}
	}
	slices.SortFunc(v.pools, (*seenPool).compare)
	slices.SortFunc(v.unusable, func(a, b error) int { return strings.Compare(a.Error(), b.Error()) })
	for _, p := range v.pools {
		v.addPool(p)
	}
	for d := range v.all() {
		v.adjust(d, node, rules)
	}
	v.shape = unique.Make(v.digest())
	v.idle = v.newUsage().sealed()
	return v
}

func (v *View) addPool(p *seenPool) {
	p.firstCounter = len(v.counters)
	for _, s := range p.reached {
		v.parts = append(v.parts, part{s, p, v.size})
		v.size += len(s.devices)
	}
	for _, s := range p.current {
		for _, set := range s.counterSets {
			for _, c := range set.counters {
				put(&p.counters, c.id, len(v.counters))
				v.counters = append(v.counters, c)
			}
		}
	}
}

// adjust records what the node and the rules change about a device.
func (v *View) adjust(d seenDevice, node Node, rules []TaintRule) {
	if len(d.Reaches) > 1 && !d.reach.has(node) {
		put(&v.elsewhere, d.number, true)
	}
	for _, rule := range rules {
		if rule.selects(d.Pool, d.name) {
			put(&v.added, d.number, append(v.added[d.number], rule.taint))
		}
	}
}

// put stores in a map that may be nil.
func put[K comparable, V any](m *map[K]V, key K, value V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = value
}

func (v *View) digest() [sha256.Size]byte {
	var k key
	k.addInt(int64(len(v.unusable)))
	for _, err := range v.unusable {
		k.addString(err.Error())
	}
	k.addCounters(v.counters)
	for _, p := range v.pools {
		k.addBool(p.isLocal)
		k.addInt(int64(len(p.counters)))
		k.addInt(int64(len(p.reached)))
		for _, s := range p.reached {
			k.addString(string(s.shape[:]))
		}
	}
	for number := range v.size {
		k.addBool(v.elsewhere[number])
		k.addTaints(v.added[number])
	}
	return sha256.Sum256(k)
}

func (v *View) all() iter.Seq[seenDevice] {
	return func(yield func(seenDevice) bool) {
		for i := range v.parts {
			p := &v.parts[i]
			for j := range p.devices {
				if !yield(seenDevice{&p.devices[j], p, p.first + j}) {
					return
				}
			}
		}
	}
}

func (v *View) at(number int) seenDevice {
	i := slices.IndexFunc(v.parts, func(p part) bool { return number < p.first+len(p.devices) })
	p := &v.parts[i]
	return seenDevice{&p.devices[number-p.first], p, number}
}

func (v *View) taintsOf(d seenDevice) []resourcev1.DeviceTaint {
	return slices.Concat(d.taints, v.added[d.number])
}

// Unusable says of each pool that reaches the node and offers nothing why that is.
func (v *View) Unusable() []error { return v.orEmpty().unusable }

// A Listed is a device as [View.List] describes it.
type Listed struct {
	*resourcev1.Device
	ID    ID
	Local bool // only this node reaches it
	Free  bool
}

// List describes the devices that the node reaches.
func (v *View) List(u *Usage) (list []Listed) {
	v = v.orEmpty()
	u = v.orIdle(u)
	for d := range v.all() {
		if v.elsewhere[d.number] {
			continue
		}
		described := d.describe(d.inSlice(), d.attributes, d.capacities)
		described.Taints = v.taintsOf(d)
		isFree := u.marks[d.number]&taken == 0 && u.hasCountersFor(v, d) &&
			!isExhausted(described.Capacity, u.consumed[d.number])
		list = append(list, Listed{described, d.id(), d.reach.Node != "", isFree})
	}
	return list
}
