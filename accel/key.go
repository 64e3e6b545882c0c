package accel

import (
	"slices"
	"strings"
)

// A Role is what the value of a label says about a node's accelerators.
type Role string

// The roles of label keys.
const (
	RoleModel        Role = "model"
	RoleVendor       Role = "vendor"
	RoleMemory       Role = "memory" // of one device
	RoleCount        Role = "count"
	RoleArchitecture Role = "architecture"
	RoleReplicas     Role = "replicas" // shares of one device
	RoleSharing      Role = "sharing"  // that devices are shared or split
	RoleSlice        Role = "slice"    // the MIG profile or partition mode
	RolePresent      Role = "present"  // only that the vendor's hardware is there

	roleSliceMemory  Role = "slice-memory"
	roleComputeUnits Role = "compute-units"
	roleComputeMajor Role = "compute-major"
	roleComputeMinor Role = "compute-minor"
)

// A Key is one row of the table of dialects: a label key, and how to read it.
type Key struct {
	Dialect string
	// Name is the label key. In a key that is only read, the part after the slash
	// may hold one * for any text, or one {} for the value, where the label's own
	// value counts the devices that have it.
	Name   string
	Role   Role
	Vendor Vendor // if the key is only ever set for one

	// Form says how the value is written.
	//
	// For RoleModel: "" is one of Values or else a name, read by its parts; "typed"
	// is free text that may hold a name; "id" is a PCI id; and "listed" means nothing
	// unless it is one of Values.
	//
	// For RoleMemory: "" is MiB, "MiB" the same with that unit, "G" and "gb" are GiB
	// with that unit, and "thousands" is MiB/1000. A unit in the value always wins.
	//
	// For RoleSharing and RoleSlice it is the [Sharing] that the label stands for.
	Form string
	// Values names the vocabulary in [Model.Values] that the key draws on; "typed" is
	// each model's ID and first stem, with and without its vendor. For RoleSharing it
	// lists the values that count, between commas; empty means any.
	Values string

	Write  bool // [Catalog.Labels] writes it
	Select bool // [Catalog.Select] uses it
}

const (
	formTyped  = "typed"
	formID     = "id"
	formListed = "listed"

	dialectGFD  = "gfd"
	dialectHand = "hand-written"
)

// platforms are the dialects of clouds. No node is in two.
var platforms = []string{"gke", "karpenter", "eks-auto", "eks-node-group", "aks", "coreweave", "ack", "doks"}

// optIn are the dialects that a need selects only if it names them.
var optIn = []string{dialectHand, "cluster-api"}

// A key is a Key as a catalog holds it.
type key struct {
	Key
	order   int      // in the table
	pattern pattern  // of Name
	counter bool     // Name has {}
	when    []string // Values of a RoleSharing key
}

func newKey(k Key, order int) *key {
	name := strings.Replace(k.Name, "{}", "*", 1)
	out := &key{Key: k, order: order, pattern: newPattern(name), counter: name != k.Name}
	if k.Role == RoleSharing {
		out.when = list(k.Values)
	}
	return out
}

// applies reports whether a label with this value says anything. An empty value
// means no accelerator, as "false" does.
func (k *key) applies(value string) bool {
	if len(k.when) > 0 {
		return slices.ContainsFunc(k.when, func(w string) bool { return strings.EqualFold(w, value) })
	}
	switch strings.ToLower(value) {
	case "", "false", "no", "off", "none", "disabled", "cpu":
		return false
	case "0":
		return k.Role == RoleReplicas || k.Role == roleComputeMinor
	}
	return true
}

// keysOf returns the rows that read a label key.
func (c *Catalog) keysOf(name string) []*key {
	if keys, ok := c.keysByName[name]; ok {
		return keys
	}
	slash := strings.IndexByte(name, '/')
	patterns := c.keyPatterns[name[:slash+1]]
	for i, k := range patterns {
		if _, ok := k.pattern.match(name); ok {
			return patterns[i : i+1]
		}
	}
	// People write gpu-type as gpu_type, gpuType, node-gpu-type and example.com/gpu.type too.
	last := name[slash+1:]
	if i := strings.IndexAny(last, "-_."); i > 0 && slices.Contains(keyPrefixes, last[:i]) {
		last = last[i+1:]
	}
	if len(last) < 3 || !strings.EqualFold(last[:3], "gpu") && !strings.EqualFold(last[:3], "acc") {
		return nil
	}
	keys := c.keysByHand[squash(last)]
	if last != name && len(keys) > 0 && (keys[0].Role == RoleMemory || keys[0].Role == RoleCount) {
		return nil // some other tool's, which may be a total or in another unit
	}
	return keys
}

// keyPrefixes are the words before gpu-type that leave its meaning as it is, which
// those of no-gpu and next-gpu-type do not.
var keyPrefixes = []string{"nvidia", "node", "hw", "hardware", "instance"}

func squash(name string) string { return strings.Join(tokens(name), "") }
