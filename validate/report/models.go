package report

import (
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/hwfit/hwfit/accel"
)

// Models reports rows of the accelerator catalog.
type Models struct{ models []accel.Model }

// NewModels describes models, in the order given.
func NewModels(models []accel.Model) *Models { return &Models{slices.Clone(models)} }

// WriteText writes a line for each model.
func (m *Models) WriteText(w io.Writer, s Style) error {
	t := newTable("ID", "VENDOR", "NAME", "ARCHITECTURE", "MEMORY", "FORM", "RESOURCE", "SPLITS INTO")
	for i := range m.models {
		model := &m.models[i]
		memory := cell{text: "-", right: true}
		if model.MemoryGiB > 0 {
			memory.text = strconv.Itoa(model.MemoryGiB) + "Gi"
		}
		var layouts []string
		for _, l := range model.Layouts {
			if !strings.ContainsAny(l.Name, "+-") { // variants of a profile differ only in media engines
				layouts = append(layouts, l.Name)
			}
		}
		t = append(t, []cell{
			word(model.ID), word(string(model.Vendor)), word(model.Name), word(model.Architecture),
			memory, word(model.FormFactor), word(string(model.Resource)), word(strings.Join(layouts, ",")),
		})
	}
	b := new(strings.Builder)
	t.write(b, s)
	return flush(w, b)
}

// WriteJSON writes an object whose field models lists each [accel.Model] whole.
func (m *Models) WriteJSON(w io.Writer) error {
	return writeJSON(w, struct {
		Models []accel.Model `json:"models"`
	}{orEmpty(m.models)})
}
