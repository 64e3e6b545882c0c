// Package rules has the built-in rules. A rule looks at what the stages before
// it have made of one object, changes none of it, and adds plain reports.
package rules

import (
	"github.com/hwfit/hwfit/validate/internal/prepare"
	"github.com/hwfit/hwfit/validate/internal/simulate"
)

// A Rule finds one kind of fault.
type Rule struct {
	ID      string
	Warning bool // otherwise its findings are errors
	// Late says that it runs once every object has been placed, and only for one that surges.
	Late   bool
	Check  func(*Context)
	Reason string
}

// Malformed is the only rule that runs for a document which holds no object.
const Malformed = "malformed-document"

func fails(id string, check func(*Context), reason string) Rule {
	return Rule{ID: id, Check: check, Reason: reason}
}

func warns(id string, check func(*Context), reason string) Rule {
	return Rule{ID: id, Warning: true, Check: check, Reason: reason}
}

func late(id string, check func(*Context), reason string) Rule {
	return Rule{ID: id, Warning: true, Late: true, Check: check, Reason: reason}
}

func inTurn(first, second func(*Context)) func(*Context) {
	return func(c *Context) {
		first(c)
		second(c)
	}
}

func eachSet(check func(*Context, *prepare.Set)) func(*Context) {
	return func(c *Context) {
		for _, s := range c.Object.Sets {
			check(c, s)
		}
	}
}

// eachCompleteSet is for a check of what pods lack, which must know them in full.
func eachCompleteSet(check func(*Context, *prepare.Set)) func(*Context) {
	return eachSet(func(c *Context, s *prepare.Set) {
		if c.Object.IsComplete() {
			check(c, s)
		}
	})
}

// ifPodsAreMade is for a check of what happens when a pod is created.
func ifPodsAreMade(check func(*Context)) func(*Context) {
	return func(c *Context) {
		if !c.Trial.MakesNoPod {
			check(c)
		}
	}
}

// All are the rules, in the order in which they run.
var All = []Rule{
	fails(Malformed, checkMalformed, "A document that cannot be read cannot be applied, or checked."),
	warns("duplicate-object", checkDuplicate, "Of an object given twice, the later silently replaces the earlier."),
	warns("unknown-kind", checkUndeclared,
		"An object of a kind that was not declared shows signs of running on accelerators, "+
			"and its pods were not checked."),
	fails("unknown-field", checkUnknownFields,
		"The API server refuses or drops a field that is misspelt or misindented."),
	fails("wrong-type", checkTypes,
		"The API server refuses a value of the wrong type, such as an unquoted true in a selector."),
	fails("invalid-resources", checkResources,
		"The API server refuses a bad resource name, part of a GPU, a GPU request without an equal limit, "+
			"and a request above its limit."),
	fails("invalid-value", checkValues,
		"The API server or a controller refuses a value, such as a bad toleration, affinity or spread constraint."),
	fails("immutable-field", checkImmutable,
		"The API server refuses an update that changes a selector, or another field that is fixed at creation."),

	fails("profile-unavailable", checkProfileAvailable,
		"The hardware profile that the object names is missing, disabled or invalid."),
	fails("profile-not-applied", checkUndeclaredProfile,
		"An object of a kind that was not declared names a hardware profile, and gets none."),
	fails("profile-violation", checkProfileBounds,
		"The object leaves the bounds of its hardware profile, or contradicts its node rules."),
	warns("profile-partly-applied", inTurn(checkProfileWarnings, checkProfileKey),
		"The hardware profile does not reach the object's pods, overrides something that it set, "+
			"or has a field that is ignored or unlikely."),
	warns("odh-webhook-differs", checkOpenDataHub,
		"Open Data Hub's own webhook would refuse the object, or give its pods something else than hwfit does."),
	fails("missing-class", ifPodsAreMade(eachSet(checkClasses)),
		"A pod that names a RuntimeClass or PriorityClass which does not exist is never created."),
	fails("policy-violation", ifPodsAreMade(eachSet(checkPolicies)),
		"A LimitRange, a quota's required fields, a class or the namespace refuses the pod."),
	fails("quota-exceeded", checkQuota, "Pods past a ResourceQuota are never created, even with GPUs free."),

	fails("invalid-queue", checkQueueObject,
		"The API server or Kueue's webhook refuses a malformed queue, cohort or flavor."),
	fails("inactive-queue", checkQueueActive,
		"A queue admits nothing if it is in a cycle of cohorts, or names something that does not exist."),
	warns("ineffective-queue", checkQueueIgnored,
		"Kueue does not read the object's queue label, or a ClusterQueue selects no namespace."),
	fails("never-admitted", inQueue(simulate.Refused),
		"Kueue holds the workload for ever, with no pod Pending to show it."),
	warns("waits-in-queue", inQueue(simulate.Waits, simulate.Partial),
		"Other workloads hold the quota, so the pods start later, or fewer at a time."),
	warns("flavor-without-nodes", eachFlavor(checkFlavorNodes),
		"Kueue reads no node, so it admits pods on a flavor that none matches, and they stay Pending."),
	warns("unlisted-flavor-taint", eachFlavor(checkFlavorTaints),
		"Kueue admits pods that do not tolerate a taint which their flavor does not list, and they stay Pending."),

	fails("invalid-node-pool", checkNodePool, "A malformed NodePool of Karpenter's is refused, or starts no node."),

	fails("never-fits", checkNever, "The pods do not fit even nodes that hold only their DaemonSets' pods."),
	fails("cluster-busy", inTurn(checkBusy, inQueue(simulate.Crowded)),
		"The pods would fit if other pods left, or nodes came back into service."),
	warns("not-evaluated", checkUnknown,
		"Something that was not supplied, or is not modelled, could change the answer."),
	warns("devices-assumed-free", checkAssumedFree,
		"Only ResourceClaims say which devices are in use, so without them a full cluster looks idle."),
	warns("preempts-pods", inTurn(checkPreemption, checkQueueVictims),
		"The pods fit only by evicting pods of lower priority."),
	fails("update-stalls", inTurn(checkStalls, inQueue(simulate.Surges)),
		"This update stops for good, though its pods would fit once the old ones were gone."),
	warns("next-pod-blocked", inTurn(checkNextPod, checkNextRun),
		"Applying the workload makes no pod, but its next one, as after an eviction, would not run."),
	warns("runs-in-waves", checkWaves, "Not all pods of a Job fit at once, so it takes longer than it was meant to."),
	fails("autoscaler-minimum", checkMinimum,
		"An autoscaler that is applied without its workload raises that to more pods than can run."),
	warns("autoscaler-maximum", checkMaximum,
		"An autoscaler may ask for more replicas than the nodes or the quotas could ever hold."),
	late("rollout-stalls", checkRollout,
		"A rolling update that stops no pod until a new one runs waits for ever when there is no room for one."),
	warns("daemonset-skips-nodes", eachSet(checkDaemonSet),
		"A DaemonSet leaves out nodes that it does not tolerate or match, with nothing Pending to show it."),
	warns("single-node-claim", checkSingleNodeClaim,
		"Pods on several nodes share a ReadWriteOnce volume, so only those on one of them start."),

	warns(StillWaiting, checkStillWaiting,
		"Pods of the cluster do not run, though nothing that hwfit models holds them. Only hwfit why reports it."),
	warns("gpu-software-stuck", checkGPUSoftware,
		"Pods wait for GPUs that a node does not offer, as its driver or device plugin does not start. "+
			"Only hwfit why reports it."),
	fails("missing-volume-claim", eachSet(checkMissingClaims),
		"A pod stays Pending while a volume claim that it mounts does not exist. Only hwfit why reports it."),
	fails("lost-in-drain", checkLost,
		"A pod without a controller is gone for good once its node is drained. Only hwfit why reports it."),

	warns("gpu-not-requested", eachCompleteSet(checkNotRequested),
		"A pod that is sent to GPU nodes but asks for no GPU gets none, and takes their CPU and memory."),
	warns("gpu-claim-unused", eachCompleteSet(checkUnlistedClaims),
		"A resource claim that no container lists takes GPUs all the same, and no container sees them."),
	warns("needless-gpu-toleration", eachCompleteSet(checkNeedlessToleration),
		"A pod without GPUs that tolerates the GPU taint can crowd out the pods that need those nodes."),
	warns("any-gpu-model", eachCompleteSet(checkAnyModel),
		"A resource name does not tell GPU models apart, so on a mixed fleet the pod gets whichever is free."),
	warns("alternative-terms", eachCompleteSet(checkAlternatives),
		"Separate nodeSelectorTerms are alternatives, so a pod that needs both may get a node with only one."),
	warns("shared-gpu-count", eachSet(checkSharedCount),
		"Several time slices or MIG slices are not several GPUs."),
	warns("vendor-mismatch", eachSet(checkVendor),
		"The pod asks for one vendor's GPUs and selects another vendor's nodes."),
	warns("gpu-visibility", eachCompleteSet(checkVisibility),
		"NVIDIA_VISIBLE_DEVICES or privileged mode gives a container other GPUs than the scheduler counted."),
	warns("default-gpu", eachSet(checkDefaultGPU),
		"A LimitRange's GPU maximum is also its default, so containers that ask for no GPU are given some."),
	warns("parallelism-exceeds-gpus", eachCompleteSet(checkParallelism),
		"A model server that is told to use more GPUs than its container has gets a node, and then fails to start."),
	warns("no-shared-memory", eachCompleteSet(checkSharedMemory),
		"Several ranks in one container talk through /dev/shm, which by default is too small for them."),
	warns("rdma-count", eachSet(checkRDMA),
		"One unit of a shared RDMA resource grants every NIC of the node; more only uses up shares."),
	warns("wrong-unit", eachSet(checkUnits), "A quantity such as memory: 16m is valid, and is not what was meant."),
	warns("bad-comparison", eachSet(checkComparisons), "Gt and Lt match only integers, in the unit of the label."),
	warns("misspelt-label", eachSet(checkSpelling),
		"A preference or an exclusion that is spelt otherwise than the nodes' label does nothing."),
	warns("ineffective-spread", eachCompleteSet(checkSpread),
		"A spread constraint or an anti-affinity that counts the wrong pods, or a label that no node has, "+
			"spreads nothing."),
	warns("expiring-toleration", eachSet(checkExpiry),
		"A pod that tolerates a lasting NoExecute taint for a time is evicted again and again."),

	warns("quota-ignores-gpus", checkIgnoredLimits,
		"A ResourceQuota counts GPUs only under requests., and accepts other spellings without effect."),
	fails("invalid-taint", checkTaintEffects,
		"No real node has a taint with a missing or unknown effect, so verdicts on a written one cannot be trusted."),
	warns("untainted-gpu-node", checkUntainted,
		"Pods that need no GPU can fill the CPU and memory of a GPU node that has no taint."),
	warns("unlabelled-gpu-node", checkUnlabelled, "No workload can ask for a GPU model that no label names."),
	warns("gpus-not-offered", checkNotOffered, "A node has GPUs that its device plugin does not offer."),
}
