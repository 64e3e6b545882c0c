package explain

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/accel"
	"github.com/hwfit/hwfit/internal/nodepool"
	"github.com/hwfit/hwfit/internal/text"
	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/validate/internal/fix"
	"github.com/hwfit/hwfit/validate/internal/fleet"
	"github.com/hwfit/hwfit/validate/internal/podspec"
	"github.com/hwfit/hwfit/validate/internal/spelling"
)

func nodeNameEvidence(d *diagnosis, _ candidate, _ rejection) []string {
	if d.view.Fleet.Node(d.pod.Spec.NodeName) == nil {
		return []string{"no node is named " + d.pod.Spec.NodeName}
	}
	return nil
}

func nodeNameRemedies(*diagnosis, candidate, rejection) []fix.Edit { return []fix.Edit{fix.Unpin()} }

func preferenceRemedies(*diagnosis, candidate, rejection) []fix.Edit {
	return []fix.Edit{fix.OfPod(fix.Modest, "remove the preferred node affinity", func(pod *corev1.Pod) {
		if a := pod.Spec.Affinity; a != nil && a.NodeAffinity != nil {
			a.NodeAffinity.PreferredDuringSchedulingIgnoredDuringExecution = nil
		}
	})}
}

// unmet returns the requirements that a node fails: those of the selector, and those
// of the required term that comes nearest.
func (d *diagnosis) unmet(n *fleet.Node) (unmet []podspec.Requirement) {
	required, _ := podspec.NodeAffinity(d.pod)
	terms, distance := make([][]podspec.Requirement, len(required)), make([]int, len(required))
	for _, r := range podspec.Requirements(d.pod) {
		switch {
		case r.Site == podspec.InPreferred || r.Matches(n.Node):
		case r.Site == podspec.InSelector:
			unmet = append(unmet, r)
		case !d.view.Fleet.HasLabel(r.Key):
			distance[r.Term] += 2 // perhaps a dialect that the cluster does not speak
			fallthrough
		default:
			terms[r.Term] = append(terms[r.Term], r)
			distance[r.Term]++
		}
	}
	if len(required) > 0 {
		unmet = append(unmet, terms[slices.Index(distance, slices.Min(distance))]...)
	}
	return unmet
}

func selectorEvidence(d *diagnosis, c candidate, _ rejection) (lines []string) {
	unmet := d.unmet(c.nodes.First())
	if len(unmet) == 0 {
		return []string{d.termEvidence()}
	}
	if need := d.needBehind(unmet[0]); need != nil {
		applied := d.object.Profile.Profile
		line := fmt.Sprintf("the profile %s needs %s, which the labels of %s do not show", applied, need, c.nodes)
		return []string{line, fleet.GroupsText(c.nodes.GroupBy((*fleet.Node).ModelLabel))}
	}
	for _, r := range unmet[:min(len(unmet), 3)] {
		lines = append(lines, d.requirementEvidence(r, c.nodes), d.sourceOf(r), d.contradiction(r, c.nodes.First()))
	}
	return lines
}

// termEvidence is for a node affinity that fails on something else than a label.
func (d *diagnosis) termEvidence() string {
	if required, _ := podspec.NodeAffinity(d.pod); slices.ContainsFunc(required, podspec.IsEmpty) {
		return "an empty term of a node affinity matches no node"
	}
	exists := func(name string) bool { return d.view.Fleet.Node(name) != nil }
	if gone := slices.DeleteFunc(podspec.NamedNodes(d.pod), exists); len(gone) > 0 {
		return "no node is named " + text.Names(gone)
	}
	return ""
}

func (d *diagnosis) requirementEvidence(r podspec.Requirement, nodes fleet.Nodes) string {
	switch {
	case !r.NeedsKey():
		return fmt.Sprintf("%s rules out %s", r, nodes)
	case r.Compares() && !podspec.IsInteger(r.Values[0]):
		return fmt.Sprintf("%s matches no node, as %s is not an integer", r, r.Values[0])
	}
	if values := nodes.GroupByLabel(r.Key); len(values) > 0 {
		line := fmt.Sprintf("the pod requires %s, and the nodes have %s", r, fleet.GroupsText(values))
		if r.Compares() && !podspec.IsInteger(values[0].Key) {
			line += ", which is not an integer"
		}
		return line
	}
	line := fmt.Sprintf("%s no label %s", nodes.Have(), r.Key)
	if !d.view.Fleet.HasLabel(r.Key) {
		line = "no node has the label " + r.Key
	}
	mayNameGPU := d.set.Request.Any && !podspec.IsPlatformKey(r.Key)
	seeksGPUs := d.catalog.Vendor(r) != "" || podspec.IsPoolKey(r.Key) || mayNameGPU
	if hardware := nodes.GroupBy((*fleet.Node).ModelLabel); len(hardware) > 0 && seeksGPUs {
		line += "; the GPU nodes have " + fleet.GroupsText(hardware)
	}
	return line
}

// sourceOf says who gave the pod a requirement that its author did not write.
func (d *diagnosis) sourceOf(r podspec.Requirement) string {
	for _, c := range d.set.Admission.Changes {
		if c.Field != r.Path() {
			continue
		}
		line := fmt.Sprintf("%s adds %s to the pod", c.Source, r)
		if c.Source.Kind == "Namespace" {
			line += ", by its annotation openshift.io/node-selector or scheduler.alpha.kubernetes.io/node-selector"
		}
		return line
	}
	if d.isFromProfile(r) {
		return fmt.Sprintf("the profile %s adds %s to the pod", d.object.Profile.Profile, r)
	}
	return ""
}

// needBehind returns the profile's accelerator need, if r is one of the many requirements that it turns into.
func (d *diagnosis) needBehind(r podspec.Requirement) *accel.Need {
	if r.Site != podspec.InRequired || !d.isFromProfile(r) {
		return nil
	}
	return d.object.Profile.Profile.Spec().Accelerator
}

func (d *diagnosis) isFromProfile(r podspec.Requirement) bool {
	applied := d.object.Profile.Profile
	isSame := func(own podspec.Requirement) bool {
		return own.Site == r.Site && own.Key == r.Key && slices.Equal(own.Values, r.Values)
	}
	return applied != nil && slices.ContainsFunc(podspec.Requirements(applied.Pod()), isSame)
}

// contradiction names a requirement of the same key that the node does meet, or returns "".
func (d *diagnosis) contradiction(r podspec.Requirement, n *fleet.Node) string {
	for _, other := range podspec.Requirements(d.pod) {
		sameTerm := r.Site == podspec.InSelector || other.Term == r.Term
		bothBind := other.Site == podspec.InSelector || other.Site == podspec.InRequired && sameTerm
		if bothBind && other.Key == r.Key && other.IsIn() && other.Matches(n.Node) {
			return fmt.Sprintf("the pod also requires %s in its %s, and one node must meet both", other, other.Site)
		}
	}
	return ""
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

// rewordings find the words in which some nodes say what a requirement means.
func (d *diagnosis) rewordings(r podspec.Requirement, nodes fleet.Nodes) (edits []fix.Edit) {
	switch {
	case !r.NeedsKey():
		return nil
	case r.Compares() && nodes.First().HasLabel(r.Key):
		return append(d.comparisonRemedies(r, nodes), fix.CompareInMiB(d.catalog, r)...)
	}
	meant := d.catalog.Meaning(r)
	if n := fleet.Synonym(r, meant, nodes.Witnesses(r.Key)); n != nil && r.IsIn() {
		sentence := "use the value that the nodes have" + sharingNote(n, meant)
		edits = append(edits, fix.Replace(r, r.With(r.Key, n.Labels[r.Key]), fix.Correction, sentence))
	}
	for _, n := range onePerPool(nodes) {
		if n.HasLabel(r.Key) {
			edits = slices.Concat(edits, d.otherValue(r, meant, n.Labels[r.Key]), otherDialect(r, meant, n))
			continue
		}
		keys := slices.Sorted(maps.Keys(n.Labels))
		if key := spelling.NearKey(r.Key, keys); key != "" {
			edits = append(edits, fix.Replace(r, r.With(key, r.Values...), fix.Correction, useTheirLabel))
		}
		if r.IsIn() {
			edits = slices.Concat(edits, otherDialect(r, meant, n), d.vendorLabels(r, meant, n), otherKey(r, n, keys))
		}
	}
	return edits
}

const useTheirLabel = "use the label that the nodes have"

// onePerPool returns a node of each pool and product, up to a limit.
func onePerPool(nodes fleet.Nodes) (samples []*fleet.Node) {
	const most = 16
	for _, alike := range nodes {
		n := alike.Sample()
		isLike := func(m *fleet.Node) bool { return m.Pool == n.Pool && m.Device.Product == n.Device.Product }
		if len(samples) < most && !slices.ContainsFunc(samples, isLike) {
			samples = append(samples, n)
		}
	}
	return samples
}

// otherValue settles for the value that a node has. A zone or a pool is a place,
// and another may do. A model is a need.
func (d *diagnosis) otherValue(r podspec.Requirement, meant podspec.Meaning, value string) []fix.Edit {
	if !r.IsIn() || podspec.IsYes(r.Values[0]) || podspec.IsYes(value) {
		return nil // the other value of a switch says the opposite
	}
	isNeed := d.catalog.NamesHardware(r.Key) || podspec.IsImageKey(r.Key) ||
		meant.Role == accel.RoleVendor || len(meant.Models) > 0
	isPlace := len(spelling.Designations(r.Values[0])) == 0 ||
		strings.Contains(r.Key, "topology") || r.Key == corev1.LabelHostname
	switch by := r.With(r.Key, value); {
	case isPlace && !isNeed:
		e := fix.Replace(r, by, fix.Large, "select nodes that can take the pod")
		return []fix.Edit{e.GivingUp("in place of " + r.String())}
	case r.Key == corev1.LabelArchStable && !slices.Contains(r.Values, value):
		return []fix.Edit{fix.Replace(r, by, fix.Drastic, "if the image is built for "+value+", select that")}
	}
	return nil
}

// otherDialect names the same model by the label that a node has for it.
func otherDialect(r podspec.Requirement, meant podspec.Meaning, n *fleet.Node) []fix.Edit {
	key := n.Device.Key
	if !r.IsIn() || !n.HasLabel(key) || key == r.Key || !n.MayBe(meant.Models) {
		return nil
	}
	sentence := "name the model as the nodes do" + sharingNote(n, meant)
	return []fix.Edit{fix.Replace(r, r.With(key, n.Labels[key]), fix.Correction, sentence)}
}

// vendorLabels are for a pod without GPUs that seeks a vendor's nodes.
func (d *diagnosis) vendorLabels(r podspec.Requirement, meant podspec.Meaning, n *fleet.Node) (edits []fix.Edit) {
	if d.set.Request.Any || meant.Role != accel.RolePresent {
		return nil
	}
	const sentence = "use the label by which the nodes show that vendor"
	for _, key := range slices.Sorted(maps.Keys(n.Labels)) {
		l, _ := d.catalog.Label(key, "")
		if l.Role == accel.RolePresent && l.Vendor == meant.Vendor && podspec.IsYes(n.Labels[key]) {
			edits = append(edits, fix.Replace(r, r.With(key, n.Labels[key]), fix.Modest, sentence))
		}
	}
	return edits
}

// otherKey finds the key under which a node has the value that a requirement asks for.
func otherKey(r podspec.Requirement, n *fleet.Node, keys []string) []fix.Edit {
	for _, key := range slices.Concat(nodepool.Keys, keys) {
		if value := n.Labels[key]; slices.Contains(r.Values, value) && !podspec.IsFlag(value) {
			cost := fix.Small
			if podspec.IsPoolKey(key) {
				cost = fix.Correction
			}
			return []fix.Edit{fix.Replace(r, r.With(key, value), cost, useTheirLabel)}
		}
	}
	return nil
}

// sharingNote warns that a node splits a GPU that the pod may expect whole.
func sharingNote(n *fleet.Node, meant podspec.Meaning) string {
	hasSlice := meant.Slice == "" || slices.Contains(n.Device.Slices, meant.Slice)
	expected := meant.Sharing == n.Device.Sharing && hasSlice
	if len(n.GPUs) == 0 || !n.Shares(n.GPUs[0]) || expected {
		return ""
	}
	return " (one unit there is " + n.UnitText() + ")"
}

func (d *diagnosis) comparisonRemedies(r podspec.Requirement, nodes fleet.Nodes) []fix.Edit {
	n := nodes.First()
	value, isMemory := n.Labels[r.Key], d.catalog.Meaning(r).Role == accel.RoleMemory
	if number, err := strconv.ParseInt(value, 10, 64); err == nil {
		meansEqual := r.Values[0] == value || isMemory && n.HasMemory(r.Values[0])
		if r.Operator != corev1.NodeSelectorOpGt || !meansEqual {
			return nil
		}
		const sentence = "compare with less than the nodes report, as Gt leaves out an equal value"
		return []fix.Edit{fix.Replace(r, r.With(r.Key, strconv.FormatInt(number-1, 10)), fix.Correction, sentence)}
	}
	if mib, ok := podspec.Mebibytes(value); ok && isMemory {
		alike := nodes.SplitBy(r.Key).Where(func(n *fleet.Node) bool { return n.Labels[r.Key] == value })
		return []fix.Edit{fix.Label(alike, math.MaxInt, r.Key, strconv.FormatInt(mib, 10), fix.Modest)}
	}
	return nil
}
