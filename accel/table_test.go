package accel

import (
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

func TestTablesAreRectangular(t *testing.T) {
	for _, table := range []string{modelsTable, instanceTypesTable, dialectsTable, vendorsTable, resourcesTable} {
		for _, r := range records(table) {
			if len(r.cells) != len(r.header) {
				t.Fatalf("%q has %d cells, want %d", r.cells, len(r.cells), len(r.header))
			}
			for _, cell := range r.cells {
				if cell != strings.TrimSpace(cell) {
					t.Errorf("%q has a stray space", cell)
				}
			}
		}
	}
}

func TestModelsAreConsistent(t *testing.T) {
	c := Default()
	if len(c.byID) != len(c.rows) {
		t.Error("two rows have one id")
	}
	for _, r := range c.rows {
		for _, err := range r.validate(field.NewPath(r.ID)) {
			t.Error(err)
		}
		if vendor, _ := c.architecture(r.Architecture); vendor != r.Vendor {
			t.Errorf("%s: vendors.tsv does not list %q for %s", r.ID, r.Architecture, r.Vendor)
		}
		if !slices.Contains([]string{"", "sxm", "pcie", "oam", "apu", "superchip"}, r.FormFactor) {
			t.Errorf("%s: unknown form factor %q", r.ID, r.FormFactor)
		}
	}
}

func TestSizesOfModelsAreConsistent(t *testing.T) {
	for _, r := range Default().rows {
		if r.MemoryGiB == 0 && (r.Vendor == NVIDIA || r.Vendor == AMD) {
			t.Errorf("%s has no memory", r.ID)
		}
		for _, mib := range r.ReportedMiB {
			if nominal := r.MemoryGiB << 10; mib > nominal || mib < nominal*9/10 {
				t.Errorf("%s: %d MiB is far from %d GiB", r.ID, mib, r.MemoryGiB)
			}
		}
		for _, l := range r.partitions() {
			if r.ComputeUnits%l.PerDevice != 0 {
				t.Errorf("%s: %s does not divide its compute units", r.ID, l.Name)
			}
		}
	}
}

func TestNamesOfModelsAreConsistent(t *testing.T) {
	c := Default()
	for _, r := range c.rows {
		for _, name := range []string{r.ID, r.Name} {
			if read := c.readName(name); read.fit != fitParts || !slices.Contains(read.rows, r) {
				t.Errorf("%s: by its parts, %q is %v", r.ID, name, ids(read.rows))
			}
		}
		for _, stem := range r.Stems {
			if other := c.byStem[joinStem(tokens(stem))][0]; other.Vendor != r.Vendor {
				t.Errorf("%s and %s share a stem", r.ID, other.ID)
			}
		}
	}
}

// What a driver or Moreh's labeller calls one model, it calls no other.
func TestListedValuesMeanOneModel(t *testing.T) {
	c := Default()
	for _, r := range c.rows {
		for _, vocabulary := range []string{"product", "moreh", "gke", "aks", "coreweave"} {
			for _, v := range r.spellings(vocabulary) {
				if got := c.listed[vocabulary].find(v).rows; len(got) != 1 || got[0] != r {
					t.Errorf("%s: %s value %q means %v", r.ID, vocabulary, v, ids(got))
				}
			}
		}
	}
}

func TestDialectsAreConsistent(t *testing.T) {
	c := Default()
	for _, k := range c.keys {
		for _, err := range k.validate(field.NewPath(k.Name)) {
			t.Error(err)
		}
		if _, ok := c.vendors[k.Vendor]; !ok && k.Vendor != "" {
			t.Errorf("%s: unknown vendor %q", k.Name, k.Vendor)
		}
		if k.Role != RoleSharing && k.Values != "" && k.Values != "typed" && c.listed[k.Values] == nil {
			t.Errorf("%s: models.tsv has no column %q", k.Name, k.Values)
		}
		if name := strings.NewReplacer("*", "x", "{}", "x").Replace(k.Name); !slices.Contains(c.keysOf(name), k) {
			t.Errorf("%s is hidden by an earlier row", k.Name)
		}
	}
}
