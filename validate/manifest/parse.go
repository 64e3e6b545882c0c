package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/hwfit/hwfit/internal/decode"
)

// jsonLiteral tags a number, a boolean or a null that is valid JSON as written.
const jsonLiteral = "!json"

// parse returns the tree of each document in the piece, up to the first fault.
// The splitter leaves more than one only if lines end in neither LF nor CRLF.
//
// Version 4 of the library is quicker, but its grammar is not kubectl's: it
// refuses [cat, -], and accepts a line of only a tab.
func (p *piece) parse() ([]*yaml.Node, *fault) {
	if tooMany(p.text) {
		return nil, &fault{p.start, errTooMany}
	}
	if p.form.isJSON() {
		root, err := p.parseJSON()
		if err != nil {
			return nil, err
		}
		return []*yaml.Node{root}, nil
	}
	text := p.text
	if !utf8.Valid(text) {
		text = bytes.ToValidUTF8(text, []byte(string(utf8.RuneError))) // harmless in a comment
	}
	if !bytes.HasSuffix(text, []byte("\n")) {
		text = append(slices.Clip(text), '\n') // kubectl ends the last line, which a block scalar keeps
	}
	var roots []*yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return roots, nil
		case err == nil:
			roots = append(roots, document.Content...)
		default:
			if len(roots) == 1 && !bytes.Contains(text, []byte("\r---")) {
				roots = nil // only the first part of a document that goes on wrongly
			}
			return roots, p.syntaxFault(text, err)
		}
	}
}

// parseJSON builds the tree that the YAML parser would, if it knew all of
// JSON's escapes and took keys of any length.
func (p *piece) parseJSON() (*yaml.Node, *fault) {
	var (
		top    yaml.Node
		open   = []*yaml.Node{&top}
		at     = position{1, 1}
		offset int
	)
	for token, err := range decode.Tokens(p.text) {
		at, offset = at.after(p.text[offset:token.Offset]), token.Offset
		if err != nil {
			return nil, &fault{p.start.plus(at), fmt.Errorf("invalid JSON: %w", err)}
		}
		if len(open) > 2*maxDepth { // the exact limit is counted from each item of a list
			return nil, &fault{p.start.plus(at), errTooDeep}
		}
		if token.Kind == '}' || token.Kind == ']' {
			open = open[:len(open)-1]
			continue
		}
		n := &yaml.Node{Kind: yaml.ScalarNode, Tag: jsonLiteral, Value: token.Text, Line: at.line, Column: at.column}
		parent := open[len(open)-1]
		parent.Content = append(parent.Content, n)
		switch token.Kind {
		case '{':
			n.Kind = yaml.MappingNode
			open = append(open, n)
		case '[':
			n.Kind = yaml.SequenceNode
			open = append(open, n)
		case '"':
			n.Tag, n.Style = "!!str", yaml.DoubleQuotedStyle
		}
	}
	return top.Content[0], nil
}

// position returns where in the file a node of the piece is.
func (p *piece) position(n *yaml.Node) position {
	return p.start.plus(position{n.Line, n.Column})
}
