package manifest

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	kubeyaml "sigs.k8s.io/yaml"

	"github.com/hwfit/hwfit/internal/decode"
)

// A jsonWriter turns the trees of a piece into the JSON that kubectl would
// send. sigs.k8s.io/yaml would do that from the text, but it cannot tell a
// duplicate key from a merge, bound aliases or give a line, and it takes twice
// as long. It still has the last word on every unusual scalar.
type jsonWriter struct {
	piece   *piece
	out     []byte
	budget  int  // work left, in bytes and nodes: this is what bounds aliases
	notUTF8 bool // the parser was given replacement characters
}

func newJSONWriter(p *piece) *jsonWriter {
	budget := expansionAllowance + min(maxExpansion*len(p.text), 4*maxSize)
	return &jsonWriter{piece: p, budget: budget, notUTF8: !utf8.Valid(p.text)}
}

func (w *jsonWriter) faultf(n *yaml.Node, format string, args ...any) *fault {
	return &fault{w.piece.position(n), fmt.Errorf(format, args...)}
}

// spend accounts for work on a node at some depth, and enforces the limits.
func (w *jsonWriter) spend(n *yaml.Node, work, depth int) *fault {
	w.budget -= work
	switch {
	case depth >= maxDepth && n.Kind != yaml.ScalarNode:
		return &fault{w.piece.position(n), errTooDeep}
	case w.budget < 0:
		return &fault{w.piece.position(n), errAliases}
	case len(w.out) > maxSize:
		return &fault{w.piece.position(n), fmt.Errorf("%w, with its aliases expanded", errTooLarge)}
	}
	return nil
}

// convert returns n as JSON.
func (w *jsonWriter) convert(n *yaml.Node) ([]byte, *fault) {
	w.out = w.out[:0]
	if err := w.value(n, 0); err != nil {
		return nil, err
	}
	return bytes.Clone(w.out), nil
}

func (w *jsonWriter) value(n *yaml.Node, depth int) *fault {
	if err := w.spend(n, 2+len(n.Value), depth); err != nil {
		return err
	}
	switch n.Kind {
	case yaml.MappingNode:
		fields, err := w.fields(n, depth)
		if err != nil {
			return err
		}
		w.out = append(w.out, '{')
		for i, m := range fields {
			if i > 0 {
				w.out = append(w.out, ',')
			}
			w.budget -= len(m.name)
			w.out = append(decode.AppendString(w.out, m.name), ':')
			if err := w.value(m.value, depth+1); err != nil {
				return err
			}
		}
		w.out = append(w.out, '}')
	case yaml.SequenceNode:
		w.out = append(w.out, '[')
		for i, item := range n.Content {
			if i > 0 {
				w.out = append(w.out, ',')
			}
			if err := w.value(resolved(item), depth+1); err != nil {
				return err
			}
		}
		w.out = append(w.out, ']')
	default:
		var err *fault
		w.out, err = w.appendScalar(w.out, n)
		return err
	}
	return nil
}

func (w *jsonWriter) appendScalar(out []byte, n *yaml.Node) ([]byte, *fault) {
	switch {
	case w.notUTF8 && strings.ContainsRune(n.Value, utf8.RuneError):
		return out, w.faultf(n, "the text here is not valid UTF-8; save the file as UTF-8")
	case isString(n):
		return decode.AppendString(out, n.Value), nil
	case n.Tag == jsonLiteral && n.Style == 0, n.Style == 0 && isDecimal(n.Value):
		return append(out, n.Value...), nil
	case isNull(n):
		return append(out, "null"...), nil
	}
	if value, ok := boolean(n.Value); ok && n.Style == 0 {
		return strconv.AppendBool(out, value), nil
	}
	text := n.Value
	if n.Style != 0 {
		text = fmt.Sprintf("!<%s> %q", n.LongTag(), n.Value)
	}
	data, err := kubeyaml.YAMLToJSON([]byte(text))
	if err != nil {
		return out, w.faultf(n, "JSON cannot express this value; if it is meant as text, put it in quotes")
	}
	return append(out, data...), nil
}

// keyName returns the name that a key has in JSON.
func (w *jsonWriter) keyName(key *yaml.Node) (string, *fault) {
	switch {
	case key.Kind != yaml.ScalarNode:
		return "", w.faultf(key, "a key must be a single value, not a mapping or a sequence%s", templateHint)
	case isNull(key):
		return "", w.faultf(key, "a key must not be null or empty")
	case isString(key) && !w.notUTF8:
		return key.Value, nil
	}
	data, err := w.appendScalar(nil, key)
	if name, notQuoted := strconv.Unquote(string(data)); notQuoted == nil {
		return name, err
	}
	return string(data), err
}

// isString reports whether kubectl reads n as the string n.Value.
func isString(n *yaml.Node) bool {
	switch {
	case n.Kind != yaml.ScalarNode:
		return false
	case n.Style != 0:
		return n.Tag == "!!str"
	}
	_, isBoolean := boolean(n.Value)
	return !isBoolean && (n.Tag == "!!str" || n.Tag == "!!timestamp" || n.Tag == "!!merge")
}

func isNull(n *yaml.Node) bool {
	return n.Kind == yaml.ScalarNode && n.Style == 0 && (n.Tag == "!!null" || n.Tag == jsonLiteral && n.Value == "null")
}

// boolean reads the booleans of YAML 1.1, which kubectl follows.
func boolean(s string) (value, ok bool) {
	switch s {
	case "true", "True", "TRUE", "yes", "Yes", "YES", "y", "Y", "on", "On", "ON":
		return true, true
	case "false", "False", "FALSE", "no", "No", "NO", "n", "N", "off", "Off", "OFF":
		return false, true
	}
	return false, false
}

// isDecimal reports whether s is a whole number that YAML and JSON read alike.
func isDecimal(s string) bool {
	return s == "0" || s != "" && len(s) < 19 && s[0] != '0' && strings.Trim(s, "0123456789") == ""
}
