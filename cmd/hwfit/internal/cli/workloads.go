package cli

import (
	"errors"

	"github.com/hwfit/hwfit/internal/kinds"
	"github.com/hwfit/hwfit/validate"
	"github.com/hwfit/hwfit/validate/manifest"
)

var errNoProfiles = errors.New("no profiles: give --profiles PATH")

// A batch is the documents that a subcommand works on.
type batch struct {
	documents []manifest.Document
	skipped   []manifest.Document // found in folders
	objects   int
	malformed bool // some were, and have been reported
}

// workloads reads the documents in paths, and returns a checker that holds the profiles
// and runtimes among them, besides the cluster and the profiles' files.
func (r *Run) workloads(paths []string) (*validate.Checker, *batch, error) {
	inputs, err := r.inputs(paths, r.Cluster...)
	if err != nil {
		return nil, nil, err
	}
	checker, err := r.checker("warning")
	if err != nil {
		return nil, nil, err
	}
	b := new(batch)
	for i, input := range inputs {
		for d := range manifest.Read(input) {
			if err := unreadable(&d); err != nil {
				return nil, nil, err
			}
			kind := kinds.Named(d.GroupVersionKind().GroupKind())
			isReferredTo := kind != nil && kind.BearsOnProfiles()
			if isReferredTo && d.Err == nil && d.Skipped == "" {
				d.Err = r.set(checker, &d, "warning")
			}
			r.add(b, d, paths[i])
		}
	}
	if b.objects == 0 {
		return nil, nil, noObjects(paths, b.skipped)
	}
	for _, d := range b.skipped {
		r.tell(place(d.File, d.Line), "skipped", d.Skipped)
	}
	return checker, b, nil
}

func (r *Run) add(b *batch, d manifest.Document, path string) {
	switch {
	case d.Err != nil:
		r.tell(locate(&d, ""), "error", d.Err.Error())
		b.objects++
		b.malformed = true
	case d.Skipped == "":
		b.objects++
		b.documents = append(b.documents, d)
	case isFolder(path):
		b.skipped = append(b.skipped, d)
	default:
		b.documents = append(b.documents, d) // all of a file that was named is passed on
	}
}
