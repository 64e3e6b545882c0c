package workload

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hwfit/hwfit/internal/text"
)

type kubeAIModelSpec struct {
	Profile           string `json:"resourceProfile"`
	Replicas          *int32 `json:"replicas"`
	MinReplicas       *int32 `json:"minReplicas"`
	MaxReplicas       *int32 `json:"maxReplicas"`
	PriorityClassName string `json:"priorityClassName"`
}

func readKubeAIModel(b *builder, spec *kubeAIModelSpec) {
	at := specAt.Child("resourceProfile")
	s := b.addUnknown(mainSet, at, "KubeAI makes the pod from a resource profile of its own")
	s.Template.Spec.PriorityClassName = spec.PriorityClassName
	s.comesFrom(specAt.Child("priorityClassName"), "spec.priorityClassName")
	own := []string{"app", "model", "model", b.name, "app.kubernetes.io/managed-by", "kubeai"}
	s.label(own...)
	b.selectBy(own...)

	leastAt := specAt.Child("minReplicas")
	most := b.count(spec.MaxReplicas, math.MaxInt32, specAt, "maxReplicas")
	replicas := min(b.count(spec.Replicas, 0, replicasAt), most)
	b.scale(s, max(replicas, b.count(spec.MinReplicas, 0, leastAt), 1), leastAt) // the first request starts a pod

	name, multiple, _ := strings.Cut(spec.Profile, ":")
	n, err := strconv.Atoi(multiple)
	if err != nil {
		const detail = "must be a profile's name and a count, such as nvidia-gpu-l4:1"
		b.refuse(field.Invalid(b.path(at), spec.Profile, detail))
		return
	}
	reason := fmt.Sprintf("the resource profile %s, which is in KubeAI's configuration", name)
	if strings.Contains(name, "gpu") {
		reason += "; probably " + text.Count(n, "GPU") + " a pod"
	}
	b.caveat(at, reason)
}
