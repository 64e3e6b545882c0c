package placement

import (
	"fmt"
	"slices"

	"github.com/hwfit/hwfit/internal/devices"
)

// filterDevices keeps the nodes on which each of the pod's claims has its devices, or gets them.
func (e *evaluation) filterDevices(within nodeBits) {
	w := e.wants
	if w == nil || e.stopsBeforeDevices {
		return
	}
	// The scheduler checks the declared features last, so a node without them can still raise an error.
	tried := e.copyOf(e.feasible)
	if e.explaining || e.q.needsRestartAll {
		copy(tried, e.all)
	}
	w.isPlain = true
	for _, c := range w.claims {
		w.isPlain = w.isPlain && c.object == ""
		switch {
		case c.blocked != "":
			e.reject(e.all, func() Cause { return c.cause(", " + c.blocked) })
		case c.allocation != nil && c.allocation.Nodes != nil:
			e.reject(e.others(e.matching(c.allocation.Nodes...)), func() Cause {
				const format = ", whose ResourceClaim %s has devices that need %s"
				return c.cause(fmt.Sprintf(format, c.object, c.allocation.Nodes))
			})
		}
	}
	if slices.ContainsFunc(w.claims, func(c *wantedClaim) bool { return c.blocked != "" }) && !e.explaining {
		return
	}
	e.prepareDeviceScores()
	failing := e.newSet()
	for i := range w.problems {
		if p := &w.problems[i]; p.solver != nil {
			e.filterByProblem(p, tried, failing)
		}
	}
	if failing.First() != 0 {
		e.filterByErrors(failing, within)
	}
}

func (c *wantedClaim) cause(clause string) Cause {
	if c.resource != "" {
		return Cause{Kind: Devices, Key: c.key(), Rule: "the request for " + c.key() + clause, Path: "spec.containers"}
	}
	return Cause{Kind: Devices, Key: c.key(), Rule: "resource claim " + c.name + clause, Path: c.path()}
}

// filterByProblem rejects those of some nodes that lack the devices, and collects those with an error.
func (e *evaluation) filterByProblem(p *deviceProblem, tried, failing nodeBits) {
	w, nodes, short := e.wants, e.copyOf(tried), e.newSet()
	nodes.And(p.nodes)
	p.solver.Each(nodes, e.deviceNodes(), func(n nodeID, o *devices.Outcome) {
		w.isPlain = w.isPlain && o.IsPlain
		switch o.Verdict {
		case devices.Fits:
			w.hasFit = true
			w.setScore(n, o.Score)
		case devices.NoFit:
			short.Add(n)
		case devices.Failed:
			failing.Add(n)
		case devices.Undecided:
			if u := (Unknown{DeviceSearch, p.claims[o.Err.Claim].key()}); !slices.Contains(w.undecided, u) {
				w.undecided = append(w.undecided, u)
			}
		}
	})
	if len(p.claims) == 1 {
		e.reject(short, func() Cause { return p.claims[0].cause("") })
		return
	}
	if e.explaining {
		e.blameClaims(p, short)
	}
	e.reject(short, func() Cause {
		return Cause{Kind: Devices, Rule: "the resource claims together", Path: "spec.resourceClaims"}
	})
}

// blameClaims gives each claim the nodes on which it fails even alone, and leaves the others in short.
func (e *evaluation) blameClaims(p *deviceProblem, short nodeBits) {
	all := e.copyOf(short)
	for _, c := range p.claims {
		own := e.newSet()
		e.solverOf(c).Each(all, e.deviceNodes(), func(n nodeID, o *devices.Outcome) {
			if o.Verdict == devices.NoFit {
				own.Add(n)
			}
		})
		e.reject(own, func() Cause { return c.cause("") })
		short.AndNot(own)
	}
}

// filterByErrors rejects every node if the scheduler gets as far as the devices of one that raises an error.
func (e *evaluation) filterByErrors(failing, within nodeBits) {
	failing.And(e.reachingDevices(within))
	if failing.First() == 0 {
		return
	}
	e.stoppedByError = true
	e.reject(e.all, func() Cause {
		n := e.lookup(e.nodeSet(failing).Names()[0])
		p, o := e.outcomeOn(n)
		err := e.errorOf(p, o, n)
		cause := p.claims[o.Err.Claim].cause(", on which the scheduler gives up: " + err.detail())
		cause.Kind, cause.Err = DeviceError, err
		return cause
	})
}

// reachingDevices returns those of some nodes that pass the filters which the scheduler runs before that of devices.
func (e *evaluation) reachingDevices(within nodeBits) nodeBits {
	q := *e.q
	q.needsRestartAll = false
	before := e.begin(&q)
	defer before.end()
	before.stopsBeforeDevices = true
	before.filter(within)
	return e.copyOf(before.feasible)
}

// deviceUnknowns lists what is not known of a pod's devices.
func (s *state) deviceUnknowns(q *Query) (list []Unknown) {
	e := s.begin(q)
	defer e.end()
	e.filter(nil)
	for _, c := range e.wants.claims {
		// If a claim that no pod uses keeps one from every node, the scheduler frees it and tries again.
		mayStartOver := c.allocation != nil && e.feasible.First() == 0 && e.isIdle(c.allocation) && e.isInWay(c)
		if c.unknown != "" || mayStartOver {
			list = append(list, Unknown{ResourceClaim, c.name})
		}
	}
	if e.wants.hasFit && !s.hasAll(resourceClaimKind) {
		list = append(list, Unknown{Kind: DevicesInUse})
	}
	return append(list, e.wants.undecided...)
}

func (e *evaluation) isIdle(a *allocation) bool {
	others := e.reservations(a)
	if slices.Contains(a.reservedFor, e.q.name) {
		others--
	}
	return others == 0
}

// isInWay reports whether an allocated claim rejects a node that passes the other filters.
func (e *evaluation) isInWay(c *wantedClaim) bool {
	nodes := e.reachingDevices(nil)
	if c.allocation.binding != devices.BindingFailed {
		nodes.AndNot(e.allowedBy(c.allocation.Nodes))
	}
	return nodes.First() != 0 && e.q.nodeName == ""
}
