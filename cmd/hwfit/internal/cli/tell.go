package cli

import (
	"cmp"
	"fmt"
	"path"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hwfit/hwfit/profile"
	"github.com/hwfit/hwfit/validate/manifest"
	"github.com/hwfit/hwfit/validate/report"
)

// tell writes one line to standard error, where it may quote the input.
func (r *Run) tell(where, severity, message string) {
	fmt.Fprintln(r.Stderr, report.Escape(cmp.Or(where, "hwfit")+": "+severity+": "+message))
}

// tellFields writes one line for each problem of an object, at its field.
func (r *Run) tellFields(d *manifest.Document, severity string, problems field.ErrorList) {
	name := nameOf(d)
	for _, p := range problems {
		r.tell(locate(d, p.Field), severity, name+": "+p.Error())
	}
}

func (r *Run) tellWarnings(p *profile.Profile) {
	for _, warning := range p.Warnings() {
		r.tell("profile "+p.String(), "warning", warning)
	}
}

// place returns file:line:column, without the parts that are not known.
func place(file string, numbers ...int) string {
	for _, n := range numbers {
		if n > 0 {
			file += ":" + strconv.Itoa(n)
		}
	}
	return file
}

// locate returns the place of a field in a document.
func locate(d *manifest.Document, path string) string {
	line, column := d.Locate(path)
	return place(d.File, line, column)
}

// nameOf returns the [fullName] of a document that has not been decoded.
func nameOf(d *manifest.Document) string {
	object, _ := unstructuredOf(d) // an empty one has no name
	return fullName(d.Kind, object)
}

// fullName returns Kind/namespace/name, without the parts that the object lacks.
func fullName(kind string, object metav1.Object) string {
	return path.Join(kind, object.GetNamespace(), cmp.Or(object.GetName(), object.GetGenerateName()))
}
