package admission

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/hwfit/hwfit/internal/text"
)

// A layer holds objects by namespace and name, and hides those of the layer below. It is safe for concurrent use.
type layer[T any] struct {
	mu         sync.RWMutex
	namespaces map[string]map[string]*T
	below      *layer[T]
}

func (l *layer[T]) update(namespace, name string, value *T, keep bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	byName := l.namespaces[namespace]
	put(&byName, name, value, keep)
	put(&l.namespaces, namespace, byName, len(byName) > 0)
}

func (l *layer[T]) find(namespace, name string) *T {
	l.mu.RLock()
	defer l.mu.RUnlock()
	if value := l.namespaces[namespace][name]; value != nil || l.below == nil {
		return value
	}
	return l.below.find(namespace, name)
}

// names returns those of a namespace, sorted.
func (l *layer[T]) names(namespace string) (names []string) {
	if l.below != nil {
		names = l.below.names(namespace)
	}
	l.mu.RLock()
	defer l.mu.RUnlock()
	names = slices.AppendSeq(names, maps.Keys(l.namespaces[namespace]))
	slices.Sort(names)
	return slices.Compact(names)
}

// deviceObjects are what pods ask for devices through. None keeps its opaque configuration.
type deviceObjects struct {
	classes   layer[resourcev1.DeviceClass]
	templates layer[resourcev1.DeviceClaim]
	claims    layer[resourcev1.DeviceClaim]

	adminAccess layer[bool] // by the name of the namespace
}

// above returns an empty layer over each of those of d.
func (d *deviceObjects) above() deviceObjects {
	return deviceObjects{
		classes:   layer[resourcev1.DeviceClass]{below: &d.classes},
		templates: layer[resourcev1.DeviceClaim]{below: &d.templates},
		claims:    layer[resourcev1.DeviceClaim]{below: &d.claims},

		adminAccess: layer[bool]{below: &d.adminAccess},
	}
}

func (d *deviceObjects) update(obj runtime.Object, keep bool) {
	switch o := obj.(type) {
	case *corev1.Namespace:
		allows := o.Labels[resourcev1.DRAAdminNamespaceLabelKey] == "true"
		d.adminAccess.update(metav1.NamespaceNone, o.Name, &allows, keep)
	case *resourcev1.DeviceClass:
		class := new(resourcev1.DeviceClass)
		class.Name, class.CreationTimestamp = o.Name, o.CreationTimestamp
		class.Spec.Selectors, class.Spec.ExtendedResourceName = o.Spec.Selectors, o.Spec.ExtendedResourceName
		d.classes.update(metav1.NamespaceNone, o.Name, class.DeepCopy(), keep)
	case *resourcev1.ResourceClaimTemplate:
		d.templates.update(orDefault(o.Namespace), o.Name, defaultedClaim(&o.Spec.Spec.Devices), keep)
	case *resourcev1.ResourceClaim:
		d.claims.update(orDefault(o.Namespace), o.Name, defaultedClaim(&o.Spec.Devices), keep)
	}
}

// defaultedClaim returns a copy of the requests and constraints of a claim, with the API server's defaults.
func defaultedClaim(written *resourcev1.DeviceClaim) *resourcev1.DeviceClaim {
	claim := (&resourcev1.DeviceClaim{Requests: written.Requests, Constraints: written.Constraints}).DeepCopy()
	for _, request := range claim.Requests {
		if r := request.Exactly; r != nil {
			defaultRequest(&r.AllocationMode, &r.Count, r.Tolerations)
		}
		for i := range request.FirstAvailable {
			r := &request.FirstAvailable[i]
			defaultRequest(&r.AllocationMode, &r.Count, r.Tolerations)
		}
	}
	return claim
}

func defaultRequest(mode *resourcev1.DeviceAllocationMode, count *int64, tolerations []resourcev1.DeviceToleration) {
	if *mode == "" {
		*mode = resourcev1.DeviceAllocationModeExactCount
	}
	if *mode == resourcev1.DeviceAllocationModeExactCount && *count == 0 {
		*count = 1
	}
	for i := range tolerations {
		if tolerations[i].Operator == "" {
			tolerations[i].Operator = resourcev1.DeviceTolerationOpEqual
		}
	}
}

// DeviceClaim returns what one of a pod's claims asks for, with the API server's defaults. It
// returns nil if the ResourceClaim or the template that it names is not known. The result must not be changed.
func (p *Policies) DeviceClaim(namespace string, claim corev1.PodResourceClaim) *resourcev1.DeviceClaim {
	switch {
	case claim.ResourceClaimName != nil:
		return p.devices.claims.find(orDefault(namespace), *claim.ResourceClaimName)
	case claim.ResourceClaimTemplateName != nil:
		return p.devices.templates.find(orDefault(namespace), *claim.ResourceClaimTemplateName)
	}
	return nil
}

// DeviceClass returns the selectors and the extended resource of a class, or nil. The result must not be changed.
func (p *Policies) DeviceClass(name string) *resourcev1.DeviceClassSpec {
	if class := p.devices.classes.find(metav1.NamespaceNone, name); class != nil {
		return &class.Spec
	}
	return nil
}

// extendedResourceOf returns the name under which a class serves its devices besides the implicit one, or "".
func (p *Policies) extendedResourceOf(class string) corev1.ResourceName {
	if spec := p.DeviceClass(class); spec != nil && spec.ExtendedResourceName != nil {
		return corev1.ResourceName(*spec.ExtendedResourceName)
	}
	return ""
}

// ClassServing returns the DeviceClass that serves an extended resource, or "". Of
// several it is the newest, and then the first by name.
func (p *Policies) ClassServing(name corev1.ResourceName) string {
	if class, ok := strings.CutPrefix(string(name), resourcev1.ResourceDeviceClassPrefix); ok {
		return class
	}
	var best string
	var created time.Time
	for _, className := range p.DeviceClassNames() {
		class := p.devices.classes.find(metav1.NamespaceNone, className)
		serves := class != nil && p.extendedResourceOf(className) == name
		if serves && (best == "" || class.CreationTimestamp.After(created)) {
			best, created = className, class.CreationTimestamp.Time
		}
	}
	return best
}

// refusesAdminAccess reports whether a namespace is known, and is not labelled for claims with admin access.
func (p *Policies) refusesAdminAccess(namespace string) bool {
	allows := p.devices.adminAccess.find(metav1.NamespaceNone, orDefault(namespace))
	return allows != nil && !*allows
}

// DeviceClassNames returns the names of the DeviceClasses, sorted.
func (p *Policies) DeviceClassNames() []string { return p.devices.classes.names(metav1.NamespaceNone) }

// ClaimTemplateNames returns the names of the ResourceClaimTemplates of a namespace, sorted.
func (p *Policies) ClaimTemplateNames(namespace string) []string {
	return p.devices.templates.names(orDefault(namespace))
}

// ResourceClaimNames returns the names of the ResourceClaims of a namespace, sorted.
func (p *Policies) ResourceClaimNames(namespace string) []string {
	return p.devices.claims.names(orDefault(namespace))
}

// ClaimTemplateNamespaces returns the namespaces that have a ResourceClaimTemplate of a name, sorted.
func (p *Policies) ClaimTemplateNamespaces(name string) (namespaces []string) {
	for l := &p.devices.templates; l != nil; l = l.below {
		l.mu.RLock()
		for namespace, byName := range l.namespaces {
			if byName[name] != nil {
				namespaces = append(namespaces, namespace)
			}
		}
		l.mu.RUnlock()
	}
	return text.Distinct(namespaces)
}
