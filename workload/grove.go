package workload

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

type podCliqueSetSpec struct {
	Replicas *int32 `json:"replicas"`
	Template struct {
		Cliques           []podClique    `json:"cliques"`
		Groups            []scalingGroup `json:"podCliqueScalingGroups"`
		PriorityClassName string         `json:"priorityClassName"`
	} `json:"template"`
}

type podClique struct {
	Name string `json:"name"`
	Spec struct {
		Replicas *int32         `json:"replicas"`
		Pod      corev1.PodSpec `json:"podSpec"`
	} `json:"spec"`
}

// A scalingGroup is cliques that are replicated together.
type scalingGroup struct {
	Cliques  []string `json:"cliqueNames"`
	Replicas *int32   `json:"replicas"`
}

func readPodCliqueSet(b *builder, spec *podCliqueSetSpec) {
	own := []string{partOfLabel, b.name, "app.kubernetes.io/managed-by", "grove-operator"}
	b.selectBy(own...)
	b.Whole = true
	replicas := b.count(spec.Replicas, 0, replicasAt)

	var helpers []*PodSet
	ungrouped := map[string]Member{}
	cliques := spec.Template.Cliques
	nameOf := func(c *podClique) string { return c.Name }
	for i, at := range itemsAt(templateAt.Child("cliques"), "name", cliques, nameOf) {
		clique, countAt := &cliques[i], at.Child("spec", "replicas")
		s := b.add(clique.Name, &clique.Spec.Pod, at.Child("spec", "podSpec"))
		b.readMetadata(s, at)
		b.chooseMain(s, "")
		s.label(own...)
		s.vary("grove.io/podclique", "grove.io/podgang")
		if s.Template.Spec.PriorityClassName == "" {
			s.Template.Spec.PriorityClassName = spec.Template.PriorityClassName
		}
		size := max(b.count(clique.Spec.Replicas, 1, countAt), 1)
		b.scale(s, times(replicas, size), countAt)
		ungrouped[clique.Name] = Member{i, size}
		if hasWord(strings.ToLower(clique.Name), servingHelpers) {
			helpers = append(helpers, s)
		}
	}
	if len(cliques) == 0 {
		b.refuse(field.Required(b.path(templateAt.Child("cliques")), ""))
	}
	b.markHelpers(helpers...)
	for i, group := range spec.Template.Groups {
		b.scalingGroup(group, templateAt.Child("podCliqueScalingGroups").index(i), replicas, ungrouped)
	}
}

// scalingGroup replicates some of the cliques that are in no group yet, and takes them from those.
func (b *builder) scalingGroup(g scalingGroup, at Location, setReplicas int, ungrouped map[string]Member) {
	countAt := at.Child("replicas")
	group := Group{Replicas: times(setReplicas, b.count(g.Replicas, 1, countAt))}
	for i, name := range g.Cliques {
		member, ok := ungrouped[name]
		if !ok {
			const detail = "must name a clique that is in no other scaling group"
			b.refuse(field.Invalid(b.path(at.Child("cliqueNames").index(i)), name, detail))
			continue
		}
		delete(ungrouped, name)
		group.Members = append(group.Members, member)
		b.scale(b.sets[member.Set], times(group.Replicas, member.Count), countAt)
	}
	if len(group.Members) > 0 {
		b.Groups = append(b.Groups, group)
	}
}
