package placement

import (
	"math"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/internal/quantity"
	"github.com/hwfit/hwfit/internal/resources"
)

// filterResources rejects the nodes with too little free of any resource.
func (e *evaluation) filterResources() {
	for need := range e.q.demand.all() {
		if e.settled() {
			return
		}
		e.require(func(nodes nodeBits) { e.keepWithRoom(nodes, need) }, func() Cause {
			request := quantityOf(need.name, need.value)
			rule := request.String() + " " + string(need.name)
			if need.name == corev1.ResourcePods {
				rule = "another pod"
			}
			return Cause{Kind: Resource, Key: string(need.name), Rule: rule, Path: "spec.containers", Request: request}
		})
	}
}

// keepWithRoom leaves the nodes that have an amount free, or need not have it.
func (e *evaluation) keepWithRoom(nodes nodeBits, need amount) {
	col := e.column(need.name)
	var exempt nodeBits
	switch {
	case e.q.waives(need.name):
		exempt = col.listed.AddTo(e.newSet())
		exempt.Invert(nodes)
	case e.wants != nil && e.wants.serves(need.name):
		exempt = e.leftToClass(need.name, nodes)
	}
	col.free.keepAtLeast(nodes, need.value)
	if exempt != nil {
		nodes.Or(exempt)
	}
}

// waives reports whether a node that does not list the resource passes. The
// kubelet lets such a request through, and the scheduler does not.
func (q *Query) waives(name corev1.ResourceName) bool {
	return q.nodeName != "" && resources.IsExtended(name)
}

// room returns how many of the query's pods a node has the resources, devices and
// ports for, given that its ports are free, and what the next would lack.
func (e *evaluation) room(n nodeID) (pods int64, limit Limit) {
	pods = math.MaxInt64
	for need := range e.q.demand.all() {
		col := e.column(need.name)
		if e.q.waives(need.name) && !col.listed.Has(n) || e.wants != nil && e.leavesToClass(need.name, n) {
			continue
		}
		if fit := col.free.At(n) / need.value; fit < pods {
			pods, limit = fit, Limit{Kind: Resource, Key: string(need.name)}
		}
	}
	if e.wants != nil && pods > 0 {
		if fit, lacking := e.deviceRoom(n, pods); fit < pods {
			pods, limit = fit, lacking
		}
	}
	if len(e.q.ports) > 0 && pods > 1 {
		return 1, Limit{Kind: HostPort, Key: portName(e.q.ports[0])}
	}
	return pods, limit
}

// totalRoom adds up the room of the feasible nodes.
func (e *evaluation) totalRoom() (pods int64) {
	for n := range e.feasible.All() {
		room, _ := e.room(n)
		pods = quantity.Add(pods, room)
	}
	return pods
}
