package explain

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/internal/text"
	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/validate/internal/fix"
	"github.com/hwfit/hwfit/validate/internal/podspec"
	"github.com/hwfit/hwfit/validate/internal/simulate"
)

// A cause knows one kind of rejection. Neither function need be set.
type cause struct {
	evidence func(*diagnosis, candidate, rejection) []string
	remedies func(*diagnosis, candidate, rejection) []fix.Edit // not tried yet
	// topic is shared by kinds whose evidence says it all the first time.
	topic string
}

var causes = map[placement.Kind]cause{
	placement.NodeName:            {evidence: nodeNameEvidence, remedies: nodeNameRemedies},
	placement.NodeSelector:        {evidence: selectorEvidence, remedies: selectorRemedies, topic: "labels"},
	placement.NodeAffinity:        {evidence: selectorEvidence, remedies: selectorRemedies, topic: "labels"},
	placement.InvalidPreference:   {remedies: preferenceRemedies},
	placement.Taint:               {evidence: taintEvidence, remedies: taintRemedies},
	placement.Cordon:              {evidence: taintEvidence, remedies: taintRemedies},
	placement.Resource:            {evidence: resourceEvidence, remedies: resourceRemedies},
	placement.Devices:             {evidence: deviceEvidence, remedies: deviceRemedies, topic: "devices"},
	placement.DeviceError:         {evidence: deviceErrorEvidence, remedies: deviceErrorRemedies},
	placement.Spread:              {evidence: spreadEvidence, remedies: spreadRemedies},
	placement.Volume:              {evidence: volumeEvidence, remedies: volumeRemedies},
	placement.HostPort:            {evidence: portEvidence, remedies: portRemedies},
	placement.PodAffinity:         {evidence: affinityEvidence, remedies: affinityRemedies},
	placement.PodAntiAffinity:     {evidence: antiAffinityEvidence, remedies: affinityRemedies, topic: "repulsion"},
	placement.RunningAntiAffinity: {evidence: repelledEvidence, remedies: repelledRemedies, topic: "repulsion"},
}

// funnel counts the nodes that are left after each rule. The rules that reject
// the nearest nodes come last, so that it ends on those nodes and their cause.
func (d *diagnosis) funnel() string {
	if len(d.candidates) == 0 || d.set.Source.PerNode && d.wanted > 0 {
		return ""
	}
	rank := func(c placement.Cause) int {
		switch {
		case c.Rejected.Len() == d.filters.Nodes.Len():
			return 2 // what else the nodes fail does not matter
		case c.Rejected.Has(d.candidates[0].nodes.First().Name):
			return 4
		case simulate.IsSelection(c.Kind):
			return 0
		case c.Kind == placement.Resource && d.catalog.IsAccelerator(corev1.ResourceName(c.Key)),
			c.Kind == placement.Devices:
			return 1
		}
		return 3
	}
	funnel, left := d.filters, d.filters.Nodes
	funnel.Causes = slices.Clone(funnel.Causes)
	if i := slices.IndexFunc(funnel.Causes, func(c placement.Cause) bool { return c.Err != nil }); i >= 0 {
		funnel.Causes = funnel.Causes[i : i+1] // it stops the pod on all nodes, and the evidence has the details
		funnel.Causes[0].Rule, _, _ = strings.Cut(funnel.Causes[0].Rule, ": ")
	}
	slices.SortStableFunc(funnel.Causes, func(a, b placement.Cause) int { return rank(a) - rank(b) })
	for i := range funnel.Causes {
		left = left.Without(funnel.Causes[i].Rejected)
		funnel.Causes[i].Left = left
	}
	if d.placed > 0 {
		return "for the next one, of " + funnel.String()
	}
	return funnel.String()
}

// evidence says what keeps the pod off the nodes that come nearest.
func (d *diagnosis) evidence() string {
	const enoughLines, nearlyAsNear = 8, 3
	var lines []string
	told := map[string]bool{}
	for i, c := range d.candidates {
		if c.distance > d.candidates[0].distance+nearlyAsNear || len(lines) >= enoughLines {
			break
		}
		for _, r := range d.worthTelling(i) {
			cause := causes[r.Kind]
			switch {
			case cause.evidence == nil:
				lines = appendNew(lines, c.nodes.String()+": "+r.Rule)
			case cause.topic == "" || !told[cause.topic]:
				lines = appendNew(lines, cause.evidence(d, c, r)...)
			}
			told[cause.topic] = true
		}
	}
	return text.Lines(lines...)
}

// worthTelling returns the rejections of a candidate that add to those of the nearest.
func (d *diagnosis) worthTelling(index int) []rejection {
	all := d.candidates[index].rejections
	lacksHardware := func(r rejection) bool { return r.shortage >= otherVendor }
	isShared := func(r rejection) bool { return slices.Contains(d.candidates[0].rejections, r) }
	// Of nodes without the hardware, nothing else is worth saying.
	wrongHardware := slices.ContainsFunc(all, lacksHardware)
	// Nodes that fail as the nearest do, and more, add only who holds their GPUs.
	likeNearest := index > 0 && slices.ContainsFunc(all, isShared)
	return slices.DeleteFunc(slices.Clone(all), func(r rejection) bool {
		aboutHardware := lacksHardware(r) || simulate.IsSelection(r.Kind)
		aboutHolders := r.isHeld() && (r.Kind == placement.Devices || d.catalog.IsDevice(r.resource()))
		return wrongHardware && !aboutHardware || likeNearest && !aboutHolders
	})
}

func appendNew(lines []string, more ...string) []string {
	for _, line := range more {
		if line != "" && !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	return lines
}

// remedies returns the edits that might get the pod onto the nearest nodes.
func (d *diagnosis) remedies() (edits []fix.Edit) {
	for _, c := range d.candidates {
		if remedies := causes[c.rejections[0].Kind].remedies; remedies != nil {
			edits = append(edits, remedies(d, c, c.rejections[0])...)
		}
	}
	if slices.ContainsFunc(d.candidates, candidate.isCrowded) {
		edits = append(edits, fix.Edit{Cost: fix.Large, Later: d.makeRoom})
	}
	if d.set.Source.PerNode {
		return append(edits, d.daemonRemedies()...)
	}
	edits = slices.Concat(edits, d.fewerPods(), d.topologyRemedies())
	return append(edits, fix.Edit{Cost: fix.Drastic, Later: d.moreNodes})
}

// lacksNodes reports whether nodes of another kind could take the pod where the nearest do not.
func (d *diagnosis) lacksNodes() bool {
	if len(d.candidates) == 0 || d.set.Source.PerNode || d.pod.Spec.NodeName != "" {
		return false
	}
	n := d.candidates[0].nodes.First()
	return slices.ContainsFunc(d.candidates[0].rejections, func(r rejection) bool {
		switch r.Kind {
		case placement.NodeSelector, placement.NodeAffinity:
			unmet := d.unmet(n)
			return len(unmet) > 0 && unmet[0].Key != corev1.LabelHostname && d.contradiction(unmet[0], n) == ""
		case placement.Taint:
			return podspec.IsSystem(r.Taint) || n.IsGPU && !d.set.Request.Any
		}
		return r.Kind == placement.Resource && !r.isHeld()
	})
}
