// Package selector reduces node selectors, node affinity and label selectors to
// one form, which is parsed once and then matches without failing.
package selector

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hwfit/hwfit/internal/text"
)

// A Requirement is a test of one label.
type Requirement struct {
	Key    string
	Values []string // sorted and distinct; for Gt and Lt, the bound as written
	bound  int64
	Test   Test
	Negate bool // NotIn or DoesNotExist, which a missing label passes
	OnName bool // it tests the node's name
}

// A Test says which values of a label pass.
type Test uint8

// The tests.
const (
	Never Test = iota
	OneOf
	AnyValue
	above
	below
)

// Accepts reports whether a value passes the test, before any negation.
func (r *Requirement) Accepts(value string) bool {
	switch r.Test {
	case OneOf:
		return slices.Contains(r.Values, value)
	case above, below:
		n, err := strconv.ParseInt(value, 10, 64)
		return err == nil && (r.Test == above && n > r.bound || r.Test == below && n < r.bound)
	}
	return r.Test == AnyValue
}

func (r *Requirement) String() string {
	values := text.Few(r.Values, 4)
	switch {
	case r.Key == "":
		return "nothing"
	case r.Test == AnyValue && r.Negate:
		return "!" + r.Key
	case r.Test == AnyValue:
		return r.Key
	case r.Test == OneOf && r.Negate:
		return fmt.Sprintf("%s notin (%s)", r.Key, values)
	case r.Test == OneOf && len(r.Values) == 1:
		return r.Key + "=" + values
	case r.Test == OneOf:
		return fmt.Sprintf("%s in (%s)", r.Key, values)
	case r.Test == Never:
		return fmt.Sprintf("%s compared with %q, which is not an integer", r.Key, values)
	case r.Test == above:
		return r.Key + ">" + values
	}
	return r.Key + "<" + values
}

// A Selector matches what passes all of its requirements.
type Selector []Requirement

// Nothing returns a selector that nothing matches.
func Nothing() Selector { return Selector{{Test: Never}} }

// Matches reports whether the labels pass.
func (s Selector) Matches(labels Labels) bool { return s.FirstUnmet("", labels.Get) == nil }

// FirstUnmet returns the first requirement that one node fails, or nil.
func (s Selector) FirstUnmet(name string, label func(key string) (string, bool)) *Requirement {
	for i := range s {
		r := &s[i]
		value, present := name, true
		if !r.OnName {
			value, present = label(r.Key)
		}
		if accepted := present && r.Accepts(value); accepted == r.Negate {
			return r
		}
	}
	return nil
}

// WithLabelKeys narrows a selector to the pod's own values of some keys, or to
// any others, as the API server does with matchLabelKeys and mismatchLabelKeys.
func (s Selector) WithLabelKeys(keys []string, own Labels, negate bool) Selector {
	for _, key := range keys {
		if value, ok := own.Get(key); ok {
			s = append(s, Requirement{Key: key, Test: OneOf, Values: []string{value}, Negate: negate})
		}
	}
	return s
}

func (s Selector) String() string {
	words := make([]string, len(s))
	for i := range s {
		words[i] = s[i].String()
	}
	return strings.Join(words, ",")
}

// Terms match a node that any one of them matches. Nil terms match every node.
type Terms []Selector

// String keeps to about a line, since generated affinities run to pages.
func (terms Terms) String() string {
	const line = 120
	out := terms[0].String()
	for i, term := range terms[1:] {
		next, left := term.String(), len(terms)-1-i
		if len(out)+len(next) > line {
			return fmt.Sprintf("%s or %d more %s", out, left, text.Plural(left, "term"))
		}
		out += " or " + next
	}
	return out
}
