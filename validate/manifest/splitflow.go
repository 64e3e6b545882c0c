package manifest

import (
	"regexp"
	"slices"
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
	end, anchored := c.flowItem(first)
	if end < 0 {
		return
	}
	for _, form := range []struct{ opening, closing string }{{"{items: [", "]}"}, {"items: [", "]"}} {
		p := &piece{text: slices.Concat(c.buf[:end], []byte(form.closing))}
		head, err := p.envelope()
		endsWithItems := err == nil && len(head) > 0 && head[len(head)-1].name == "items"
		if !endsWithItems || !c.beginList(p, head, p.firstItem(head)) {
			continue
		}
		keys := c.list.keys
		delete(keys, "items") // the last run has the key again
		c.list.keys = nil     // and all others, if it is the first too
		for end >= 0 && c.buf[end] == ',' {
			start := end + 1
			if end >= min(itemRun, c.listCut) && (!anchored || end >= maxRun) {
				c.emit(c.cutRun(end, form.closing))
				c.skip(len(","))
				c.opening, c.list.keys = form.opening, keys
				start, anchored = 0, false
			}
			next, hasAnchor := c.flowItem(start)
			end, anchored = next, anchored || hasAnchor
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
	c.endWith(tail)
}

// flowItem returns the index of the comma or bracket that ends the item at buf[i], and whether
// the item has an anchor. The index is negative if the document ends first, or the item is too large.
func (s *splitter) flowItem(i int) (end int, anchored bool) {
	l := lexer{depth: 1}
	for limit := i + maxSize; i < limit && s.has(i); {
		c := s.buf[i]
		if c == '\n' && s.has(i+3) && mayEndDocument(s.buf[i+1:]) {
			break
		}
		if l.quote == 0 && l.depth == 1 && (c == ',' || c == ']') {
			return i, l.anchored
		}
		after, read := l, len(s.buf)
		next := after.token(s.buf, i)
		if next+1 >= read && next < limit {
			s.readTo(read + next - i) // the token may go on
		}
		if len(s.buf) == read {
			l, i = after, next
		}
	}
	return -1, false
}
