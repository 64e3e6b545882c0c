package manifest

import (
	"bytes"
	"errors"
	"slices"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/hwfit/hwfit/internal/decode"
)

// YAML returns the document as YAML, changed so that it holds object, or unchanged if that is nil.
// Only what differs is written anew: comments, blank lines, quotes, anchors and
// the order of keys stay, as do the separators and comments around the document.
// The item of a list and a document in JSON are laid out anew, with their keys in order.
func (e *Editable) YAML(object map[string]any) ([]byte, error) {
	if e.JSON == nil {
		return nil, errors.New("there is no document to write")
	}
	body, err := e.body(object)
	return bytes.ToValidUTF8(slices.Concat(e.lead, body, endLine(e.trail)), []byte(string(utf8.RuneError))), err
}

// body tries the ways of writing an object, from the one that keeps the most. Each
// is read back first, so that no oddity of a file can change what it means.
func (e *Editable) body(object map[string]any) ([]byte, error) {
	var was any
	if err := decodeValue(e.JSON, &was); err != nil {
		return nil, err
	}
	want := was
	if object != nil {
		want = object
	}
	entry, text := e.entry(), endLine(e.piece.text)
	isWholeText := e.piece.form == yamlText && !entry.isItem && hasPlainLineEnds(text)
	isOwnDocument := e.piece.form == yamlText && !entry.isItem && !bytes.Contains(text, []byte("\r---"))
	if isOwnDocument && decode.Equal(was, want) {
		return text, nil
	}

	p := newPatcher(e.piece)
	if !e.piece.form.isJSON() {
		patched, style := p.patch(entry.node, was, want), styleOf(entry.node, text)
		if isWholeText {
			if out, ok := newSplicer(text, style, p.origins).document(entry.node, patched); ok && means(out, want) {
				return out, nil
			}
		}
		if out, err := style.encode(patched); err == nil && means(out, want) {
			return out, nil
		}
	}
	if out, err := kubectlStyle.encode(p.build(want, entry.node)); err == nil && means(out, want) {
		return out, nil
	}
	data, err := decode.Sparse(want)
	if err != nil {
		return nil, err
	}
	return decode.YAML(data)
}

// decodeValue gives numbers the types that they have in an unstructured object.
func decodeValue(data []byte, into *any) error {
	holder, err := decode.Object(slices.Concat([]byte(`{"value":`), data, []byte("}")))
	*into = holder["value"]
	return err
}

// means reports whether kubectl reads a text as one value.
func means(text []byte, want any) bool {
	p := &piece{text: text}
	roots, fault := p.parse()
	if fault != nil || len(roots) != 1 {
		return false
	}
	var got any
	data, fault := newJSONWriter(p).convert(roots[0])
	return fault == nil && decodeValue(data, &got) == nil && decode.Equal(got, want)
}

func endLine(text []byte) []byte {
	if len(text) == 0 || text[len(text)-1] == '\n' {
		return text
	}
	return append(slices.Clip(text), '\n')
}

// hasPlainLineEnds reports whether the parser counts lines as bytes.Lines does.
func hasPlainLineEnds(text []byte) bool {
	return bytes.Count(text, []byte("\r")) == bytes.Count(text, []byte("\r\n")) &&
		!bytes.ContainsAny(text, "\u0085\u2028\u2029")
}

// A style is how a document lays out its blocks.
type style struct {
	indent       int
	indentDashes bool
	lineEnd      string
}

var kubectlStyle = style{indent: 2, lineEnd: "\n"}

// styleOf goes by the first nested mapping and the first sequence.
func styleOf(root *yaml.Node, text []byte) style {
	s := kubectlStyle
	if bytes.Contains(text, []byte("\r\n")) {
		s.lineEnd = "\r\n"
	}
	if key, mapping := firstBlock(root, yaml.MappingNode); key != nil {
		s.indent = min(max(mapping.Content[0].Column-key.Column, 2), 8)
	}
	if key, sequence := firstBlock(root, yaml.SequenceNode); key != nil {
		s.indentDashes = sequence.Column > key.Column
	}
	return s
}

// firstBlock finds a value of some kind in block style, and its key.
func firstBlock(n *yaml.Node, kind yaml.Kind) (key, value *yaml.Node) {
	for i, child := range n.Content {
		if n.Kind == yaml.MappingNode && i%2 == 1 && child.Kind == kind && child.Style == 0 && child.Anchor == "" {
			return n.Content[i-1], child
		}
		if key, value := firstBlock(child, kind); key != nil {
			return key, value
		}
	}
	return nil, nil
}

func (s style) encode(n *yaml.Node) ([]byte, error) {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(s.indent)
	if !s.indentDashes {
		encoder.CompactSeqIndent()
	}
	err := errors.Join(encoder.Encode(n), encoder.Close())
	return out.Bytes(), err
}
