package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/accel"
	"github.com/hwfit/hwfit/internal/resources"
	"github.com/hwfit/hwfit/internal/text"
	"github.com/hwfit/hwfit/validate/internal/fix"
	"github.com/hwfit/hwfit/validate/internal/fleet"
	"github.com/hwfit/hwfit/validate/internal/podspec"
	"github.com/hwfit/hwfit/validate/internal/prepare"
)

func checkNotRequested(c *Context, s *prepare.Set) {
	switch {
	case s.Source.PerNode:
	case !s.Request.Any:
		c.reportNoRequest(s)
	case s.Request.Device != "":
		c.reportIdleRequest(s, s.Request.Device)
	}
}

func (c *Context) reportNoRequest(s *prepare.Set) {
	catalog := c.View.Catalog
	if r, ok := catalog.GPURequirement(s.Written); ok {
		c.report(s.Path(r.Path()),
			c.pod(s, "selects GPU nodes by %s but asks for no GPU, so none is set aside for it", r),
			c.prove(s, fix.AskForGPU(c.View, s, catalog.Vendor(r))))
		return
	}
	for _, r := range c.ownAffinity(s) {
		if vendor := catalog.Vendor(r); r.Site == podspec.InPreferred && vendor != "" {
			const effect = "so it may land on any node, and gets no GPU on any"
			c.report(s.Path(r.Path()), c.pod(s, "prefers GPU nodes by %s but asks for no GPU, %s", r, effect),
				c.prove(s, fix.AskForGPU(c.View, s, vendor)))
			return
		}
	}
	if class := s.Written.Spec.RuntimeClassName; class != nil && strings.HasPrefix(*class, "nvidia") {
		c.report(s.Path("spec.runtimeClassName"),
			c.pod(s, "uses the RuntimeClass %s but asks for no GPU, so none is set aside for it", *class),
			c.prove(s, fix.AskForGPU(c.View, s, accel.NVIDIA)))
	}
}

// reportIdleRequest reports a request that brings the main container no GPU.
func (c *Context) reportIdleRequest(s *prepare.Set, name corev1.ResourceName) {
	if n := c.View.Fleet.Node(s.Pod.Spec.NodeName); n != nil && n.Offers[name] == 0 && c.outcome(s).Placed > 0 {
		message := fmt.Sprintf("nodeName takes %s past the scheduler to %s, which offers no %s, so it gets none",
			c.Object.ThePod(s), n.Name, name)
		c.report(s.Path("spec.nodeName"), message, c.prove(s, fix.Unpin()))
	}
	for container := range podspec.Containers(s.Pod) {
		if container.IsLongRunning() && container.Request(name) > 0 {
			return
		}
	}
	message := fmt.Sprintf(
		"only the init container %s asks for %s, so the pod holds it and its main container does not get it",
		podspec.TopRequester(s.Written, name).Name, name)
	c.report(s.RequestPath(name), message, c.prove(s, fix.AskForGPU(c.View, s, c.View.Catalog.Resource(name).Vendor)))
}

func checkUnits(c *Context, s *prepare.Set) {
	names := [...]corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory, corev1.ResourceEphemeralStorage}
	for container := range podspec.Containers(s.Written) {
		check := func(side string, list corev1.ResourceList) {
			for _, name := range names {
				if message, meant := resources.WrongUnit(name, list[name]); message != "" {
					c.report(s.Path(container.AmountPath(side, name)), message,
						"write the unit that was meant, such as "+meant)
				}
			}
		}
		check("requests", container.Resources.Requests)
		check("limits", container.Resources.Limits)
	}
}

func checkRDMA(c *Context, s *prepare.Set) {
	for container := range podspec.Containers(s.Written) {
		var found []corev1.ResourceName
		for name := range container.ResourceNames {
			if c.View.Catalog.Resource(name).GrantsAll && container.Request(name) > podspec.Unit {
				found = append(found, name)
			}
		}
		slices.Sort(found)
		for _, name := range found {
			message := fmt.Sprintf("container %s asks for %d %s, but 1 already grants every NIC behind that name",
				container.Name, container.Request(name)/podspec.Unit, name)
			c.report(s.Path(container.RequestPath(name)), message, c.prove(s, fix.AskForOne(name)))
		}
	}
}

func checkSharedCount(c *Context, s *prepare.Set) {
	if s.Request.Count < 2 {
		return
	}
	name := s.Request.Device
	shared := c.View.Fleet.Devices()[name].Shared
	// Each AMD partition and Neuron core is a device of its own, and several are of use.
	switch r := c.View.Catalog.Resource(name); {
	case r.Kind == accel.Slice && r.Vendor == accel.NVIDIA:
		c.reportShares(s, shared, nil)
	case c.mayUse(s, shared):
		usable := c.usableBy(s).nodes.Where(func(n *fleet.Node) bool { return n.Offers[name] > 0 })
		whole := usable.Where(func(n *fleet.Node) bool { return !n.Shares(name) })
		c.reportShares(s, usable.Where(func(n *fleet.Node) bool { return n.Shares(name) }), whole)
	}
}

func (c *Context) reportShares(s *prepare.Set, shared, whole fleet.Nodes) {
	name := s.Request.Device
	what := "shares"
	why := "they may all be of one card, bring no more memory or time, and the device plugin may refuse more than 1"
	areSlices := strings.Contains(string(name), "/mig-") || len(shared) > 0 && shared.First().HasPlainSlices()
	if areSlices {
		what, why = "MIG slices", "they do not add up to a larger GPU, and have no peer-to-peer links"
	}
	if len(shared) > 0 {
		what += " on " + shared.String()
	}
	advice := c.prove(s, fix.SelectOnly(whole, shared, "keep to whole GPUs with this nodeSelector")...)
	switch {
	case advice != "":
	case areSlices: // a process for each slice may be what is meant
		advice = "if one process is to use them all, ask for a larger slice or for whole GPUs"
	default:
		advice = c.prove(s, fix.AskForOne(name).GivingUp("the pod then sees one device"))
	}
	message := c.pod(s, "asks for %d %s, which are %s: %s", s.Request.Count, name, what, why)
	c.report(s.RequestPath(name), message, advice)
}

func checkVisibility(c *Context, s *prepare.Set) {
	if s.Source.PerNode || len(s.Pod.Spec.ResourceClaims) > 0 {
		return // a node's own agents are meant to see all its GPUs
	}
	for container := range podspec.Containers(s.Written) {
		gpus := container.Request(s.Request.Device) / podspec.Unit
		c.reportVisibleDevices(s, container, gpus)
		if sc := container.SecurityContext; gpus > 0 && sc != nil && sc.Privileged != nil && *sc.Privileged {
			c.reportPrivileged(s, container, gpus)
		}
	}
}

func (c *Context) reportVisibleDevices(s *prepare.Set, container podspec.Container, gpus int64) {
	for i, env := range container.Env {
		if env.Name != "NVIDIA_VISIBLE_DEVICES" || env.ValueFrom != nil {
			continue
		}
		path := s.Path(container.Path() + ".env[" + strconv.Itoa(i) + "]")
		switch {
		case gpus > 0:
			message := fmt.Sprintf("%s in container %s can override the device plugin's choice of its %d %s",
				env.Name, container.Name, gpus, s.Request.Device)
			c.report(path, message, "remove the variable; the device plugin sets it")
		case !slices.Contains([]string{"", "none", "void"}, env.Value):
			message := fmt.Sprintf(
				"%s lets container %s use GPUs that it does not ask for, which the scheduler gives to other pods too",
				env.Name, container.Name)
			c.report(path, message, "ask for nvidia.com/gpu under limits, and remove the variable")
		}
	}
}

func (c *Context) reportPrivileged(s *prepare.Set, container podspec.Container, gpus int64) {
	var larger []string
	for name := range c.outcome(s).Nodes {
		if n := c.Trial.Node(name); n.Offers[s.Request.Device] > gpus*podspec.Unit && n.Device.Count != 1 {
			larger = append(larger, name)
		}
	}
	if len(larger) > 0 {
		c.report(s.Path(container.Path()+".securityContext.privileged"),
			fmt.Sprintf("container %s is privileged, so it sees every GPU of %s, and not only its %d %s",
				container.Name, text.Names(text.Distinct(larger)), gpus, s.Request.Device),
			"grant the capabilities that it needs, such as IPC_LOCK, in place of privileged mode")
	}
}

func checkVendor(c *Context, s *prepare.Set) {
	catalog, name := c.View.Catalog, s.Request.Device
	if name == "" || c.outcome(s).Placed > 0 {
		return // or some node has both
	}
	own := catalog.Resource(name).Vendor
	isOther := func(r podspec.Requirement) bool { return cmp.Or(catalog.Vendor(r), own) != own }
	if r, ok := podspec.Binding(s.Pod, isOther); ok && own != "" {
		other := strings.ToUpper(string(catalog.Vendor(r)))
		var edits []fix.Edit
		if device := catalog.DeviceOf(catalog.Vendor(r)); device != "" {
			edits = append(edits, fix.RenameResource(name, device, fix.Correction, "if the image is built for "+other))
		}
		message := c.pod(s, "asks for %s, but selects %s nodes by %s", name, other, r)
		c.report(s.Path(r.Path()), message, c.prove(s, append(edits, fix.GiveUp(r))...))
	}
}

func (c *Context) namesModel(r podspec.Requirement) bool {
	return r.Operator != corev1.NodeSelectorOpExists && c.View.Catalog.NamesHardware(r.Key)
}

func checkAnyModel(c *Context, s *prepare.Set) {
	name := s.Request.Device
	// A queue picks the flavor, and a profile's need says which models will do.
	if name == "" || s.Source.PerNode || c.Object.Workload.Queue != "" || c.Object.HasNeed() {
		return
	}
	if _, named := podspec.Binding(s.Pod, c.namesModel); named || len(c.View.Fleet.Devices()[name].Kinds) < 2 {
		return
	}
	kinds := slices.DeleteFunc(slices.Clone(c.View.Fleet.Devices()[name].Kinds), func(g fleet.Group) bool {
		severalShares := s.Request.Count > 1 && g.Nodes.First().Shares(name) // they have a rule of their own
		return severalShares || !c.mayUse(s, g.Nodes)
	})
	if len(kinds) > 1 {
		c.reportKinds(s, kinds)
	}
}

// modelHint returns the models that a pod names without requiring them, and says how it does.
func (c *Context) modelHint(s *prepare.Set) (models []string, note string) {
	affinity := c.ownAffinity(s)
	i := slices.IndexFunc(affinity, c.namesModel)
	if i < 0 {
		return nil, ""
	}
	r := affinity[i]
	if r.NeedsKey() {
		models = c.View.Catalog.Meaning(r).Models
	}
	if r.Site == podspec.InPreferred {
		return models, r.String() + " is only preferred"
	}
	return models, r.String() + " is in one of several nodeSelectorTerms, of which any one will do"
}

func (c *Context) reportKinds(s *prepare.Set, kinds []fleet.Group) {
	name := s.Request.Device
	hinted, note := c.modelHint(s)
	// The example is the model that the pod hints at, or else a whole GPU.
	rank := func(g fleet.Group) int {
		switch n := g.Nodes.First(); {
		case n.Shares(name):
			return 2
		case n.MayBe(hinted):
			return 0
		}
		return 1
	}
	slices.SortStableFunc(kinds, func(a, b fleet.Group) int { return rank(a) - rank(b) })

	var edits []fix.Edit
	for i, kind := range kinds[:min(len(kinds), 8)] {
		n := kind.Nodes.First()
		kinds[i].Key = cmp.Or(n.Labels[n.Device.Key], n.Model())
		if n.Shares(name) {
			kinds[i].Key += " as " + n.UnitText()
		}
		sharesLabel := func(g fleet.Group) bool {
			return g.Nodes.First() != n && g.Nodes.First().ModelLabel() == n.ModelLabel()
		}
		if len(edits) < 3 && n.ModelLabel() != "" && !slices.ContainsFunc(kinds, sharesLabel) {
			const sentence = "name the model that it needs in a nodeSelector, such as this one"
			edits = append(edits, fix.AddSelector(n.Device.Key, n.Labels[n.Device.Key], sentence))
		}
	}
	if len(edits) == 0 {
		nodes := kinds[0].Nodes
		example := nodes.First().Hardware(name)
		others := c.View.Fleet.Offering()[name].Where(func(n *fleet.Node) bool { return n.Hardware(name) != example })
		edits = fix.SelectOnly(nodes, others, "name the kind that it needs in a nodeSelector, such as this one")
	}
	headline := c.pod(s, "asks for %s and requires no model, so it may get any of %d kinds of GPU", name, len(kinds))
	c.report(s.RequestPath(name), text.Lines(headline, fleet.GroupsText(kinds), note), c.prove(s, edits...))
}
