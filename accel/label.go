package accel

import (
	"cmp"
	"slices"
	"strings"
)

// A Label is what one label says on its own, on a node or in a selector.
type Label struct {
	Dialect string
	Role    Role
	Vendor  Vendor   // from the value or the key; empty if neither names one
	Models  []string // the IDs that the value may mean
	Sharing Sharing  // empty unless the label says that devices are split or shared
	Slice   string   // the MIG profile or partition mode
}

// Label reads one label. It reports false for a key that the catalog does not
// know. With an empty value it describes the key alone. Some model keys, such as
// the instance type, often have values that name no accelerator.
func (c *Catalog) Label(key, value string) (Label, bool) {
	c = c.orDefault()
	keys := c.keysOf(key)
	if len(keys) == 0 {
		return Label{}, false
	}
	l := Label{Dialect: keys[0].Dialect, Role: keys[0].Role, Vendor: keys[0].Vendor}
	for _, cl := range c.appendClues(nil, key, value) {
		l.Vendor = cmp.Or(cl.vendor, l.Vendor)
		l.Models = append(l.Models, ids(cl.candidates())...)
		l.Sharing = cmp.Or(l.Sharing, cl.sharing)
		l.Slice = cmp.Or(l.Slice, cl.slice)
	}
	return l, true
}

// A clue is one thing that a node says about its accelerators: a label, annotation
// or resource, and what it reads as.
type clue struct {
	key        *key // the row of the table that reads it
	name, text string
	reading
	value   string // what was read: text, or for a counter part of name
	devices int    // for a counter
}

func (cl *clue) String() string {
	if cl.text == "" {
		return cl.name
	}
	return cl.name + "=" + cl.text
}

// appendClues appends what a label says.
func (c *Catalog) appendClues(clues []clue, name, text string) []clue {
	for _, k := range c.keysOf(name) {
		// Dozens of labels may say only that a vendor is present. One for each row will do.
		repeated := k.Role == RolePresent && slices.ContainsFunc(clues, func(cl clue) bool { return cl.key == k })
		if repeated || !k.applies(text) {
			continue
		}
		cl := clue{key: k, name: name, text: text, value: text}
		if k.counter {
			cl.value, _ = k.pattern.match(name)
			cl.devices = number(text)
		}
		cl.reading = c.read(k, cl.value)
		cl.vendor = cmp.Or(cl.vendor, k.Vendor)
		if cl.vendor == "" && k.Dialect == dialectHand && strings.Contains(name, "nvidia") { // nvidia-gpu=true
			cl.vendor = NVIDIA
		}
		namesNothing := k.Role == RoleModel && cl.fit == fitNothing && cl.vendor == ""
		if namesNothing && (k.Form == formListed || !isFiller(strings.ToLower(text))) {
			continue // such as the instance type of a node with no accelerator
		}
		clues = append(clues, cl)
	}
	return clues
}
