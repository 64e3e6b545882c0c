package manifest

import (
	"bytes"
	"regexp"
)

// itemRun is how many bytes of a long list's items are parsed together.
const itemRun = 32 << 10

var (
	itemsKey = regexp.MustCompile(`^["']?items["']? *:\s*(\s#.*\s*)?$`)
	bom      = []byte("\uFEFF")
)

// A yamlCut is the state of cutting one YAML document.
type yamlCut struct {
	*splitter
	lexer   lexer
	n       int    // bytes of buf that belong to the current piece
	content bool   // there has been more than comments
	source  string // from Helm's comment
	inItems bool   // within the value of the top-level key "items"
	indent  int    // of the items' dashes; negative before the first
	flow    bool   // the list is in flow style
	opening string // what makes a list of its current piece
}

// cutYAML cuts one YAML document: whole, or in runs of items if it is a long
// list. Both document markers count only at the start of a line, where not even
// a block scalar or a quoted string may hold them.
func (s *splitter) cutYAML() {
	c := yamlCut{splitter: s}
	for long := s.listCut; ; {
		line := c.line()
		if read := c.n + len(line); read > long && c.list == nil && !c.inItems && !mayEndDocument(line) {
			c.cutFlow(read)
			long = 2 * read
			continue
		}
		if c.n+len(line) > maxSize {
			s.abandon(errTooLarge)
			return
		}
		if len(line) == 0 {
			c.end()
			return
		}
		text := bytes.TrimPrefix(line, bom) // files that were joined with cat
		switch marker, bare := documentMarker(text); {
		case bare:
			c.end()
			s.passOver(len(line))
			return
		case marker && c.n > 0:
			c.end()
			return
		case !c.content && bytes.HasPrefix(text, []byte("%YAML ")):
			s.skip(c.n + len(line))
			c.n = 0
		case !c.content && len(text) < len(line):
			s.skip(c.n)
			s.buf, c.n = s.buf[len(bom):], 0
			return
		default:
			c.read(line)
			c.n += len(line)
		}
	}
}

// line returns the next line with its end, or nothing at the end of the file.
// It reads no further than it takes to see that a line is too long.
func (c *yamlCut) line() []byte {
	end := c.n
	for end <= maxSize && c.has(end) {
		if i := bytes.IndexByte(c.buf[end:], '\n'); i >= 0 {
			return c.buf[c.n : end+i+1]
		}
		end = len(c.buf)
	}
	return c.buf[c.n:end]
}

func isMarker(line []byte) bool {
	return bytes.HasPrefix(line, []byte("---")) || bytes.HasPrefix(line, []byte("..."))
}

// mayEndDocument reports whether a line starts with a marker, or as another file does.
func mayEndDocument(line []byte) bool { return isMarker(line) || bytes.HasPrefix(line, bom) }

// documentMarker reports whether a line starts or ends a document, and whether
// that is all it does.
func documentMarker(line []byte) (marker, bare bool) {
	if !isMarker(line) {
		return false, false
	}
	rest := bytes.Trim(line[3:], " \t\r\n")
	if len(rest) == 0 || rest[0] == '#' && !bytes.ContainsAny(rest, "\r\u0085\u2028\u2029") {
		return true, true
	}
	return line[3] == ' ' || line[3] == '\t', false
}

func indentation(line []byte) (n int) {
	for n < len(line) && line[n] == ' ' {
		n++
	}
	return n
}

// read takes note of a line, and cuts before it if a long list allows.
func (c *yamlCut) read(line []byte) {
	if c.lexer.isOpen() && c.n > maxRun {
		c.lexer = lexer{} // it was left open by mistake, which the parser will tell
	}
	indent := indentation(line)
	if !c.lexer.isOpen() {
		c.readStructure(line, indent)
	}
	c.lexer.line(line, indent)
}

// readStructure is for a line that starts outside quotes and brackets.
func (c *yamlCut) readStructure(line []byte, indent int) {
	text := bytes.TrimSpace(line[indent:])
	if len(text) == 0 || text[0] == '#' {
		if source, ok := bytes.CutPrefix(text, []byte("# Source: ")); ok && !c.content {
			c.source = string(source)
		}
		return
	}
	c.content = true

	dash := text[0] == '-' && (len(text) == 1 || text[1] == ' ' || text[1] == '\t')
	switch {
	case c.inItems && dash && c.indent < 0:
		c.indent = indent
	case c.inItems && dash && indent == c.indent:
		c.beforeItem()
	case c.inItems && (indent == 0 || c.indent < 0):
		c.endItems()
	case indent == 0 && c.list == nil && bytes.Contains(text, []byte("items")) && itemsKey.Match(line):
		c.inItems, c.indent = true, -1
	}
}

// beforeItem cuts off the items so far, if there are enough of them.
func (c *yamlCut) beforeItem() {
	switch {
	case c.lexer.anchored && c.n < maxRun: // later items may refer to these
	case c.list != nil && c.n >= min(itemRun, c.listCut):
		c.flush(yamlItems)
	case c.list == nil && c.n >= c.listCut:
		// A fault in this piece is reported when it is parsed for its items.
		p := c.peek(c.n, yamlHead)
		head, _ := p.envelope()
		c.inItems = c.beginList(p, head, p.firstItem(head))
		if c.inItems {
			c.flush(yamlHead)
		}
	}
}

func (c *yamlCut) endItems() {
	if c.inItems && c.list != nil {
		c.flush(yamlItems)
	}
	c.inItems = false
}

func (c *yamlCut) end() {
	c.endItems()
	switch {
	case c.flow:
		c.endFlow()
	case c.list != nil:
		c.endWith(c.cut(c.n, yamlText))
	case c.content || bytes.ContainsAny(c.buf[:c.n], "\r\u0085\u2028\u2029"): // these end a comment too
		c.flush(yamlText)
	default:
		c.passOver(c.n)
	}
}

// endWith ends a long list with its tail, or cuts it whole if it was no list.
func (c *yamlCut) endWith(tail *piece) {
	if n, isList := c.endList(tail); !isList {
		c.n = n
		c.flush(yamlText)
	}
}

func (c *yamlCut) flush(form form) {
	p := c.cut(c.n, form)
	p.source, p.irregular = c.source, c.lexer.anchored || c.lexer.outdented
	c.emit(p)
	c.n, c.lexer = 0, lexer{}
}
