package manifest

import (
	"bytes"
	"regexp"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// A span is a part of a text, by its offsets.
type span struct{ start, end int }

// A layout finds the nodes of a document in its text. The parser says only where each starts.
type layout struct {
	text  []byte
	lines []int // the offset of each
}

func newLayout(text []byte) layout {
	l, offset := layout{text: text}, 0
	for line := range bytes.Lines(text) {
		l.lines = append(l.lines, offset)
		offset += len(line)
	}
	return l
}

func (l layout) offset(n *yaml.Node) int {
	offset := l.lines[min(max(n.Line, 1), len(l.lines))-1]
	for range n.Column - 1 {
		_, size := utf8.DecodeRune(l.text[offset:])
		offset += size
	}
	return offset
}

func (l layout) lineStart(offset int) int { return bytes.LastIndexByte(l.text[:offset], '\n') + 1 }

func (l layout) column(offset int) int { return offset - l.lineStart(offset) }

func (l layout) startsLine(offset int) bool {
	return len(bytes.TrimSpace(l.text[l.lineStart(offset):offset])) == 0
}

// endOfLineBefore returns where the line break before an offset's line starts.
func (l layout) endOfLineBefore(offset int) int {
	before := bytes.TrimSuffix(l.text[:l.lineStart(offset)], []byte("\n"))
	return len(bytes.TrimSuffix(before, []byte("\r")))
}

var lastComma = regexp.MustCompile(`^[ \t]*,[ \t]*(#[^\r\n]*)?`)

// commaEndsLine reports whether a line has only a comma and a comment from an offset on, and where it ends.
func (l layout) commaEndsLine(offset int) (lineEnd int, ok bool) {
	n := len(lastComma.Find(l.text[offset:]))
	lineEnd = offset + n
	return lineEnd, n > 0 && lineEnd < len(l.text) && (l.text[lineEnd] == '\r' || l.text[lineEnd] == '\n')
}

// spans returns the text of each element of a collection, which ends by limit.
// In block style it runs from the key or the dash to the end of the element's last line.
func (l layout) spans(n *yaml.Node, limit int) []span {
	if n.Style&yaml.FlowStyle != 0 {
		return l.flowSpans(l.offset(n))
	}
	elements := elementsOf(n)
	spans := make([]span, len(elements))
	for i := len(elements) - 1; i >= 0; i-- {
		e := elements[i]
		start := l.startOf(e)
		if start < 0 || start > limit {
			return nil
		}
		spans[i] = span{start, l.blockEnd(start, limit, keepsBlankLines(e.value))}
		limit = l.endOfLineBefore(start)
	}
	return spans
}

// startOf returns the offset of a block element's key or dash.
func (l layout) startOf(e element) int {
	if e.key != nil {
		return l.offset(e.key)
	}
	for end := l.offset(e.value); end > 0; end = l.endOfLineBefore(end) {
		start := l.lineStart(end)
		line, _, _ := bytes.Cut(l.text[start:end], []byte("#"))
		if dash := bytes.LastIndexByte(line, '-'); dash >= 0 {
			return start + dash
		}
	}
	return -1
}

// blockEnd goes back from limit past the blank lines, and the comments that are indented too little
// to be the element's.
func (l layout) blockEnd(start, limit int, keepsBlankLines bool) int {
	end := limit
	if end == len(l.text) {
		end = l.endOfLineBefore(end)
	}
	for l.lineStart(end) > start {
		line := l.text[l.lineStart(end):end]
		content := bytes.TrimSpace(line)
		isBlank := len(content) == 0 && !keepsBlankLines
		isOuterComment := bytes.HasPrefix(content, []byte("#")) && indentation(line) <= l.column(start)
		if !isBlank && !isOuterComment {
			break
		}
		end = l.endOfLineBefore(end)
	}
	return end
}

// keepsBlankLines reports whether n ends in a block scalar that the blank lines after it are part of.
func keepsBlankLines(n *yaml.Node) bool {
	for len(n.Content) > 0 {
		n = n.Content[len(n.Content)-1]
	}
	return n.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 && strings.HasSuffix(n.Value, "\n\n")
}

// flowToken matches a comment, a quoted scalar, an indicator, or a word of a plain scalar.
var flowToken = regexp.MustCompile(`(?s)^\s*(#[^\n]*|"(?:[^"\\]|\\.)*"|'[^']*'|[\[\]{},:]|[^\s\[\]{},]+)`)

// flowSpans returns the elements of the first collection in brackets from an offset on.
func (l layout) flowSpans(offset int) (spans []span) {
	depth, isNew := 0, true
	for {
		match := flowToken.FindSubmatchIndex(l.text[offset:])
		if match == nil {
			return nil
		}
		token := span{offset + match[2], offset + match[3]}
		offset = token.end
		switch first := l.text[token.start]; {
		case first == '#':
		case depth == 1 && first == ',':
			isNew = true
		case depth == 1 && (first == ']' || first == '}'):
			return spans
		case depth > 0 && isNew:
			spans, isNew = append(spans, token), false
		case depth > 0:
			spans[len(spans)-1].end = token.end
		}
		depth += nesting(l.text[token.start])
	}
}

func nesting(c byte) int {
	switch c {
	case '[', '{':
		return 1
	case ']', '}':
		return -1
	}
	return 0
}
