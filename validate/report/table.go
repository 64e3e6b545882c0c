package report

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/width"
)

// A table aligns cells in columns. text/tabwriter would count colour codes as text.
type table [][]cell

type cell struct {
	text  string
	color color
	right bool // aligned
}

func word(s string) cell { return cell{text: cmp.Or(s, "-")} }

func number[N int | int64](n N) cell { return cell{text: strconv.FormatInt(int64(n), 10), right: true} }

func newTable(headings ...string) table {
	var row []cell
	for _, h := range headings {
		row = append(row, cell{text: h, color: bold})
	}
	return table{row}
}

// drop takes out the column with a heading.
func (t table) drop(heading string) {
	column := slices.IndexFunc(t[0], func(c cell) bool { return c.text == heading })
	for i := range t {
		t[i] = slices.Delete(t[i], column, column+1)
	}
}

func (t table) write(b *strings.Builder, s Style) {
	widths := make([]int, len(t[0]))
	for _, row := range t {
		for i, c := range row {
			widths[i] = max(widths[i], columns(c.text))
		}
	}
	for _, row := range t {
		line := ""
		for i, c := range row {
			pad := strings.Repeat(" ", widths[i]-columns(c.text))
			if c.right {
				line += pad + s.paint(c.color, c.text) + "  "
			} else {
				line += s.paint(c.color, c.text) + pad + "  "
			}
		}
		b.WriteString(strings.TrimRight(line, " ") + "\n")
	}
}

// columns returns the width of text on a terminal, once escaped.
func columns(text string) int {
	n := 0
	for _, r := range Escape(text) {
		n++
		if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
			n++
		}
	}
	return n
}
