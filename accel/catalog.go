package accel

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
)

// A Catalog holds models, the label keys that name them and the instance types that carry them.
// It never changes, and is safe for concurrent use. A nil or zero Catalog is the [Default] one.
type Catalog struct {
	rows   []*row
	byID   map[string]*row
	byStem map[string][]*row
	listed map[string]*vocabulary

	types []InstanceType

	dialects    []string // those that are written or selected
	keys        []*key
	keysByName  map[string][]*key
	keysByHand  map[string][]*key // hand-written keys, by squash
	keyPatterns map[string][]*key // by prefix, with its slash

	vendors     map[Vendor]vendor
	vendorWords map[string]Vendor
	unlisted    map[string]Vendor // cards and series that have no row
	resources   []resourceRule
}

var builtin = sync.OnceValue(func() *Catalog {
	return build(builtinModels(), builtinKeys(), builtinInstanceTypes())
})

// Default returns the built-in catalog. Its tables are read on first use.
func Default() *Catalog { return builtin() }

func (c *Catalog) orDefault() *Catalog {
	if c == nil || c.rows == nil {
		return Default()
	}
	return c
}

// build indexes valid models, keys and instance types, which it keeps.
func build(models []Model, keys []Key, types []InstanceType) *Catalog {
	c := &Catalog{
		types:       types,
		byID:        map[string]*row{},
		byStem:      map[string][]*row{},
		listed:      map[string]*vocabulary{},
		keysByName:  map[string][]*key{},
		keysByHand:  map[string][]*key{},
		keyPatterns: map[string][]*key{},
		vendors:     map[Vendor]vendor{},
		vendorWords: map[string]Vendor{},
		unlisted:    map[string]Vendor{},
	}
	c.addBuiltinVendors()
	c.addBuiltinResources()
	for i := range models {
		models[i].addAzureSizes(types)
		c.addModel(&row{Model: models[i], words: map[string]bool{}})
	}
	for i := range keys {
		c.addKey(newKey(keys[i], i))
	}
	c.addAzureFractions()
	return c
}

func (c *Catalog) addModel(r *row) {
	v, known := c.vendors[r.Vendor]
	if !known {
		c.vendorWords[string(r.Vendor)] = r.Vendor
	}
	v.resource = cmp.Or(v.resource, r.Resource)
	c.vendors[r.Vendor] = v

	r.Name = cmp.Or(r.Name, r.ID)
	r.Resource = cmp.Or(r.Resource, v.resource)
	if r.Resource != "" {
		if r.Taint.Key == "" {
			r.Taint = corev1.Taint{Key: string(r.Resource), Effect: corev1.TaintEffectNoSchedule}
		}
		if _, _, ok := c.resourceRule(r.Resource); !ok {
			c.resources = append(c.resources, resourceRule{
				Resource: Resource{Kind: Accelerator, Vendor: r.Vendor},
				pattern:  pattern{prefix: string(r.Resource)},
			})
		}
	}
	if len(r.Stems) == 0 {
		r.Stems = []string{r.ID}
	}

	c.rows = append(c.rows, r)
	c.byID[r.ID] = r
	for _, s := range r.Stems {
		stem := joinStem(tokens(s))
		c.byStem[stem] = appendNew(c.byStem[stem], r)
	}
	for _, text := range slices.Concat([]string{r.ID, r.Name}, r.Words, r.Values["product"]) {
		for _, word := range tokens(text) {
			r.words[word] = true
		}
	}
	for name, values := range r.Values {
		if c.listed[name] == nil {
			c.listed[name] = &vocabulary{exact: map[string]reading{}, folded: map[string]reading{}}
		}
		for _, value := range values {
			c.listed[name].add(value, r)
		}
	}
}

func (c *Catalog) addKey(k *key) {
	c.keys = append(c.keys, k)
	if k.Write || k.Select {
		c.dialects = appendNew(c.dialects, k.Dialect)
	}
	if k.pattern.wild {
		prefix := k.Name[:strings.IndexByte(k.Name, '/')+1]
		c.keyPatterns[prefix] = append(c.keyPatterns[prefix], k)
		return
	}
	c.keysByName[k.Name] = append(c.keysByName[k.Name], k)
	if k.Dialect == dialectHand && !strings.Contains(k.Name, "/") {
		c.keysByHand[squash(k.Name)] = []*key{k}
	}
}

// Models returns a copy of every model, by vendor and the newest first. Those
// added with [Catalog.With] come last.
func (c *Catalog) Models() []Model { return copies(c.orDefault().rows) }

// Lookup returns the models that a name may mean, as people type it: "MI300X",
// "A100 80GB", "nvidia-a100". An ID or a driver's product name gives that one
// model. Several mean that the name is ambiguous, and none that it is unknown.
func (c *Catalog) Lookup(name string) []Model { return copies(c.orDefault().lookup(name)) }

func (c *Catalog) lookup(name string) []*row {
	name = strings.TrimSpace(name)
	if r, ok := c.byID[strings.ToLower(name)]; ok {
		return []*row{r}
	}
	return c.readModel(&key{Key: Key{Values: "product"}}, name).candidates()
}

func copies(rows []*row) []Model { return collect(rows, (*row).clone) }

// Dialects returns the names of the dialects that [Catalog.Labels] writes and a
// [Need] may list. A few more are only read.
func (c *Catalog) Dialects() []string { return slices.Clone(c.orDefault().dialects) }
