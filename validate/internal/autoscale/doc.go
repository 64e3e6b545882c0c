// Package autoscale says which node an autoscaler would start for a pod, and if none, why.
//
// [Objects] holds what describes the autoscalers. Each platform has a file that turns its
// objects into the one kind of [Pool]. [Pools.Offers] finds the nodes that could be started,
// and [Pools.Refusals] the reasons why not. Whether the scheduler then uses a node is for
// package placement to say.
package autoscale
