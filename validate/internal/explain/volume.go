package explain

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/validate/internal/fix"
	"github.com/hwfit/hwfit/validate/internal/fleet"
)

func volumeEvidence(d *diagnosis, c candidate, r rejection) []string {
	line := fmt.Sprintf("%s cannot mount the %s", c.nodes, r.Rule)
	there, here := d.passing(r).GroupBy((*fleet.Node).Zone), c.nodes.GroupBy((*fleet.Node).Zone)
	if len(there) > 0 && len(here) > 0 {
		line += fmt.Sprintf("; it can be mounted in %s, not in %s", fleet.GroupsText(there), fleet.GroupsText(here))
	}
	return []string{line}
}

// passing returns the nodes that do not have a rejection.
func (d *diagnosis) passing(r rejection) fleet.Nodes {
	return d.view.NodesIn(d.filters.Nodes.Without(r.Rejected))
}

// volumeRemedies stand a volume that any node can mount in for the claim.
func volumeRemedies(_ *diagnosis, c candidate, r rejection) []fix.Edit {
	sentence := fmt.Sprintf("replace the claim %s by a volume that %s can mount", r.Key, c.nodes)
	return []fix.Edit{fix.OfPod(fix.Drastic, sentence, func(pod *corev1.Pod) {
		for i, v := range pod.Spec.Volumes {
			if v.PersistentVolumeClaim != nil && v.PersistentVolumeClaim.ClaimName == r.Key {
				pod.Spec.Volumes[i].VolumeSource = corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}
			}
		}
	})}
}
