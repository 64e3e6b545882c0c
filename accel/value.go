package accel

import (
	"slices"
	"strconv"
	"strings"
)

// A fit says how well a value names models.
type fit int

const (
	fitNothing   fit = iota // it names no model, though perhaps a vendor
	fitListed               // a labeller's value that the rows list
	fitParts                // a name whose every part is true of the rows
	fitLookalike            // one of the rows, or known hardware that has none
	fitVariant              // the stem of the rows, with a word that none explains
	fitUnlisted             // an id or a loose name that no row lists, perhaps a new board of one
	fitRuledOut             // the stem of some rows, and a word that rules them out
	fitNoStem               // no stem at all
)

// A reading is what a value says.
type reading struct {
	fit     fit
	rows    []*row // shared: never changed in place
	vendor  Vendor
	sharing Sharing
	slice   string
	shared  bool // the name ends in -SHARED
	mib     int

	architecture string
}

// candidates returns the rows that the value is a name for.
func (r reading) candidates() []*row {
	if r.fit == fitVariant {
		return nil
	}
	return r.rows
}

func (c *Catalog) read(k *key, value string) reading {
	switch k.Role {
	case RoleModel:
		return c.readModel(k, value)
	case RoleVendor:
		if v := Vendor(strings.ToLower(value)); c.vendors[v].resource != "" {
			return reading{vendor: v}
		}
		return reading{vendor: c.vendorOf(tokens(value))}
	case RoleArchitecture:
		if v, _ := c.architecture(value); v != "" {
			return reading{vendor: v, architecture: canonicalArchitecture(value)}
		}
		return c.readModel(&key{Key: Key{Form: formTyped}}, value) // people put a model here
	case RoleMemory, roleSliceMemory:
		return reading{mib: parseMiB(value, k.Form)}
	case RoleSharing:
		return reading{sharing: Sharing(k.Form)}
	case RoleSlice:
		if slice := strings.ToLower(value); !strings.HasPrefix(slice, "spx") { // spx is the whole device
			return reading{sharing: Sharing(k.Form), slice: slice}
		}
	}
	return reading{}
}

func (c *Catalog) readModel(k *key, value string) reading {
	listed := c.listed[k.Values]
	switch k.Form {
	case formListed:
		return listed.find(value)
	case formID:
		r := listed.find(strings.TrimPrefix(strings.ToLower(value), "0x"))
		if r.rows == nil || k.Vendor != "" && r.vendor != k.Vendor { // each vendor numbers its own
			return reading{fit: fitUnlisted}
		}
		return r
	}

	name, suffix := cutSuffixes(value)
	var r reading
	if k.Form != formTyped {
		r = listed.find(name)
	}
	if r.rows == nil {
		r = c.readName(name)
	}
	if k.Form == formTyped && r.fit == fitNoStem {
		// Free text need not be about the model, so it contradicts nothing.
		r.fit = fitNothing
		if k.Role == RoleModel && slices.ContainsFunc(tokens(name), looksLikeModel) {
			r.fit = fitUnlisted
		}
	}
	r.sharing, r.slice, r.shared, r.mib = suffix.sharing, suffix.slice, suffix.shared, suffix.mib
	return r
}

// cutSuffixes takes from a product name what says how the device is split:
// a vGPU profile such as -8Q, then -MIG-1g.10gb, then -SHARED.
func cutSuffixes(name string) (string, reading) {
	var r reading
	if i := strings.LastIndexAny(name, "-_ "); i >= 0 && strings.EqualFold(name[i+1:], "shared") {
		r.shared, r.sharing = true, TimeSliced
		name = name[:i]
	}
	for i := 0; i+4 <= len(name); i++ {
		word, rest := name[i+1:i+4], name[i+4:]
		if isSeparator(name[i]) && strings.EqualFold(word, "mig") && (rest == "" || isSeparator(rest[0])) {
			r.sharing, r.slice = MIG, strings.ToLower(strings.TrimLeft(rest, "-_ "))
			if r.slice == "invalid" {
				r.sharing, r.slice = Unusable, ""
			}
			name = name[:i]
			break
		}
	}
	if i := strings.LastIndexAny(name, "-_ "); i >= 0 {
		digits, series := cutDigits(name[i+1:])
		if digits != "" && len(digits) <= 3 && len(series) == 1 && strings.ContainsAny(series, "ABCQabcq") {
			r.sharing, r.mib = finer(r.sharing, Virtual), number(digits)<<10
			name = name[:i]
		}
	}
	return name, r
}

func isSeparator(c byte) bool { return c == '-' || c == '_' || c == ' ' }

// maxMiB is far above the memory of any one device.
const maxMiB = 1 << 24

// parseMiB reads a size of memory, or returns 0. A GB is a GiB, as on a data sheet.
func parseMiB(text, form string) int {
	unit := strings.TrimLeft(text, "0123456789.")
	n, err := strconv.ParseFloat(text[:len(text)-len(unit)], 64)
	if err != nil {
		return 0
	}
	switch strings.ToLower(strings.TrimLeft(unit, " -_")) {
	case "t", "tb", "ti", "tib":
		n *= 1 << 20
	case "g", "gb", "gi", "gib":
		n *= 1024
	case "m", "mb", "mi", "mib":
	case "":
		switch {
		case n < 1024 && form == "thousands":
			n *= 1000
		case n < 1024:
			n *= 1024
		case n > maxMiB:
			n /= 1 << 20 // bytes
		}
	default:
		return 0
	}
	if n > maxMiB {
		return 0
	}
	return int(n)
}

// A vocabulary holds the values that one kind of labeller writes.
type vocabulary struct {
	exact    map[string]reading
	folded   map[string]reading // the same, in lower case
	patterns []listedPattern
}

type listedPattern struct {
	pattern // in lower case
	reading
}

func (v *vocabulary) add(value string, r *row) {
	found := reading{fit: fitListed, rows: []*row{r}, vendor: r.Vendor}
	if strings.Contains(value, "*") {
		v.patterns = append(v.patterns, listedPattern{newPattern(strings.ToLower(value)), found})
		return
	}
	value, lookalike := strings.CutPrefix(value, "?")
	if lookalike {
		found.fit = fitLookalike
	}
	found.rows = slices.Concat(v.exact[value].rows, found.rows)
	v.exact[value], v.folded[strings.ToLower(value)] = found, found
}

func (v *vocabulary) find(value string) reading {
	if v == nil {
		return reading{}
	}
	if r, ok := v.exact[value]; ok || v.patterns == nil {
		return r
	}
	// A vocabulary with patterns ignores case, as Azure does in its sizes.
	value = strings.ToLower(value)
	if r, ok := v.folded[value]; ok {
		return r
	}
	var found listedPattern // the one that says most
	for _, p := range v.patterns {
		if _, ok := p.match(value); ok && len(p.prefix) >= len(found.prefix) {
			found = p
		}
	}
	return found.reading
}

// A pattern is text with at most one *.
type pattern struct {
	prefix, suffix string
	wild           bool
}

func newPattern(s string) pattern {
	prefix, suffix, wild := strings.Cut(s, "*")
	return pattern{prefix, suffix, wild}
}

// match returns the text that the * stands for.
func (p pattern) match(s string) (middle string, ok bool) {
	rest, hasPrefix := strings.CutPrefix(s, p.prefix)
	middle, hasSuffix := strings.CutSuffix(rest, p.suffix)
	return middle, hasPrefix && hasSuffix && (p.wild || middle == "")
}
