package manifest

import (
	"bytes"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// A splicer writes the difference between two trees into the text of the first. The
// library parses and encodes, but its encoder would lay out the whole document anew.
type splicer struct {
	layout
	style   style
	origins map[*yaml.Node]*yaml.Node // see patcher

	out  []byte
	done int // bytes of the text that out accounts for
}

func newSplicer(text []byte, s style, origins map[*yaml.Node]*yaml.Node) *splicer {
	return &splicer{layout: newLayout(text), style: s, origins: origins}
}

// document returns the text of the new tree, or reports that it has to be laid out anew.
func (s *splicer) document(old, now *yaml.Node) ([]byte, bool) {
	ok := s.collection(old, now, len(s.text))
	return append(s.out, s.text[s.done:]...), ok
}

// put replaces a part of the text, which lies after all that were replaced before.
func (s *splicer) put(at span, text string) {
	s.out = append(s.out, s.text[s.done:max(s.done, at.start)]...)
	s.out = append(s.out, text...)
	s.done = max(s.done, at.end)
}

// An element is a key and its value, or an item of a sequence.
type element struct{ key, value *yaml.Node }

func elementsOf(n *yaml.Node) (elements []element) {
	if n.Kind == yaml.SequenceNode {
		for _, item := range n.Content {
			elements = append(elements, element{nil, item})
		}
		return elements
	}
	for pair := range slices.Chunk(n.Content, 2) {
		elements = append(elements, element{pair[0], pair[1]})
	}
	return elements
}

// succeeds reports whether an element of the new tree takes the place of one of the old.
func (s *splicer) succeeds(now, old element, areAsMany bool) bool {
	if old.key != nil {
		return now.key == old.key
	}
	return areAsMany || now.value == old.value || s.origins[now.value] == old.value
}

// collection edits a mapping or a sequence, whose text ends before limit, element by
// element. It reports false, and does nothing, where it has to be written as a whole.
func (s *splicer) collection(old, now *yaml.Node, limit int) bool {
	if s.origins[now] != old || len(old.Content) == 0 || len(now.Content) == 0 {
		return false
	}
	before, after := elementsOf(old), elementsOf(now)
	spans, areAsMany := s.spans(old, limit), len(before) == len(after)
	isFlow := old.Style&yaml.FlowStyle != 0
	if len(spans) != len(before) {
		return false
	}
	losesFirst := !s.succeeds(after[0], before[0], areAsMany)
	if losesFirst && (isFlow || !s.startsLine(spans[0].start)) { // it shares its line with a bracket or a dash
		return false
	}
	for i, was := range before {
		switch at := spans[i]; {
		case len(after) > 0 && s.succeeds(after[0], was, areAsMany):
			if is := after[0]; is.value != was.value && !s.collection(was.value, is.value, at.end) {
				s.put(at, s.render(is, isFlow, s.column(at.start)))
			}
			after = after[1:]
		case isFlow:
			s.put(span{spans[i-1].end, at.end}, "")
		default:
			s.put(span{s.endOfLineBefore(at.start), at.end}, "")
		}
	}
	s.append(after, spans[len(spans)-1], isFlow)
	return true
}

// append writes new elements after the last one that there was, and in its manner.
func (s *splicer) append(elements []element, last span, isFlow bool) {
	column := s.column(last.start)
	newLine := s.style.lineEnd + strings.Repeat(" ", column)
	at, opening, closing := last.end, newLine, ""
	if isFlow {
		switch lineEnd, hasComma := s.commaEndsLine(last.end); {
		case !s.startsLine(last.start):
			opening = ", "
		case hasComma:
			at, closing = lineEnd, ","
		default:
			opening = "," + newLine
		}
	}
	for _, e := range elements {
		s.put(span{at, at}, opening+s.render(e, isFlow, column)+closing)
	}
}

// render encodes an element that starts at a column. The comments around it are still in the text.
func (s *splicer) render(e element, isFlow bool, column int) string {
	holder := &yaml.Node{Kind: yaml.SequenceNode, Content: []*yaml.Node{bare(e.value, isFlow)}}
	if e.key != nil {
		key, value := bare(e.key, isFlow), holder.Content[0]
		if value.Kind != yaml.ScalarNode && value.Style == 0 && value.LineComment != "" {
			// A block has it after its key.
			key.LineComment, value.LineComment = value.LineComment, ""
		}
		holder = &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{key, value}}
	}
	if isFlow {
		holder.Style = yaml.FlowStyle
	}
	text, _ := s.style.encode(holder) // what fails does not mean the object, and is dropped
	text = bytes.TrimSuffix(text, []byte("\n"))
	if isFlow && len(text) >= len("{}") {
		text = text[1 : len(text)-1]
	}
	return strings.ReplaceAll(string(text), "\n", s.style.lineEnd+strings.Repeat(" ", column))
}

// bare returns a copy of n without the comments that lie outside its span.
func bare(n *yaml.Node, isFlow bool) *yaml.Node {
	out := *n
	out.HeadComment, out.FootComment = "", ""
	if isFlow {
		out.LineComment = ""
	}
	return &out
}
