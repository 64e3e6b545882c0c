package workload

import (
	"cmp"
	"fmt"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

const lwsPrefix = "leaderworkerset.sigs.k8s.io/"

type lwsSpec struct {
	Replicas *int32 `json:"replicas"`
	Group    struct {
		Size           *int32                         `json:"size"`
		LeaderTemplate *corev1.PodTemplateSpec        `json:"leaderTemplate"`
		WorkerTemplate corev1.PodTemplateSpec         `json:"workerTemplate"`
		Claims         []corev1.PersistentVolumeClaim `json:"volumeClaimTemplates"`
		SubGroupPolicy *struct {
			Size *int32 `json:"subGroupSize"`
			Type string `json:"subGroupPolicyType"`
		} `json:"subGroupPolicy"`
	} `json:"leaderWorkerTemplate"`
	Strategy struct {
		Limits appsv1.RollingUpdateDeployment `json:"rollingUpdateConfiguration"`
	} `json:"rolloutStrategy"`
}

func readLeaderWorkerSet(b *builder, spec *lwsSpec) {
	at := specAt.Child("leaderWorkerTemplate")
	size := b.count(spec.Group.Size, 1, at, "size")
	if size == 0 {
		b.refuse(field.Invalid(b.path(at.Child("size")), 0, "must be at least 1, as it includes the leader"))
		size = 1
	}
	var leader *PodSet
	if spec.Group.LeaderTemplate != nil {
		leader = b.addTemplate("leader", spec.Group.LeaderTemplate, at.Child("leaderTemplate"))
		b.chooseMain(leader, "")
		leader.ClaimTemplates = leader.addClaims(spec.Group.Claims) // only the leaders' StatefulSet has our name
	}
	worker := b.addTemplate("worker", &spec.Group.WorkerTemplate, at.Child("workerTemplate"))
	b.chooseMain(worker, "")
	worker.addClaims(spec.Group.Claims)
	group := b.leaderWorkers(b.name, leader, worker, b.count(spec.Replicas, 1, replicasAt), size, replicasAt)
	b.selectBy(lwsPrefix+"name", b.name)
	group.Rollout = b.groupRollout(spec.Strategy.Limits, group.Replicas)
	b.checkServiceName()
	if size > 1 && group.Replicas > 0 { // each group's workers have a StatefulSet
		b.checkNameWith("-" + strconv.Itoa(group.Replicas-1) + revisionSuffix)
	} else if group.Replicas > 0 {
		b.checkNameWith(revisionSuffix)
	}
	b.readSubgroups(spec, group, size)
}

// groupRollout resolves a LeaderWorkerSet's limits. Unlike a Deployment's, they must not round to no progress.
func (b *builder) groupRollout(limits appsv1.RollingUpdateDeployment, replicas int) *Rollout {
	const key = "rollingUpdateConfiguration"
	limits.MaxSurge = cmp.Or(limits.MaxSurge, new(intstr.FromInt32(0)))
	limits.MaxUnavailable = cmp.Or(limits.MaxUnavailable, new(intstr.FromInt32(1)))
	r := &Rollout{Path: b.path(specAt.Child("rolloutStrategy"))}
	at := r.Path.Child(key)
	pods := func(limit *intstr.IntOrString, name string, roundUp bool) int {
		n, written := b.rollingLimit(limit, replicas, roundUp, at.Child(name))
		if limit.Type == intstr.String && written > 100 {
			b.refuse(field.Invalid(at.Child(name), limit.String(), "must not be above 100%"))
		}
		return n
	}
	r.MaxSurge = pods(limits.MaxSurge, "maxSurge", true)
	r.MaxUnavailable = pods(limits.MaxUnavailable, "maxUnavailable", false)
	if r.MaxSurge == 0 && r.MaxUnavailable == 0 && replicas > 0 {
		const detail = "must come to at least one group when maxSurge is 0"
		b.refuse(field.Invalid(at.Child("maxUnavailable"), limits.MaxUnavailable.String(), detail))
	}
	return r
}

func (b *builder) readSubgroups(spec *lwsSpec, group *Group, size int) {
	const topologyKey = lwsPrefix + "subgroup-exclusive-topology"
	sizeAt := specAt.Child("leaderWorkerTemplate", "subGroupPolicy", "subGroupSize")
	policy, topology := spec.Group.SubGroupPolicy, b.Meta.Annotations[topologyKey]
	if policy == nil || policy.Size == nil {
		if topology != "" {
			b.refuse(field.Required(b.path(sizeAt), "the annotation "+topologyKey+" needs it"))
		}
		return
	}
	part, excluded := int(*policy.Size), policy.Type == "LeaderExcluded"
	divides := func(pods int) bool { return part >= 1 && part <= size && pods%part == 0 }
	if !divides(size-1) && (excluded || !divides(size)) {
		const format = "must divide the number of workers, %d, or unless the leader is excluded the size, %d"
		b.refuse(field.Invalid(b.path(sizeAt), part, fmt.Sprintf(format, size-1, size)))
		return
	}
	for _, s := range b.sets {
		s.vary(lwsPrefix+"subgroup-index", lwsPrefix+"subgroup-key")
	}
	if topology != "" {
		group.Subgroups = subgroups(group, size, part, excluded, topology)
	}
}

// leaderWorkers says that the sets last added make up a LeaderWorkerSet. Without
// a leader set, each group's leader is made from the workers' template.
func (b *builder) leaderWorkers(name string, leader, worker *PodSet, replicas, size int, replicasAt Location) *Group {
	topology := b.Meta.Annotations[lwsPrefix+"exclusive-topology"]
	group := Group{Replicas: replicas, Topology: topology, Label: lwsPrefix + "group-key"}
	join := func(s *PodSet, index, count int) {
		b.scale(s, times(replicas, count), replicasAt)
		s.label(lwsPrefix+"name", name, lwsPrefix+"template-revision-hash", b.standIn(cmp.Or(leader, worker)))
		s.vary(lwsPrefix+"group-index", group.Label)
		b.asStatefulSet(s)
		s.Controller = s.ownLabels()
		if count > 0 {
			group.Members = append(group.Members, Member{Set: index, Count: count})
		}
	}
	if leader != nil {
		leader.label(lwsPrefix+"worker-index", "0")
		join(leader, len(b.sets)-2, 1)
		size--
	}
	worker.vary(lwsPrefix + "worker-index")
	join(worker, len(b.sets)-1, size)
	b.Groups = append(b.Groups, group)
	return &b.Groups[len(b.Groups)-1]
}

// subgroups cuts a group of the given size into parts. The leader is in the
// first part, as an extra pod where only the workers divide evenly.
func subgroups(group *Group, size, part int, leaderExcluded bool, topology string) []Group {
	leader, worker := group.Members[0].Set, group.Members[len(group.Members)-1].Set
	const label = lwsPrefix + "subgroup-key"
	var parts []Group
	add := func(replicas int, members ...Member) {
		if replicas > 0 {
			parts = append(parts, Group{Replicas: replicas, Members: members, Topology: topology, Label: label})
		}
	}
	if leaderExcluded {
		add((size-1)/part, Member{worker, part})
		return parts
	}
	if first := part + size%part; leader == worker || first == 1 {
		add(1, Member{leader, first})
	} else {
		add(1, Member{leader, 1}, Member{worker, first - 1})
	}
	add(size/part-1, Member{worker, part})
	return parts
}
