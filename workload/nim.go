package workload

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
)

const nvidiaGPU corev1.ResourceName = "nvidia.com/gpu"

// nimSpec is what stock.yaml cannot say of a NIMService, or of a service of a NIMPipeline.
type nimSpec struct {
	Replicas *int32 `json:"replicas"`
	Scale    struct {
		Enabled bool `json:"enabled"`
		HPA     struct {
			MinReplicas *int32 `json:"minReplicas"`
		} `json:"hpa"`
	} `json:"scale"`
	MultiNode *struct {
		Parallelism struct {
			Pipeline *int32 `json:"pipeline"`
		} `json:"parallelism"`
		Size *int32 `json:"size"` // what the operator had at first in place of pipeline
	} `json:"multiNode"`
	Storage struct {
		PVC struct {
			Name   string `json:"name"`
			Create bool   `json:"create"`
		} `json:"pvc"`
	} `json:"storage"`
	Claims   []any  `json:"draResources"`
	Platform string `json:"inferencePlatform"`

	// These have been read, and are no mistakes here.
	Resources         any `json:"resources"`
	NodeSelector      any `json:"nodeSelector"`
	Tolerations       any `json:"tolerations"`
	Affinity          any `json:"affinity"`
	RuntimeClassName  any `json:"runtimeClassName"`
	PriorityClassName any `json:"priorityClassName"`
}

func refineNIM(b *builder) {
	owners := map[string]string{} // the label of each service's pods, by its name
	for i, s := range b.sets {
		name := s.Name
		if b.Kind.Kind == "NIMService" {
			name = b.name
		}
		spec := new(nimSpec)
		b.decode(s.Spec, spec)
		b.scaleNIM(i, spec)
		b.sizeNIM(s, spec)

		owners[name] = "app.kubernetes.io/instance"
		if spec.Platform == "kserve" {
			owners[name] = kserveLabel
		}
		s.label(owners[name], name, nameLabel, name, partOfLabel, "nim-service", "app", name)
	}
	b.owns = func(_ string, pod map[string]string) bool {
		for name, label := range owners {
			if pod[label] == name && (label == kserveLabel || pod[partOfLabel] == "nim-service") {
				return true
			}
		}
		return false
	}
}

func (b *builder) scaleNIM(set int, spec *nimSpec) {
	s := b.sets[set]
	written, countAt := spec.Replicas, s.Spec.Child("replicas")
	if spec.Scale.Enabled {
		written, countAt = spec.Scale.HPA.MinReplicas, s.Spec.Child("scale", "hpa", "minReplicas")
	}
	replicas := b.count(written, 1, countAt)
	if spec.MultiNode == nil {
		b.scale(s, replicas, countAt)
		b.asDeployment(s, nil)
		return
	}

	pipeline := cmp.Or(spec.MultiNode.Parallelism.Pipeline, spec.MultiNode.Size)
	size := max(b.count(pipeline, 1, s.Spec, "multiNode", "parallelism", "pipeline"), 1)
	b.scale(s, times(replicas, size), countAt)
	group := Group{Replicas: replicas, Members: []Member{{set, size}}, Label: lwsPrefix + "group-key"}
	b.Groups = append(b.Groups, group)
	s.Template.Spec.Affinity = nil
	s.setReadOnly("the NIM operator leaves it out of a multi-node service", PartAffinity)
}

// sizeNIM says what else than its resources a service needs of a node.
func (b *builder) sizeNIM(s *PodSet, spec *nimSpec) {
	switch {
	case len(spec.Claims) > 0:
		b.caveat(s.Spec.Child("draResources"), "the GPUs are asked for through resource claims")
	case !s.asksForDevice():
		b.caveat(s.Resources, "no GPU is written, and the NIM operator may add those of the cached model's profile")
	}
	if claim := spec.Storage.PVC; claim.Name != "" && !claim.Create {
		s.mountClaim("model-store", claim.Name, s.Spec.Child("storage", "pvc"))
	}
}
