package manifest

import (
	"bytes"
)

// A lexer follows YAML just far enough to tell its structure from text that only
// looks like it, such as a dash in a quoted string. It checks nothing.
type lexer struct {
	quote    byte // of the string that is open
	depth    int  // of the flow collections that are open
	inScalar bool // a plain or block scalar may go on
	parent   int  // the column of the key or dash whose value is being read

	anchored  bool // there has been an anchor
	outdented bool // a value has gone on in a line that is not indented past its parent
}

// isOpen reports whether a string or a flow collection has yet to be closed.
func (l *lexer) isOpen() bool { return l.quote != 0 || l.depth > 0 }

// line reads one line of a document in block style.
func (l *lexer) line(line []byte, indent int) {
	switch {
	case isBlank(line[indent:]):
		return
	case l.isOpen():
		l.outdented = l.outdented || indent <= l.parent
	case l.inScalar && indent > l.parent:
		return
	default:
		l.inScalar = false
	}
	node := indent // where what may be a key starts
	for i := indent; i < len(line); {
		c := line[i]
		switch {
		case l.isOpen():
			i = l.token(line, i)
		case (c == '-' || c == '?' || c == ':') && isSpaceAt(line, i+1):
			l.parent, l.inScalar = node, false
			i += 1 + indentation(line[i+1:])
			node = i
		case c == '\n':
			return
		case c == '|' || c == '>':
			l.inScalar = true
			return
		default:
			i = l.token(line, i)
		}
	}
}

// token reads what starts at text[i], and returns its end, which is never past a line's.
func (l *lexer) token(text []byte, i int) int {
	c := text[i]
	switch {
	case c <= ' ':
		return i + 1
	case l.quote != 0:
		return l.quoted(text, i)
	case c == '#':
		return wordEnd(text, i, "\n")
	case c == '[' || c == '{':
		l.depth++
	case l.depth > 0 && (c == ']' || c == '}'):
		l.depth--
	case l.depth > 0 && (c == ',' || c == '?' || c == ':'):
	case l.depth > 0 && l.inScalar: // on from the line above
		return l.plain(text, i)
	case c == '"' || c == '\'':
		l.quote = c
	case c == '&' || c == '*':
		l.anchored = l.anchored || c == '&'
		return wordEnd(text, i, " \t\r\n,:]}")
	case c == '!':
		return wordEnd(text, i, " \t\r\n")
	default:
		return l.plain(text, i)
	}
	l.inScalar = false
	return i + 1
}

// quoted reads on in a string. Two single quotes in a row close it and open it again.
func (l *lexer) quoted(text []byte, i int) int {
	for ; i < len(text) && text[i] != '\n'; i++ {
		switch {
		case text[i] == l.quote:
			l.quote = 0
			return i + 1
		case text[i] == '\\' && l.quote == '"' && !isSpaceAt(text, i+1):
			i++
		}
	}
	return i
}

func (l *lexer) plain(text []byte, start int) int {
	l.inScalar = true
	for i := start + 1; i < len(text); i++ {
		if text[i] >= 'a' && text[i] <= 'z' {
			continue // most of a dump
		}
		switch text[i] {
		case '\n':
			return i
		case ':':
			if isSpaceAt(text, i+1) {
				return i
			}
		case '#':
			if isSpaceAt(text, i-1) {
				return i
			}
		case ',', '?', '[', ']', '{', '}':
			if l.depth > 0 {
				return i
			}
		}
	}
	return len(text)
}

func isSpaceAt(text []byte, i int) bool { return i >= len(text) || text[i] <= ' ' }

// wordEnd returns the index of the first of some bytes after text[i], or the end of the text.
func wordEnd(text []byte, i int, ends string) int {
	if n := bytes.IndexAny(text[i+1:], ends); n >= 0 {
		return i + 1 + n
	}
	return len(text)
}
