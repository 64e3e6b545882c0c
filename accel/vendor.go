package accel

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// A Vendor makes accelerators. The catalog also recognises intel, tenstorrent,
// google, huawei and aws, and the vendor of any model added to it.
type Vendor string

// The vendors that the catalog covers in depth.
const (
	NVIDIA Vendor = "nvidia"
	AMD    Vendor = "amd"
)

type vendor struct {
	resource      corev1.ResourceName
	architectures []string // oldest first
}

// vendorOf returns the vendor of the first word that names one. A number may
// follow the word, as in Ascend910 or MI50.
func (c *Catalog) vendorOf(words []string) Vendor {
	for _, w := range words {
		series := ""
		if i := strings.IndexAny(w, "0123456789"); i > 0 {
			series = w[:i]
		}
		if v := cmp.Or(c.vendorWords[w], c.vendorWords[series], c.unlisted[w], c.unlisted[series]); v != "" {
			return v
		}
	}
	return ""
}

// architecture returns the vendor of an architecture and its place among the
// vendor's, from 1 for the oldest; or "" and 0.
func (c *Catalog) architecture(name string) (Vendor, int) {
	name = canonicalArchitecture(name)
	for id, v := range c.vendors {
		if i := slices.Index(v.architectures, name); i >= 0 {
			return id, i + 1
		}
	}
	return "", 0
}

// canonicalArchitecture returns an architecture as the tables spell it.
func canonicalArchitecture(name string) string {
	name = squash(name)
	switch name {
	case "ada", "lovelace", "adalovelace":
		return "ada-lovelace"
	case "cdna1":
		return "cdna"
	}
	return name
}

// settleVendor picks the vendor that the node is about, and drops the clues and
// offers of the others.
func (e *evidence) settleVendor() Vendor {
	// From the strongest evidence to the weakest. A display card or an integrated
	// GPU gets labels too, but is seldom offered to pods.
	var offered, modelled, named, seen, stale []Vendor
	for _, o := range e.offers {
		if o.units > 0 {
			offered = appendNew(offered, o.vendor)
		}
		stale = appendNew(stale, o.vendor)
	}
	for i := range e.clues {
		switch cl := &e.clues[i]; {
		case cl.vendor == "":
		case cl.key.Role == RolePresent:
			seen = appendNew(seen, cl.vendor)
		case cl.candidates() != nil:
			modelled = appendNew(modelled, cl.vendor)
			fallthrough
		default:
			named = appendNew(named, cl.vendor)
		}
	}
	var vendors []Vendor
	for _, level := range [][]Vendor{offered, modelled, named, seen, stale} {
		both := intersect(vendors, level)
		if len(vendors) == 0 {
			vendors = level
		} else if both != nil {
			vendors = both
		}
	}
	if len(vendors) != 1 {
		if len(vendors) > 1 && (offered != nil || named != nil) {
			e.contradiction("the node has accelerators of several vendors: %v", vendors)
		}
		return ""
	}

	vendor := vendors[0]
	e.offers = slices.DeleteFunc(e.offers, func(o offer) bool { return o.vendor != vendor })
	e.clues = slices.DeleteFunc(e.clues, func(cl clue) bool {
		switch {
		case cl.vendor == "" || cl.vendor == vendor:
			return false
		case cl.key.Vendor != cl.vendor: // not one vendor's labeller speaking of its own cards
			e.contradiction("%v says %s, but the rest of the node says %s", cl.String(), cl.vendor, vendor)
		case cl.key.Role == RoleModel:
			e.notef("%v describes another device, of %s", cl.String(), cl.vendor)
		}
		return true
	})
	return vendor
}
