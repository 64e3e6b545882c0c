package validate

// A Rule finds one kind of fault.
type Rule struct {
	ID       string   // lower-case words joined by dashes
	Severity Severity // of its findings, unless [Options.Severities] has another
	Reason   string   // one line: why the fault matters

	// Check reports the faults of one object. It is called for several objects
	// at once, and must not change or keep the pass.
	Check func(*Pass)

	late bool // it runs once every object has been placed; see judgeRollout
}

const ruleMalformed = "malformed-document"

// Rules returns the built-in rules, in the order in which they run.
func Rules() []Rule {
	rule := func(id string, severity Severity, check func(*Pass), reason string) Rule {
		return Rule{ID: id, Severity: severity, Reason: reason, Check: check}
	}
	last := func(r Rule) Rule {
		r.late = true
		return r
	}
	return []Rule{
		rule(ruleMalformed, Error, checkMalformed, "A document that cannot be read cannot be applied, or checked."),
		rule("duplicate-object", Warning, checkDuplicate, "Of an object given twice, the later silently replaces the earlier."),
		rule("unknown-kind", Warning, checkUndeclared, "An object of a kind that was not declared holds containers, and its pods were not checked."),
		rule("unknown-field", Error, checkUnknownFields, "The API server refuses or drops a field that is misspelt or misindented."),
		rule("wrong-type", Error, checkTypes, "The API server refuses a value of the wrong type, such as an unquoted true in a selector."),
		rule("invalid-resources", Error, checkResources, "The API server refuses a bad resource name, part of a GPU, a GPU request without an equal limit, and a request above its limit."),
		rule("invalid-value", Error, checkValues, "The API server or a controller refuses a value, such as a bad toleration, affinity or spread constraint."),

		rule("profile-unavailable", Error, checkProfileAvailable, "The hardware profile that the object names is missing, disabled or invalid."),
		rule("profile-violation", Error, checkProfileBounds, "The object leaves the bounds of its hardware profile, or contradicts its node rules."),
		rule("profile-partly-applied", Warning, checkProfileWarnings, "The hardware profile does not reach the object's pods, overrides something that it set, or has a field that is ignored or unlikely."),
		rule("missing-class", Error, checkClasses, "A pod that names a RuntimeClass or PriorityClass which does not exist is never created."),
		rule("policy-violation", Error, checkPolicies, "A LimitRange, a quota's required fields, a class or the namespace refuses the pod."),
		rule("quota-exceeded", Error, checkQuota, "Pods past a ResourceQuota are never created, even with GPUs free."),

		rule("never-fits", Error, checkNever, "The pods do not fit even the empty nodes."),
		rule("cluster-busy", Error, checkBusy, "The pods would fit if other pods left."),
		rule("not-evaluated", Warning, checkUnknown, "Something that was not supplied, or is not modelled, could change the answer."),
		rule("preempts-pods", Warning, checkPreemption, "The pods fit only by evicting pods of lower priority."),
		last(rule("rollout-stalls", Warning, checkRollout, "A rolling update that stops no pod until a new one runs waits for ever when there is no room for one.")),
		rule("daemonset-skips-nodes", Warning, checkDaemonSet, "A DaemonSet leaves out nodes that it does not tolerate or match, with nothing Pending to show it."),

		rule("gpu-not-requested", Warning, checkNotRequested, "A pod that is sent to GPU nodes but asks for no GPU gets none, and takes their CPU and memory."),
		rule("needless-gpu-toleration", Warning, checkNeedlessToleration, "A pod without GPUs that tolerates the GPU taint can crowd out the pods that need those nodes."),
		rule("any-gpu-model", Warning, checkAnyModel, "A resource name does not tell GPU models apart, so on a mixed fleet the pod gets whichever is free."),
		rule("shared-gpu-count", Warning, checkSharedCount, "Several time slices or MIG slices are not several GPUs."),
		rule("vendor-mismatch", Warning, checkVendor, "The pod asks for one vendor's GPUs and selects another vendor's nodes."),
		rule("gpu-visibility", Warning, checkVisibility, "NVIDIA_VISIBLE_DEVICES or privileged mode gives a container other GPUs than the scheduler counted."),
		rule("default-gpu", Warning, checkDefaultGPU, "A LimitRange's GPU maximum is also its default, so containers that ask for no GPU are given some."),
		rule("rdma-count", Warning, checkRDMA, "One unit of a shared RDMA resource grants every NIC of the node; more only uses up shares."),
		rule("wrong-unit", Warning, checkUnits, "A quantity such as memory: 16m is valid, and is not what was meant."),
		rule("bad-comparison", Warning, checkComparisons, "Gt and Lt match only integers, in the unit of the label."),
		rule("misspelt-label", Warning, checkSpelling, "A preference or an exclusion that is spelt otherwise than the nodes' label does nothing."),
		rule("ineffective-spread", Warning, checkSpread, "A spread constraint or an anti-affinity that counts the wrong pods, or a label that no node has, spreads nothing."),
		rule("expiring-toleration", Warning, checkExpiry, "A pod that tolerates a lasting NoExecute taint for a time is evicted again and again."),

		rule("quota-ignores-gpus", Warning, checkIgnoredLimits, "A ResourceQuota counts GPUs only under requests., and accepts other spellings without effect."),
		rule("untainted-gpu-node", Warning, checkUntainted, "Pods that need no GPU can fill the CPU and memory of a GPU node that has no taint."),
		rule("unlabelled-gpu-node", Warning, checkUnlabelled, "No workload can ask for a GPU model that no label names."),
		rule("gpus-not-offered", Warning, checkNotOffered, "A node has GPUs that its device plugin does not offer."),
	}
}
