package placement

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/internal/selector"
)

// zoneKeys are the labels that confine a volume, each with the key that stands
// in for it on a node that lacks it.
var zoneKeys = [...]struct{ key, fallback string }{
	{corev1.LabelFailureDomainBetaZone, corev1.LabelTopologyZone},
	{corev1.LabelFailureDomainBetaRegion, corev1.LabelTopologyRegion},
	{corev1.LabelTopologyZone, corev1.LabelTopologyZone},
	{corev1.LabelTopologyRegion, corev1.LabelTopologyRegion},
}

// localProvisioners make each volume on one node's own disks.
var localProvisioners = []string{
	"rancher.io/local-path", "openebs.io/local", "local.csi.openebs.io", "zfs.csi.openebs.io",
	"topolvm.io", "microk8s.io/hostpath", "kubevirt.io.hostpath-provisioner",
}

// filterVolumes confines the pod to the nodes on which each of its claims has a volume, or gets one.
func (e *evaluation) filterVolumes() {
	if len(e.q.claims) == 0 {
		return
	}
	prospects := e.prospects(e.q)
	e.offers = e.offerVolumes(prospects)
	for i := range prospects {
		switch p := &prospects[i]; {
		case p.blocked != "":
			e.reject(e.all, func() Cause { return p.cause("%s", p.blocked) })
		case p.volume != nil:
			e.filterByVolume(p)
		case p.isOpen():
			e.filterByOffers(p)
			e.filterBySelectedNode(p)
		case p.storage != nil:
			e.filterByOffers(p)
			e.filterByFirstPod(p)
		}
	}
}

func (c podClaim) cause(format string, args ...any) Cause {
	rule := "claim " + c.name + ", " + fmt.Sprintf(format, args...)
	return Cause{Kind: Volume, Key: c.name, Rule: rule, Path: "spec.volumes"}
}

func (e *evaluation) filterByVolume(p *prospect) {
	v := p.volume
	if v.affinity != nil {
		e.reject(e.others(e.matching(v.affinity...)), func() Cause {
			return p.cause("whose volume %s needs %s", v.name, v.affinity)
		})
	}
	if p.isPerPod() {
		return // the scheduler reads no zone labels for an ephemeral volume
	}
	for i := range v.zones {
		e.reject(e.outsideZones(&v.zones[i]), func() Cause {
			return p.cause("whose volume %s is in %s", v.name, &v.zones[i])
		})
	}
}

// An offer is a free volume, and the nodes on which a claim would get it.
type offer struct {
	to     *prospect
	volume *volume
	nodes  nodeBits
}

// offerVolumes gives each claim in turn, on every node at once, the smallest volume that is left there.
func (e *evaluation) offerVolumes(prospects []prospect) (offers []offer) {
	left := map[*volume]nodeBits{}
	for i := range prospects {
		p, unserved := &prospects[i], e.copyOf(e.all)
		for _, v := range p.candidates {
			if left[v] == nil {
				left[v] = e.allowedBy(v.affinity)
			}
			nodes := e.copyOf(left[v])
			nodes.And(unserved)
			left[v].AndNot(nodes)
			unserved.AndNot(nodes)
			offers = append(offers, offer{p, v, nodes})
		}
	}
	return offers
}

// allowedBy returns the nodes that match one of the terms, or with no terms, all.
func (e *evaluation) allowedBy(terms selector.Terms) nodeBits {
	if terms == nil {
		return e.copyOf(e.all)
	}
	return e.matching(terms...)
}

// filterByOffers keeps the nodes on which a claim gets a free volume or a new one.
func (e *evaluation) filterByOffers(p *prospect) {
	served := e.newSet()
	if p.storage != nil {
		served = e.allowedBy(p.storage.topologies)
	}
	for _, o := range e.offers {
		if o.to == p {
			served.Or(o.nodes)
		}
	}
	e.reject(e.others(served), func() Cause {
		if p.storage == nil {
			return p.cause("which needs a free volume of storageClassName %q that the node can reach", p.className)
		}
		return p.cause("whose StorageClass %s has allowedTopologies %s", p.className, p.storage.topologies)
	})
}

func (e *evaluation) filterBySelectedNode(p *prospect) {
	if p.selectedNode != "" && p.storage != nil && p.storage.waits {
		e.requireOfNode(named(p.selectedNode), func() Cause {
			return p.cause("which is being provisioned for the node %s", p.selectedNode)
		})
	}
}

// filterByFirstPod keeps the nodes that reach the volume which an earlier pod had provisioned.
func (e *evaluation) filterByFirstPod(p *prospect) {
	first := p.binding.node
	var reach *selector.Requirement
	switch zone, zoned := e.label(e.lookup(first), corev1.LabelTopologyZone); {
	case slices.Contains(localProvisioners, p.storage.provisioner):
		reach = named(first)
	case zoned && !p.spansNodes():
		reach = &selector.Requirement{Key: corev1.LabelTopologyZone, Test: selector.OneOf, Values: []string{zone}}
	default:
		return
	}
	e.requireOfNode(reach, func() Cause {
		return p.cause("whose volume of class %s is made for the pod on %s, and needs %s", p.className, first, reach)
	})
}

// filterExclusiveClaims rejects every node if another pod mounts a ReadWriteOncePod claim.
func (e *evaluation) filterExclusiveClaims() {
	if e.q.nodeName != "" {
		return
	}
	for _, c := range e.q.claims {
		p := e.find(e.q, c)
		if !p.shared || p.claim == nil || !p.isExclusive() {
			continue
		}
		if nodes := e.nodesMounting(objectKey{e.q.namespace, c.name}); len(nodes) > 0 {
			e.reject(e.all, func() Cause {
				return c.cause("which is ReadWriteOncePod and in use by a pod on %s", nodes[0])
			})
		}
	}
}

// nodesMounting returns the nodes of the pods that mount a claim, sorted.
func (s *state) nodesMounting(claim objectKey) (nodes []string) {
	for n := range s.claimUsers.At(claim).All() {
		if s.present.Has(n) {
			nodes = append(nodes, s.name(n))
		}
	}
	slices.Sort(nodes)
	return nodes
}

// outsideZones returns the nodes that fail a volume's zone label. A node with
// no zone or region label at all passes.
func (e *evaluation) outsideZones(r *selector.Requirement) nodeBits {
	outside, zoned := e.failing(r), e.newSet()
	for _, zone := range zoneKeys {
		labelled := e.topologies.At(zone.key).nodes
		labelled.AddTo(zoned)
		if zone.key == r.Key {
			fallback := selector.Requirement{Key: zone.fallback, Test: selector.OneOf, Values: r.Values}
			outside.And(labelled.AddTo(e.failing(&fallback)))
		}
	}
	outside.And(zoned)
	return outside
}
