package accel

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// A Model is one row of the catalog. A field that is zero is not known.
type Model struct {
	ID           string `json:"id"` // such as a100-80gb-sxm; a valid label value
	Vendor       Vendor `json:"vendor"`
	Name         string `json:"name"`
	Architecture string `json:"architecture"`      // such as hopper or cdna3
	Compute      string `json:"compute,omitempty"` // compute capability or gfx target

	MemoryGiB   int   `json:"memoryGiB"`             // nominal, of one device
	ReportedMiB []int `json:"reportedMiB,omitempty"` // what drivers report, the usual value first

	FormFactor     string   `json:"formFactor"`               // sxm, pcie, oam, apu or superchip
	DevicesPerCard int      `json:"devicesPerCard,omitempty"` // 2 where the driver shows one card as two devices
	ComputeUnits   int      `json:"computeUnits,omitempty"`   // of one AMD device
	Layouts        []Layout `json:"layouts,omitempty"`        // MIG profiles or partition modes

	// Resource is what a pod requests to get one device. It defaults to the
	// vendor's, and Taint to a NoSchedule taint with that key.
	Resource corev1.ResourceName `json:"resource,omitempty"`
	Taint    corev1.Taint        `json:"taint,omitzero"`

	// Stems are the parts of a name that may mean this model, such as a100. Models
	// that share one are told apart by memory, form factor and Words. The default
	// is the ID.
	Stems []string `json:"stems,omitempty"`
	// Words may go with a stem in a name, as may those of the ID, the Name and
	// the product values.
	Words []string `json:"words,omitempty"`
	// Values holds the label values that mean this model, by vocabulary (see
	// [Key.Values]): "product" for the driver's names, "pci", "gke" and so on. The
	// first is the one written. One with a * is a pattern, and one that starts with
	// ? may also be hardware that has no row; both are only read.
	Values map[string][]string `json:"values,omitempty"`

	Notes string `json:"notes,omitempty"`
}

// A Layout is one way to split a device.
type Layout struct {
	Name      string `json:"name"`      // such as 1g.10gb or cpx
	PerDevice int    `json:"perDevice"` // the most slices that one device yields
}

func (m *Model) clone() Model {
	out := *m
	out.ReportedMiB = slices.Clone(m.ReportedMiB)
	out.Layouts = slices.Clone(m.Layouts)
	out.Taint = *m.Taint.DeepCopy()
	out.Stems = slices.Clone(m.Stems)
	out.Words = slices.Clone(m.Words)
	out.Values = maps.Clone(m.Values)
	for vocabulary, values := range out.Values {
		out.Values[vocabulary] = slices.Clone(values)
	}
	return out
}

// A row is a model as a catalog holds it.
type row struct {
	Model
	words map[string]bool // all that may go with a stem
}

// perDevice returns how many slices of a MIG profile or partition mode one device
// yields, or 0. It takes the spelling of labels: 1g.10gb.me, cpx_nps4.
func (r *row) perDevice(slice string) int {
	slice, _, _ = strings.Cut(slice, "_")
	for _, l := range r.Layouts {
		if l.Name == slice || strings.ReplaceAll(l.Name, "+", ".") == slice {
			return l.PerDevice
		}
	}
	return 0
}

// partitions returns the layouts that split a device evenly, as AMD's do, so that
// its labels show a fraction of its memory and compute units.
func (r *row) partitions() []Layout {
	if r.ComputeUnits == 0 {
		return nil
	}
	return r.Layouts
}

// hasMemory reports whether a whole device may be labelled with this much memory.
func (r *row) hasMemory(mib int) bool {
	if r.MemoryGiB == 0 || r.FormFactor == "apu" { // an APU's share is a setting
		return true
	}
	// The driver keeps a little. The smaller cards have GDDR memory, and lose
	// another sixteenth to error correction.
	nominal, least := r.MemoryGiB<<10, 96
	if r.MemoryGiB <= 48 {
		least = 90
	}
	nearNominal := nominal*least <= mib*100 && mib*100 <= nominal*104
	asMarketed := mib%1024 == 0 && slices.Contains(r.Words, strconv.Itoa(mib>>10)+"gb")
	return nearNominal || asMarketed || slices.Contains(r.ReportedMiB, mib)
}

// usualMiB returns the memory that a driver usually reports.
func (r *row) usualMiB() int {
	if len(r.ReportedMiB) > 0 {
		return r.ReportedMiB[0]
	}
	return r.MemoryGiB << 10
}

// spellings returns the values of a vocabulary that can be written.
func (r *row) spellings(vocabulary string) []string {
	if vocabulary != "typed" {
		return filter(r.Values[vocabulary], writable)
	}
	var values []string
	for _, name := range append([]string{r.ID, r.Stems[0]}, r.Values["short"]...) {
		values = append(values, string(r.Vendor)+"-"+name, name)
	}
	return values
}

func writable(value string) bool { return !strings.ContainsAny(value, "*?") }

func ids(rows []*row) []string { return collect(rows, func(r *row) string { return r.ID }) }

// collect returns a value for each element, or nil if there are none.
func collect[T, V any](s []T, value func(T) V) []V {
	var out []V
	for _, v := range s {
		out = append(out, value(v))
	}
	return out
}

// filter returns the elements to keep, in a new slice.
func filter[T any](s []T, keep func(T) bool) []T {
	var out []T
	for _, v := range s {
		if keep(v) {
			out = append(out, v)
		}
	}
	return out
}

// intersect returns the elements of a that b has too, in a new slice.
func intersect[T comparable](a, b []T) []T {
	return filter(a, func(v T) bool { return slices.Contains(b, v) })
}

func appendNew[T comparable](s []T, values ...T) []T {
	for _, v := range values {
		if !slices.Contains(s, v) {
			s = append(s, v)
		}
	}
	return s
}
