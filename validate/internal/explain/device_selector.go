package explain

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	resourcev1 "k8s.io/api/resource/v1"

	"github.com/hwfit/hwfit/dra"
	"github.com/hwfit/hwfit/internal/text"
	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/validate/internal/fleet"
	"github.com/hwfit/hwfit/validate/internal/podspec"
	"github.com/hwfit/hwfit/validate/internal/spelling"
)

// A reading is an attribute or a capacity that a selector reads.
type reading struct {
	name       string // with its domain
	isCapacity bool
}

func readingsOf(expression string) (readings []reading) {
	selector, err := dra.Compile(expression)
	if err != nil {
		return nil
	}
	attributes, capacities, _ := selector.Reads()
	for _, name := range attributes {
		readings = append(readings, reading{string(name), false})
	}
	for _, name := range capacities {
		readings = append(readings, reading{string(name), true})
	}
	return readings
}

func (r reading) localName() string { return r.name[strings.LastIndex(r.name, "/")+1:] }

func (r reading) String() string {
	if r.isCapacity {
		return "the capacity " + r.name
	}
	return "the attribute " + r.name
}

// field returns that of the CEL variable which holds the entry.
func (r reading) field() string {
	if r.isCapacity {
		return "capacity"
	}
	return "attributes"
}

// A vocabulary is the names and values that the devices of one class have.
type vocabulary struct {
	*fleet.Inventory
	catalog podspec.Catalog
	members string // "device", or "device of the class"
}

// vocabularyOf returns that of all devices for an empty name.
func (d *diagnosis) vocabularyOf(class string) vocabulary {
	if class == "" {
		return vocabulary{d.view.Inventory(), d.catalog, "device"}
	}
	return vocabulary{d.view.InventoryOf(class), d.catalog, "device of the class"}
}

// entries returns those of the reading's sort.
func (v vocabulary) entries(r reading) fleet.Entries {
	if r.isCapacity {
		return v.Capacities
	}
	return v.Attributes
}

// entry returns nil if no device has it.
func (v vocabulary) entry(r reading) *fleet.Entry { return v.entries(r)[r.name] }

// near returns what the devices have under a name like that of a reading, be it of the other sort.
func (v vocabulary) near(r reading) (reading, bool) {
	if other := (reading{r.name, !r.isCapacity}); v.entry(other) != nil {
		return other, true
	}
	name := spelling.NearKey(r.name, v.entries(r).Names())
	return reading{name, r.isCapacity}, name != ""
}

func expressionOf(selectors []resourcev1.DeviceSelector, i int) string {
	if i >= len(selectors) || selectors[i].CEL == nil {
		return ""
	}
	return selectors[i].CEL.Expression
}

// selectorSubject names one of some selectors by what it reads.
func selectorSubject(selectors []resourcev1.DeviceSelector, i int) string {
	if names := text.Each(readingsOf(expressionOf(selectors, i)), reading.localName); len(names) > 0 {
		return strings.Join(names, " and ")
	}
	return "selectors[" + strconv.Itoa(i) + "]"
}

// mismatchEvidence says what the devices have, if a test of a request leaves none of them.
func (d *diagnosis) mismatchEvidence(claim placement.DeviceClaim, r placement.DeviceRequest) (lines []string) {
	written := requestOf(&claim.Spec, r.Name)
	switch i := slices.Index(r.Selected, 0); {
	case r.OfClass == 0:
		return []string{d.driversEvidence(r)}
	case i >= 0:
		expression := expressionOf(written.Selectors, i)
		lines = append(lines, "the selector is "+oneLine(expression))
		for _, read := range readingsOf(expression) {
			lines = append(lines, d.vocabularyOf(r.Class).valuesEvidence(read))
		}
	case r.Sized == 0 && written.Capacity != nil:
		words := d.vocabularyOf(r.Class)
		for _, name := range slices.Sorted(maps.Keys(written.Capacity.Requests)) {
			asked := written.Capacity.Requests[name]
			line := fmt.Sprintf("the request is for %s of %s", &asked, name)
			lines = append(lines, line+", and "+words.valuesEvidence(words.capacityNamed(string(name))))
		}
	}
	return lines
}

func oneLine(expression string) string {
	const most = 200
	line := []rune(strings.Join(strings.Fields(expression), " "))
	if len(line) > most {
		return string(line[:most]) + "..."
	}
	return string(line)
}

// capacityNamed finds the domain of a name that a request writes without one.
func (v vocabulary) capacityNamed(name string) reading {
	for _, known := range v.Capacities.Names() {
		if strings.HasSuffix(known, "/"+name) {
			return reading{known, true}
		}
	}
	return reading{name, true}
}

func (d *diagnosis) driversEvidence(r placement.DeviceRequest) string {
	drivers := d.view.Inventory().DriverNames()
	if len(drivers) == 0 {
		return "no driver offers a device on any node"
	}
	line := "the drivers that offer devices are " + text.Few(drivers, 5)
	if class := d.view.Policies.DeviceClass(r.Class); class != nil && len(class.Selectors) > 0 {
		line = "the class selects " + oneLine(expressionOf(class.Selectors, 0)) + "; " + line
	}
	return line
}

func (v vocabulary) valuesEvidence(r reading) string {
	if e := v.entry(r); e != nil {
		return "the devices have " + r.localName() + " " + text.Few(e.Values, 5)
	}
	line := fmt.Sprintf("no %s has %s", v.members, r)
	if near, ok := v.near(r); ok {
		return line + ", but they have " + near.String()
	}
	domain, _, _ := strings.Cut(r.name, "/")
	short := func(name string) string { return strings.TrimPrefix(name, domain+"/") }
	if names := v.entries(r).Names(); len(names) > 0 {
		line += ", only " + text.Few(text.Each(names, short), 12)
	}
	return line
}

// failureEvidence says what may make a selector fail: a name that some devices lack, or a version taken for a string.
func (v vocabulary) failureEvidence(expression string) (lines []string) {
	for _, r := range readingsOf(expression) {
		switch e := v.entry(r); {
		case e == nil:
			lines = append(lines, v.valuesEvidence(r))
		case e.Devices < v.Devices:
			has := text.Pick(e.Devices, "has", "have")
			lines = append(lines, fmt.Sprintf("only %d of %d devices %s %s", e.Devices, v.Devices, has, r))
		case e.IsVersion && comparisonOf(r).MatchString(expression):
			lines = append(lines, r.String()+" is a version, and not a string")
		}
	}
	return lines
}
