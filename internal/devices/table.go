package devices

import (
	"encoding/binary"
	"maps"
	"slices"
	"strings"
	"unique"

	resourcev1 "k8s.io/api/resource/v1"
)

// A table holds the attributes or the capacities of a slice's devices, a column for each name.
//
// Most columns are the same on every node of a kind. Being interned, they are
// stored once, and two slices are compared in an attribute by one pointer.
type table []column

type column struct {
	name unique.Handle[string]
	// packed has a cell for each device: the value in protobuf, after its length.
	// The cell of a device without the value is empty.
	packed unique.Handle[string]
}

// A message is an attribute or a capacity.
type message interface {
	Size() int
	MarshalToSizedBuffer([]byte) (int, error)
}

// A tableBuilder takes the cells of each column in the order of the devices.
type tableBuilder map[string]*columnBuilder

type columnBuilder struct {
	packed []byte
	cells  int
}

func (b tableBuilder) add(name string, device int, value message) {
	c := b[name]
	if c == nil {
		c = new(columnBuilder)
		b[name] = c
	}
	for ; c.cells < device; c.cells++ {
		c.packed = append(c.packed, 0)
	}
	size := value.Size()
	c.packed = binary.AppendUvarint(c.packed, uint64(size))
	c.packed = append(c.packed, make([]byte, size)...)
	_, _ = value.MarshalToSizedBuffer(c.packed[len(c.packed)-size:]) // it has the size that it asked for
	c.cells++
}

func (b tableBuilder) table() table {
	t := make(table, 0, len(b))
	for _, name := range slices.Sorted(maps.Keys(b)) {
		t = append(t, column{unique.Make(name), unique.Make(string(b[name].packed))})
	}
	return t
}

func tabulate(driver string, devices []resourcev1.Device) (attributes, capacities table) {
	attributeCells, capacityCells := tableBuilder{}, tableBuilder{}
	var attribute resourcev1.DeviceAttribute
	for i := range devices {
		for name, value := range devices[i].Attributes {
			qualified := name
			if !strings.Contains(string(name), "/") {
				qualified = resourcev1.QualifiedName(driver) + "/" + name
			}
			// Of two spellings of one name, the qualified one counts.
			if _, spelt := devices[i].Attributes[qualified]; spelt && qualified != name {
				continue
			}
			attribute = value
			attributeCells.add(string(qualified), i, &attribute)
		}
		for name, value := range devices[i].Capacity {
			value.RequestPolicy = value.RequestPolicy.DeepCopy() // encoding a quantity writes to it
			capacityCells.add(string(name), i, &value)
		}
	}
	return attributeCells.table(), capacityCells.table()
}

// column returns the column of a name, or the zero value.
func (t table) column(name unique.Handle[string]) column {
	for _, c := range t {
		if c.name == name {
			return c
		}
	}
	return column{}
}

// cell returns a device's value, encoded. Two are equal if their types and values are.
func (c column) cell(device int) string {
	if c == (column{}) {
		return ""
	}
	for rest := c.packed.Value(); rest != ""; device-- {
		size, start := binary.Uvarint([]byte(rest[:min(len(rest), binary.MaxVarintLen32)]))
		end := start + int(size)
		if device == 0 {
			return rest[start:end]
		}
		rest = rest[end:]
	}
	return ""
}

func attributeIn(cell string) (a resourcev1.DeviceAttribute) {
	_ = a.Unmarshal([]byte(cell)) // tabulate wrote it
	return a
}

// attributesOf returns a device's attributes, those of the driver's own domain by their bare names.
func (t table) attributesOf(device int, driver string) map[resourcev1.QualifiedName]resourcev1.DeviceAttribute {
	attributes := make(map[resourcev1.QualifiedName]resourcev1.DeviceAttribute, len(t))
	for _, c := range t {
		if cell := c.cell(device); cell != "" {
			name := strings.TrimPrefix(c.name.Value(), driver+"/")
			attributes[resourcev1.QualifiedName(name)] = attributeIn(cell)
		}
	}
	return attributes
}

func (t table) capacityOf(device int) capacities {
	all := make(capacities, len(t))
	for _, c := range t {
		if cell := c.cell(device); cell != "" {
			var capacity resourcev1.DeviceCapacity
			_ = capacity.Unmarshal([]byte(cell)) // tabulate wrote it
			all[resourcev1.QualifiedName(c.name.Value())] = capacity
		}
	}
	return all
}
