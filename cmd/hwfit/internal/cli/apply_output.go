package cli

import (
	"bytes"
	"encoding/json"
	"io"
	"strings"

	"github.com/hwfit/hwfit/internal/spool"
)

// An objectWriter holds objects until all are known to be sound. It then writes
// them as YAML documents; or in JSON, as one object or a list of several.
type objectWriter struct {
	format Format
	count  int
	first  []byte       // in JSON, whose indentation depends on whether more follow
	held   spool.Buffer // all else
}

// add takes an object in the writer's format, or nothing.
func (w *objectWriter) add(text []byte) {
	if text == nil {
		return
	}
	switch {
	case w.format == JSON && w.count == 0:
		w.first = text
		text = nil
	case w.format == JSON:
		text = append([]byte(",\n"+itemIndent), indented(text, itemIndent)...)
	case w.count > 0 && !startsDocument(text):
		text = append([]byte("---\n"), text...)
	}
	_, _ = w.held.Write(text)
	w.count++
}

const itemIndent = "    "

func startsDocument(text []byte) bool {
	rest, ok := bytes.CutPrefix(text, []byte("---"))
	return ok && len(rest) > 0 && strings.ContainsRune(" \t\r\n", rune(rest[0]))
}

func indented(object []byte, prefix string) []byte {
	var out bytes.Buffer
	_ = json.Indent(&out, object, prefix, "  ") // it was written as JSON
	return out.Bytes()
}

func (w *objectWriter) writeTo(out io.Writer) error {
	var opening, closing string
	switch {
	case w.format == JSON && w.count == 1:
		opening, closing = string(indented(w.first, "")), "\n"
	case w.format == JSON:
		opening = "{\n  \"apiVersion\": \"v1\",\n  \"kind\": \"List\",\n  \"items\": [\n" + itemIndent
		opening += string(indented(w.first, itemIndent))
		closing = "\n  ]\n}\n"
	}
	_, err := io.Copy(out, io.MultiReader(strings.NewReader(opening), w.held.Reader(), strings.NewReader(closing)))
	return err
}
