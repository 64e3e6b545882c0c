package podspec

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/accel"
	"github.com/hwfit/hwfit/internal/accelname"
	"github.com/hwfit/hwfit/validate/internal/spelling"
)

// A Catalog says what a pod's resources, tolerations and labels mean in terms
// of accelerators. The zero value is the default catalog.
type Catalog struct{ *accel.Catalog }

// IsDevice reports whether a resource is an accelerator, or a slice of one.
func (c Catalog) IsDevice(name corev1.ResourceName) bool { return c.Resource(name).IsDevice() }

// IsSlice reports whether a resource is a MIG slice or a partition.
func (c Catalog) IsSlice(name corev1.ResourceName) bool { return c.Resource(name).Kind == accel.Slice }

// IsAccelerator is IsDevice, and also takes in amounts such as GPU memory, and
// the names that an administrator or a passthrough plugin gives to GPUs.
func (c Catalog) IsAccelerator(name corev1.ResourceName) bool {
	switch c.Resource(name).Kind {
	case accel.Network:
		return false
	case accel.Other:
		return accelname.Guess(name) != accel.Other
	}
	return true
}

// DeviceOf returns the resource by which a pod asks for a vendor's accelerator, or "" if it has no one name.
func (c Catalog) DeviceOf(vendor accel.Vendor) corev1.ResourceName {
	selection, _ := c.Select(accel.Need{Vendor: vendor}, nil) // with an error, it names none
	return selection.Resource
}

// A Request is the accelerators that a pod asks for.
type Request struct {
	Device corev1.ResourceName // the first by name; empty if it asks for none
	Count  int64               // of Device, in the container that asks for the most
	Any    bool                // it asks for a device, a part of one, or a resource claim
}

// Request returns the accelerators that a pod asks for.
func (c Catalog) Request(pod *corev1.Pod) Request {
	r := Request{Any: len(pod.Spec.ResourceClaims) > 0}
	for container := range Containers(pod) {
		for name := range container.ResourceNames {
			if !c.IsAccelerator(name) {
				continue
			}
			n := container.Request(name) / Unit
			r.Any = r.Any || n > 0
			comesFirst := r.Device == "" || name < r.Device || name == r.Device && n > r.Count
			if n > 0 && comesFirst && c.IsDevice(name) {
				r.Device, r.Count = name, n
			}
		}
	}
	return r
}

// A Meaning is what a requirement says of accelerators.
type Meaning struct {
	accel.Label
	Known bool // the key is one of a dialect
}

// Meaning reads a requirement's key and values.
func (c Catalog) Meaning(r Requirement) Meaning {
	var m Meaning
	m.Label, m.Known = c.Label(r.Key, "")
	if r.Operator != corev1.NodeSelectorOpIn && r.Operator != corev1.NodeSelectorOpNotIn {
		return m
	}
	isOwnKey := !m.Known && r.Key != corev1.LabelHostname
	mayNameModel := isOwnKey || m.Role == accel.RoleModel || m.Role == accel.RoleArchitecture
	for i, value := range r.Values {
		l, _ := c.Label(r.Key, value)
		if len(l.Models) == 0 && mayNameModel {
			for _, model := range c.Lookup(value) {
				l.Models = append(l.Models, model.ID)
				l.Vendor = model.Vendor
			}
		}
		if i > 0 && l.Vendor != m.Vendor {
			l.Vendor = ""
		}
		m.Vendor, m.Sharing, m.Slice = l.Vendor, l.Sharing, l.Slice
		m.Models = append(m.Models, l.Models...)
	}
	return m
}

// ChoosesHardware reports whether a requirement asks for more than a vendor.
func (c Catalog) ChoosesHardware(r Requirement) bool {
	m := c.Meaning(r)
	if len(m.Models) > 0 {
		return true
	}
	saysMore := func(value string) bool {
		isVendor := strings.TrimSuffix(spelling.Fold(value), "gpu") == string(m.Vendor)
		return !isVendor && !IsFlag(value) || IsInteger(value)
	}
	return r.NeedsKey() && m.Vendor != "" && c.NamesHardware(r.Key) && slices.ContainsFunc(r.Values, saysMore)
}

// NamesHardware reports whether a label key tells one accelerator from another.
func (c Catalog) NamesHardware(key string) bool {
	switch l, _ := c.Label(key, ""); l.Role {
	case accel.RoleModel, accel.RoleMemory, accel.RoleArchitecture, accel.RoleSlice:
		return true
	}
	return false
}

// Vendor returns the vendor whose nodes alone can meet a requirement, or "".
func (c Catalog) Vendor(r Requirement) accel.Vendor {
	l, known := c.Label(r.Key, "")
	if !known || !r.NeedsKey() || r.Operator == corev1.NodeSelectorOpLt {
		return ""
	}
	allowsNone := slices.Contains(r.Values, "false") || slices.Contains(r.Values, "0") && !r.Compares()
	switch {
	case allowsNone:
		return ""
	case l.Vendor != "":
		return l.Vendor
	}
	return c.Meaning(r).Vendor
}

// GPURequirement returns the requirement that keeps a pod to GPU nodes.
func (c Catalog) GPURequirement(pod *corev1.Pod) (Requirement, bool) {
	return Binding(pod, func(r Requirement) bool { return c.Vendor(r) != "" })
}
