package profile

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/hwfit/hwfit/internal/cow"
	"github.com/hwfit/hwfit/internal/decode"
	"github.com/hwfit/hwfit/internal/nilness"
)

// The kinds that tell what a pod claims.
const (
	claimKind    = "ResourceClaim"
	templateKind = "ResourceClaimTemplate"
	classKind    = "DeviceClass"
)

// A claimRef names an object of one of those kinds.
type claimRef struct{ kind, namespace, name string }

func (r claimRef) String() string { return r.kind + " " + qualified(r.namespace, r.name) }

// A claimSource is what a [Set] keeps of such an object.
type claimSource struct {
	requests []deviceRequest       // of a claim or a template
	names    []corev1.ResourceName // that a class may stand for
}

// A deviceRequest is met by any one of its alternatives.
type deviceRequest []deviceCount

// A deviceCount is a number of devices of one class.
type deviceCount struct {
	class string
	names []corev1.ResourceName // that its selectors hint at
	count int64                 // for all of a node's devices, the most that a claim can hold
	all   bool
}

// claimSources are copied in constant time, as a cluster has a claim for each pod with a device.
type claimSources struct {
	owner *cow.Owner
	byRef cow.Map[claimRef, *claimSource]
}

// fork returns an independent copy. It changes c.
func (c *claimSources) fork() claimSources {
	c.owner = nil
	return *c
}

// put stores a source, or removes what is stored if source is nil.
func (c *claimSources) put(ref claimRef, source *claimSource) {
	if c.owner == nil {
		c.owner = new(cow.Owner)
	}
	if source == nil {
		c.byRef.Delete(c.owner, ref)
		return
	}
	*c.byRef.Edit(c.owner, ref) = source
}

// claimRefOf reports false for an object that is no claim, template or class.
func (s *Set) claimRefOf(obj runtime.Object) (claimRef, bool) {
	meta, ok := obj.(metav1.Object)
	if !ok || nilness.IsNil(obj) {
		return claimRef{}, false
	}
	var kind string
	switch obj := obj.(type) {
	case *resourcev1.ResourceClaim:
		kind = claimKind
	case *resourcev1.ResourceClaimTemplate:
		kind = templateKind
	case *resourcev1.DeviceClass:
		kind = classKind
	case *unstructured.Unstructured:
		if gvk := obj.GroupVersionKind(); gvk.Group == resourcev1.GroupName {
			kind = gvk.Kind
		}
	}
	if kind == classKind {
		return claimRef{kind: kind, name: meta.GetName()}, true
	}
	namespace := cmp.Or(meta.GetNamespace(), s.options.Namespace, metav1.NamespaceDefault)
	return claimRef{kind, namespace, meta.GetName()}, kind == claimKind || kind == templateKind
}

// putClaimSource stores what obj says, or forgets ref if obj is nil or malformed.
func (s *Set) putClaimSource(ref claimRef, obj runtime.Object) error {
	source, err := readClaimSource(ref.kind, obj)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.claims.put(ref, source)
	return err
}

// claimSource returns nil for an object that was not supplied.
func (s *Set) claimSource(ref claimRef) *claimSource {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.claims.byRef.At(ref)
}

func readClaimSource(kind string, obj runtime.Object) (*claimSource, error) {
	switch obj := obj.(type) {
	case *resourcev1.ResourceClaim:
		return &claimSource{requests: each(obj.Spec.Devices.Requests, readRequest)}, nil
	case *resourcev1.ResourceClaimTemplate:
		return &claimSource{requests: each(obj.Spec.Spec.Devices.Requests, readRequest)}, nil
	case *resourcev1.DeviceClass:
		names := namesIn(obj.Spec.Selectors)
		if extended := obj.Spec.ExtendedResourceName; extended != nil {
			names = slices.Insert(names, 0, corev1.ResourceName(*extended))
		}
		return &claimSource{names: names}, nil
	case *unstructured.Unstructured:
		typed := map[string]runtime.Object{
			claimKind:    new(resourcev1.ResourceClaim),
			templateKind: new(resourcev1.ResourceClaimTemplate),
			classKind:    new(resourcev1.DeviceClass),
		}[kind]
		if errs := decode.Value(obj.Object, typed, nil); len(errs) > 0 {
			return nil, errs.ToAggregate()
		}
		return readClaimSource(kind, typed)
	}
	return nil, nil
}

func readRequest(r resourcev1.DeviceRequest) deviceRequest {
	alternatives := r.FirstAvailable
	if e := r.Exactly; e != nil {
		alternatives = []resourcev1.DeviceSubRequest{{
			DeviceClassName: e.DeviceClassName, Selectors: e.Selectors,
			AllocationMode: e.AllocationMode, Count: e.Count,
		}}
	}
	return each(alternatives, func(a resourcev1.DeviceSubRequest) deviceCount {
		d := deviceCount{class: a.DeviceClassName, names: namesIn(a.Selectors), count: max(a.Count, 1)}
		if a.AllocationMode == resourcev1.DeviceAllocationModeAll {
			d.count, d.all = resourcev1.AllocationResultsMaxSize, true
		}
		return d
	})
}

var (
	// quotedDomain matches a driver's name in a selector, as in device.driver == "gpu.amd.com".
	quotedDomain = regexp.MustCompile(`["']([a-z0-9-]+(?:\.[a-z0-9-]+)+)["']`)
	// selectsMIG matches how NVIDIA's class of slices differs from that of whole devices.
	selectsMIG = regexp.MustCompile(`type["'\]]*\s*==\s*["']mig["']`)
)

// namesIn returns the resource names that the drivers in some selectors suggest.
func namesIn(selectors []resourcev1.DeviceSelector) (names []corev1.ResourceName) {
	for _, selector := range selectors {
		if selector.CEL == nil {
			continue
		}
		if selectsMIG.MatchString(selector.CEL.Expression) {
			names = slices.Insert(names, 0, resourceOf("mig.nvidia.com"))
		}
		for _, match := range quotedDomain.FindAllStringSubmatch(selector.CEL.Expression, -1) {
			names = append(names, resourceOf(match[1]))
		}
	}
	return names
}

// resourceOf returns the name that a device plugin would give the devices of a
// driver or of its class: nvidia.com/gpu for gpu.nvidia.com and vfio.gpu.nvidia.com.
// It is empty for a name that is no driver's.
func resourceOf(driver string) corev1.ResourceName {
	switch driver {
	case "mig.nvidia.com":
		return anyMIGSlice
	case "neuron.aws.com":
		return "aws.amazon.com/neuron"
	}
	labels := strings.Split(driver, ".")
	n := len(labels)
	if n < 3 {
		return ""
	}
	return corev1.ResourceName(labels[n-2] + "." + labels[n-1] + "/" + labels[n-3])
}

// anyMIGSlice stands for a slice of any size, which only the allocation settles.
const anyMIGSlice = "nvidia.com/mig-*"
