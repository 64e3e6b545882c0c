package explain

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hwfit/hwfit/internal/text"
	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/validate/internal/fix"
	"github.com/hwfit/hwfit/validate/internal/fleet"
	"github.com/hwfit/hwfit/validate/internal/prepare"
	"github.com/hwfit/hwfit/validate/internal/simulate"
	"github.com/hwfit/hwfit/validate/internal/spelling"
)

// ClaimPath returns the field of the object that asks for a claim.
func ClaimPath(s *prepare.Set, claim placement.Claim) string {
	for i, v := range s.Source.Declared.Volumes {
		if v.PersistentVolumeClaim != nil && v.PersistentVolumeClaim.ClaimName == claim.Name {
			return s.Path(fmt.Sprintf("spec.volumes[%d]", i))
		}
	}
	for i, template := range s.Source.ClaimTemplates {
		if claim.Template == template || claim.Template == "" && strings.HasPrefix(claim.Name, template+"-") {
			return fmt.Sprintf("spec.volumeClaimTemplates[%d]", i)
		}
	}
	return s.Path("spec.volumes")
}

// claim returns the claim that a rejection is about.
func (d *diagnosis) claim(r rejection) placement.Claim {
	claims := d.stuck.Claims(d.query)
	return claims[slices.IndexFunc(claims, func(c placement.Claim) bool { return c.Name == r.Key })]
}

// needsVolume reports whether a claim is to get a volume by its class, and has none yet.
func needsVolume(claim placement.Claim) bool {
	return claim.Volume == "" && claim.Field == "spec.storageClassName"
}

func volumeEvidence(d *diagnosis, c candidate, r rejection) (lines []string) {
	there, here := d.passing(r).GroupBy((*fleet.Node).Zone), c.nodes.GroupBy((*fleet.Node).Zone)
	line := fmt.Sprintf("%s cannot mount the %s", c.nodes, r.Rule)
	switch {
	case len(there) > 0 && len(here) > 0:
		const format = "%s; it can be mounted in %s, not in %s"
		lines = append(lines, fmt.Sprintf(format, line, fleet.GroupsText(there), fleet.GroupsText(here)))
	case r.Rejected.Len() < d.filters.Nodes.Len():
		lines = append(lines, fmt.Sprintf("%s; only %s can", line, d.passing(r)))
	default:
		lines = append(lines, "no node can mount the "+r.Rule)
	}
	if claim := d.claim(r); needsVolume(claim) {
		line := fmt.Sprintf("%s can reach no free volume with %s", c.nodes, askedFor(claim))
		if classes := d.stuck.StorageClasses(); len(classes) > 0 {
			line += "; the classes that provision volumes are " + text.Names(classes)
		}
		lines = append(lines, line)
	}
	return lines
}

func askedFor(claim placement.Claim) string {
	words := []string{claim.Size.String()}
	for _, mode := range claim.AccessModes {
		words = append(words, string(mode))
	}
	if claim.Class == "" {
		return strings.Join(words, ", ") + " and no class"
	}
	return strings.Join(words, ", ") + " and the class " + claim.Class
}

// passing returns the nodes that do not have a rejection.
func (d *diagnosis) passing(r rejection) fleet.Nodes {
	return d.view.NodesIn(d.filters.Nodes.Without(r.Rejected))
}

// volumeRemedies all leave the pod a volume of the size that it asks for.
func volumeRemedies(d *diagnosis, c candidate, r rejection) []fix.Edit {
	claim := d.claim(r)
	isExclusive := slices.Contains(claim.AccessModes, corev1.ReadWriteOncePod)
	replace := func(cost int, format string, args ...any) []fix.Edit {
		bind := func(draft *simulate.Draft) { d.bindAnywhere(draft.Cluster, claim) }
		return []fix.Edit{{Cost: cost, Text: fmt.Sprintf(format, args...), Draft: bind}}
	}
	switch {
	case len(claim.Nodes) > 0 && (isExclusive || claim.Field == "" && claim.Volume == ""):
		claim.AccessModes = []corev1.PersistentVolumeAccessMode{corev1.ReadWriteMany}
		return replace(fix.Modest, "make the claim %s ReadWriteMany, with a class that offers that", claim.Name)
	case claim.Volume != "":
		return replace(fix.Drastic, "copy the data of the claim %s to a volume that %s can mount", claim.Name, c.nodes)
	case needsVolume(claim):
		return append(d.otherClasses(claim), d.moreVolumes(c, claim))
	case claim.Field == "spec.volumeName":
		return replace(fix.Small, "make the claim %s and the volume that it names agree", claim.Name)
	}
	return replace(fix.Large, "create the claim %s again", claim.Name)
}

// bindAnywhere binds a claim to a volume that every node can mount.
func (d *diagnosis) bindAnywhere(c *placement.Cluster, claim placement.Claim) {
	bound := d.claimObject(claim)
	bound.Spec.VolumeName, bound.Status.Phase = "for-"+claim.Name, corev1.ClaimBound
	_ = c.Set(bound) // neither has a selector, which is all that could be refused
	_ = c.Set(&corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: bound.Spec.VolumeName}})
}

func (d *diagnosis) claimObject(claim placement.Claim) *corev1.PersistentVolumeClaim {
	obj := &corev1.PersistentVolumeClaim{}
	obj.Namespace, obj.Name = d.object.Meta.Namespace, claim.Name
	obj.Spec.AccessModes, obj.Spec.StorageClassName = claim.AccessModes, &claim.Class
	obj.Spec.Resources.Requests = corev1.ResourceList{corev1.ResourceStorage: claim.Size}
	return obj
}

// otherClasses gives the claim the class that was meant, or else one of the first that provision.
func (d *diagnosis) otherClasses(claim placement.Claim) []fix.Edit {
	const most = 3
	classes := slices.DeleteFunc(d.stuck.StorageClasses(), func(name string) bool { return name == claim.Class })
	isMissing := !slices.Contains(d.stuck.StorageClasses(), claim.Class)
	if near := spelling.Respell(claim.Class, classes); near != "" && isMissing {
		return []fix.Edit{d.setClass(fix.Correction, claim, near)}
	}
	var edits []fix.Edit
	cost := fix.Modest
	for _, class := range classes[:min(len(classes), most)] {
		edits = append(edits, d.setClass(cost, claim, class))
		cost = fix.Drastic // so that the second fix is of another kind
	}
	return edits
}

func (d *diagnosis) setClass(cost int, claim placement.Claim, class string) fix.Edit {
	if claim.Template == "" {
		sentence := fmt.Sprintf("create the claim %s with storageClassName: %s", claim.Name, class)
		claim.Class = class
		create := func(draft *simulate.Draft) { _ = draft.Cluster.Set(d.claimObject(claim)) } // it has no selector
		return fix.Edit{Cost: cost, Text: sentence, Draft: create}
	}
	sentence := fmt.Sprintf("set storageClassName: %s in the claim template %s", class, claim.Template)
	return fix.OfPod(cost, sentence, func(pod *corev1.Pod) {
		for _, v := range pod.Spec.Volumes {
			if v.Name == claim.Template && v.Ephemeral != nil && v.Ephemeral.VolumeClaimTemplate != nil {
				v.Ephemeral.VolumeClaimTemplate.Spec.StorageClassName = &class
			}
		}
	})
}

// moreVolumes adds a free volume for the claim, or for that of each pod that is left.
func (d *diagnosis) moreVolumes(c candidate, claim placement.Claim) fix.Edit {
	const most = 1000
	n := 1
	if claim.Template != "" {
		n = min(d.wanted-d.placed, most)
	}
	const format = "add %s with %s, that %s can mount"
	sentence := fmt.Sprintf(format, text.Count(n, "PersistentVolume"), askedFor(claim), c.nodes)
	return fix.Edit{Cost: fix.Large, Text: sentence, Draft: func(draft *simulate.Draft) {
		v := &corev1.PersistentVolume{}
		v.Spec.AccessModes, v.Spec.StorageClassName = claim.AccessModes, claim.Class
		v.Spec.Capacity = corev1.ResourceList{corev1.ResourceStorage: claim.Size}
		v.Spec.NodeAffinity = affinityTo(c.nodes.Head(most))
		for i := range n {
			v.Name = fmt.Sprintf("for-%s-%d", claim.Name, i)
			_ = draft.Cluster.Set(v) // its affinity is made of valid labels
		}
	}}
}

// affinityTo confines a volume to some nodes, if they can be told by their labels.
func affinityTo(nodes []*fleet.Node) *corev1.VolumeNodeAffinity {
	hosts := corev1.NodeSelectorRequirement{Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpIn}
	for _, n := range nodes {
		if !n.HasLabel(hosts.Key) {
			return nil
		}
		hosts.Values = append(hosts.Values, n.Labels[hosts.Key])
	}
	terms := []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{hosts}}}
	return &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: terms}}
}
