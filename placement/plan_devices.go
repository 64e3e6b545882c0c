package placement

import (
	"slices"

	resourcev1 "k8s.io/api/resource/v1"

	"github.com/hwfit/hwfit/internal/devices"
	"github.com/hwfit/hwfit/internal/quantity"
)

// placesSingly reports whether a pod of the query can change, through its claims, more than its own node.
func (s *state) placesSingly(q *Query) bool {
	if s.bindsVolumes(q) {
		return true
	}
	if !s.mayUseDevices(q) {
		return false
	}
	e := s.begin(q)
	defer e.end()
	e.filterUpToCounts(nil)
	return !e.wants.isPlain
}

// takeDevices has a pod of the query use up devices of a node, in a state that only placers read.
func (p *placer) takeDevices(n nodeID) {
	if p.wants == nil {
		return
	}
	if _, o := p.outcomeOn(n); o != nil {
		*p.usages.Edit(p.owner, n) = o.After()
	}
}

// isShared reports whether the pods after the first take no devices for a claim.
func (c *wantedClaim) isShared() bool { return c.claim != "" }

// deviceRoom returns for how many pods, up to a limit, a node has the devices. It leaves out the shared claims.
func (e *evaluation) deviceRoom(n nodeID, most int64) (pods int64, limit Limit) {
	p := e.wants.problemOn(n)
	claims, solver := p.claims, p.solver
	if slices.ContainsFunc(claims, (*wantedClaim).isShared) {
		claims = slices.DeleteFunc(slices.Clone(claims), (*wantedClaim).isShared)
		solver = e.solverOf(claims...)
	}
	if solver == nil {
		return most, Limit{}
	}
	limit.Kind = Devices
	if len(claims) == 1 {
		limit.Key = claims[0].key()
	}
	pods = solver.Room(n, e.deviceNodes(), min(most, MaxPods))
	if pods == MaxPods {
		return most, limit
	}
	return pods, limit
}

// boundByDevices lowers the sum of the feasible nodes' room, where they cannot all use theirs.
func (e *evaluation) boundByDevices(pods int64) int64 {
	w := e.wants
	if w == nil || w.isPlain {
		return pods
	}
	for _, c := range w.claims {
		switch {
		case c.isShared() && c.allocation != nil:
			pods = min(pods, int64(max(resourcev1.ResourceClaimReservedForMaxSize-e.reservations(c.allocation), 1)))
		case c.isShared() && c.isOpen():
			pods = min(pods, resourcev1.ResourceClaimReservedForMaxSize, e.roomBeside(c))
		case c.isOpen():
			pods = min(pods, e.solverOf(c).MostPods(e.feasible, e.deviceNodes()))
		}
	}
	return pods
}

// roomBeside returns the most room of one node if a shared claim ties its pods to a node, and else that of all.
func (e *evaluation) roomBeside(c *wantedClaim) (pods int64) {
	isLocal := true
	e.solverOf(c).Each(e.feasible, e.deviceNodes(), func(_ nodeID, o *devices.Outcome) {
		isLocal = isLocal && o.IsPlain && o.HasDevices()
	})
	if !isLocal {
		return e.totalRoom()
	}
	for n := range e.feasible.All() {
		room, _ := e.room(n)
		pods = max(pods, room)
	}
	return pods
}

// haveDevices reports whether some nodes together have as many devices of each class as the sets claim.
func (s *state) haveDevices(nodes nodeBits, sets []PodSet) bool {
	// Every count is a multiple of the unit, so a node's remainder is of no use.
	totals, units := map[string]int64{}, map[string]int64{}
	for _, set := range sets {
		for _, r := range s.fixedRequests(set) {
			class, count := r.DeviceClassName, max(r.Count, 1)
			totals[class] = quantity.Add(totals[class], quantity.Mul(count, int64(set.Count)))
			units[class] = gcd(units[class], count)
		}
	}
	for class, unit := range units {
		if s.classSolver(class, unit).MostPods(nodes, s.deviceNodes()) < totals[class]/unit {
			return false
		}
	}
	return true
}

// fixedRequests returns the requests by which each pod of a set takes the same number of devices on any node.
func (s *state) fixedRequests(set PodSet) (requests []*resourcev1.ExactDeviceRequest) {
	if set.Count == 0 || !s.mayUseDevices(set.Query) {
		return nil
	}
	e := s.begin(set.Query)
	defer e.end()
	e.findDeviceClaims()
	if len(e.wants.problems) == 0 {
		return nil
	}
	hasPlugins := len(e.wants.problems) > 1 // which serve an extended resource on some of the nodes
	for _, c := range e.wants.problems[0].claims {
		if c.isShared() || c.resource != "" && hasPlugins {
			continue
		}
		for _, r := range c.spec.Decode().Requests {
			if isFixed(r.Exactly) {
				requests = append(requests, r.Exactly)
			}
		}
	}
	return requests
}

func isFixed(r *resourcev1.ExactDeviceRequest) bool {
	return r != nil && !valueOf(r.AdminAccess) && r.AllocationMode != resourcev1.DeviceAllocationModeAll
}

// undecidedIn lists the claims for which a layout has a pod on a node that is not known to have the devices.
func (s *state) undecidedIn(sets []PodSet, l layout) (list []Unknown) {
	if !s.compiler.HasBeenUndecided() {
		return nil
	}
	f := s.fork()
	for i, set := range sets {
		if !f.mayUseDevices(set.Query) {
			continue
		}
		for _, n := range l[i] {
			if u, ok := f.undecidedOn(set.Query, n); ok {
				list = append(list, u)
				break
			}
			f.assume(set.Query, []nodeID{n})
		}
	}
	return list
}

func (s *state) undecidedOn(q *Query, n nodeID) (Unknown, bool) {
	e := s.begin(q)
	defer e.end()
	e.findDeviceClaims()
	p, o := e.outcomeOn(n)
	if o == nil || o.Verdict != devices.Undecided {
		return Unknown{}, false
	}
	return Unknown{DeviceSearch, p.claims[o.Err.Claim].key()}, true
}

// isStoppedByError reports whether the scheduler gives up on a pod, and so preempts nothing for it.
func (s *state) isStoppedByError(q *Query) bool {
	if !s.mayUseDevices(q) {
		return false
	}
	e := s.begin(q)
	defer e.end()
	e.filter(nil)
	return e.stoppedByError
}
