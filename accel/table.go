package accel

import (
	_ "embed" // for the tables
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// data/README.md describes the tables. A test checks their shape, so reading them
// cannot fail.
var (
	//go:embed data/models.tsv
	modelsTable string
	//go:embed data/dialects.tsv
	dialectsTable string
	//go:embed data/instance-types.tsv
	instanceTypesTable string
	//go:embed data/vendors.tsv
	vendorsTable string
	//go:embed data/resources.tsv
	resourcesTable string
)

// A record is one line of a table.
type record struct{ header, cells []string }

func records(table string) []record {
	var all []record
	lines := strings.FieldsFunc(table, func(r rune) bool { return r == '\n' || r == '\r' })
	header := strings.Split(lines[0], "\t")
	for _, line := range lines[1:] {
		all = append(all, record{header, strings.Split(line, "\t")})
	}
	return all
}

func (r record) get(column string) string { return r.cells[slices.Index(r.header, column)] }

func list(cell string) []string {
	if cell == "" {
		return nil
	}
	return strings.Split(cell, ",")
}

// number returns the value of up to six digits, and 0 for any other text.
func number(s string) int {
	if s == "" || len(s) > 6 || !isDigit(s[0]) || !isDigit(s[len(s)-1]) {
		return 0
	}
	n, _ := strconv.Atoi(s)
	return n
}

func builtinModels() []Model {
	var models []Model
	for _, r := range records(modelsTable) {
		m := Model{
			ID:             r.get("id"),
			Vendor:         Vendor(r.get("vendor")),
			Name:           r.get("name"),
			Architecture:   r.get("architecture"),
			Compute:        r.get("compute"),
			MemoryGiB:      number(r.get("memory_gib")),
			ReportedMiB:    collect(list(r.get("reported_mib")), number),
			FormFactor:     r.get("form_factor"),
			DevicesPerCard: number(r.get("devices_per_card")),
			ComputeUnits:   number(r.get("compute_units")),
			Stems:          list(r.get("stems")),
			Words:          list(r.get("words")),
			Notes:          r.get("notes"),
			Values:         map[string][]string{},
		}
		for _, layout := range list(r.get("partitions")) {
			name, n, _ := strings.Cut(layout, ":")
			m.Layouts = append(m.Layouts, Layout{name, number(n)})
		}
		// Every column after the notes is a vocabulary.
		for i := slices.Index(r.header, "notes") + 1; i < len(r.header); i++ {
			if r.cells[i] != "" {
				m.Values[r.header[i]] = list(r.cells[i])
			}
		}
		models = append(models, m)
	}
	return models
}

func builtinInstanceTypes() []InstanceType {
	var types []InstanceType
	for _, r := range records(instanceTypesTable) {
		memory, _ := strconv.Atoi(r.get("memory_mib"))
		t := InstanceType{
			Cloud:     Cloud(r.get("cloud")),
			Name:      r.get("name"),
			Arch:      r.get("arch"),
			CPUs:      number(r.get("vcpu")),
			MemoryMiB: memory,
			Model:     r.get("model"),
			GPUs:      number(r.get("gpus")),
			Fraction:  number(strings.TrimPrefix(r.get("gpu_share"), "1/")),
			MaxPods:   number(r.get("max_pods")),
			Resources: map[corev1.ResourceName]int{},
			Labels:    map[string]string{},
		}
		for _, entry := range list(r.get("resources")) {
			name, n, _ := strings.Cut(entry, "=")
			t.Resources[corev1.ResourceName(name)] = number(n)
		}
		// Every column after the notes is a label.
		for i := slices.Index(r.header, "notes") + 1; i < len(r.header); i++ {
			if r.cells[i] != "" {
				t.Labels[r.header[i]] = r.cells[i]
			}
		}
		types = append(types, t)
	}
	return types
}

func builtinKeys() []Key {
	var keys []Key
	for _, r := range records(dialectsTable) {
		keys = append(keys, Key{
			Dialect: r.get("dialect"),
			Name:    r.get("key"),
			Role:    Role(r.get("role")),
			Vendor:  Vendor(r.get("vendor")),
			Form:    r.get("form"),
			Values:  r.get("values"),
			Write:   strings.Contains(r.get("use"), "write"),
			Select:  strings.Contains(r.get("use"), "select"),
		})
	}
	return keys
}

func (c *Catalog) addBuiltinVendors() {
	for _, r := range records(vendorsTable) {
		id := Vendor(r.get("id"))
		c.vendors[id] = vendor{corev1.ResourceName(r.get("resource")), list(r.get("architectures"))}
		for _, word := range list(r.get("words")) {
			c.vendorWords[word] = id
		}
		for _, card := range list(r.get("unlisted")) {
			c.unlisted[card] = id
		}
	}
}

func (c *Catalog) addBuiltinResources() {
	kinds := map[string]ResourceKind{"accelerator": Accelerator, "slice": Slice, "portion": Portion, "network": Network}
	for _, r := range records(resourcesTable) {
		c.resources = append(c.resources, resourceRule{
			Resource: Resource{kinds[r.get("kind")], Vendor(r.get("vendor")), r.get("grants_all") != ""},
			pattern:  newPattern(r.get("name")),
			sharing:  Sharing(r.get("sharing")),
		})
	}
}
