package placement

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"

	"github.com/hwfit/hwfit/internal/devices"
)

// A Device is what a cluster knows of a device that a node reaches.
type Device struct {
	// It has the name, the attributes, the capacity, allowMultipleAllocations, and
	// the taints with those of rules. An attribute of the driver's own domain has its bare name.
	resourcev1.Device
	Driver, Pool string
	// Local says that no other node reaches it.
	Local bool
	// Free says that no claim holds it whole, and that its counters and its capacity are not used up.
	Free    bool
	Holders []Holder
}

// A Holder is a claim that holds devices.
type Holder struct {
	// Claim is the pod's name for it, if it was made in this cluster for an assumed or bound pod.
	Namespace, Claim string
	// Devices is how many it holds of those in question.
	Devices int
	Pods    []Pod
}

// Devices describes the devices that a node reaches, in the order in which they
// are tried. A pool that is incomplete or invalid has none.
func (c *Cluster) Devices(node string) (list []Device) {
	s := c.borrow()
	defer c.giveBack(s)
	n := s.lookup(node)
	for _, d := range s.views.At(n).List(s.usages.At(n)) {
		list = append(list, Device{
			Device: *d.Device, Driver: d.ID.Pool.Driver, Pool: d.ID.Pool.Name, Local: d.Local, Free: d.Free,
			Holders: s.holdersOf(map[devices.ID]bool{d.ID: true}),
		})
	}
	return list
}

// holdersOf returns the claims that hold any of some devices, those with the most first.
func (s *state) holdersOf(ids map[devices.ID]bool) (holders []Holder) {
	pools, held := map[devices.PoolID]bool{}, map[*allocation]int{}
	for id := range ids {
		pools[id.Pool] = true
	}
	for pool := range pools {
		for h, a := range s.holds.At(pool).All() {
			if ids[h.ID] {
				held[a]++
			}
		}
	}
	for a, count := range held {
		holders = append(holders, Holder{a.claim.namespace, a.claim.name, count, s.describePods(s.usersOf(a))})
	}
	byPod := func(a, b Pod) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Node, b.Node)) }
	slices.SortFunc(holders, func(a, b Holder) int {
		return cmp.Or(cmp.Compare(b.Devices, a.Devices), cmp.Compare(a.Namespace, b.Namespace),
			cmp.Compare(a.Claim, b.Claim), slices.CompareFunc(a.Pods, b.Pods, byPod))
	})
	return holders
}

// A DeviceClaim is what a cluster knows of a claim of a pod.
type DeviceClaim struct {
	// Name is the pod's name for it, and Path the pod's field.
	Name, Path string
	// Claim is the ResourceClaim that the pod names, or that has been made for it
	// from Template. It is empty if each pod gets a new one.
	Claim, Template string
	// Resource is set in place of the names if the claim stands for an extended resource.
	Resource corev1.ResourceName

	// Missing says that the cluster has no such claim or template.
	Missing bool
	// Allocated says that it has its devices already.
	Allocated bool
	// NotEvaluated is a clause that says why it is not, if so. NotSupplied is
	// the kind of object that would settle it, if any would.
	NotEvaluated, NotSupplied string

	// Spec has its requests and constraints.
	Spec resourcev1.DeviceClaim
	// Requests has each exact request and each alternative, unless it is allocated.
	Requests []DeviceRequest
	// UnusablePools says of each pool that is incomplete or invalid why it is.
	UnusablePools []string
}

// A DeviceRequest says how a request narrows down the devices that some nodes reach.
type DeviceRequest struct {
	// Name is "gpu", or "gpu/large" for an alternative. Path is within the claim's spec.
	Name, Path   string
	Class        string
	ClassMissing bool
	// Count is 0 if it asks for all.
	Count int

	// Each of these counts is of the devices that the one before left.
	Devices, OfClass int
	Selected         []int // after each of its selectors
	Sized            int   // with the capacity that it asks for
	Tolerated        int
	Unheld           int // that no claim holds whole
	Free             int // with counters and capacity to spare

	// The most that one node reaches.
	MostTolerated, MostFree int
	// Taints are those that it does not tolerate.
	Taints []resourcev1.DeviceTaint
	// Holders keep the tolerated devices from being free: they hold them, or their counters.
	Holders []Holder
}

// DeviceClaims describes the claims of a pod of the query, and then the extended
// resources that a class serves on any of some nodes. It counts the devices that those nodes reach.
func (c *Cluster) DeviceClaims(q *Query, nodes NodeSet) (claims []DeviceClaim) {
	s := c.borrow()
	defer c.giveBack(s)
	e := s.begin(q)
	defer e.end()
	e.findDeviceClaims()
	if e.wants == nil {
		return nil
	}
	within := e.nodeSet(e.all).Intersect(nodes).bits
	for _, claim := range e.wants.claims {
		claims = append(claims, e.describeClaim(claim, within))
	}
	for _, r := range e.wants.served {
		if byClass := e.leftToClass(r.name, within); byClass.First() != 0 {
			claims = append(claims, e.describeClaim(e.claimFor([]servedResource{r}), byClass))
		}
	}
	return claims
}

func (s *state) describeClaim(c *wantedClaim, nodes nodeBits) DeviceClaim {
	out := DeviceClaim{
		Name: c.name, Path: c.cause("").Path, Claim: cmp.Or(c.claim, c.object), Template: c.template,
		Resource: c.resource, Missing: c.isMissing, Allocated: c.allocation != nil,
		NotEvaluated: c.unknown, NotSupplied: c.notSupplied,
	}
	if c.isMissing {
		return out
	}
	out.Spec = c.spec.Decode()
	if c.allocation != nil {
		return out
	}
	solver := s.solverOf(c)
	for _, t := range solver.Census(nodes, s.deviceNodes()) {
		out.Requests = append(out.Requests, DeviceRequest{
			Name: t.Name, Path: t.Path, Class: t.Class, ClassMissing: !t.HasClass, Count: t.Count,
			Devices: t.Devices, OfClass: t.OfClass, Selected: t.Selected, Sized: t.Sized,
			Tolerated: t.Tolerated, Unheld: t.Unheld, Free: t.Free,
			MostTolerated: t.MostTolerated, MostFree: t.MostFree,
			Taints: t.Taints, Holders: s.holdersOf(t.InWay),
		})
	}
	unusable := map[string]bool{}
	solver.Each(nodes, s.deviceNodes(), func(n nodeID, o *devices.Outcome) {
		if o.Verdict == devices.Undecided && out.NotEvaluated == "" {
			out.NotEvaluated = "for which the answer is not known: " + o.Err.Err.Error()
		}
		for _, err := range s.views.At(n).Unusable() {
			unusable[err.Error()] = true
		}
	})
	out.UnusablePools = slices.Sorted(maps.Keys(unusable))
	return out
}

// podsHolding returns the pods that keep a node's devices from a claim of the query, or from any if key is empty.
func (s *state) podsHolding(q *Query, key string, n nodeID) (pods []Pod) {
	e := s.begin(q)
	defer e.end()
	e.findDeviceClaims()
	node, inWay := e.newSet(), map[devices.ID]bool{}
	node.Add(n)
	for _, c := range e.wants.problemOn(n).claims {
		if key != "" && key != c.key() {
			continue
		}
		for _, census := range s.solverOf(c).Census(node, s.deviceNodes()) {
			maps.Copy(inWay, census.InWay)
		}
	}
	for _, h := range s.holdersOf(inWay) {
		for _, p := range h.Pods {
			isSame := func(other Pod) bool { return p.Namespace == other.Namespace && p.Name == other.Name }
			if p.Assumed || !slices.ContainsFunc(pods, isSame) {
				pods = append(pods, p)
			}
		}
	}
	return pods
}
