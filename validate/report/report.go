// Package report writes findings, and tables of nodes, models and profiles, for
// people and for programs.
//
// The same input gives the same bytes on every run. Text from the input never
// reaches the output as a control character, in any format. JSON output may gain
// fields in a later release; the layout of text may change.
package report

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"unicode/utf16"
)

// A Report can be written for people and for programs.
type Report interface {
	WriteText(w io.Writer, s Style) error
	WriteJSON(w io.Writer) error
}

// writeJSON writes v indented. The encoder lets through C1 controls and
// direction overrides, which a terminal obeys, so they are escaped here. They
// can only stand inside strings.
func writeJSON[T any](w io.Writer, v T) error {
	var b strings.Builder
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", "  ")
	if err := enc.Encode(v); err != nil {
		return err
	}
	_, err := io.WriteString(w, escape(b.String(), true, func(b *strings.Builder, char string) {
		for _, unit := range utf16.Encode([]rune(char)) {
			fmt.Fprintf(b, `\u%04x`, unit)
		}
	}))
	return err
}

// orEmpty makes a nil slice encode as [] rather than null.
func orEmpty[T any](s []T) []T {
	if s == nil {
		return []T{}
	}
	return s
}
