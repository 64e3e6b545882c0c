package rules

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hwfit/hwfit/internal/admission"
	"github.com/hwfit/hwfit/internal/decode"
	"github.com/hwfit/hwfit/internal/labelsyntax"
	"github.com/hwfit/hwfit/internal/quantity"
	"github.com/hwfit/hwfit/validate/internal/podspec"
	"github.com/hwfit/hwfit/validate/internal/spelling"
)

var predicates = map[field.ErrorType]string{
	field.ErrorTypeRequired:     " is missing",
	field.ErrorTypeForbidden:    " is not allowed",
	field.ErrorTypeDuplicate:    " is given twice",
	field.ErrorTypeNotSupported: " is not supported",
	field.ErrorTypeNotFound:     " was not found",
}

// errorText writes a field error as a sentence that begins with the end of its path.
func errorText(e *field.Error) string {
	parts := splitPath(e.Field)
	subject := strings.Join(parts[max(len(parts)-2, 0):], ".")
	if e.Origin == admission.OriginExpression {
		return "the selector " + strings.Replace(e.Detail, "too complex", "is too complex", 1)
	}
	switch value := e.BadValue.(type) {
	case string:
		if q, err := quantity.Parse(value); err == nil && e.Origin == admission.OriginFractional {
			subject += fmt.Sprintf(" %v", float64(podspec.Milli(q))/podspec.Unit) // as it was written, not 500m
		} else if value != "" && !strings.HasSuffix(subject, "["+value+"]") {
			subject += " " + strconv.Quote(value)
		}
	case bool, int, int32, int64, float64:
		subject += fmt.Sprintf(" %v", value)
	}
	predicate := predicates[e.Type]
	startsWithVerb := strings.HasPrefix(e.Detail, "must ") || strings.HasPrefix(e.Detail, "is ")
	switch {
	case subject == "" || e.Field == "<nil>":
		return cmp.Or(e.Detail, e.Type.String())
	case e.Detail == "":
		return subject + cmp.Or(predicate, " is not valid")
	case predicate == "" && startsWithVerb:
		return subject + " " + e.Detail
	}
	return subject + predicate + ": " + e.Detail
}

func checkTypes(c *Context) {
	for _, e := range c.Object.Faults.Errors {
		if e.Type != field.ErrorTypeTypeInvalid {
			continue
		}
		message := errorText(e)
		if want, _ := decode.Mismatch(e); want == decode.AString && e.BadValue == true {
			message += "\nwithout quotes, YAML reads true, yes and on as a boolean"
		} else if want == decode.AString && e.BadValue == false {
			message += "\nwithout quotes, YAML reads false, no and off as a boolean"
		}
		c.report(e.Field, message, typeFix(e))
	}
}

func typeFix(e *field.Error) string {
	want, got := decode.Mismatch(e)
	unquoted := want == decode.AString && (got == decode.ABoolean || got == decode.ANumber)
	switch {
	case unquoted && e.BadValue == field.OmitValueType{}:
		return "put it in quotes"
	case unquoted:
		return fmt.Sprintf(`put it in quotes: "%v"`, e.BadValue)
	case want == decode.AList:
		return `begin each item with "- "`
	case got == decode.AList:
		return `remove the "- " or the brackets`
	case got == decode.AString && want == decode.AnObject:
		return `write each entry on a line of its own as "key: value", with a space after the colon`
	case got == decode.AString:
		return "remove the quotes"
	}
	return ""
}

func checkValues(c *Context) {
	for _, e := range c.Object.Faults.Errors {
		if e.Type != field.ErrorTypeTypeInvalid && !isResourceError(e) {
			c.report(e.Field, errorText(e), c.valueFix(e))
		}
	}
}

func (c *Context) valueFix(e *field.Error) string {
	value, _ := e.BadValue.(string)
	selects := e.Origin == admission.OriginSelector || e.Origin == admission.OriginAffinity
	switch {
	case e.Type == field.ErrorTypeNotSupported:
		_, supported, _ := strings.Cut(e.Detail, ": ") // apimachinery keeps them nowhere else
		if near := spelling.Closest(value, strings.Split(strings.ReplaceAll(supported, `"`, ""), ", ")); near != "" {
			return "change it to " + near
		}
	case e.Origin == admission.OriginExpression:
		return expressionFix(value, e.Detail)
	case strings.HasSuffix(e.Field, ".deviceClassName"):
		return c.classFix(value)
	case e.Origin == admission.OriginValueWithExists:
		return "remove the value, or write operator: Equal"
	case e.Origin == admission.OriginToleration && strings.ContainsAny(value, "=:"):
		return "split the taint key=value:Effect into the fields key, value and effect"
	case selects && !labelsyntax.IsValue(value):
		for other := range c.View.Fleet.Values(lastKey(e.Field)) {
			if spelling.Fold(other) == spelling.Fold(value) {
				return "write the value as the nodes have it: " + other
			}
		}
		if strings.ContainsAny(value, ",|") {
			return "to allow several values, list them in a node affinity with operator: In"
		}
	}
	return ""
}
