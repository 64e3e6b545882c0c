package workload

import (
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// uri returns where the model is. One in a storage spec is always downloaded.
func (m *model) uri() string {
	if m.StorageURI == "" && m.Storage != nil {
		return "s3://"
	}
	return m.StorageURI
}

// attachModel adds what brings a model into the pod. Its URI, if any, is written at the location.
func (b *builder) attachModel(s *PodSet, uri string, at Location) {
	scheme, rest, _ := strings.Cut(uri, "://")
	switch scheme {
	case "", "oci+native": // an image volume needs nothing of a node
	case "pvc":
		claim, _, _ := strings.Cut(rest, "/")
		if claim == "redacted" {
			b.caveat(at, "the claim that holds the model, whose name an older snapshot does not keep")
			return
		}
		s.mountClaim("kserve-pvc-source", claim, at)
	case "oci":
		small := cpuAndMemory("10m", "15Mi")
		s.addContainer(sized("modelcar", small, small))
		s.addInitContainer(sized("modelcar-init", small, small))
	default:
		s.addInitContainer(sized("storage-initializer", cpuAndMemory("100m", "100Mi"), cpuAndMemory("1", "1Gi")))
	}
}

// attachModelByEnv attaches the model that a custom container names in a variable.
func (b *builder) attachModelByEnv(s *PodSet) {
	if s.Main < 0 {
		return
	}
	for _, variable := range s.Declared.Containers[s.Main].Env {
		if variable.Name == "STORAGE_URI" {
			b.attachModel(s, variable.Value, s.Resources.parent().Child("env"))
		}
	}
}

// kvCache says where an LLMInferenceService keeps the cache that its GPUs have no room for.
type kvCache struct {
	Tiers []struct {
		FileSystem struct {
			EmptyDir *struct {
				Size resource.Quantity `json:"size"`
			} `json:"emptyDir"`
			PVC struct {
				Spec *corev1.PersistentVolumeClaimSpec `json:"spec"`
				Ref  *named                            `json:"ref"`
			} `json:"pvc"`
		} `json:"fileSystem"`
	} `json:"secondary"`
}

// attach adds the volumes of the cache, which is written at the location.
func (c kvCache) attach(s *PodSet, at Location) {
	for i, tier := range c.Tiers {
		name := "kv-cache-secondary-" + strconv.Itoa(i)
		switch disk := tier.FileSystem; {
		case disk.EmptyDir != nil:
			requests := s.editMain().Requests
			total := requests[corev1.ResourceEphemeralStorage].DeepCopy()
			total.Add(disk.EmptyDir.Size)
			requests[corev1.ResourceEphemeralStorage] = total
			s.comesFrom(at.Child("secondary").index(i), s.mainResources()+".requests[ephemeral-storage]")
		case disk.PVC.Spec != nil:
			claim := corev1.PersistentVolumeClaim{Spec: *disk.PVC.Spec}
			claim.Name = name
			s.addClaims([]corev1.PersistentVolumeClaim{claim})
		case disk.PVC.Ref != nil:
			s.mountClaim(name, disk.PVC.Ref.Name, at.Child("secondary").index(i))
		}
	}
}
