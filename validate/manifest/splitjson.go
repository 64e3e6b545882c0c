package manifest

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/hwfit/hwfit/internal/decode"
)

var (
	errCutShort = errors.New("the list ends early, as if the file were cut short")
	errNoItem   = errors.New("invalid JSON: the items of a list must be objects, with a comma between each two")
)

// cutJSON cuts a run of JSON objects. It reports false, having cut nothing, if
// the next document does not start with one: YAML has braces too.
func (s *splitter) cutJSON() bool {
	for first := true; ; first = false {
		open := s.space(0)
		if !s.is(open, '{') || !s.is(s.space(open+1), '"') {
			return !first
		}
		end, depth, long := s.object(open)
		if long {
			if s.cutItems(open, end) {
				continue
			}
			end, depth = s.value(open, maxSize)
		}
		if end < 0 || first && !decode.WellFormed(s.buf[open:end]) {
			return !first
		}
		s.skip(open)
		s.emitJSON(end-open, depth, jsonText)
	}
}

func (s *splitter) emitJSON(n, depth int, form form) {
	p := s.cut(n, form)
	p.deep = depth > maxDepth
	s.emit(p)
}

// object is like value for a top-level object, but stops at the bracket that
// opens its items if they are long.
func (s *splitter) object(open int) (end, depth int, long bool) {
	for end = open + 1; ; {
		at := s.bracket(end, maxSize)
		if at < 0 {
			return -1, 0, false
		}
		if c := s.buf[at]; c == '}' || c == ']' {
			return at + 1, depth + 1, false
		}
		limit := maxSize
		items := s.buf[at] == '[' && endsWithItemsKey(s.buf[:at])
		if items {
			limit = min(limit, at+s.listCut)
		}
		var inner int
		end, inner = s.value(at, limit)
		if end < 0 {
			if items && s.has(limit) {
				return at, 0, true
			}
			return -1, 0, false
		}
		depth = max(depth, inner)
	}
}

func endsWithItemsKey(text []byte) bool {
	text, ok := bytes.CutSuffix(bytes.TrimSpace(text), []byte(":"))
	return ok && bytes.HasSuffix(bytes.TrimSpace(text), []byte(`"items"`))
}

// cutItems cuts a long list into its items, given the brackets that open the
// two. It reports false, having cut nothing, if this is no list in JSON.
func (s *splitter) cutItems(open, items int) bool {
	first := s.space(items + 1)
	if !s.is(first, '{') {
		return false
	}
	end, _ := s.value(first, maxSize)
	if end < 0 {
		return false
	}
	p := &piece{text: slices.Concat(s.buf[open:items], []byte("[]}")), form: jsonText}
	head, err := p.envelope()
	if err != nil || !s.beginList(p, head, decode.TypeMeta(s.buf[first:end])) {
		return false
	}

	s.reuses = true
	defer func() { s.reuses = false }()
	for s.skip(first); ; s.skip(s.space(1)) {
		if !s.is(0, '{') {
			return s.abandonItems(errNoItem)
		}
		end, depth := s.value(0, maxSize)
		if end < 0 {
			return s.abandonItems(errCutShort)
		}
		s.emitJSON(end, depth, jsonItem)
		s.skip(s.space(0))
		if !s.is(0, ',') {
			break
		}
	}
	if !s.is(0, ']') {
		return s.abandonItems(errNoItem)
	}
	// Scanned from its closing bracket, the rest of the list is one value.
	end, _ = s.value(0, maxSize)
	if end < 0 {
		return s.abandonItems(errCutShort)
	}
	tail := s.cut(end, jsonText)
	tail.text = slices.Concat([]byte(`{"":[`), tail.text)
	_, isList := s.endList(tail)
	return isList
}

func (s *splitter) abandonItems(err error) bool {
	switch {
	case s.list.text != nil && !errors.Is(err, errCutShort) && s.has(0):
		s.rewind()
		return false
	case !s.has(0):
		err = errCutShort
	case errors.Is(err, errCutShort) && len(s.buf) >= maxSize:
		err = errTooLarge
	}
	s.abandon(err)
	return true
}

// value returns the end of the object or array that opens at buf[open], and
// how deep it is nested. The end is negative if it is not found before limit.
func (s *splitter) value(open, limit int) (end, deepest int) {
	end, deepest = open+1, 1
	for depth := 1; depth > 0; end++ {
		end = s.bracket(end, limit)
		if end < 0 {
			return -1, 0
		}
		if c := s.buf[end]; c == '{' || c == '[' {
			depth++
			deepest = max(deepest, depth)
		} else {
			depth--
		}
	}
	return end, deepest
}

// bracket returns the index of the next bracket outside a string, from buf[i]
// on. It is negative if the document ends first, or the limit does.
//
// Every byte of a dump passes through this loop, on one goroutine.
func (s *splitter) bracket(i, limit int) int {
	const spaces = 0x2020202020202020
	for ; i < limit && s.has(i); i++ {
		switch buf := s.buf; buf[i] {
		case '"':
			i = s.stringEnd(i+1, limit)
		case '{', '[', '}', ']':
			return i
		case '\n':
			for i+9 <= len(buf) && binary.LittleEndian.Uint64(buf[i+1:]) == spaces {
				i += 8
			}
		case 0xEF:
			return -1 // a byte-order mark, which starts another file
		case '-', '.':
			if i >= 2 && buf[i-1] == buf[i] && buf[i-2] == '\n' {
				return -1 // a document marker
			}
		}
	}
	return -1
}

// stringEnd returns the index of the quote or line end that closes the string that buf[i] is in.
func (s *splitter) stringEnd(i, limit int) int {
	for i < limit && s.has(i) {
		buf := s.buf
		for i < len(buf) && buf[i] != '"' && buf[i] != '\\' && buf[i] != '\n' {
			i++
		}
		switch {
		case i == len(buf):
		case buf[i] != '\\':
			return i
		case s.is(i+1, '\n'):
			return i + 1
		default:
			i += 2
		}
	}
	return i
}

// space returns the index of the first byte from buf[i] on that is not white space.
func (s *splitter) space(i int) int {
	for i < maxSize && s.has(i) && (s.buf[i] == ' ' || s.buf[i] == '\n' || s.buf[i] == '\r' || s.buf[i] == '\t') {
		i++
	}
	return i
}

func (s *splitter) is(i int, c byte) bool { return s.has(i) && s.buf[i] == c }
