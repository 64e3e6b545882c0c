package accel

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// A Status says how far a node's labels settle the model of its accelerators.
type Status string

// The outcomes of [Identify].
const (
	None        Status = ""            // no sign of an accelerator
	Known       Status = "known"       // exactly one model fits
	Ambiguous   Status = "ambiguous"   // several fit
	Unknown     Status = "unknown"     // no label names a model, or the model has no row
	Conflicting Status = "conflicting" // the labels contradict each other
)

// A Device describes the accelerators of a node. A field that is zero is not known.
type Device struct {
	Status Status `json:"status"`
	Vendor Vendor `json:"vendor"`
	// Model is an ID, only if Status is Known. For a slice it is of the device that is split.
	Model      string   `json:"model"`
	Candidates []string `json:"candidates,omitempty"` // the IDs left open, or in dispute

	Key     string `json:"key,omitempty"`     // of the first label, annotation or resource that names a model
	Product string `json:"product,omitempty"` // the name that it gives

	// MemoryMiB is the memory of one unit that a pod is given, and of the smallest
	// where they differ. It is what a label reports, or else the nominal size.
	MemoryMiB int `json:"memoryMiB,omitempty"`
	// Count is the number of devices before any splitting or sharing. Where the node
	// counts only slices, each device is taken to be full of them. See also
	// [Model.DevicesPerCard].
	Count int `json:"count,omitempty"`

	Sharing  Sharing  `json:"sharing,omitempty"`
	Slices   []string `json:"slices,omitempty"`   // MIG profiles or partition modes, sorted
	Replicas int      `json:"replicas,omitempty"` // shares of each device or slice, if more than 1

	// Notes has a sentence for each contradiction and oddity. They quote the node.
	Notes []string `json:"notes,omitempty"`
}

// Identify is [Catalog.Identify] on the default catalog.
func Identify(node *corev1.Node) Device { return Default().Identify(node) }

// Identify describes a node's accelerators from its labels in any dialect, its
// resources, and the annotations in [AnnotationKeys]. A nil node has none.
func (c *Catalog) Identify(node *corev1.Node) Device {
	if node == nil {
		return Device{}
	}
	e := c.orDefault().gather(node)
	if len(e.clues) == 0 && len(e.offers) == 0 {
		return Device{}
	}
	d := Device{Vendor: e.settleVendor()}
	if i := slices.IndexFunc(e.clues, func(cl clue) bool { return cl.fit != fitNothing }); i >= 0 {
		d.Key, d.Product = e.clues[i].name, e.clues[i].value
	}
	u := e.readUnits()
	rows, certain := e.namedRows()
	if !e.conflict {
		rows = e.narrow(rows, u, d.Product)
	}

	switch {
	case e.conflict:
		d.Status, rows = Conflicting, nil
		for i := range e.clues {
			d.Candidates = appendNew(d.Candidates, ids(e.clues[i].candidates())...)
		}
	case len(rows) == 1 && certain:
		d.Status, d.Model = Known, rows[0].ID
	case len(rows) > 1:
		d.Status, d.Candidates = Ambiguous, ids(rows)
	default:
		d.Status, rows = Unknown, nil
	}
	e.describeUnits(&d, u, rows)
	d.Notes = e.notes
	return d
}

// namedRows returns the rows that every name on the node allows. They are not
// certain if the hardware may be a variant that has no row.
func (e *evidence) namedRows() (rows []*row, certain bool) {
	var first, uncertain *clue
	listed := false
	for i := range e.clues {
		cl := &e.clues[i]
		switch cl.fit {
		case fitNothing:
			continue
		case fitListed:
			listed = true
		case fitLookalike:
			if uncertain == nil {
				uncertain = cl
			}
		case fitVariant:
			uncertain = cl
		case fitUnlisted:
			uncertain = cl
			continue
		}
		if first == nil {
			first, rows = cl, cl.rows
			continue
		}
		both := intersect(rows, cl.rows)
		// Two names that both have no row may well be the same hardware.
		if both == nil && (first.candidates() != nil || cl.candidates() != nil) {
			e.contradiction("%v and %v name different models", first, cl)
			return nil, false
		}
		if both != nil && len(both) < len(rows) {
			first = cl
		}
		rows = both
	}
	switch {
	case uncertain == nil || listed: // a labeller's own value settles it
		return rows, true
	case uncertain.fit == fitLookalike:
		return rows, false
	}
	return nil, false
}

// narrow drops the rows that other labels rule out. Those labels never name a
// model by themselves, since cards that have no row share their values.
func (e *evidence) narrow(rows []*row, u units, product string) []*row {
	for i := range e.clues {
		cl := &e.clues[i]
		if len(rows) == 0 {
			return nil
		}
		allowed := func(r *row) bool { return cl.allows(r, u) }
		left := filter(rows, allowed)
		if n := e.devicesInTotal(cl); left == nil && n > 1 {
			cl.mib /= n
			left = filter(rows, allowed)
		}
		if left == nil {
			e.contradiction("%v does not fit the model %s (%s)", cl, product, strings.Join(ids(rows), ", "))
		}
		rows = left
	}
	// The lists of profiles are not complete, so they only choose among rows.
	for _, slice := range u.slices {
		if left := filter(rows, func(r *row) bool { return r.Layouts == nil || r.perDevice(slice) > 0 }); left != nil {
			rows = left
		}
	}
	return rows
}

// devicesInTotal returns the count that a memory label may have been multiplied by,
// or 0. A vendor's labeller never gives a total, but a cloud or a person may.
func (e *evidence) devicesInTotal(memory *clue) int {
	if memory.key.Role != RoleMemory || memory.key.Vendor != "" {
		return 0
	}
	for i := range e.clues {
		if cl := &e.clues[i]; cl.key.Role == RoleCount {
			return number(cl.value)
		}
	}
	return 0
}

// allows reports whether a label that is not a name can be true of a model.
func (cl *clue) allows(r *row, u units) bool {
	major, minor, isCapability := strings.Cut(r.Compute, ".")
	switch cl.key.Role {
	case RoleMemory:
		return cl.mib == 0 || u.describesSlice(cl) || u.sharing == Partition || cl.split(r) > 0
	case roleComputeUnits:
		return number(cl.value) == 0 || r.ComputeUnits == 0 || u.sharing == Partition || cl.split(r) > 0
	case roleComputeMajor:
		return !isCapability || cl.value == major
	case roleComputeMinor:
		return !isCapability || cl.value == minor
	case RoleArchitecture:
		said := cl.architecture
		if said == "" || r.Architecture == "" {
			return true
		}
		// Older releases of NVIDIA's labeller call Ada cards Ampere.
		return said == r.Architecture || said == "ampere" && r.Architecture == "ada-lovelace"
	}
	return true
}
