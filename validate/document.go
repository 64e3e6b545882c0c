package validate

import "k8s.io/apimachinery/pkg/runtime"

// A Document is an object together with the place that it came from. One of
// Object, JSON and Err is set, and the rest is optional. The function ReadAll of
// package manifest reads files into documents.
type Document = struct {
	Object runtime.Object // typed or unstructured
	JSON   []byte         // the quickest form to check
	Err    error          // why the document could not be read; reported in its turn

	File   string
	Line   int    // where the document, or Err, starts
	Source string // the template that was rendered to make it, such as Helm's "# Source:"

	// Locate returns the position in File of a field path such as
	// spec.containers[0].resources.limits[nvidia.com/gpu], or of the longest
	// prefix of it that the document has. It is called only for findings, and
	// must be safe to call from any goroutine.
	Locate func(path string) (line, column int)
}
