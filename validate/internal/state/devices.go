package state

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hwfit/hwfit/accel"
	"github.com/hwfit/hwfit/dra"
	"github.com/hwfit/hwfit/internal/kinds"
	"github.com/hwfit/hwfit/internal/resources"
	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/validate/internal/fleet"
	"github.com/hwfit/hwfit/validate/internal/live"
	"github.com/hwfit/hwfit/validate/internal/podspec"
)

// IsAboutDevices reports whether the object is of a kind of dynamic resource allocation.
func (id ID) IsAboutDevices() bool { return id.Row != nil && id.Row.Group == resourcev1.GroupName }

// noteDeviceKinds tells the cluster of the kinds that were supplied, be it by an empty list.
func (v *View) noteDeviceKinds() {
	for _, kind := range [...]*kinds.Kind{
		kinds.DeviceClass, kinds.ResourceSlice, kinds.ResourceClaim, kinds.ResourceClaimTemplate,
	} {
		if v.KnowsAll(kind.Kind) {
			v.Cluster.SetComplete(kind.Kind, true)
		}
	}
}

func holdsDevices(pod *corev1.Pod) bool {
	hasClaim := len(pod.Spec.ResourceClaims) > 0 || pod.Status.ExtendedResourceClaimStatus != nil
	return hasClaim && pod.Spec.NodeName != "" && !resources.IsFinished(pod)
}

// PodsHoldDevices reports whether the cluster has been seen to run a pod with a resource claim.
func (v *View) PodsHoldDevices() bool { return v.supplied.holders }

// inventory remembers the devices of each class that has been asked for.
type inventory struct {
	mu      sync.Mutex
	byClass map[string]*fleet.Inventory
}

// Inventory returns how the drivers describe all their devices.
func (v *View) Inventory() *fleet.Inventory { return v.InventoryOf("") }

// InventoryOf returns how they describe those of a class, or all if there is no such class.
// The first call for a class takes a pass over every device.
func (v *View) InventoryOf(class string) *fleet.Inventory {
	v.inventory.mu.Lock()
	defer v.inventory.mu.Unlock()
	if v.inventory.byClass == nil {
		v.inventory.byClass = map[string]*fleet.Inventory{}
	}
	if v.inventory.byClass[class] == nil {
		v.inventory.byClass[class] = fleet.NewInventory(v.Cluster, selectedBy(v.Policies.DeviceClass(class)))
	}
	return v.inventory.byClass[class]
}

// selectedBy returns the test of a class, which may be nil. It passes over a selector that does not compile.
func selectedBy(class *resourcev1.DeviceClassSpec) func(*placement.Device) bool {
	var selectors []dra.Selector
	for _, written := range cmp.Or(class, new(resourcev1.DeviceClassSpec)).Selectors {
		if written.CEL == nil {
			continue
		}
		if selector, err := dra.Compile(written.CEL.Expression); err == nil {
			selectors = append(selectors, selector)
		}
	}
	return func(device *placement.Device) bool {
		return !slices.ContainsFunc(selectors, func(selector dra.Selector) bool {
			matches, _ := selector.Matches(device.Driver, &device.Device) // one that fails selects nothing
			return !matches
		})
	}
}

// ValidateDevices returns what the API server would refuse in a claim, a template, a class or a taint rule.
func (v *View) ValidateDevices(obj runtime.Object) field.ErrorList {
	return v.Policies.ValidateDevices(obj, func(expression string) error {
		_, err := dra.Compile(expression)
		return err
	})
}

// addDevices is [View.Add] for such an object. One that is refused changes nothing.
func (v *View) addDevices(id ID, obj runtime.Object, hasUnknownFields bool) error {
	if hasUnknownFields { // what seems to be missing is likely among those
		v.refuse(id)
		return nil
	}
	errs := v.ValidateDevices(obj)
	for _, err := range errs {
		err.Field = kinds.WrittenPath(id.APIVersion, err.Field)
	}
	if len(errs) > 0 {
		v.refuse(id)
		return errs.ToAggregate()
	}
	return v.applyDevices(obj)
}

func (v *View) applyDevices(obj runtime.Object) error {
	// One of these among the checked objects says nothing of the cluster's own. Slices are all that there is to go by.
	kind := kinds.Of(obj)
	v.Cluster.SetComplete(kind.Kind, kind == kinds.ResourceSlice || v.KnowsAll(kind.Kind))
	if err := v.Cluster.Apply(obj); err != nil {
		return err
	}
	return v.Policies.Set(obj)
}

// AddTemplate gives this view alone a valid ResourceClaimTemplate that a controller makes.
func (v *View) AddTemplate(template *resourcev1.ResourceClaimTemplate) error {
	v.makePrivate()
	return v.applyDevices(template)
}

func (v *View) refuse(id ID) {
	if id.IsAboutDevices() {
		v.refused = append(v.refused, id.Key())
	}
}

// IsRefused reports whether a pod's claim names one of the checked objects, which the API server does not let exist.
func (v *View) IsRefused(namespace string, claim corev1.PodResourceClaim) bool {
	kind, name := ClaimSource(claim)
	return slices.Contains(v.refused, live.Key{Kind: kind, Namespace: namespace, Name: name}) &&
		v.Policies.DeviceClaim(namespace, claim) == nil
}

// ClaimSource returns the kind and the name of the object that a pod's claim names.
func ClaimSource(claim corev1.PodResourceClaim) (kind, name string) {
	switch {
	case claim.ResourceClaimName != nil:
		return kinds.ResourceClaim.Kind, *claim.ResourceClaimName
	case claim.ResourceClaimTemplateName != nil:
		return kinds.ResourceClaimTemplate.Kind, *claim.ResourceClaimTemplateName
	}
	return "", ""
}

// IsAcceleratorClass reports whether the devices of a DeviceClass are accelerators. It goes by
// the class's name, by the resource that it serves, and by the driver that its selectors name.
func (v *View) IsAcceleratorClass(name string) bool {
	if kind := v.Catalog.DeviceClass(name).Kind; kind != accel.Other {
		return kind != accel.Network
	}
	class := v.Policies.DeviceClass(name)
	if class == nil {
		return false
	}
	if served := class.ExtendedResourceName; served != nil && v.Catalog.IsAccelerator(corev1.ResourceName(*served)) {
		return true
	}
	isDriver := func(word string) bool { return strings.Contains(word, ".") && v.Catalog.DeviceClass(word).IsDevice() }
	return slices.ContainsFunc(class.Selectors, func(selector resourcev1.DeviceSelector) bool {
		return selector.CEL != nil && slices.ContainsFunc(podspec.Literals(selector.CEL.Expression), isDriver)
	})
}
