package report

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/hwfit/hwfit/internal/text"
)

// Style says how text looks. The zero value is plain text.
type Style struct {
	// Color turns on ANSI colours. This package never looks at the writer or the
	// environment to decide.
	Color bool
}

// A color is the parameter of an ANSI "select graphic rendition" sequence.
type color string

const (
	plain  color = ""
	bold   color = "1"
	faint  color = "2"
	red    color = "1;31"
	green  color = "1;32"
	yellow color = "1;33"
)

// paint escapes text and colours it. All text output passes through it.
func (s Style) paint(c color, text string) string {
	text = Escape(text)
	if !s.Color || c == plain || text == "" {
		return text
	}
	return "\x1b[" + string(c) + "m" + text + "\x1b[0m"
}

func writeIndented(b *strings.Builder, s Style, text string) {
	for line := range strings.Lines(text) {
		b.WriteString("    " + s.paint(plain, strings.TrimSuffix(line, "\n")) + "\n")
	}
}

// position returns file:line:column, without the parts that are not known.
func position(file string, line, column int) string {
	if line > 0 {
		file += ":" + strconv.Itoa(line)
		if column > 0 {
			file += ":" + strconv.Itoa(column)
		}
	}
	return file
}

// about puts the name of an object, if there is one, before a message.
func about(object, message string) string {
	if object == "" {
		return message
	}
	return object + ": " + message
}

func writePosition(b *strings.Builder, s Style, file string, line, column int) {
	if file != "" {
		b.WriteString(s.paint(bold, position(file, line, column)+":") + " ")
	}
}

func some(names []string) string { return text.AtMost(names, len(names), text.FewNames) }

// A grouping says each thing once, about all the places to which it applies.
type grouping struct {
	remarks []string // in the order first added
	places  map[string][]string
}

func (g *grouping) add(remark, place string) {
	if g.places == nil {
		g.places = map[string][]string{}
	}
	if g.places[remark] == nil {
		g.remarks = append(g.remarks, remark)
	}
	g.places[remark] = append(g.places[remark], place)
}

// write gives a line to each remark, or unless all is set to the first few.
func (g *grouping) write(b *strings.Builder, s Style, title string, all bool) {
	const few = 10
	for i, remark := range g.remarks {
		if i == few && !all {
			fmt.Fprintln(b, s.paint(faint, fmt.Sprintf("and %d more, which the JSON report lists", len(g.remarks)-few)))
			break
		}
		fmt.Fprintln(b, s.paint(faint, title), s.paint(plain, some(g.places[remark])+": "+remark))
	}
	if len(g.remarks) > 0 {
		b.WriteByte('\n')
	}
}

func flush(w io.Writer, b *strings.Builder) error {
	_, err := io.WriteString(w, b.String())
	return err
}
