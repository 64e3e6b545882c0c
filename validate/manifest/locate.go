package manifest

import (
	"bytes"
	"strconv"
	"strings"
	"unicode/utf8"
	"weak"

	"go.yaml.in/yaml/v3"
)

// locate returns the position of a field in the piece's entry of that index.
func (p *piece) locate(index int, path string) (line, column int) {
	p.mu.Lock()
	entries := p.parsed.Value()
	if entries == nil {
		entries = new(p.entries())
		p.parsed = weak.Make(entries)
	}
	p.mu.Unlock()

	if index >= len(*entries) || (*entries)[index].node == nil {
		return p.start.locate("")
	}
	w := &jsonWriter{piece: p, budget: maxSize}
	value := (*entries)[index].node
	found := value
	for path != "" {
		var at *yaml.Node
		at, value, path = w.step(value, strings.TrimPrefix(path, "."))
		if at == nil {
			break
		}
		found = at
	}
	return p.position(found).locate("")
}

// step follows the first step of a path down from n. It returns the node to
// point at, which is nil if there is no such step, its value and the rest of
// the path. Keys may hold dots, so the longest key that the path starts with wins.
func (w *jsonWriter) step(n *yaml.Node, path string) (at, value *yaml.Node, rest string) {
	inner, bracketed := strings.CutPrefix(path, "[")
	if n.Kind == yaml.SequenceNode {
		digits, rest, _ := strings.Cut(inner, "]")
		i, err := strconv.Atoi(digits)
		if err != nil || i < 0 || i >= len(n.Content) {
			return nil, nil, ""
		}
		return n.Content[i], resolved(n.Content[i]), rest
	}
	fields, _ := w.fields(n, 0) // as far as they go
	for _, m := range fields {
		after, ok := strings.CutPrefix(inner, m.name)
		if ok && bracketed {
			after, ok = strings.CutPrefix(after, "]")
		}
		if ok && (after == "" || after[0] == '.' || after[0] == '[') && (at == nil || len(after) < len(rest)) {
			at, value, rest = m.key, m.value, after
		}
	}
	return at, value, rest
}

// A position is a place in a file. Lines and columns count from 1, and columns
// count characters.
type position struct{ line, column int }

// after returns the position that follows text, which starts at p.
func (p position) after(text []byte) position {
	if last := bytes.LastIndexByte(text, '\n'); last >= 0 {
		return position{p.line + bytes.Count(text, []byte{'\n'}), 1 + utf8.RuneCount(text[last+1:])}
	}
	return position{p.line, p.column + utf8.RuneCount(text)}
}

// plus returns the place in the file of q, a position in a text that starts at p.
func (p position) plus(q position) position {
	if q.line == 1 {
		return position{p.line, max(p.column+q.column-1, 1)}
	}
	return position{p.line + q.line - 1, q.column}
}

// locate is [Document.Locate] for a document that has no fields to look in.
func (p position) locate(string) (line, column int) { return p.line, p.column }
