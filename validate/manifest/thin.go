package manifest

import (
	"bytes"
	"math"
	"reflect"
	"sync"
)

// A shape is the fields of a value that are read. With none, all of it is.
type shape struct {
	fields map[string]*shape
	onlyIf []byte // the value matters only in a pod whose text has this word
}

var (
	podShape     = sync.OnceValue(objectShape[leanPod])
	programShape = sync.OnceValue(objectShape[programPod])
)

func objectShape[T leanPod | programPod]() *shape {
	pod := shapeOf(reflect.TypeFor[T]())
	pod.fields["apiVersion"], pod.fields["kind"] = new(shape), new(shape)
	return pod
}

// shapeOf returns the shape of one of our lean types. Kubernetes' own are read whole.
func shapeOf(t reflect.Type) *shape {
	if t.Kind() == reflect.Slice {
		t = t.Elem()
	}
	s := new(shape)
	if t.Kind() == reflect.Struct && (t.Name() == "" || t.PkgPath() == reflect.TypeFor[leanPod]().PkgPath()) {
		s.fields = map[string]*shape{}
		for f := range t.Fields() {
			field := shapeOf(f.Type)
			field.onlyIf = []byte(f.Tag.Get("onlyIf"))
			s.fields[f.Tag.Get("json")] = field
		}
	}
	return s
}

// thinPods returns a copy of a run of YAML items in which the lines of pods that
// a shape has no field for are blank. Parsing is most of the cost of a dump
// in YAML, and this spares the parser two lines in three. It takes on only pods
// as kubectl prints them, whose indentation says all about their structure.
func thinPods(items [][]byte, pod *shape) []byte {
	size := 0
	for _, item := range items {
		size += len(item)
	}
	out := make([]byte, 0, size/2)
	for _, item := range items {
		if isPrintedPod(item) {
			out = appendThinPod(out, item, pod)
		} else {
			out = append(out, item...)
		}
	}
	return out
}

// splitItems cuts a run of YAML items before each dash that starts a line.
func splitItems(text []byte) (items [][]byte) {
	for len(text) > 0 {
		end := len(text)
		if i := bytes.Index(text, []byte("\n- ")); i >= 0 {
			end = i + 1
		}
		items = append(items, text[:end])
		text = text[end:]
	}
	return items
}

func isPrintedPod(item []byte) bool {
	lineEnd := "\n"
	if bytes.HasSuffix(item, []byte("\r\n")) {
		lineEnd = "\r\n"
	}
	return bytes.HasPrefix(item, []byte("- apiVersion: v1"+lineEnd+"  kind: Pod"+lineEnd)) &&
		bytes.Contains(item, []byte("\n    uid: "))
}

// appendThinPod appends a printed pod, thinned, or all of it if it has a line of another form.
func appendThinPod(before, item []byte, pod *shape) []byte {
	type parent struct {
		column int
		*shape
	}
	out := before
	parents := []parent{{-1, pod}}
	last, keep := math.MaxInt, true // lines to the right of the last key are its value
	for line := range bytes.Lines(item) {
		indent := indentation(line)
		text, dash := bytes.CutPrefix(line[indent:], []byte("- "))
		column := len(line) - len(text)
		if column > last || isBlank(line[indent:]) {
			out = appendLine(out, line, keep)
			continue
		}
		key, value, found := bytes.Cut(text, []byte(":"))
		if !found || !isWord(key) || len(value) > 0 && value[0] > ' ' {
			return append(before, item...)
		}
		for parents[len(parents)-1].column >= column {
			parents = parents[:len(parents)-1]
		}
		field := parents[len(parents)-1].fields[string(key)]
		keep = field != nil && bytes.Contains(item, field.onlyIf)
		last = column
		switch {
		case keep && field.fields != nil && isBlank(value):
			parents = append(parents, parent{column, field})
			last = math.MaxInt
		case !keep && dash:
			out = append(out, line[:column]...)
		}
		out = appendLine(out, line, keep)
	}
	return out
}

// appendLine appends a line, or only its end.
func appendLine(out, line []byte, keep bool) []byte {
	if keep {
		return append(out, line...)
	}
	return append(out, '\n')
}

func isBlank(text []byte) bool { return len(bytes.TrimSpace(text)) == 0 }

func isWord(text []byte) bool { return len(text) > 0 && !bytes.ContainsFunc(text, isNotLetter) }

func isNotLetter(r rune) bool { return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') }
