// Package validate says whether a Kubernetes object will run on a cluster, and
// if not, why and what to change.
//
// A [Checker] holds what is known of the cluster: nodes, pods, profiles,
// policies and runtimes. It takes each object through the steps that the
// cluster would: the hardware profile, the API server's validation, admission,
// and scheduling. Every [Rule] then looks at the outcome. Rules that need no
// cluster run without one. The same checker applies profiles for a webhook, and
// says how many pods fit.
//
// A fix that is said to make pods fit has been tried: the changed pods were
// admitted and placed on a fork of the cluster.
package validate

// The work is done in internal, by one package for each stage. Each imports
// only those above it.
//
//	spelling  the word that was meant
//	podspec   what a pod asks for
//	fleet     the nodes, as messages see them
//	live      the workloads that run now, and the pods that wait
//	state     what is known of the cluster; a view of it for one call
//	prepare   a document is read, gets its profile, and is admitted
//	simulate  its pods are placed or updated, and held to the quotas
//	fix       edits, and the proof that they work
//	explain   why pods have no node, and the search for a fix
//	verdict   fits, queued, busy, never or unknown
//	rules     the built-in rules
//	run       the objects of one call, alone or together
