package explain

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	resourcev1 "k8s.io/api/resource/v1"

	"github.com/hwfit/hwfit/accel"
	"github.com/hwfit/hwfit/dra"
	"github.com/hwfit/hwfit/internal/text"
	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/validate/internal/fix"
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

// entries returns those of the reading's sort that the devices have, and those of the other.
func (d *diagnosis) entries(r reading) (own, other fleet.Entries) {
	inventory := d.view.Inventory()
	if r.isCapacity {
		return inventory.Capacities, inventory.Attributes
	}
	return inventory.Attributes, inventory.Capacities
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
			lines = append(lines, d.valuesEvidence(read))
		}
	case r.Sized == 0 && written.Capacity != nil:
		for _, name := range slices.Sorted(maps.Keys(written.Capacity.Requests)) {
			asked := written.Capacity.Requests[name]
			line := fmt.Sprintf("the request is for %s of %s", &asked, name)
			lines = append(lines, line+", and "+d.valuesEvidence(d.capacityNamed(string(name))))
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
func (d *diagnosis) capacityNamed(name string) reading {
	for _, known := range d.view.Inventory().Capacities.Names() {
		if strings.HasSuffix(known, "/"+name) {
			return reading{known, true}
		}
	}
	return reading{name, true}
}

func (d *diagnosis) driversEvidence(r placement.DeviceRequest) string {
	drivers := slices.Sorted(maps.Keys(d.view.Inventory().Drivers))
	if len(drivers) == 0 {
		return "no driver offers a device on any node"
	}
	line := "the drivers that offer devices are " + text.Few(drivers, 5)
	if class := d.view.Policies.DeviceClass(r.Class); class != nil && len(class.Selectors) > 0 {
		line = "the class selects " + oneLine(expressionOf(class.Selectors, 0)) + "; " + line
	}
	return line
}

func (d *diagnosis) valuesEvidence(r reading) string {
	own, other := d.entries(r)
	switch {
	case own[r.name] != nil:
		return "the devices have " + r.localName() + " " + text.Few(own[r.name].Values, 5)
	case other[r.name] != nil:
		return fmt.Sprintf("no device has %s, but they have %s", r, reading{r.name, !r.isCapacity})
	}
	line := "no device has " + r.String()
	if near := spelling.NearKey(r.name, own.Names()); near != "" {
		return line + ", but they have " + near
	}
	if len(own) > 0 {
		line += ", only " + text.Few(own.Names(), 8)
	}
	return line
}

// absentEvidence says which of the names that a selector reads are missing from some devices.
func (d *diagnosis) absentEvidence(expression string) (lines []string) {
	for _, r := range readingsOf(expression) {
		own, _ := d.entries(r)
		if own[r.name] == nil {
			lines = append(lines, d.valuesEvidence(r))
		} else if with, all := d.coverage(own[r.name]); with < all {
			lines = append(lines, fmt.Sprintf("only %d of %d devices %s %s", with, all, text.Pick(with, "has", "have"), r))
		}
	}
	return lines
}

// coverage counts the devices that have an entry, and all those of their drivers.
func (d *diagnosis) coverage(e *fleet.Entry) (with, all int) {
	for driver, n := range e.Drivers {
		with += n
		all += d.view.Inventory().Drivers[driver].Devices
	}
	return with, all
}

// A rewording is another expression in the place of one.
type rewording struct {
	cost                 int
	sentence, expression string
}

// rewordSelector mends one selector of a request, which matches no device or else fails on one.
func (d *diagnosis) rewordSelector(claim placement.DeviceClaim, request string, i int, fails bool) (edits []fix.Edit) {
	expression := expressionOf(requestOf(&claim.Spec, request).Selectors, i)
	rewordings := d.otherNamesIn(expression)
	if len(rewordings) == 0 {
		rewordings = d.otherValuesIn(expression)
	}
	if fails {
		rewordings = append(rewordings, d.guardsFor(expression)...)
	}
	for _, w := range rewordings {
		if w.expression == expression {
			continue
		}
		e := d.editRequest(claim, request, w.cost, w.sentence, func(r *resourcev1.DeviceSubRequest) {
			r.Selectors[i].CEL.Expression = w.expression
		})
		e.Snippet = "expression: " + strconv.Quote(w.expression)
		edits = append(edits, e)
	}
	return edits
}

// otherNamesIn respells, all at once, the names that an expression reads and no device has.
func (d *diagnosis) otherNamesIn(expression string) []rewording {
	var meant []string
	for _, r := range readingsOf(expression) {
		own, _ := d.entries(r)
		if near := spelling.NearKey(r.name, own.Names()); own[r.name] == nil && near != "" {
			expression = podspec.ReplaceName(expression, r.name, near)
			meant = append(meant, near)
		}
	}
	if len(meant) == 0 {
		return nil
	}
	return []rewording{{fix.Correction, "read " + strings.Join(meant, " and ") + ", as the driver names it", expression}}
}

// otherValuesIn replaces a string of an expression by a value of the devices that means the same.
func (d *diagnosis) otherValuesIn(expression string) (rewordings []rewording) {
	const sentence = "use the value that the devices have"
	drivers := slices.Sorted(maps.Keys(d.view.Inventory().Drivers))
	readings := readingsOf(expression)
	isName := func(literal string) bool {
		return slices.ContainsFunc(readings, func(r reading) bool {
			return strings.HasPrefix(r.name, literal+"/") || r.localName() == literal
		})
	}
	for _, literal := range podspec.Literals(expression) {
		if isName(literal) {
			continue
		}
		var meant []string
		if strings.Contains(expression, "device.driver") && !slices.Contains(drivers, literal) {
			meant = appendNew(meant, nearName(literal, drivers))
		}
		for _, r := range readings {
			meant = appendNew(meant, d.synonyms(literal, r)...)
		}
		for _, value := range meant[:min(len(meant), 3)] {
			rewordings = append(rewordings, rewording{fix.Correction, sentence, podspec.ReplaceLiteral(expression, literal, value)})
		}
	}
	return rewordings
}

// synonyms returns the values of an entry that say what a string was meant to.
func (d *diagnosis) synonyms(literal string, r reading) []string {
	own, _ := d.entries(r)
	if own[r.name] == nil || slices.Contains(own[r.name].Values, literal) {
		return nil
	}
	values := slices.Clone(own[r.name].Values)
	if r.isCapacity { // a driver reports less memory than the data sheet
		return slices.DeleteFunc(values, func(value string) bool { return !isNominal(literal, value) })
	}
	if near := spelling.Respell(literal, values); near != "" {
		return []string{near}
	}
	if version := literal + strings.Repeat(".0", max(2-strings.Count(literal, "."), 0)); slices.Contains(values, version) {
		return []string{version}
	}
	models := d.catalog.Lookup(literal)
	return slices.DeleteFunc(values, func(value string) bool {
		own := d.catalog.Lookup(value)
		return len(own) != 1 || !slices.ContainsFunc(models, func(m accel.Model) bool { return m.ID == own[0].ID })
	})
}

// isNominal reports whether a size is what the data sheet says of a device that reports another.
func isNominal(written, reported string) bool {
	nominal, isSize := podspec.Mebibytes(written)
	usable, _ := podspec.Mebibytes(reported)
	return isSize && usable <= nominal && nominal-usable <= nominal/14
}

// nearName also finds a domain whose words are in another order, or of which some are left out.
func nearName(name string, names []string) string {
	if near := spelling.Respell(name, names); near != "" {
		return near
	}
	words := func(s string) []string { return text.Distinct(strings.FieldsFunc(s, isSeparator)) }
	own := words(name)
	alike := slices.DeleteFunc(slices.Clone(names), func(other string) bool {
		theirs := words(other)
		return len(theirs) > len(own)+1 || slices.ContainsFunc(own, func(w string) bool { return !slices.Contains(theirs, w) })
	})
	if len(alike) == 0 || len(own) == 0 {
		return ""
	}
	return alike[0]
}

func isSeparator(r rune) bool { return r == '.' || r == '-' || r == '/' }

// guardsFor has an expression pass over the devices that lack something which it reads.
func (d *diagnosis) guardsFor(expression string) []rewording {
	readings := readingsOf(expression)
	var uneven []reading
	for _, r := range readings {
		own, _ := d.entries(r)
		if own[r.name] == nil {
			return nil
		}
		if with, all := d.coverage(own[r.name]); with < all {
			uneven = append(uneven, r)
		}
	}
	if len(uneven) == 0 { // the class may take in the devices of another driver
		uneven = readings
	}
	for _, r := range uneven {
		expression = podspec.Guard(expression, r.field(), r.name)
	}
	names := strings.Join(text.Each(uneven, reading.localName), " or ")
	return []rewording{{fix.Correction, "pass over the devices that lack " + names, expression}}
}

// field returns that of the CEL variable which holds the entry.
func (r reading) field() string {
	if r.isCapacity {
		return "capacity"
	}
	return "attributes"
}
