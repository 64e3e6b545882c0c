package workload

import (
	"math"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

const rayClusterLabel = "ray.io/cluster"

type rayClusterSpec struct {
	Suspend     bool             `json:"suspend"`
	Head        rayGroup         `json:"headGroupSpec"`
	Workers     []rayWorkerGroup `json:"workerGroupSpecs"`
	Autoscaling bool             `json:"enableInTreeAutoscaling"`
	Autoscaler  struct {
		Resources *corev1.ResourceRequirements `json:"resources"`
	} `json:"autoscalerOptions"`
}

type rayGroup struct {
	Template  corev1.PodTemplateSpec `json:"template"`
	Labels    map[string]string      `json:"labels"`
	Resources any                    `json:"resources"` // Ray's own, not the pod's
}

type rayWorkerGroup struct {
	rayGroup
	Name        string `json:"groupName"`
	Replicas    *int32 `json:"replicas"`
	MinReplicas *int32 `json:"minReplicas"`
	MaxReplicas *int32 `json:"maxReplicas"`
	Hosts       *int32 `json:"numOfHosts"`
	Suspend     bool   `json:"suspend"`
}

type rayJobSpec struct {
	Suspend         bool                    `json:"suspend"`
	Cluster         rayClusterSpec          `json:"rayClusterSpec"`
	ClusterSelector map[string]string       `json:"clusterSelector"`
	SubmissionMode  string                  `json:"submissionMode"`
	Submitter       *corev1.PodTemplateSpec `json:"submitterPodTemplate"`
}

type rayServiceSpec struct {
	Suspend bool           `json:"suspend"`
	Cluster rayClusterSpec `json:"rayClusterConfig"`
}

func readRayCluster(b *builder, spec *rayClusterSpec) {
	b.rayCluster(spec, specAt, b.name)
	b.selectBy(rayClusterLabel, b.name)
}

func readRayService(b *builder, spec *rayServiceSpec) {
	b.generatedRayCluster(&spec.Cluster, specAt.Child("rayClusterConfig"))
	b.Suspended = b.Suspended || spec.Suspend
}

// rayFleetSpec is that of AIBrix's RayClusterFleet.
type rayFleetSpec struct {
	Replicas *int32 `json:"replicas"`
	Template struct {
		Spec rayClusterSpec `json:"spec"`
	} `json:"template"`
}

func readRayFleet(b *builder, spec *rayFleetSpec) {
	const fleetLabel = "orchestration.aibrix.ai/raycluster-fleet-name"
	b.rayCluster(&spec.Template.Spec, templateAt.Child("spec"), b.name+"-xxxxx")
	b.selectBy(fleetLabel, b.name)
	clusters := b.count(spec.Replicas, 1, replicasAt)
	for _, s := range b.sets {
		s.label(fleetLabel, b.name)
		s.Count = times(s.Count, clusters)
		if clusters != 1 {
			s.CountPath = b.path(replicasAt)
			s.vary(rayClusterLabel, "ray.io/identifier")
		}
	}
	for i := range b.Groups {
		b.Groups[i].Replicas = times(b.Groups[i].Replicas, clusters)
	}
}

func readRayJob(b *builder, spec *rayJobSpec) {
	if len(spec.ClusterSelector) == 0 {
		b.generatedRayCluster(&spec.Cluster, specAt.Child("rayClusterSpec"))
	}
	b.Finite, b.Suspended = true, b.Suspended || spec.Suspend

	stock := sized("ray-job-submitter", cpuAndMemory("500m", "200Mi"), cpuAndMemory("1", "1Gi"))
	switch spec.SubmissionMode {
	case "SidecarMode":
		if len(b.sets) > 0 {
			head := &b.sets[0].Template.Spec
			head.Containers = with(head.Containers, stock)
		}
	case "", "K8sJobMode":
		template := spec.Submitter
		if template == nil {
			template = &corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{stock}}}
		}
		s := b.addTemplate("submitter", template, specAt.Child("submitterPodTemplate"))
		s.setMain(0)
		s.Auxiliary, s.Count = true, 1
		b.jobLabels(s, b.name)

		name, inCluster := b.name, b.owns
		b.owns = func(pod string, labels map[string]string) bool {
			return jobOf(labels) == name || inCluster != nil && inCluster(pod, labels)
		}
	}
}

// generatedRayCluster adds a cluster that is named after the object, with five
// random characters.
func (b *builder) generatedRayCluster(spec *rayClusterSpec, at Location) {
	name := b.name
	b.rayCluster(spec, at, name+"-xxxxx")
	b.owns = func(_ string, labels map[string]string) bool {
		random, ok := strings.CutPrefix(labels[rayClusterLabel], name+"-")
		return ok && len(strings.TrimPrefix(random, "raycluster-")) == len("xxxxx")
	}
}

func (b *builder) rayCluster(spec *rayClusterSpec, at Location, cluster string) {
	b.Suspended = spec.Suspend
	add := func(name string, group *rayGroup, at Location, nodeType, groupName string) *PodSet {
		s := b.addTemplate(name, &group.Template, at.Child("template"))
		s.setMain(0)
		s.label("ray.io/is-ray-node", "yes", "ray.io/identifier", cluster+"-"+nodeType,
			nameLabel, "kuberay", "app.kubernetes.io/created-by", "kuberay-operator")
		s.labelAll(group.Template.Labels)
		s.labelAll(group.Labels)
		s.label(rayClusterLabel, cluster, "ray.io/node-type", nodeType, "ray.io/group", groupName)
		return s
	}

	head := add("head", &spec.Head, at.Child("headGroupSpec"), "head", "headgroup")
	head.Count = 1
	if spec.Autoscaling {
		autoscaler := sized("autoscaler", cpuAndMemory("500m", "512Mi"), cpuAndMemory("500m", "512Mi"))
		if own := spec.Autoscaler.Resources; own != nil {
			autoscaler.Resources = *own
		}
		head.Template.Spec.Containers = with(head.Template.Spec.Containers, autoscaler)
	}

	nameOf := func(g *rayWorkerGroup) string { return g.Name }
	groupsAt := itemsAt(at.Child("workerGroupSpecs"), "groupName", spec.Workers, nameOf)
	wait := sized("wait-gcs-ready", cpuAndMemory("200m", "256Mi"), cpuAndMemory("200m", "256Mi"))
	for i := range spec.Workers {
		group, at := &spec.Workers[i], groupsAt[i]
		s := add(group.Name, &group.rayGroup, at, "worker", group.Name)
		s.vary("ray.io/worker-group-replica-index")
		s.addInitContainer(wait)

		replicas, countAt := b.rayReplicas(group, at)
		hosts := b.count(group.Hosts, 1, at, "numOfHosts")
		b.scale(s, times(replicas, hosts), countAt)
		if hosts > 1 {
			const replicaLabel = "ray.io/worker-group-replica-name"
			s.vary(replicaLabel, "ray.io/replica-host-index")
			b.groupLast(replicas, hosts, replicaLabel)
		}
	}
	b.markHelpers(head)
}

// rayReplicas returns the replicas of a worker group, and the field that they come from.
func (b *builder) rayReplicas(group *rayWorkerGroup, at Location) (replicas int, countAt Location) {
	countAt = at.Child("replicas")
	least := b.count(group.MinReplicas, 0, at, "minReplicas")
	most := b.count(group.MaxReplicas, math.MaxInt32, at, "maxReplicas")
	replicas = min(b.count(group.Replicas, 0, countAt), most)
	if least > replicas {
		replicas, countAt = least, at.Child("minReplicas")
	}
	if least > most {
		b.refuse(field.Invalid(b.path(countAt), least, "must not be above maxReplicas, which is "+strconv.Itoa(most)))
	}
	if group.Suspend {
		replicas = 0
	}
	return replicas, countAt
}
