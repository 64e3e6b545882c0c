package manifest

import (
	"cmp"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"weak"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hwfit/hwfit/internal/decode"
)

// A form says how the text of a piece is to be parsed.
type form uint8

const (
	yamlText  form = iota // a whole document
	yamlHead              // a long list up to one of its items, or a run of them made into a list
	yamlItems             // further items, as a sequence
	jsonText              // a whole object
	jsonItem              // one item of a long list
	emptyFile             // no text, and no document
)

func (f form) isJSON() bool { return f == jsonText || f == jsonItem }

// A piece is a part of a file that can be parsed on its own.
type piece struct {
	file      string
	number    int // in the order of all the inputs
	start     position
	source    string
	lead      []byte // the separators and comment-only documents before it
	text      []byte
	chunk     *chunk // that holds the text, if any does
	form      form
	list      metav1.TypeMeta // of the long list that it is part of
	irregular bool            // YAML with anchors, or whose indentation belies its structure
	deep      bool            // JSON that is nested too deeply
	foreign   bool            // in a folder, and nothing in its file so far is about Kubernetes

	kustomization *kustomization // of the file's folder, if that is what is read

	outcome *Document // set if there is nothing to parse

	// A document with many findings is parsed for positions once, yet many
	// documents with findings do not keep their trees alive.
	mu     sync.Mutex
	parsed weak.Pointer[[]entry]
}

// A fault is an error at a position.
type fault struct {
	at  position
	err error
}

func decided(d Document) *piece { return &piece{outcome: &d} }

func skipped(file, reason string) *piece {
	return decided(Document{Content: Content{File: file, Locate: position{}.locate}, Skipped: reason})
}

func unreadable(file string, err error) *piece {
	if _, ok := errors.AsType[*fs.PathError](err); !ok {
		err = &fs.PathError{Op: "read", Path: file, Err: err}
	}
	return decided(Document{Content: Content{File: file, Err: err, Locate: position{}.locate}})
}

// malformed returns the document that reports a fault. A folder also holds
// other tools' files, in dialects of their own, and those are only skipped.
func (p *piece) malformed(f *fault) Document {
	d := Document{Content: Content{File: p.file, Line: f.at.line, Source: p.source, Locate: f.at.locate}}
	if p.foreign {
		d.Skipped = notKubernetes
	} else {
		d.Err = f.err
	}
	return d
}

// documents parses the piece.
func (p *piece) documents() []Document {
	if p.outcome != nil {
		return []Document{*p.outcome}
	}
	if d, ok := p.plainJSON(); ok && decode.Valid(d.JSON) {
		return []Document{d}
	}
	return p.documentsOf(p.entries())
}

// documentsOf returns a document for each of the piece's entries.
func (p *piece) documentsOf(entries []entry) []Document {
	documents := make([]Document, len(entries))
	w := newJSONWriter(p)
	w.out = make([]byte, 0, len(p.text)/max(len(entries), 1)) // JSON is about as long as its YAML
	for i, e := range entries {
		if e.fault != nil {
			documents[i] = p.malformed(e.fault)
			continue
		}
		data, f := w.convert(e.node)
		if f != nil {
			documents[i] = p.malformed(f)
			documents[i].TypeMeta = e.TypeMeta
			continue
		}
		documents[i] = p.document(i, p.position(e.node), e.TypeMeta, data, e.inherits)
		documents[i].Skipped = cmp.Or(e.skipped, documents[i].Skipped)
	}
	return documents
}

// plainJSON returns the piece as it stands if it looks like one object in JSON,
// which needs no tree. Its syntax is not checked.
func (p *piece) plainJSON() (d Document, ok bool) {
	if !p.form.isJSON() || p.deep || tooMany(p.text) {
		return d, false
	}
	typ := decode.TypeMeta(p.text)
	inherits := typ == metav1.TypeMeta{}
	if inherits {
		typ = itemType(p.list)
	}
	if !complete(typ) || !isKind(typ.Kind) || strings.HasSuffix(typ.Kind, "List") || configuresKustomize(typ) {
		return d, false
	}
	return p.document(0, p.start, typ, p.text, inherits), true
}

// document returns the piece's entry of the given index as a document.
func (p *piece) document(index int, at position, typ metav1.TypeMeta, data []byte, inherits bool) Document {
	if inherits {
		data = withType(data, typ)
	}
	d := Document{TypeMeta: typ, Content: Content{
		JSON: data, File: p.file, Line: at.line, Source: p.source,
		Locate: func(path string) (line, column int) { return p.locate(index, path) },
	}}
	d.Skipped = p.kustomization.unrendered(d)
	return d
}

// withType returns a JSON object with apiVersion and kind added.
func withType(object []byte, typ metav1.TypeMeta) []byte {
	head := decode.AppendString([]byte(`{"apiVersion":`), typ.APIVersion)
	head = decode.AppendString(append(head, `,"kind":`...), typ.Kind)
	if slices.Contains(object, '"') {
		head = append(head, ',')
	}
	return append(head, object[1:]...)
}
