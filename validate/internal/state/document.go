package state

import "k8s.io/apimachinery/pkg/runtime"

// A Document is an object and its place. It is the same type as validate.Document.
type Document = struct {
	Object runtime.Object
	JSON   []byte
	Err    error
	File   string
	Line   int
	Source string
	Locate func(path string) (line, column int)
}

// ObjectOf returns what a document holds, with JSON still undecoded.
func ObjectOf(d *Document) runtime.Object {
	if d.Object == nil && d.JSON != nil {
		return &runtime.Unknown{Raw: d.JSON}
	}
	return d.Object
}

// An Origin is what is remembered of a document after its object was read.
type Origin struct {
	File, Source string
	Line         int
	Locate       func(path string) (line, column int) // may be nil
}

// OriginOf returns the place of a document.
func OriginOf(d *Document) Origin {
	return Origin{File: d.File, Source: d.Source, Line: d.Line, Locate: d.Locate}
}
