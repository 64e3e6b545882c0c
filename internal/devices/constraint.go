package devices

import (
	"errors"
	"fmt"
	"unique"
)

// A constraint says that some devices have the same value of an attribute, or all different ones.
type constraint struct {
	attribute unique.Handle[string]
	distinct  bool
}

// A value stands for that of an attribute within a view. Equal ones have the same number.
type value int32

const (
	noValue   value = 0
	listValue value = -1
)

var errListValue = fmt.Errorf("a constraint is on an attribute that is a list: %w", errors.ErrUnsupported)

// valuesOf numbers the values of an attribute in the order of their first devices.
func (v *View) valuesOf(attribute unique.Handle[string]) []value {
	values, numbers := make([]value, v.size), map[string]value{"": noValue}
	for d := range v.all() {
		cell := d.attributes.column(attribute).cell(d.inSlice())
		if _, known := numbers[cell]; !known {
			numbers[cell] = value(len(numbers))
			if isList(cell) {
				numbers[cell] = listValue
			}
		}
		values[d.number] = numbers[cell]
	}
	return values
}

func isList(cell string) bool {
	a := attributeIn(cell)
	return a.StringValue == nil && a.IntValue == nil && a.BoolValue == nil && a.VersionValue == nil
}

// patternOf is the same for views of one shape that no constraint on some attributes can tell apart.
func (v *View) patternOf(attributes []unique.Handle[string]) string {
	var k key
	for _, attribute := range attributes {
		for _, number := range v.valuesOf(attribute) {
			k.addInt(int64(number))
		}
	}
	return string(k)
}
