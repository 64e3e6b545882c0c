package decode

import (
	"errors"
	"math"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"k8s.io/apimachinery/pkg/api/resource"
)

// jsonOptions guard quantities, and mend invalid UTF-8 as the API server does.
var jsonOptions = json.JoinOptions(
	json.WithUnmarshalers(json.UnmarshalFromFunc(readQuantity)),
	jsontext.AllowInvalidUTF8(true),
)

var exactOptions = json.JoinOptions(jsonOptions, json.RejectUnknownMembers(true))

func readQuantity(dec *jsontext.Decoder, q *resource.Quantity) error {
	token, err := dec.ReadToken()
	if err != nil {
		return err
	}
	switch token.Kind() {
	case 'n':
		*q = resource.Quantity{}
	case '"', '0':
		*q, err = parseQuantity(token.String())
	default:
		err = errQuantity
	}
	return err
}

// JSON fills what into points to from a JSON document, and ignores unknown
// fields. The error names the path of each bad field.
func JSON(data []byte, into any) error {
	if json.Unmarshal(data, into, jsonOptions) == nil {
		return nil
	}
	// The slower way finds every error, and accepts 2.0 as an integer.
	value, err := unstructured(data)
	if err != nil {
		return err
	}
	return Value(value, into, nil).ToAggregate()
}

// Exact fills what into points to from a JSON document, and reports whether it
// met neither an error nor an unknown field. It is the quick way for a sound
// document; [Object] and [Strict] say what is wrong with another.
func Exact(data []byte, into any) bool {
	return json.Unmarshal(data, into, exactOptions) == nil
}

// Object parses a JSON object into unstructured form, in which a whole number
// is an int64. A duplicate key is an error.
func Object(data []byte) (map[string]any, error) {
	value, err := unstructured(data)
	if err != nil {
		return nil, err
	}
	object, ok := value.(map[string]any)
	if !ok {
		return nil, errors.New("the document is not a JSON object")
	}
	return object, nil
}

// tree is an unstructured value that reads itself.
type tree struct{ value any }

func (t *tree) UnmarshalJSONFrom(dec *jsontext.Decoder) (err error) {
	t.value, err = readTree(dec)
	return err
}

func unstructured(data []byte) (any, error) {
	var t tree
	err := json.Unmarshal(data, &t, jsontext.AllowInvalidUTF8(true))
	if semantic, ok := errors.AsType[*json.SemanticError](err); ok && semantic.Err != nil {
		err = semantic.Err // the wrapper would name our Go type
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		syntax.Err = withoutInput(syntax.Err)
	}
	return t.value, err
}

// readTree differs from decoding into an interface in keeping integers exact.
// The decoder bounds the depth.
func readTree(dec *jsontext.Decoder) (any, error) {
	token, err := dec.ReadToken()
	if err != nil {
		return nil, err
	}
	switch token.Kind() {
	case '"':
		return token.String(), nil
	case 't', 'f':
		return token.Bool(), nil
	case '0':
		return parseNumber(token.String())
	case '[':
		list := []any{}
		for dec.PeekKind() != ']' {
			item, err := readTree(dec)
			if err != nil {
				return nil, err
			}
			list = append(list, item)
		}
		_, err = dec.ReadToken()
		return list, err
	case '{':
		object := map[string]any{}
		for {
			name, err := dec.ReadToken()
			if err != nil || name.Kind() == '}' {
				return object, err
			}
			key := name.String()
			object[key], err = readTree(dec)
			if err != nil {
				return nil, err
			}
		}
	}
	return nil, nil
}

func parseNumber(text string) (any, error) {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return n, nil
	}
	f, _ := strconv.ParseFloat(text, 64) // the decoder has checked the syntax
	if math.IsInf(f, 0) {
		return nil, errors.New("a number is out of range")
	}
	return f, nil
}
