package decode

import (
	stdjson "encoding/json"
	"errors"
	"math"
	"reflect"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hwfit/hwfit/internal/quantity"
)

var errQuantity = errors.New("must be a quantity, such as 2, 500m or 16Gi")

func parseQuantity(text string) (resource.Quantity, error) {
	q, err := quantity.Parse(strings.TrimSpace(text))
	if errors.Is(err, resource.ErrFormatWrong) || errors.Is(err, resource.ErrSuffix) ||
		errors.Is(err, resource.ErrNumeric) {
		err = errQuantity
	}
	return q, err
}

func toQuantity(value any) (resource.Quantity, *field.Error) {
	text, ok := value.(string)
	if !ok {
		text, ok = numberText(value)
	}
	if !ok {
		return resource.Quantity{}, mismatch(value, "a quantity")
	}
	q, err := parseQuantity(text)
	if err != nil {
		const shown = 80
		if len(text) > shown {
			value = strings.ToValidUTF8(text[:shown], "") + "..."
		}
		return q, invalid(value, err.Error())
	}
	return q, nil
}

// numberText spells a number as JSON does.
func numberText(value any) (string, bool) {
	switch n := value.(type) {
	case int64:
		return strconv.FormatInt(n, 10), true
	case int, int32, uint64, float64, stdjson.Number:
		text, err := stdjson.Marshal(n)
		return string(text), err == nil
	}
	return "", false
}

func toInt(value any, bits int, want string) (int64, *field.Error) {
	text, ok := numberText(value)
	if !ok {
		return 0, mismatch(value, want)
	}
	n, err := strconv.ParseInt(text, 10, bits)
	if err != nil {
		most := int64(math.MaxInt64) >> (64 - bits)
		return 0, invalid(value, "must be a whole number of at most "+strconv.FormatInt(most, 10))
	}
	return n, nil
}

func toIntOrString(value any) (intstr.IntOrString, *field.Error) {
	if s, ok := value.(string); ok {
		return intstr.FromString(s), nil
	}
	n, err := toInt(value, 32, "an integer or a string")
	return intstr.FromInt32(int32(n)), err
}

func toString(value any) (string, *field.Error) {
	if s, ok := value.(string); ok {
		return s, nil
	}
	return "", mismatch(value, AString)
}

func toObject(value any) (map[string]any, *field.Error) {
	if object, ok := value.(map[string]any); ok {
		return object, nil
	}
	return nil, mismatch(value, AnObject)
}

func setScalar(value any, out reflect.Value) *field.Error {
	switch {
	case out.Kind() == reflect.String:
		s, err := toString(value)
		out.SetString(s)
		return err
	case out.Kind() == reflect.Bool:
		b, ok := value.(bool)
		if !ok {
			return mismatch(value, "true or false")
		}
		out.SetBool(b)
	case out.CanInt():
		n, err := toInt(value, out.Type().Bits(), "an integer")
		out.SetInt(n)
		return err
	default:
		return asJSON(value, out.Addr().Interface())
	}
	return nil
}

// asJSON serves the types that read themselves, such as times, and the kinds of
// value that Kubernetes objects seldom hold.
func asJSON(value, into any) *field.Error {
	data, err := stdjson.Marshal(value)
	if err == nil {
		err = stdjson.Unmarshal(data, into)
	}
	if err != nil {
		return invalid(omitted, err.Error())
	}
	return nil
}
