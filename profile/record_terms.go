package profile

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/hwfit/hwfit/internal/decode"
)

// maxTermsSize bounds the keys and values of a profile's terms, in bytes. No
// object that the API server stores could hold more.
const maxTermsSize = 1 << 20

// packedTerms are terms that name each requirement once in JSON. Those of a
// need repeat the same few in every label dialect.
type packedTerms []term

type termTable struct {
	Requirements []requirement `json:"requirements"`
	Terms        []termRow     `json:"terms"`
}

// A termRow holds indexes into the table's requirements.
type termRow struct {
	Expressions []int `json:"e,omitempty"`
	Fields      []int `json:"f,omitempty"`
}

func (terms packedTerms) MarshalJSON() ([]byte, error) {
	var table termTable
	known := map[string]int{}
	number := func(r requirement) int {
		key := requirementKey(r)
		if _, ok := known[key]; !ok {
			known[key] = len(table.Requirements)
			table.Requirements = append(table.Requirements, r)
		}
		return known[key]
	}
	for _, t := range terms {
		table.Terms = append(table.Terms, termRow{each(t.MatchExpressions, number), each(t.MatchFields, number)})
	}
	return json.Marshal(table)
}

func (terms *packedTerms) UnmarshalJSON(data []byte) error {
	var table termTable
	if err := decode.JSON(data, &table); err != nil {
		return err
	}
	*terms = nil
	for _, row := range table.Terms {
		if !within(row.Expressions, table.Requirements) || !within(row.Fields, table.Requirements) {
			return errors.New("a term refers to a requirement that is not there")
		}
		lookUp := func(i int) requirement { return table.Requirements[i] }
		t := term{MatchExpressions: each(row.Expressions, lookUp), MatchFields: each(row.Fields, lookUp)}
		*terms = append(*terms, t)
	}
	if len(*terms) > maxTerms || terms.size() > maxTermsSize {
		return fmt.Errorf("there are more than %d terms, or more than %d bytes in them", maxTerms, maxTermsSize)
	}
	return nil
}

// size returns about the length of the terms in a pod's JSON. It stops
// counting soon after maxTermsSize.
func (terms packedTerms) size() (n int) {
	for _, t := range terms {
		for _, r := range slices.Concat(t.MatchExpressions, t.MatchFields) {
			n += len(`{"key":"","operator":""},`) + len(r.Key) + len(r.Operator)
			for _, value := range r.Values {
				n += len(`"",`) + len(value)
			}
			if n > maxTermsSize {
				return n
			}
		}
	}
	return n
}

// within reports whether all the indexes are those of items.
func within[T any](indexes []int, items []T) bool {
	return !slices.ContainsFunc(indexes, func(i int) bool { return i < 0 || i >= len(items) })
}
