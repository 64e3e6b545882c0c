package manifest

import (
	"regexp"
	"slices"
	"strings"
)

var flowItemsKey = regexp.MustCompile(`\bitems["']?\s*:\s*\[`)

// cutFlow cuts a long list whose items are in flow style, as kubectl get -o kyaml
// prints them, given how much of the document has been read. Each run of items
// is made a list of its own. The last is left in buf with the rest of the
// document, as is all that follows an item whose end cannot be found. It cuts
// nothing if this is no such list.
func (c *yamlCut) cutFlow(read int) {
	key := flowItemsKey.FindIndex(c.buf[:read])
	if key == nil {
		return
	}
	first := key[1]
	end := c.flowItem(first)
	if end < 0 {
		return
	}
	for _, form := range []struct{ opening, closing string }{{"{items: [", "]}"}, {"items: [", "]"}} {
		p := &piece{text: slices.Concat(c.buf[:end], []byte(form.closing))}
		head, err := p.envelope()
		if err != nil || len(head) == 0 || head[len(head)-1].name != "items" || !c.beginList(head, p.firstItem(head)) {
			continue
		}
		keys := c.list.keys
		delete(keys, "items") // the last run has the key again
		c.list.keys = nil     // and all others, if it is the first too
		for start, anchored := first, false; end >= 0 && c.buf[end] == ','; end = c.flowItem(start) {
			anchored = anchored || hasAnchor(c.buf[start:end])
			start = end + 1
			if end >= min(itemRun, c.listCut) && (!anchored || end >= anchorReach) {
				c.emit(c.cutRun(end, form.closing))
				c.skip(len(","))
				c.opening, c.list.keys = form.opening, keys
				start, anchored = 0, false
			}
		}
		c.n, c.content, c.flow = 0, true, true
		return
	}
}

// cutRun cuts n bytes of a list in flow style, and makes them a whole list.
func (c *yamlCut) cutRun(n int, closing string) *piece {
	p := c.cut(n, yamlHead)
	p.source = c.source
	p.text = slices.Concat([]byte(c.opening), p.text, []byte(closing))
	p.start.column -= len(c.opening)
	return p
}

// endFlow ends a list in flow style with its last run.
func (c *yamlCut) endFlow() {
	tail := c.cutRun(c.n, "")
	if _, err := tail.envelope(); err == nil {
		c.emit(tail)
	}
	c.endList(tail)
}

// flowItem returns the index of the comma or bracket that ends the item at
// buf[i]. It is negative if the document ends first, or the item is too large.
func (s *splitter) flowItem(i int) int {
	var (
		depth int
		until byte        // what ends the string or comment that i is in
		last  = byte(',') // outside those, and not white space
	)
	for limit := i + maxSize; i < limit && s.has(i); i++ {
		c := s.buf[i]
		if c == '\n' && s.has(i+3) && mayEndDocument(s.buf[i+1:]) {
			return -1
		}
		switch {
		case until == '"' && c == '\\' && !s.is(i+1, '\n'), until == '\'' && c == until && s.is(i+1, until):
			i++
		case until != 0:
			if c == until {
				until = 0
			}
		case c <= ' ':
		case c == '#' && (i == 0 || s.buf[i-1] <= ' '):
			until = '\n'
		case (c == '"' || c == '\'') && strings.IndexByte("[{,:", last) >= 0:
			until, last = c, c
		case depth == 0 && (c == ',' || c == ']'):
			return i
		case c == '[' || c == '{':
			depth++
			last = c
		case c == ']' || c == '}':
			depth--
			last = c
		default:
			last = c
		}
	}
	return -1
}
