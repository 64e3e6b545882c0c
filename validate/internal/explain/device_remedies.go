package explain

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"

	"github.com/hwfit/hwfit/internal/text"
	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/validate/internal/fix"
	"github.com/hwfit/hwfit/validate/internal/fleet"
	"github.com/hwfit/hwfit/validate/internal/simulate"
)

func deviceRemedies(d *diagnosis, c candidate, r rejection) (edits []fix.Edit) {
	nodes := d.within(c, r)
	for _, claim := range d.claimsBehind(r, nodes) {
		switch short := shortRequests(claim); {
		case claim.Missing:
			edits = append(edits, fix.NameOtherClaim(d.view, d.object, d.written, claim.Name)...)
		case claim.Allocated:
			edits = append(edits, d.unshare(claim)...)
		case d.pod.Spec.NodeName != "":
			edits = append(edits, fix.Unpin())
		case len(short) == 0:
			edits = append(edits, d.constraintRemedies(claim)...)
		default:
			for _, request := range short {
				edits = append(edits, d.requestRemedies(nodes, claim, request)...)
			}
		}
	}
	return edits
}

func deviceErrorRemedies(d *diagnosis, _ candidate, r rejection) []fix.Edit {
	if r.Err.Selector < 0 || r.Err.Class != "" {
		return nil
	}
	return d.selectorMends(d.failedClaim(r), r.Err.Request, r.Err.Selector, true)
}

func (d *diagnosis) requestRemedies(
	nodes placement.NodeSet, claim placement.DeviceClaim, r placement.DeviceRequest,
) []fix.Edit {
	switch i := slices.Index(r.Selected, 0); {
	case claim.Resource != "":
		return d.askForFewer(claim, r)
	case r.ClassMissing:
		return d.otherClass(claim, r)
	case r.OfClass == 0:
		return nil
	case i >= 0:
		return d.selectorMends(claim, r.Name, i, false)
	}
	return append(d.deviceTaintRemedies(nodes, claim, r), d.askForFewer(claim, r)...)
}

// selectorMends are for a selector of a request that matches no device of its class, or else fails on one.
func (d *diagnosis) selectorMends(claim placement.DeviceClaim, request string, i int, fails bool) (edits []fix.Edit) {
	written := requestOf(&claim.Spec, request)
	for _, w := range d.vocabularyOf(written.DeviceClassName).reword(expressionOf(written.Selectors, i), fails) {
		e := d.editRequest(claim, request, fix.Correction, w.sentence, func(r *resourcev1.DeviceSubRequest) {
			r.Selectors[i].CEL.Expression = w.expression
		})
		e.Snippet = "expression: " + strconv.Quote(w.expression)
		edits = append(edits, e)
	}
	later := func() []fix.Edit { return d.classesThatMatch(claim, request) }
	return append(edits, fix.Edit{Cost: fix.Small, Later: later})
}

// classesThatMatch name another class, in which the selectors of a request find a device.
func (d *diagnosis) classesThatMatch(claim placement.DeviceClaim, request string) (edits []fix.Edit) {
	const sentence = "name the class of the devices that the selector describes"
	written := requestOf(&claim.Spec, request)
	for _, class := range d.view.Policies.DeviceClassNames() {
		other := written
		other.DeviceClassName = class
		isAlike := d.view.IsAcceleratorClass(class) == d.view.IsAcceleratorClass(written.DeviceClassName)
		if isAlike && class != written.DeviceClassName && d.nodesWithOne(true, other).Len() > 0 {
			edits = append(edits, d.nameClass(claim, request, class, fix.Small, sentence))
		}
	}
	return edits
}

func (d *diagnosis) nameClass(claim placement.DeviceClaim, request, class string, cost int, sentence string) fix.Edit {
	setClass := func(r *resourcev1.DeviceSubRequest) { r.DeviceClassName = class }
	e := d.editRequest(claim, request, cost, sentence, setClass)
	e.Snippet = "deviceClassName: " + class
	return e
}

// otherClass names the class that was meant, or else creates one for the driver of its name.
func (d *diagnosis) otherClass(claim placement.DeviceClaim, r placement.DeviceRequest) []fix.Edit {
	if near := nearName(r.Class, d.view.Policies.DeviceClassNames()); near != "" {
		return []fix.Edit{d.nameClass(claim, r.Name, near, fix.Correction, "name the class as the cluster does")}
	}
	if _, isDriver := d.view.Inventory().Drivers[r.Class]; !isDriver {
		return nil
	}
	class := new(resourcev1.DeviceClass)
	class.Name = r.Class
	ofDriver := &resourcev1.CELDeviceSelector{Expression: "device.driver == " + strconv.Quote(r.Class)}
	class.Spec.Selectors = []resourcev1.DeviceSelector{{CEL: ofDriver}}
	return []fix.Edit{{
		Cost: fix.Small, Text: "install the DeviceClass " + r.Class + " that comes with its driver",
		Draft: func(draft *simulate.Draft) { _ = draft.Cluster.Set(class) }, // it is valid
	}}
}

func (d *diagnosis) askForFewer(claim placement.DeviceClaim, r placement.DeviceRequest) []fix.Edit {
	const loss = "the pod then gets fewer devices, if that will do"
	n := r.MostTolerated
	if n == 0 || n >= r.Count {
		return nil
	}
	if claim.Resource != "" {
		lower := cut{claim.Resource, strconv.Itoa(n)}
		e := fix.Edit{Cost: fix.Modest, Text: "lower the request and limit", Snippet: lower.String(), Pod: lower.apply}
		return []fix.Edit{e.GivingUp(loss)}
	}
	e := d.editRequest(claim, r.Name, fix.Large, "lower the count to "+strconv.Itoa(n),
		func(r *resourcev1.DeviceSubRequest) { r.Count = int64(n) })
	return []fix.Edit{e.GivingUp(loss)}
}

// deviceTaintRemedies have the taints removed, which for these pods is the same as tolerating them.
// The taint of a faulty device is not to be tolerated.
func (d *diagnosis) deviceTaintRemedies(
	nodes placement.NodeSet, claim placement.DeviceClaim, r placement.DeviceRequest,
) []fix.Edit {
	if len(r.Taints) == 0 {
		return nil
	}
	var tolerations []resourcev1.DeviceToleration
	items := []string{"tolerations:"}
	for _, t := range r.Taints {
		const exists = resourcev1.DeviceTolerationOpExists
		tolerations = append(tolerations, resourcev1.DeviceToleration{Key: t.Key, Operator: exists, Effect: t.Effect})
		items = appendNew(items, fmt.Sprintf("- {key: %s, operator: Exists, effect: %s}", t.Key, t.Effect))
	}
	tolerate := d.editRequest(claim, r.Name, fix.Small, "tolerate the taint, which the pod's own tolerations do not do",
		func(r *resourcev1.DeviceSubRequest) { r.Tolerations = append(r.Tolerations, tolerations...) })
	tolerate.Snippet = text.Lines(items...)

	const format = "bring %s back into service, so that its driver or a DeviceTaintRule no longer taints it"
	restore := fix.Edit{Cost: fix.Modest, Text: fmt.Sprintf(format, d.taintedDevices(nodes, r)), Draft: tolerate.Draft}
	if slices.ContainsFunc(r.Taints, marksFault) {
		return []fix.Edit{restore}
	}
	return []fix.Edit{tolerate, restore}
}

func marksFault(t resourcev1.DeviceTaint) bool {
	signs := []string{"xid", "lost", "health", "fail", "error", "fault", "broken", "degraded", "maint", "drain"}
	isSign := func(word string) bool { return strings.Contains(strings.ToLower(t.Key+" "+t.Value), word) }
	return t.Effect == resourcev1.DeviceTaintEffectNoExecute || slices.ContainsFunc(signs, isSign)
}

// taintedDevices names the first few of those that a request does not tolerate.
func (d *diagnosis) taintedDevices(nodes placement.NodeSet, r placement.DeviceRequest) string {
	taints := text.Each(r.Taints, taintText)
	keepsOut := func(t resourcev1.DeviceTaint) bool { return slices.Contains(taints, taintText(t)) }
	var names []string
	for _, device := range d.view.Inventory().Tainted {
		if nodes.Has(device.Node) && slices.ContainsFunc(device.Taints, keepsOut) {
			names = append(names, device.Name+" of "+device.Node)
		}
	}
	if len(names) == 1 {
		return "the device " + names[0]
	}
	return strings.TrimSuffix("each tainted device ("+text.Names(names)+")", " ()")
}

// unshare gives each pod devices of its own, in place of those of a claim that all share.
func (d *diagnosis) unshare(claim placement.DeviceClaim) []fix.Edit {
	if claim.Template != "" {
		return nil
	}
	template := d.template(claim.Claim, claim.Spec)
	sentence := "to give each pod devices of its own, make " + claim.Claim + " a ResourceClaimTemplate"
	own := corev1.PodResourceClaim{Name: claim.Name, ResourceClaimTemplateName: &template.Name}
	e := fix.NameClaim(fix.Modest, sentence, own)
	e.Draft = func(draft *simulate.Draft) { _ = draft.Cluster.Set(template) } // it was accepted as a claim
	return []fix.Edit{e}
}

// holdersInTheWay adds to victims the pods that must leave a node for it to have devices for so many of the set's.
func (d *diagnosis) holdersInTheWay(n *fleet.Node, pods int, victims []placement.Pod) (_ []placement.Pod, enough bool) {
	holders := slices.DeleteFunc(d.holdersOn(n), func(pod placement.Pod) bool { return hasPod(victims, pod) })
	suffice := func(holders []placement.Pod) bool {
		c := d.stuck.Fork()
		simulate.Remove(c, slices.Concat(victims, holders)...)
		for range pods {
			if _, ok, _ := c.Allocate(d.query, n.Name); !ok || c.Assume(d.query, n.Name) != nil {
				return false
			}
		}
		return true
	}
	if len(holders) > 4*maxEvicted || !suffice(holders) {
		return nil, false
	}
	for i := len(holders) - 1; i >= 0; i-- {
		if fewer := slices.Delete(slices.Clone(holders), i, i+1); suffice(fewer) {
			holders = fewer
		}
	}
	return append(victims, holders...), true
}

// holdersOn returns the pods that hold devices of a node, and could be stopped.
func (d *diagnosis) holdersOn(n *fleet.Node) (holders []placement.Pod) {
	for _, device := range d.stuck.Devices(n.Name) {
		for _, h := range device.Holders {
			for _, pod := range h.Pods {
				if !cannotStop(pod) && !hasPod(holders, pod) {
					holders = append(holders, pod)
				}
			}
		}
	}
	return holders
}
