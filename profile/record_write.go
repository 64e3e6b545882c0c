package profile

import (
	"cmp"
	"encoding/json"
	"strconv"

	"github.com/hwfit/hwfit/internal/decode"
	"github.com/hwfit/hwfit/workload"
)

// A recordWriter writes a record as its JSON tags say. It spells out the parts
// that nearly every record has, on which encoding/json would spend a sixth of a
// small injection, and leaves the others to that package.
type recordWriter struct {
	text []byte
	err  error
}

func (w *recordWriter) write(r *record) (string, error) {
	w.text, w.err = w.text[:0], nil
	w.add(`{"version":`).number(r.Version).add(`,"kind":`).quote(r.Kind)
	optional(w, `,"pinned":`, r.Pinned)
	if len(r.Edits) > 0 {
		list(w.add(`,"edits":`), r.Edits, (*recordWriter).group)
	}
	if len(r.Labels) > 0 {
		w.add(`,"labels":`).marshal(r.Labels)
	}
	w.add(r.Profile.ending)
	return string(w.text), w.err
}

func (w *recordWriter) group(g podGroup) *recordWriter {
	list(w.add(`{"pods":`), g.Pods, (*recordWriter).site)
	w.mapEdit(`,"requests":`, g.Requests).mapEdit(`,"limits":`, g.Limits).mapEdit(`,"nodeSelector":`, g.NodeSelector)
	if e := g.Tolerations; e != nil && e.Inherited == nil {
		list(w.add(`,"tolerations":{"added":`), e.Added, (*recordWriter).number).created(e.Created)
	} else {
		optional(w, `,"tolerations":`, e)
	}
	optional(w, `,"required":`, g.Required)
	optional(w, `,"preferred":`, g.Preferred)
	return w.add("}")
}

func (w *recordWriter) site(s site) *recordWriter {
	return w.add(`{"name":`).quote(s.Name).location(`,"resources":`, s.Resources).location(`,"spec":`, s.Spec).add("}")
}

func (w *recordWriter) location(key string, at workload.Location) *recordWriter {
	if at.IsZero() {
		return w
	}
	w.add(key).add(`"`)
	w.text, _ = at.AppendText(w.text) // it cannot fail, and holds nothing that JSON escapes
	return w.add(`"`)
}

func (w *recordWriter) mapEdit(key string, e *mapEdit) *recordWriter {
	if e != nil && e.Replaced == nil {
		return w.add(key).add(`{"set":`).quote(string(e.Set)).created(e.Created)
	}
	return optional(w, key, e)
}

// created ends an edit.
func (w *recordWriter) created(n int) *recordWriter {
	if n != 0 {
		w.add(`,"created":`).number(n)
	}
	return w.add("}")
}

// list takes at least one item.
func list[T any](w *recordWriter, items []T, write func(*recordWriter, T) *recordWriter) *recordWriter {
	before := "["
	for _, item := range items {
		write(w.add(before), item)
		before = ","
	}
	return w.add("]")
}

func optional[T any](w *recordWriter, key string, value *T) *recordWriter {
	if value != nil {
		w.add(key).marshal(value)
	}
	return w
}

func (w *recordWriter) marshal(value any) {
	text, err := json.Marshal(value)
	w.text, w.err = append(w.text, text...), cmp.Or(w.err, err)
}

func (w *recordWriter) add(text string) *recordWriter {
	w.text = append(w.text, text...)
	return w
}

func (w *recordWriter) quote(text string) *recordWriter {
	w.text = decode.AppendString(w.text, text)
	return w
}

func (w *recordWriter) number(n int) *recordWriter {
	w.text = strconv.AppendInt(w.text, int64(n), 10)
	return w
}
