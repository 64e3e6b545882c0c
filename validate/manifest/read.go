package manifest

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/hwfit/hwfit/internal/decode"
)

// A Document is one document of a file, or one item of a list. It is an
// object, unless Err or Skipped is set.
type Document struct {
	metav1.TypeMeta
	Content

	// Skipped says why the document, or the whole file, is not an object.
	Skipped string
}

// Content is what a document holds, and where. It is the same type as
// validate.Document.
type Content = struct {
	// Object takes the place of JSON for the nodes and pods of [ReadCluster].
	Object runtime.Object

	// JSON is the object as kubectl would send it, with its fields in the
	// order of the file. Their types and values are not checked yet. A skipped
	// document has it too, unless it is a whole file or a long list.
	JSON []byte

	// Err says why the document is malformed. It is an [*fs.PathError] if the
	// file could not be read.
	Err error

	// File and Line tell where the document starts, or where Err lies. Line
	// counts from 1, and is 0 for a file as a whole.
	File string
	Line int

	// Source is the template that Helm names in a "# Source:" comment.
	Source string

	// Locate returns the position of a field, given as field.Path prints it:
	// spec.containers[0].resources.limits[nvidia.com/gpu]. For a field that
	// is not written it returns the nearest parent that is. It parses the
	// document again, so call it only when there is something to report. It
	// is never nil, and is safe for concurrent use.
	Locate func(path string) (line, column int)
}

// An Input is something to read documents from; see [Stream] and [Path]. The
// zero Input holds none.
type Input struct {
	pieces iter.Seq[*piece]
}

// Stream returns the input that r holds, under a file name for positions. It
// can be read once.
func Stream(name string, r io.Reader) Input {
	return Input{func(yield func(*piece) bool) {
		if r == nil {
			yield(unreadable(name, errors.New("the reader is nil")))
			return
		}
		newBuffers().splitter(name, r, false, yield).run()
	}}
}

// NotEmpty returns the input with an error for each file that has nothing in it, not even
// a comment. A kubectl that fails leaves one, which must not pass for a cluster without pods.
func (in Input) NotEmpty() Input {
	if in.pieces == nil {
		return in
	}
	return Input{func(yield func(*piece) bool) {
		for p := range in.pieces {
			if p.form == emptyFile {
				p = unreadable(p.file, errors.New("the file is empty, as if the command that wrote it had failed"))
			}
			if !yield(p) {
				return
			}
		}
	}}
}

// Read returns the documents of the inputs in order, each list replaced by its
// items. A malformed document does not stop it. It parses on all processors,
// but reads only on the caller's goroutine.
func Read(inputs ...Input) iter.Seq[Document] {
	return inParallel(inputs, func(p *piece) []Document {
		return slices.DeleteFunc(p.documents(), func(d Document) bool { return d.Skipped == anEmptyList })
	})
}

// ReadAll returns the documents of the inputs as a checker's CheckAll takes them.
// It leaves out those that are skipped. One that is malformed or cannot be read
// stays, with its error, and becomes a finding.
func ReadAll(inputs ...Input) []Content {
	var all []Content
	for d := range Read(inputs...) {
		if d.Skipped == "" {
			all = append(all, d.Content)
		}
	}
	return all
}

// Objects collects the objects among documents, for a caller that needs no
// positions. Those that are not decoded yet come as *unstructured.Unstructured.
// It leaves out a snapshot's record, which is no object of a cluster.
// It stops at the first malformed document, with an error that gives its place.
func Objects(documents iter.Seq[Document]) ([]runtime.Object, error) {
	if documents == nil {
		return nil, errors.New("the documents are nil")
	}
	var objects []runtime.Object
	for d := range documents {
		if d.Skipped != "" || d.Err == nil && isRecord(d) {
			continue
		}
		if d.Err == nil && d.Object == nil {
			u := new(unstructured.Unstructured)
			u.Object, d.Err = decode.Object(d.JSON)
			d.Object = u
		}
		if d.Err != nil {
			return nil, d.placedErr()
		}
		objects = append(objects, d.Object)
	}
	return objects, nil
}

// placedErr returns Err after its file and line.
func (d Document) placedErr() error {
	if d.Line == 0 {
		return d.Err // a path error, which names its file
	}
	return fmt.Errorf("%s:%d: %w", d.File, d.Line, d.Err)
}
