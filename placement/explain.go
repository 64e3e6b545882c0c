package placement

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/hwfit/hwfit/internal/text"
)

// A Kind is a sort of rule that can keep a pod off a node.
type Kind string

// The kinds, in the order in which an explanation lists them.
const (
	NodeName            Kind = "NodeName"
	NodeSelector        Kind = "NodeSelector"
	NodeAffinity        Kind = "NodeAffinity"
	Cordon              Kind = "Cordon"
	Taint               Kind = "Taint"
	NodeFeature         Kind = "NodeFeature"
	Volume              Kind = "Volume"
	Resource            Kind = "Resource"
	Devices             Kind = "Devices"     // of a resource claim, or of an extended resource that a class serves
	DeviceError         Kind = "DeviceError" // on one node, for which the scheduler gives up on all
	HostPort            Kind = "HostPort"
	PodAffinity         Kind = "PodAffinity"
	PodAntiAffinity     Kind = "PodAntiAffinity"
	RunningAntiAffinity Kind = "RunningAntiAffinity" // of running pods, to this one
	Spread              Kind = "Spread"
	// InvalidPreference is a preferred node affinity that the scheduler cannot
	// parse, such as Gt 16Gi. The nodes are feasible, but if there are two or
	// more, scoring fails and the pod stays pending.
	InvalidPreference Kind = "InvalidPreference"
)

// An Explanation says what keeps a pod off each node. It stays as it is when the
// cluster changes.
type Explanation struct {
	Nodes, Feasible NodeSet
	// Causes has each rule that rejects at least one node.
	Causes []Cause
	// NotEvaluated lists what could make the outcome differ.
	NotEvaluated []Unknown

	state *state
	query *Query
}

// A Cause is one rule and the nodes that it rejects.
type Cause struct {
	Kind Kind
	// Key is what the rule is about: the key of a label, taint or topology, or
	// the name of a resource, claim or feature, or a port such as "8080/TCP".
	// It is empty for a node affinity of several terms, which is one cause, and
	// for resource claims that fail only together.
	Key string
	// Rule is the rule in words, which may change between releases.
	Rule string
	// Path is the field of the pod to look at.
	Path string

	// Taint is for Taint and Cordon. Sixteen or more that differ only in their
	// values are one cause, with no value.
	Taint   corev1.Taint
	Request resource.Quantity // for Resource
	Err     *AllocationError  // for DeviceError

	// Rejected is every node that fails this rule, whether or not it fails others.
	Rejected NodeSet
	// Left is the nodes that pass this cause and all before it.
	Left NodeSet

	index int // of the query's port, term or constraint
}

// Explain returns every reason for every node, where the scheduler stops at a
// node's first.
func (c *Cluster) Explain(q *Query) Explanation {
	e := c.read().begin(q)
	defer e.end()
	feasible := e.explain()
	return Explanation{
		Nodes: e.nodeSet(e.all), Feasible: feasible, Causes: e.causes,
		NotEvaluated: e.unknowns(e.q), state: e.state, query: e.q,
	}
}

// explain runs the filters for their causes, and returns the feasible nodes.
func (e *evaluation) explain() NodeSet {
	e.explaining = true
	e.filter(nil)
	feasible := e.nodeSet(e.feasible)
	if p := e.q.invalidPreference; p != nil && feasible.Len() > 1 {
		e.reject(feasible.bits, func() Cause {
			path := fmt.Sprintf("%s[%d]", preferredNodesPath, p.index)
			return Cause{Kind: InvalidPreference, Rule: "preferred node affinity " + p.selector.String(), Path: path}
		})
	}
	return feasible
}

// String shows how the causes narrow the nodes down, a line for each step. The
// wording may change between releases.
func (x Explanation) String() string {
	var b strings.Builder
	left := x.Nodes
	width := len(fmt.Sprint(left.Len()))
	b.WriteString(text.Count(left.Len(), "node"))
	of := ""
	for _, cause := range x.Causes {
		lost := left.Without(cause.Left)
		if lost.Len() == 0 {
			continue
		}
		left = cause.Left
		fmt.Fprintf(&b, "\n%*d %s%s %s", width, left.Len(), of, cause.Kind.verb(left.Len()), cause.Rule)
		if of != "" && left.Len() == 0 {
			fmt.Fprintf(&b, " (%s)", lost.abridge(2))
		}
		of = "of those "
	}
	for _, u := range x.NotEvaluated {
		fmt.Fprintf(&b, "\nnot evaluated: %s", u)
	}
	return b.String()
}

// verb returns what so many nodes do that pass a rule of the kind.
func (k Kind) verb(nodes int) string {
	switch k {
	case NodeName, NodeSelector, NodeAffinity:
		return text.Pick(nodes, "matches", "match")
	case Resource, HostPort:
		return text.Pick(nodes, "has room for", "have room for")
	case NodeFeature:
		return text.Pick(nodes, "declares the", "declare the")
	case Volume:
		return "can mount"
	case Devices, DeviceError:
		return "can meet"
	case InvalidPreference:
		return "can be scored by the"
	}
	return text.Pick(nodes, "passes the", "pass the")
}
