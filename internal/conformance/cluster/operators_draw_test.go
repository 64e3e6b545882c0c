package cluster

import (
	"fmt"
	"strings"
)

// rack is a label that has another value on every node.
const rack = "example.com/rack"

func customObject(apiVersion, kind, metadata, spec string) string {
	return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: %s, spec: {%s}}", apiVersion, kind, metadata, spec)
}

func leaderWorkerSet(metadata, spec string) string {
	return customObject("leaderworkerset.x-k8s.io/v1", "LeaderWorkerSet", metadata, spec)
}

func jobSet(metadata, spec string) string {
	return customObject("jobset.x-k8s.io/v1alpha2", "JobSet", metadata, spec)
}

func trainJob(metadata, spec string) string {
	return customObject("trainer.kubeflow.org/v1alpha1", "TrainJob", metadata, spec)
}

// maybe returns some fields and a comma, or at times nothing.
func (d *drawing) maybe(percent int, format string, args ...any) string {
	if !d.chance(percent) {
		return ""
	}
	return fmt.Sprintf(format, args...) + ", "
}

// metadata has at times a name that is too long for what is named after it, or that no Service may have.
func (d *drawing) metadata(annotations string, lengths ...int) string {
	name := "app"
	if d.chance(20) {
		long := strings.Repeat("a", pick(d, lengths...))
		name = pick(d, "7b", "v1.5", long, long, long)
	}
	return fmt.Sprintf("{name: %q, annotations: {%s}}", name, annotations)
}

func (d *drawing) podTemplate(container string) string {
	return "{" + d.maybe(50, "metadata: {labels: {own: l%d}}", d.IntN(9)) + "spec: {" +
		d.maybe(30, "nodeSelector: {pool: gpu}") +
		d.maybe(30, "tolerations: [{key: t%d, operator: Exists}]", d.IntN(9)) +
		d.maybe(20, "initContainers: [{name: init, image: i, resources: {requests: {cpu: %d}}}]", d.between(1, 4)) +
		fmt.Sprintf("containers: [{name: %s, image: i, resources: {limits: {cpu: %d, %s: %d}}}]}}",
			container, d.between(1, 3), gpu, d.between(1, 4))
}

const claimTemplates = `[{metadata: {name: data},
	spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]`

func (d *drawing) leaderWorkerSet() (string, []string) {
	annotations := d.maybe(25, "leaderworkerset.sigs.k8s.io/exclusive-topology: "+rack)
	group := d.maybe(85, "size: %d", pick(d, 0, 1, 2, 2, 3, 3, 4, 4, 5, 6)) +
		d.maybe(50, "leaderTemplate: %s", d.podTemplate("leader")) +
		d.maybe(20, "subGroupPolicy: {subGroupSize: %d, subGroupPolicyType: %s}",
			d.between(1, 3), pick(d, "LeaderWorker", "LeaderExcluded"))
	if annotations == "" { // or the leader would wait for its volume, and the workers for the leader
		group += d.maybe(20, "volumeClaimTemplates: "+claimTemplates)
		annotations = d.maybe(10, "leaderworkerset.sigs.k8s.io/subgroup-exclusive-topology: "+rack)
	}
	limit := func() string { return pick(d, "0", "0", "1", "25%", "150%") }
	spec := d.maybe(80, "replicas: %d", d.between(0, 3)) +
		d.maybe(20, "rolloutStrategy: {rollingUpdateConfiguration: {maxSurge: %s, maxUnavailable: %s}}",
			limit(), limit()) +
		"leaderWorkerTemplate: {" + group + "workerTemplate: " + d.podTemplate("worker") + "}"
	return leaderWorkerSet(d.metadata(annotations, 50, 57), spec), nil // between these, a hash decides
}

func (d *drawing) jobSet() (string, []string) {
	annotations := d.maybe(20, "alpha.jobset.sigs.k8s.io/exclusive-topology: "+rack)
	var jobs []string
	for i := range d.between(1, 3) {
		job := d.maybe(70, "parallelism: %d", d.between(1, 4)) + d.maybe(85, "completions: %d", d.between(1, 4))
		if annotations == "" {
			job += d.maybe(20, "completionMode: NonIndexed")
		}
		entry := d.maybe(70, "replicas: %d", d.between(0, 3)) + d.maybe(20, "groupName: g")
		if i > 0 {
			entry += d.maybe(30, "dependsOn: [{name: j%d, status: Complete}]", d.between(0, i))
		}
		jobs = append(jobs, fmt.Sprintf("{name: j%d, %s template: {spec: {%s template: %s}}}",
			i, entry, job, d.podTemplate("main")))
	}
	spec := d.maybe(10, "suspend: true") + "replicatedJobs: [" + strings.Join(jobs, ", ") + "]"
	return jobSet(d.metadata(annotations, 50, 51, 58, 59), spec), nil
}

// ray draws a RayCluster, or a RayJob that needs no pod of its own to submit it.
func (d *drawing) ray() (string, []string) {
	var groups []string
	for i := range d.between(0, 2) {
		fields := d.maybe(80, "replicas: %d", d.between(0, 4)) + d.maybe(50, "minReplicas: %d", d.between(0, 2)) +
			d.maybe(50, "maxReplicas: %d", d.between(1, 3)) + d.maybe(30, "numOfHosts: %d", d.between(1, 3)) +
			d.maybe(20, "labels: {group: own}")
		groups = append(groups, fmt.Sprintf("{groupName: g%d, %s template: %s}", i, fields, d.podTemplate("ray")))
	}
	kind, spec := "RayCluster", d.maybe(30, "enableInTreeAutoscaling: true")+
		"headGroupSpec: {template: "+d.podTemplate("ray")+"}, workerGroupSpecs: ["+strings.Join(groups, ", ")+"]"
	if d.chance(30) {
		const job = "entrypoint: a, shutdownAfterJobFinishes: true, submissionMode: %s, rayClusterSpec: {%s}"
		kind, spec = "RayJob", fmt.Sprintf(job, pick(d, "HTTPMode", "SidecarMode"), spec)
	}
	return customObject("ray.io/v1", kind, "{name: app}", d.maybe(10, "suspend: true")+spec), nil
}

// trainJob draws a job and its runtime, and at times a profile for them.
func (d *drawing) trainJob() (string, []string) {
	const trainer = "metadata: {labels: {trainer.kubeflow.org/trainjob-ancestor-step: trainer}}, "
	entry := func(name, metadata string) string {
		return fmt.Sprintf("{name: %s, template: {%s spec: {template: %s}}}", name, metadata, d.podTemplate("node"))
	}
	policy, jobs := d.maybe(50, "torch: {}"), entry("node", trainer)
	takesProfile := true
	if d.chance(40) {
		takesProfile = d.chance(50)
		policy = fmt.Sprintf("mpi: {mpiImplementation: OpenMPI, runLauncherAsNode: %t}, ", takesProfile)
		jobs = entry("launcher", trainer) + ", " + entry("node", "")
	}
	if d.chance(30) {
		jobs += fmt.Sprintf(", {name: side, template: {spec: {%s template: %s}}}",
			d.maybe(70, "parallelism: %d", d.between(1, 3))+d.maybe(30, "completions: 1"), d.podTemplate("side"))
	}
	policy += d.maybe(50, "numNodes: %d", d.between(1, 3))
	references := []string{customObject("trainer.kubeflow.org/v1alpha1", "TrainingRuntime", "{name: runtime}",
		"mlPolicy: {"+policy+"}, template: {spec: {replicatedJobs: ["+jobs+"]}}")}

	// This version replaces the runtime's resources, so a job that has no profile writes all or none.
	fields := d.maybe(60, "numNodes: %d", d.between(1, 4))
	if takesProfile && d.chance(50) {
		references = append(references, customObject("hwfit.io/v1alpha1", "HardwareProfile", "{name: profile}",
			`identifiers: [{identifier: memory, minCount: 1Gi, defaultCount: 2Gi}],
			scheduling: {type: Node, node: {nodeSelector: {pool: gpu}, tolerations: [{key: ours, operator: Exists}]}}`))
		fields += d.maybe(50, "resourcesPerNode: {limits: {cpu: 5}}")
	} else {
		fields += d.maybe(50, "resourcesPerNode: {limits: {cpu: 5, %s: 8}}", gpu)
	}
	patch := pick(d, "nodeSelector: {pool: gpu}", "tolerations: [{key: patch, operator: Exists}]",
		"containers: [{name: node}]", "containers: [{name: other}]", "runtimeClassName: other")
	patches := d.maybe(50, `runtimePatches: [{manager: example.com/test, trainingRuntimeSpec: {template: {spec:
		{replicatedJobs: [{name: %s, template: {spec: {template: {spec: {%s}}}}}]}}}}]`,
		pick(d, "node", "node", "node", "other"), patch)
	spec := patches + "trainer: {" + fields + "}, runtimeRef: {kind: TrainingRuntime, name: runtime}"
	return trainJob(d.metadata("", 44, 45, 48, 49), spec), references
}
