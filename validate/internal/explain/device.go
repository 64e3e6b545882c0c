package explain

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"

	"github.com/hwfit/hwfit/internal/text"
	"github.com/hwfit/hwfit/placement"
)

// claimsBehind returns the pod's claims that a rejection is about, as some nodes meet them.
func (d *diagnosis) claimsBehind(r rejection, nodes placement.NodeSet) []placement.DeviceClaim {
	return slices.DeleteFunc(d.stuck.DeviceClaims(d.query, nodes), func(claim placement.DeviceClaim) bool {
		if r.Key == "" { // they fail only together
			return claim.Allocated
		}
		return claim.Name != r.Key && string(claim.Resource) != r.Key
	})
}

// within returns the nodes that have a rejection, and none that the candidate's lack.
func (d *diagnosis) within(c candidate, r rejection) placement.NodeSet {
	nodes := r.Rejected
	for i := range d.filters.Causes {
		cause := &d.filters.Causes[i]
		if !slices.ContainsFunc(c.rejections, func(own rejection) bool { return own.Cause == cause }) {
			nodes = nodes.Without(cause.Rejected)
		}
	}
	return nodes
}

// claimName names a pod's claim, and the object that says what it asks for.
func claimName(claim placement.DeviceClaim) string {
	switch {
	case claim.Resource != "":
		return "the request for " + string(claim.Resource)
	case claim.Template != "":
		return "the claim " + claim.Name + " (template " + claim.Template + ")"
	}
	return "the claim " + claim.Name + " (ResourceClaim " + claim.Claim + ")"
}

// deviceEvidence is for all of a candidate's rejections of the kind.
func deviceEvidence(d *diagnosis, c candidate, _ rejection) (lines []string) {
	for _, r := range c.rejections {
		if r.Kind != placement.Devices {
			continue
		}
		nodes := d.within(c, r)
		claims := d.claimsBehind(r, nodes)
		if r.Key == "" {
			lines = append(lines, "each of the pod's claims can be met alone, but no node has devices for all of them")
		}
		for _, claim := range claims {
			switch {
			case claim.Missing:
				lines = append(lines, d.missingEvidence(claim))
			case claim.Allocated:
				lines = append(lines, d.sharingEvidence(claim, r))
			case d.pod.Spec.NodeName != "":
				lines = append(lines, "a pod with a nodeName goes past the scheduler, so its claims get no devices")
			default:
				lines = append(lines, d.claimEvidence(claim, nodes, r.Key == "")...)
			}
		}
	}
	return lines
}

func (d *diagnosis) missingEvidence(claim placement.DeviceClaim) string {
	namespace, policies := d.object.Meta.Namespace, d.view.Policies
	kind, name, others := "ResourceClaim", claim.Claim, policies.ResourceClaimNames(namespace)
	if name == "" {
		kind, name, others = "ResourceClaimTemplate", claim.Template, policies.ClaimTemplateNames(namespace)
	}
	if slices.Contains(others, name) {
		return fmt.Sprintf("a quota keeps the %s %s from being created", kind, name)
	}
	line := fmt.Sprintf("the namespace %s has no %s %s", namespace, kind, name)
	if len(others) > 0 {
		line += ", only " + text.Few(others, 5)
	}
	if elsewhere := policies.ClaimTemplateNamespaces(name); len(elsewhere) > 0 && claim.Claim == "" {
		line += "; the one in " + text.Names(elsewhere) + " serves only the pods there"
	}
	return line
}

func (d *diagnosis) sharingEvidence(claim placement.DeviceClaim, r rejection) string {
	line := "all pods that name the ResourceClaim " + claim.Claim + " share its devices"
	if passing := d.passing(r); len(passing) > 0 {
		return line + ", which only " + passing.Subject("reaches", "reach")
	}
	return line + ", which no node can use now"
}

// claimEvidence counts the devices for each request that is short. If none is, it says what else fails.
func (d *diagnosis) claimEvidence(claim placement.DeviceClaim, nodes placement.NodeSet, together bool) []string {
	const most = 4
	var lines []string
	shown := shortRequests(claim)
	if len(shown) == 0 {
		shown = claim.Requests
		if !together {
			lines = append(lines, d.constraintEvidence(claim))
		}
	}
	var where string
	if all := d.stuck.DeviceClaims(d.query, d.filters.Nodes); countsMore(all, claim) {
		where = "on " + cmp.Or(d.view.NodesIn(nodes).String(), "the other nodes") + ": "
	}
	var counts []string
	for _, request := range shown[:min(len(shown), most)] {
		found := []string{d.classEvidence(request.Class)}
		if !request.ClassMissing {
			found = append([]string{where + d.deviceFunnel(claim, request)}, d.mismatchEvidence(claim, request)...)
		}
		counts = append(counts, text.Lines(needText(claim, request), text.Lines(found...)))
	}
	return slices.Concat(counts, lines, claim.UnusablePools[:min(len(claim.UnusablePools), text.FewNames)])
}

// countsMore reports whether the nodes behind some claims reach devices for a claim that it has not counted.
func countsMore(all []placement.DeviceClaim, claim placement.DeviceClaim) bool {
	isSame := func(other placement.DeviceClaim) bool { return claimName(other) == claimName(claim) }
	ofSameClass := func(a, b placement.DeviceRequest) bool { return a.OfClass == b.OfClass }
	i := slices.IndexFunc(all, isSame)
	return i >= 0 && !slices.EqualFunc(all[i].Requests, claim.Requests, ofSameClass)
}

// shortRequests returns those that no node can meet even alone, with all their alternatives.
func shortRequests(claim placement.DeviceClaim) (short []placement.DeviceRequest) {
	if i := slices.IndexFunc(claim.Requests, func(r placement.DeviceRequest) bool { return r.ClassMissing }); i >= 0 {
		return claim.Requests[i : i+1] // even in an alternative, it stops the pod
	}
	parent := func(r placement.DeviceRequest) string {
		name, _, _ := strings.Cut(r.Name, "/")
		return name
	}
	for _, request := range claim.Requests {
		isMet := func(r placement.DeviceRequest) bool {
			hasEnough := r.MostFree >= r.Count
			if r.Count == 0 {
				hasEnough = r.Free > 0 && r.Free == matching(r)
			}
			return parent(r) == parent(request) && hasEnough
		}
		if !slices.ContainsFunc(claim.Requests, isMet) {
			short = append(short, request)
		}
	}
	return short
}

// matching returns the devices that pass a request's class and all its selectors.
func matching(r placement.DeviceRequest) int {
	if n := len(r.Selected); n > 0 {
		return r.Selected[n-1]
	}
	return r.OfClass
}

func needText(claim placement.DeviceClaim, r placement.DeviceRequest) string {
	who := claimName(claim)
	if len(claim.Requests) > 1 && claim.Resource == "" {
		who = "the request " + r.Name + " of " + who
	}
	switch {
	case r.Count == 0:
		return who + " needs all of a node's matching devices of the class " + r.Class
	case claim.Resource != "":
		const format = "where no device plugin offers %s, the pod needs %s of the class %s"
		return fmt.Sprintf(format, claim.Resource, text.Count(r.Count, "device"), r.Class)
	}
	return fmt.Sprintf("%s needs %s of the class %s", who, text.Count(r.Count, "device"), r.Class)
}

func (d *diagnosis) classEvidence(class string) string {
	line := "the cluster has no DeviceClass " + class
	if others := d.view.Policies.DeviceClassNames(); len(others) > 0 {
		line += ", only " + text.Few(others, 5)
	}
	if d.catalog.DeviceClass(class).Vendor != "" {
		line += "; the vendor's DRA driver installs it, if its GPU plugin is enabled"
	}
	return line
}

// deviceFunnel counts the devices that are left after each test of a request.
func (d *diagnosis) deviceFunnel(claim placement.DeviceClaim, r placement.DeviceRequest) string {
	steps, left, of := []string{text.Count(r.OfClass, "device")}, r.OfClass, ""
	if r.OfClass == 0 {
		return text.Count(r.Devices, "device") + ", 0 in the class"
	}
	narrow := func(n int, one, many string) {
		if left > 0 {
			steps = append(steps, fmt.Sprintf("%d %s%s", n, of, text.Pick(n, one, many)))
			left, of = n, "of those "
		}
	}
	written := requestOf(&claim.Spec, r.Name)
	for i, n := range r.Selected {
		subject := selectorSubject(written.Selectors, i)
		narrow(n, "matches "+subject, "match "+subject)
	}
	if written.Capacity != nil {
		narrow(r.Sized, "has the capacity", "have the capacity")
	}
	if r.Tolerated < left {
		taints := text.Pick(len(r.Taints), "the taint ", "the taints ") + text.Names(text.Each(r.Taints, taintText))
		narrow(r.Tolerated, "passes "+taints, "pass "+taints)
	}
	if r.Free < left {
		narrow(r.Free, "is free", "are free")
	}
	if r.Free > 1 && (r.Count > 1 || len(steps) == 1) {
		steps = append(steps, fmt.Sprintf("at most %d on one node", r.MostFree))
	}
	return strings.Join(steps, ", ") + d.restText(r)
}

func taintText(t resourcev1.DeviceTaint) string {
	return strings.TrimSuffix(t.Key+"="+t.Value, "=") + ":" + string(t.Effect)
}

// restText says who has the devices that would do, and are not free.
func (d *diagnosis) restText(r placement.DeviceRequest) string {
	if r.Free >= r.Tolerated {
		return ""
	}
	var holders []string
	for _, h := range r.Holders {
		holders = appendNew(holders, d.holderName(h))
	}
	who := text.Names(holders) + text.Pick(len(holders), " holds ", " hold ")
	switch {
	case len(holders) == 0:
		return "; the rest need more of a counter than there is"
	case r.Unheld == 0:
		return "; " + who + text.Pick(r.Tolerated, "it", "them all")
	case r.Unheld == r.Free:
		return "; " + who + "the rest"
	}
	return "; " + who + "the rest, or the counters or capacity that they need"
}

func (d *diagnosis) holderName(h placement.Holder) string {
	if len(h.Pods) == 0 {
		return "the claim " + h.Namespace + "/" + h.Claim
	}
	return d.object.PodName(h.Pods[0])
}

// deviceErrorEvidence is for an error, which stops the pod on every node.
func deviceErrorEvidence(d *diagnosis, _ candidate, r rejection) []string {
	const effect = "the scheduler stops at such an error, even if another node would do"
	failure, claim := r.Err, d.failedClaim(r)
	if failure.Selector < 0 {
		return []string{fmt.Sprintf("%s fails on %s: %v", claimName(claim), failure.Node, failure.Err), effect}
	}
	owner, words := claimName(claim), d.vocabularyOf(requestOf(&claim.Spec, failure.Request).DeviceClassName)
	if failure.Class != "" {
		owner, words = "the DeviceClass "+failure.Class, d.vocabularyOf("")
	}
	line := fmt.Sprintf("a selector of %s fails on the device %s of %s: %v",
		owner, path.Base(failure.Device), failure.Node, failure.Err)
	selector := "the selector is " + oneLine(failure.Expression)
	return slices.Concat([]string{line, selector}, words.failureEvidence(failure.Expression), []string{effect})
}

// failedClaim returns the claim that the error of a rejection is about.
func (d *diagnosis) failedClaim(r rejection) placement.DeviceClaim {
	if claims := d.claimsBehind(r, d.filters.Nodes); len(claims) > 0 {
		return claims[0]
	}
	return placement.DeviceClaim{Resource: r.resource()}
}

// devicePath returns the field of the object that asks for the devices of a rejection.
func (d *diagnosis) devicePath(r rejection) string {
	isNamed := func(claim corev1.PodResourceClaim) bool { return claim.Name == r.Key }
	if i := slices.IndexFunc(d.set.Written.Spec.ResourceClaims, isNamed); i >= 0 {
		return d.object.ClaimPath(d.set, d.set.Written.Spec.ResourceClaims[i])
	}
	if strings.Contains(r.Key, "/") {
		return d.set.RequestPath(r.resource())
	}
	return d.set.Path(cmp.Or(r.Path, "spec.resourceClaims"))
}
