package hwfit

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/dynamic-resource-allocation/cel"
	"k8s.io/dynamic-resource-allocation/structured/internal"
	"k8s.io/dynamic-resource-allocation/structured/internal/allocatortesting"
	"k8s.io/dynamic-resource-allocation/structured/internal/incubating"

	"github.com/hwfit/hwfit/dra"
	"github.com/hwfit/hwfit/placement"
)

// defaults are the features that Kubernetes 1.37 has on. They select the allocator "incubating".
// FractionalCapacityRange is not among them: it also needs --min-compatibility-version=1.37.
var defaults = internal.Features{
	AdminAccess: true, PrioritizedList: true, PartitionableDevices: true, DeviceTaints: true,
	DeviceBindingAndStatus: true, ConsumableCapacity: true,
}

// A tap is the allocator that a case asks for, so that the case passes. On the side, it puts the case's input to
// placement and to an allocator with the default features.
type tap struct {
	*incubating.Allocator
	t        *testing.T
	compared *int

	allocated internal.AllocatedState
	classes   internal.DeviceClassLister
	slices    []*resourcev1.ResourceSlice
}

func TestInputsOfKubernetesTable(t *testing.T) {
	compared := 0
	newTap := func(
		ctx context.Context, features internal.Features, allocated internal.AllocatedState,
		classes internal.DeviceClassLister, slices []*resourcev1.ResourceSlice, cache *cel.Cache,
	) (internal.Allocator, error) {
		asked, err := incubating.NewAllocator(ctx, features, allocated, classes, slices, cache)
		return tap{asked, t, &compared, allocated, classes, storedSlices(slices)}, err
	}
	allocatortesting.TestAllocator(t, incubating.SupportedFeatures, newTap)
	allocatortesting.TestLexicographicalAllocator(t, incubating.SupportedFeatures, newTap)
	t.Logf("%d inputs were compared", compared)
	if compared < 200 {
		t.Error("too few inputs")
	}
}

func (a tap) Allocate(
	ctx context.Context, node *corev1.Node, claims []*resourcev1.ResourceClaim,
) ([]resourcev1.AllocationResult, error) {
	*a.compared++
	got, gotErr := a.hwfit(node, stored(claims))
	want, wantErr := a.kubernetes(node, stored(claims))
	switch {
	case got == unknown && slices.ContainsFunc(a.slices, hasListAttribute):
		a.t.Logf("not known, as only other feature gates allow the input: %v", gotErr)
	case got != want: // with -v, this follows the name of the case
		a.t.Errorf("a difference:\nhwfit:      %s (%v)\nKubernetes: %s (%v)", got, gotErr, want, wantErr)
	}
	return a.Allocator.Allocate(ctx, node, claims)
}

// stored returns a copy of some objects that has been through the API server's storage.
func stored[T any](objects []*T) (copies []*T) {
	text, err := json.Marshal(objects)
	if err := errors.Join(err, json.Unmarshal(text, &copies)); err != nil {
		panic(err)
	}
	return copies
}

// storedSlices also makes the names unique, as the table does not, and drops the compatibility groups, as the API
// server does by default.
func storedSlices(written []*resourcev1.ResourceSlice) []*resourcev1.ResourceSlice {
	copies := stored(written)
	for i, slice := range copies {
		slice.Name = fmt.Sprintf("%s-%03d", slice.Name, i)
		for _, device := range slice.Spec.Devices {
			for j := range device.ConsumesCounters {
				device.ConsumesCounters[j].CompatibilityGroups = nil
			}
		}
	}
	return copies
}

func hasListAttribute(slice *resourcev1.ResourceSlice) bool {
	for _, device := range slice.Spec.Devices {
		for _, a := range device.Attributes {
			if len(a.IntValues)+len(a.BoolValues)+len(a.StringValues)+len(a.VersionValues) > 0 {
				return true
			}
		}
	}
	return false
}

// The outcomes other than an allocation.
const (
	noFit   = "no fit"
	failed  = "an error"
	unknown = "not known"
)

func (a tap) kubernetes(node *corev1.Node, claims []*resourcev1.ResourceClaim) (outcome string, _ error) {
	ctx, cache := a.t.Context(), cel.NewCache(10, cel.Features{EnableConsumableCapacity: true})
	allocator, err := incubating.NewAllocator(ctx, defaults, a.allocated, a.classes, a.slices, cache)
	if err != nil {
		return failed, err
	}
	results, err := allocator.Allocate(ctx, node, claims)
	switch {
	// The scheduler turns down a pod whose class is missing before it calls the allocator.
	case errors.Is(err, internal.ErrFailedAllocationOnNode), apierrors.IsNotFound(err):
		return noFit, err
	case err != nil:
		return failed, err
	case len(results) < len(claims):
		return noFit, nil
	}
	return describe(results), nil
}

func (a tap) hwfit(node *corev1.Node, claims []*resourcev1.ResourceClaim) (outcome string, _ error) {
	classes, err := a.classes.List()
	if err != nil {
		return failed, err
	}
	objects := []runtime.Object{node, holder(a.allocated)}
	for _, class := range classes {
		objects = append(objects, class)
	}
	for _, slice := range a.slices {
		objects = append(objects, slice)
	}
	pod := &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "main"}}}}
	for i, claim := range claims {
		claim.Namespace, claim.Name = "", fmt.Sprint("claim-", i)
		objects = append(objects, claim)
		entry := corev1.PodResourceClaim{Name: claim.Name, ResourceClaimName: &claim.Name}
		pod.Spec.ResourceClaims = append(pod.Spec.ResourceClaims, entry)
	}
	return allocate(objects, pod, node.Name)
}

func allocate(objects []runtime.Object, pod *corev1.Pod, node string) (outcome string, _ error) {
	cluster, err := placement.NewCluster(objects...)
	if err != nil {
		return failed, err
	}
	cluster.SetSelectorCompiler(dra.Compile)
	cluster.SetComplete("DeviceClass", true)
	cluster.SetComplete("ResourceSlice", true)
	q, err := placement.Compile(pod)
	if err != nil {
		return failed, err
	}
	allocations, ok, err := cluster.Allocate(q, node)
	switch {
	case errors.Is(err, errors.ErrUnsupported):
		return unknown, err
	case err != nil:
		return failed, err
	case !ok:
		return noFit, nil
	}
	var results []resourcev1.AllocationResult
	for _, allocation := range allocations {
		results = append(results, allocation.AllocationResult)
	}
	return describe(results), nil
}

// holder returns a claim that has all that is allocated.
func holder(allocated internal.AllocatedState) *resourcev1.ResourceClaim {
	var results []resourcev1.DeviceRequestAllocationResult
	add := func(id internal.DeviceID, share *types.UID, consumed map[resourcev1.QualifiedName]resource.Quantity) {
		results = append(results, resourcev1.DeviceRequestAllocationResult{
			Driver: id.Driver.String(), Pool: id.Pool.String(), Device: id.Device.String(),
			ShareID: share, ConsumedCapacity: consumed,
		})
	}
	for id := range allocated.AllocatedDevices {
		add(id, nil, nil)
	}
	for id := range allocated.AllocatedSharedDeviceIDs {
		add(id.GetDeviceID(), internal.GenerateShareID(), nil)
	}
	for id, amounts := range allocated.AggregatedCapacity {
		consumed := map[resourcev1.QualifiedName]resource.Quantity{}
		for name, amount := range amounts {
			consumed[name] = *amount
		}
		add(id, internal.GenerateShareID(), consumed)
	}
	claim := &resourcev1.ResourceClaim{}
	claim.Name = "holder"
	claim.Status.Allocation = &resourcev1.AllocationResult{Devices: resourcev1.DeviceAllocationResult{Results: results}}
	return claim
}

func describe(allocations []resourcev1.AllocationResult) string {
	var text strings.Builder
	for _, allocation := range allocations {
		for _, r := range allocation.Devices.Results {
			admin, shared := r.AdminAccess != nil && *r.AdminAccess, r.ShareID != nil
			fmt.Fprintf(&text, "%s=%s/%s/%s admin=%t shared=%t ", r.Request, r.Driver, r.Pool, r.Device, admin, shared)
			for _, name := range slices.Sorted(maps.Keys(r.ConsumedCapacity)) {
				consumed := r.ConsumedCapacity[name]
				fmt.Fprintf(&text, "%s=%s ", name, &consumed)
			}
		}
		fmt.Fprintf(&text, "on %v; ", allocation.NodeSelector)
	}
	return text.String()
}
