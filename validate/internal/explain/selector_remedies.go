package explain

import (
	"fmt"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/accel"
	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/validate/internal/fix"
	"github.com/hwfit/hwfit/validate/internal/fleet"
	"github.com/hwfit/hwfit/validate/internal/podspec"
)

func nodeNameRemedies(*diagnosis, candidate, rejection) []fix.Edit { return []fix.Edit{fix.Unpin()} }

func preferenceRemedies(*diagnosis, candidate, rejection) []fix.Edit {
	return []fix.Edit{fix.OfPod(fix.Modest, "remove the preferred node affinity", func(pod *corev1.Pod) {
		if a := pod.Spec.Affinity; a != nil && a.NodeAffinity != nil {
			a.NodeAffinity.PreferredDuringSchedulingIgnoredDuringExecution = nil
		}
	})}
}

func selectorRemedies(d *diagnosis, c candidate, _ rejection) []fix.Edit {
	unmet := d.unmet(c.nodes.First())
	switch {
	case len(unmet) == 0 && len(podspec.NamedNodes(d.pod)) > 0:
		e := fix.OfPod(fix.Modest, "remove matchFields from the node affinity", dropMatchFields)
		return []fix.Edit{e.GivingUp("the scheduler then chooses the node")}
	case len(unmet) == 0 || d.needBehind(unmet[0]) != nil:
		return nil
	}
	r := unmet[0]
	if e, paused := resume(r, c.nodes); paused {
		return []fix.Edit{e}
	}
	edits := slices.Concat(d.rewordings(r, c.nodes), d.removal(r, c.nodes.First()))
	if d.isFromProfile(r) {
		for i := range edits {
			edits[i].Text = fmt.Sprintf("in the profile %s, %s", d.object.Profile.Profile, edits[i].Text)
			edits[i].InProfile = true
		}
	}
	enough := math.MaxInt
	if len(unmet) == 1 && d.areIndependent(c) {
		enough = d.wanted
	}
	return append(edits, fix.LabelToMeet(d.catalog, r, c.nodes, enough)...)
}

// removal drops a requirement, unless the author chose hardware by it.
func (d *diagnosis) removal(r podspec.Requirement, n *fleet.Node) []fix.Edit {
	meant, device := d.catalog.Meaning(r), d.set.Request.Device
	choosesMachine := podspec.IsInstanceTypeKey(r.Key) && r.NeedsKey() && device != ""
	sameVendor := meant.Vendor == d.catalog.Resource(device).Vendor
	switch {
	case d.contradiction(r, n) != "":
		return []fix.Edit{fix.Remove(r, fix.Modest)}
	case d.catalog.ChoosesHardware(r) || podspec.IsImageKey(r.Key) || choosesMachine || isSwitchedOff(r, n):
		return nil
	case meant.Vendor != "" && sameVendor && meant.Role != accel.RoleCount && meant.Role != accel.RoleSharing:
		return []fix.Edit{fix.Remove(r, fix.Small)} // the request already says as much
	case meant.Vendor == "" || sameVendor || !r.NeedsKey():
		return []fix.Edit{fix.GiveUp(r)}
	}
	return nil
}

// areIndependent reports whether each of the nodes takes a pod whatever the
// others do, once the pod selects and tolerates it.
func (d *diagnosis) areIndependent(c candidate) bool {
	a := d.pod.Spec.Affinity
	mindsOthers := a != nil && (a.PodAffinity != nil || a.PodAntiAffinity != nil) ||
		len(d.pod.Spec.TopologySpreadConstraints) > 0
	plainReplicas := len(d.object.Sets) == 1 && len(d.fix.Draft.Groups) == 0 && !d.set.Source.PerNode
	stays := func(r rejection) bool { return r.Kind != placement.Taint || !podspec.IsTolerable(r.Taint) }
	return plainReplicas && !mindsOthers && !slices.ContainsFunc(c.rejections[1:], stays)
}

func dropMatchFields(pod *corev1.Pod) {
	required, _ := podspec.NodeAffinity(pod)
	for i := range required {
		if len(required[i].MatchFields) > 0 && len(required[i].MatchExpressions) == 0 {
			// An empty term would match nothing.
			pod.Spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution = nil
		}
		required[i].MatchFields = nil
	}
}
