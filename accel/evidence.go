package accel

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/internal/quantity"
)

// evidence is all that a node says about its accelerators.
type evidence struct {
	clues  []clue  // labels first, in the order of the table of dialects
	offers []offer // by name

	hamiDevices, hamiShares int
	gpuOn                   bool // gpu=on, which HAMi asks for

	notes    []string
	conflict bool
}

// An offer is an accelerator resource in a node's allocatable.
type offer struct {
	reading
	name  corev1.ResourceName
	kind  ResourceKind
	units int // healthy or not; 0 for a name left over from another layout
}

const (
	maxUnits = 1 << 20
	maxNotes = 8
)

func (c *Catalog) gather(node *corev1.Node) evidence {
	e := evidence{gpuOn: node.Labels["gpu"] == "on"}
	for name, text := range node.Labels {
		e.clues = c.appendClues(e.clues, name, text)
	}
	slices.SortFunc(e.clues, func(a, b clue) int {
		return cmp.Or(cmp.Compare(a.key.order, b.key.order), strings.Compare(a.name, b.name))
	})
	if text := node.Annotations[hamiAnnotation]; text != "" {
		c.readHAMi(&e, text)
	}

	for name, allocatable := range node.Status.Allocatable {
		resource, r := c.readResource(name)
		if resource.Vendor == "" {
			continue
		}
		// Allocatable drops when a device fails, and capacity does not; but a name with
		// nothing allocatable may be left over. A quantity out of range counts as none.
		units, _ := quantity.Units(allocatable)
		if capacity, err := quantity.Units(node.Status.Capacity[name]); err == nil && units > 0 {
			units = max(units, capacity)
		}
		e.offers = append(e.offers, offer{r, name, resource.Kind, int(min(units, maxUnits))})
	}
	slices.SortFunc(e.offers, func(a, b offer) int { return cmp.Compare(a.name, b.name) })
	for _, o := range e.offers {
		if o.units > 0 && o.fit != fitNothing { // named after a card
			k := &key{Key: Key{Role: RoleModel, Vendor: o.vendor}}
			e.clues = append(e.clues, clue{key: k, name: string(o.name), reading: o.reading, value: string(o.name)})
		}
	}
	return e
}

func (e *evidence) notef(format string, args ...any) {
	if len(e.notes) < maxNotes {
		e.notes = appendNew(e.notes, fmt.Sprintf(format, args...))
	}
}

func (e *evidence) contradiction(format string, args ...any) {
	e.conflict = true
	e.notef(format, args...)
}
