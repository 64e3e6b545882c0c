package workload

import (
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// A Part is one of the fields of a pod that say which hardware it runs on.
type Part string

// The parts. Resources are those of the main container.
const (
	PartResources      Part = "resources"
	PartNodeSelector   Part = "nodeSelector"
	PartTolerations    Part = "tolerations"
	PartAffinity       Part = "affinity"
	PartResourceClaims Part = "resourceClaims"
)

var allParts = []Part{PartResources, PartNodeSelector, PartTolerations, PartAffinity, PartResourceClaims}

// noPlace is the usual reason why a part is read-only.
const noPlace = "the kind has no place for that"

func (s *PodSet) setReadOnly(reason string, parts ...Part) {
	s.ReadOnly = cloned(s.ReadOnly)
	for _, part := range parts {
		s.ReadOnly[part] = reason
	}
}

// An origin says where a field of the pod, and all inside it, comes from.
type origin struct {
	podField string // empty for the whole pod
	at       Location
}

// comesFrom records an origin, which wins over the earlier ones.
func (s *PodSet) comesFrom(at Location, podField string) {
	s.origins = append(s.origins, origin{podField, at})
}

// nowhere is the place of a pod that is not in the object. No kind has such a field.
var nowhere = At("nowhere")

// madeElsewhere says that the object has nothing of the pod but the field at the location.
func (s *PodSet) madeElsewhere(at Location, reason string) {
	s.setReadOnly(reason, allParts...)
	s.comesFrom(at, "")
	s.Spec = nowhere
	s.setMain(s.Main)
}

// mainResources returns the path in the pod of the main container's resources.
func (s *PodSet) mainResources() string {
	return "spec.containers[" + strconv.Itoa(s.Main) + "].resources"
}

// FieldPath turns the path of a field in the pod, such as
// "spec.containers[0].resources", into its path in the object. For a field
// that is inherited, that is where the object would override it.
func (s *PodSet) FieldPath(podField string) string {
	in := func(l Location, rest string) string { return l.Path(s.object).String() + rest }
	for _, o := range slices.Backward(s.origins) {
		if strings.HasPrefix(podField, o.podField) {
			return in(o.at, "")
		}
	}
	if rest, ok := strings.CutPrefix(podField, "metadata"); ok && !s.metadata.IsZero() {
		return in(s.metadata, rest)
	}
	rest, ok := strings.CutPrefix(podField, "spec")
	if !ok {
		return in(s.Spec, "")
	}
	list, item, _ := strings.Cut(strings.TrimPrefix(rest, "."), "[")
	index, inside, _ := strings.Cut(item, "]")
	i, err := strconv.Atoi(index)
	if !s.merged || err != nil {
		return in(s.Spec, rest)
	}

	var containers []corev1.Container
	switch list {
	case "containers":
		containers = s.Declared.Containers
	case "initContainers":
		containers = s.Declared.InitContainers
	default:
		return in(s.Spec, rest)
	}
	switch resource, isResource := strings.CutPrefix(inside, ".resources"); {
	case i < 0 || i >= len(containers):
		return in(s.Spec, "")
	case list == "initContainers" || i != s.Main:
		return in(s.Spec.Child(list).item("name", containers[i].Name), inside)
	case isResource:
		return in(s.Resources, resource)
	}
	return in(s.Resources.parent(), inside)
}
