// Package placement says which nodes take a pod, as the default kube-scheduler
// of Kubernetes 1.37 would, from an index instead of a loop over nodes.
//
// Feed a [Cluster] with nodes and pods, [Compile] a pod into a [Query], and
// ask:
//
//   - [Cluster.Feasible] and [Cluster.Best]: where can it run, and where best?
//   - [Cluster.Explain]: why not on the other nodes?
//   - [Cluster.Place] and [Cluster.PlaceGroups]: where do many pods go?
//   - [Cluster.Capacity] and [Cluster.Preempt]: how many more fit, and what
//     would make room?
//
// For pods with resource claims, see [Cluster.SetSelectorCompiler] and
// [Cluster.Allocate].
//
// To try a change, make it on a [Cluster.Fork].
//
// A pod that fits nowhere is an answer; an error means a malformed argument.
// What the package does not model is never guessed, but listed as an [Unknown].
package placement
