package accel

import (
	_ "embed" // for the table
	"sync"
)

// firstReleaseTable is frozen. It lists the models of the first release, with the Azure sizes that it knew of each.
//
//go:embed data/models-first-release.tsv
var firstReleaseTable string

var firstBuiltin = sync.OnceValue(func() *Catalog { return Default().asFirstReleased() })

// Earlier returns c as each earlier release had it, with the caller's own models and keys.
// A need gives longer terms as the catalog grows, and these tell that from a change of the need.
func (c *Catalog) Earlier() []*Catalog {
	if c.orDefault() == Default() {
		return []*Catalog{firstBuiltin()}
	}
	return []*Catalog{c.asFirstReleased()}
}

func (c *Catalog) asFirstReleased() *Catalog {
	sizes := map[string][]string{}
	for _, r := range records(firstReleaseTable) {
		sizes[r.get("id")] = list(r.get("aks"))
	}
	var models []Model
	for _, m := range c.Models() {
		aks, wasKnown := sizes[m.ID]
		if wasKnown && m.Values != nil {
			m.Values["aks"] = aks
		}
		if wasKnown || Default().byID[m.ID] == nil {
			models = append(models, m)
		}
	}
	return build(models, c.keyRows(), nil)
}
