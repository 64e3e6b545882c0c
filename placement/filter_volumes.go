package placement

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/internal/selector"
)

type claim struct {
	volume    string // empty until bound
	unusable  string // why, if it is
	exclusive bool   // ReadWriteOncePod
}

type volume struct {
	affinity selector.Terms
	zones    selector.Selector // from the volume's zone and region labels
	csi      bool
}

// zoneKeys are the labels that confine a volume, each with the key that stands
// in for it on a node that lacks it.
var zoneKeys = [...]struct{ key, fallback string }{
	{corev1.LabelFailureDomainBetaZone, corev1.LabelTopologyZone},
	{corev1.LabelFailureDomainBetaRegion, corev1.LabelTopologyRegion},
	{corev1.LabelTopologyZone, corev1.LabelTopologyZone},
	{corev1.LabelTopologyRegion, corev1.LabelTopologyRegion},
}

func claimsOf(spec *corev1.PodSpec) (names []string) {
	for i := range spec.Volumes {
		if source := spec.Volumes[i].PersistentVolumeClaim; source != nil {
			names = append(names, source.ClaimName)
		}
	}
	return names
}

func claimOf(obj *corev1.PersistentVolumeClaim) claim {
	c := claim{volume: obj.Spec.VolumeName, exclusive: slices.Contains(obj.Spec.AccessModes, corev1.ReadWriteOncePod)}
	switch {
	case obj.Status.Phase == corev1.ClaimLost:
		c.unusable = "has lost its volume"
	case obj.DeletionTimestamp != nil:
		c.unusable = "is being deleted"
	}
	return c
}

func volumeOf(obj *corev1.PersistentVolume) (volume, error) {
	v := volume{csi: obj.Spec.CSI != nil}
	if obj.Spec.NodeAffinity != nil {
		terms, err := selector.ParseTerms(obj.Spec.NodeAffinity.Required)
		if err != nil {
			return v, selector.Within(err, "spec.nodeAffinity.required")
		}
		// The scheduler matches a volume against a node's labels alone.
		for _, term := range terms {
			v.affinity = append(v.affinity, slices.DeleteFunc(term, testsName))
		}
	}
	for _, zone := range zoneKeys {
		// A volume in several zones joins them with two underscores.
		if zones := strings.Split(obj.Labels[zone.key], "__"); !slices.Contains(zones, "") {
			v.zones = append(v.zones, selector.Requirement{Key: zone.key, Test: selector.OneOf, Values: zones})
		}
	}
	return v, nil
}

// filterVolumes confines the pod to the nodes that can reach its bound volumes.
func (e *evaluation) filterVolumes() {
	for _, name := range e.q.claims {
		describe := func(format string, args ...any) Cause {
			rule := "claim " + name + fmt.Sprintf(format, args...)
			return Cause{Kind: Volume, Key: name, Rule: rule, Path: "spec.volumes"}
		}
		c := e.claims.At(objectKey{e.q.namespace, name})
		if c.unusable != "" {
			e.reject(e.all, func() Cause { return describe(", which %s", c.unusable) })
			continue
		}
		v := e.volumes.At(c.volume)
		if v.affinity != nil {
			e.reject(e.others(e.matching(v.affinity...)), func() Cause {
				return describe(", whose volume %s needs %s", c.volume, v.affinity)
			})
		}
		for i := range v.zones {
			e.reject(e.outsideZones(&v.zones[i]), func() Cause {
				return describe(", whose volume %s is in %s", c.volume, &v.zones[i])
			})
		}
	}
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
