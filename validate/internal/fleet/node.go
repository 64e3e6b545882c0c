package fleet

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unique"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/hwfit/hwfit/accel"
	"github.com/hwfit/hwfit/internal/nodepool"
	"github.com/hwfit/hwfit/internal/text"
	"github.com/hwfit/hwfit/validate/internal/podspec"
)

// A Node is what messages and fixes need to know of one. It is immutable.
type Node struct {
	*corev1.Node // a private copy, of the fields that are read

	Device accel.Device
	Offers map[corev1.ResourceName]int64 // allocatable, in thousandths
	GPUs   []corev1.ResourceName         // the devices among Offers, sorted
	IsGPU  bool                          // anything marks it as an accelerator node
	Pool   string                        // a text that the nodes of one pool share
	Shape  Shape

	catalog     podspec.Catalog
	platform    string
	hasExtender bool  // a scheduler extender, such as HAMi, hands out its GPUs
	plain       bool  // it is for pods that need no GPU
	slots       int64 // the pods that it takes
}

// A Shape is the same for nodes that have the same resources, accelerator,
// taints, pool, zone and label keys.
type Shape = unique.Handle[string]

// NewNode describes a node, and keeps no pointer into it.
func NewNode(in *corev1.Node, catalog podspec.Catalog) *Node {
	n := &Node{
		Node:     copyOf(in),
		Device:   catalog.Identify(in),
		Offers:   map[corev1.ResourceName]int64{},
		catalog:  catalog,
		platform: platformOf(in),
	}
	for name, q := range n.Status.Allocatable {
		if amount := podspec.Milli(q); amount > 0 {
			n.Offers[name] = amount
			if catalog.IsDevice(name) {
				n.GPUs = append(n.GPUs, name)
			}
		}
	}
	slices.Sort(n.GPUs)
	n.IsGPU = len(n.GPUs) > 0 || n.showsGPUs(catalog.HintsAtGPUs)
	n.Pool = n.findPool()
	n.Shape = n.findShape()
	isAnnotated := func(key string) bool { return in.Annotations[key] != "" }
	n.hasExtender = slices.ContainsFunc(accel.AnnotationKeys(), isAnnotated)
	n.plain = !n.IsGPU && !slices.ContainsFunc(n.Spec.Taints, podspec.IsSystem)
	n.slots = n.Offers[corev1.ResourcePods] / podspec.Unit
	return n
}

func copyOf(in *corev1.Node) *corev1.Node {
	out := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: in.Name, Labels: maps.Clone(in.Labels)},
		Spec:       corev1.NodeSpec{Unschedulable: in.Spec.Unschedulable},
		Status: corev1.NodeStatus{
			Capacity:         in.Status.Capacity.DeepCopy(),
			Allocatable:      in.Status.Allocatable.DeepCopy(),
			DeclaredFeatures: slices.Clone(in.Status.DeclaredFeatures),
		},
	}
	for key, value := range in.Annotations {
		if podspec.Domain(key) == "hwfit.io" || slices.Contains(accel.AnnotationKeys(), key) {
			metav1.SetMetaDataAnnotation(&out.ObjectMeta, key, value)
		}
	}
	for _, t := range in.Spec.Taints {
		out.Spec.Taints = append(out.Spec.Taints, corev1.Taint{Key: t.Key, Value: t.Value, Effect: t.Effect})
	}
	if len(out.Status.Allocatable) == 0 {
		out.Status.Allocatable = out.Status.Capacity
	}
	return out
}

func (n *Node) findPool() string {
	if key, name := nodepool.Label(n.Node); key != "" {
		return key + "=" + name
	}
	return string(n.Device.Vendor) + " " + n.Model() + " " + strconv.Quote(n.Labels[corev1.LabelInstanceTypeStable])
}

func (n *Node) findShape() Shape {
	traits := slices.AppendSeq(make([]string, 0, len(n.Labels)+len(n.Offers)+1), maps.Keys(n.Labels))
	for name, amount := range n.Offers {
		traits = append(traits, string(name)+"="+strconv.FormatInt(amount, 10))
	}
	for name := range n.Status.Capacity {
		if n.catalog.IsDevice(name) {
			traits = append(traits, string(name)+"<"+strconv.FormatInt(n.Capacity(name), 10))
		}
	}
	return unique.Make(fmt.Sprintln(text.Distinct(traits), n.Device, n.Spec.Taints, n.Pool, n.ModelLabel(), n.Zone()))
}

// Equal reports whether two nodes are the same to a check.
func (n *Node) Equal(other *Node) bool {
	return n.platform == other.platform && reflect.DeepEqual(n.Device, other.Device) &&
		equality.Semantic.DeepEqual(n.Node, other.Node)
}

// Capacity returns what the node has of a resource, allocatable or not, in thousandths.
func (n *Node) Capacity(name corev1.ResourceName) int64 {
	return podspec.Milli(n.Status.Capacity[name])
}

// Zone returns the node's zone, or "".
func (n *Node) Zone() string {
	return cmp.Or(n.Labels[corev1.LabelTopologyZone], n.Labels[corev1.LabelFailureDomainBetaZone])
}

// HasLabel reports whether the node has a label key.
func (n *Node) HasLabel(key string) bool { return labels.Set(n.Labels).Has(key) }

// Model names the node's accelerator, or is empty if its labels do not.
func (n *Node) Model() string {
	return cmp.Or(n.Device.Model, strings.Join(n.Device.Candidates, " or "), n.Device.Product)
}

// ModelLabel returns the label that names the node's accelerator, or "".
func (n *Node) ModelLabel() string {
	if value, ok := n.Labels[n.Device.Key]; ok {
		return n.Device.Key + "=" + value
	}
	return ""
}

// MayBe reports whether the node's accelerator may be one of some models.
func (n *Node) MayBe(models []string) bool {
	listed := func(id string) bool { return slices.Contains(models, id) }
	if n.Device.Status == accel.Ambiguous {
		return slices.ContainsFunc(n.Device.Candidates, listed)
	}
	return listed(n.Device.Model)
}

// HasMemory reports whether the node's accelerator has the memory that a label
// value names. It allows for drivers, which report less than the nominal size.
func (n *Node) HasMemory(value string) bool {
	mib, ok := podspec.Mebibytes(value)
	return ok && math.Abs(float64(mib-int64(n.Device.MemoryMiB))) <= float64(mib)/14
}

// Shares reports whether one unit of a device on this node is less than a whole one.
func (n *Node) Shares(name corev1.ResourceName) bool {
	switch n.Device.Sharing {
	case accel.TimeSliced, accel.MPS:
		// Where shares have a name of their own, the plain name means whole GPUs.
		return !slices.Contains(n.GPUs, name+".shared")
	case accel.MIG:
		return n.catalog.IsSlice(name) || !slices.ContainsFunc(n.GPUs, n.catalog.IsSlice)
	}
	return false
}

// Hardware describes one unit of a device on this node: "a100-80gb-sxm, mig 1g.10gb".
func (n *Node) Hardware(name corev1.ResourceName) string {
	model := n.Model()
	if model == "" || n.catalog.IsSlice(name) || !n.Shares(name) {
		return model
	}
	return model + ", " + strings.Join(append([]string{string(n.Device.Sharing)}, n.Device.Slices...), " ")
}

// UnitText says what one unit is on a node that shares or splits its devices.
func (n *Node) UnitText() string {
	switch {
	case n.HasPlainSlices():
		return strings.TrimSpace("a MIG slice " + strings.Join(n.Device.Slices, " or "))
	case n.Device.Sharing == accel.MPS:
		return "an MPS share of a GPU"
	}
	return "a time slice of a shared GPU"
}

// HasPlainSlices reports whether the node has MIG slices that are not shared further.
func (n *Node) HasPlainSlices() bool { return n.Device.Sharing == accel.MIG && n.Device.Replicas < 2 }

// platformOf recognises "gke", "eks" or "aks" from a node, or returns "".
func platformOf(n *corev1.Node) string {
	has := func(keys ...string) bool {
		return slices.ContainsFunc(keys, func(key string) bool { return n.Labels[key] != "" })
	}
	switch version := n.Status.NodeInfo.KubeletVersion; {
	case has("cloud.google.com/gke-nodepool"), strings.Contains(version, "-gke."):
		return "gke"
	case has("eks.amazonaws.com/nodegroup", "eks.amazonaws.com/compute-type", "alpha.eksctl.io/cluster-name"),
		strings.Contains(version, "-eks-"):
		return "eks"
	case has("kubernetes.azure.com/cluster", "kubernetes.azure.com/agentpool"):
		return "aks"
	}
	return ""
}
