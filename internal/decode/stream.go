package decode

import (
	"bytes"
	"errors"
	"io"
	"iter"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Valid reports whether data is one JSON value, in UTF-8 and with no duplicate key.
func Valid(data []byte) bool { return jsontext.Value(data).IsValid() }

var lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// WellFormed reports whether data has the syntax of one JSON value.
func WellFormed(data []byte) bool { return jsontext.Value(data).IsValid(lenient) }

// AppendString appends s as a JSON string, with invalid UTF-8 replaced.
func AppendString(dst []byte, s string) []byte {
	dst, _ = jsontext.AppendQuote(dst, s) // its only error reports that replacement
	return dst
}

// TypeMeta returns the apiVersion and kind of a JSON object, and reads no
// further than it must. It returns neither if one of them is not a string.
func TypeMeta(data []byte) (typ metav1.TypeMeta) {
	dec := jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true))
	if token, err := dec.ReadToken(); err != nil || token.Kind() != '{' {
		return typ
	}
	for typ.APIVersion == "" || typ.Kind == "" {
		name, err := dec.ReadToken()
		if err != nil || name.Kind() != '"' {
			break
		}
		var into *string
		switch name.String() {
		case "apiVersion":
			into = &typ.APIVersion
		case "kind":
			into = &typ.Kind
		default:
			if _, err := dec.ReadValue(); err != nil {
				return typ
			}
			continue
		}
		value, err := dec.ReadToken()
		if err != nil || value.Kind() != '"' {
			return metav1.TypeMeta{}
		}
		*into = value.String()
	}
	return typ
}

// A Token is a bracket or a single value in a JSON text.
type Token struct {
	Kind   byte   // the bracket; or '"' for a string, '0' for a number, and 't', 'f' or 'n'
	Text   string // of a string, unquoted; else as written
	Offset int    // of its first byte
}

// Tokens returns the tokens of the first value in data, duplicate keys
// included. An error comes last, with the offset of the fault.
func Tokens(data []byte) iter.Seq2[Token, error] {
	return func(yield func(Token, error) bool) {
		dec := jsontext.NewDecoder(bytes.NewBuffer(data), lenient)
		for {
			offset := len(data) - len(bytes.TrimLeft(data[dec.InputOffset():], " \t\r\n,:"))
			token, err := dec.ReadToken()
			if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
				offset, err = int(syntax.ByteOffset), withoutInput(syntax.Err)
			}
			if errors.Is(err, io.EOF) {
				err = io.ErrUnexpectedEOF
			}
			if err != nil {
				yield(Token{Offset: offset}, err)
				return
			}
			if !yield(Token{byte(token.Kind()), token.String(), offset}, nil) || dec.StackDepth() == 0 {
				return
			}
		}
	}
}
