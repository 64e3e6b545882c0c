package cli

import (
	"errors"

	"github.com/hwfit/hwfit/internal/kinds"
	"github.com/hwfit/hwfit/validate"
	"github.com/hwfit/hwfit/validate/manifest"
)

var errNoProfiles = errors.New("no profiles: give --profiles PATH")

// A batch is the documents that a subcommand works on. They stay compressed until their turn.
type batch struct {
	checker   *validate.Checker
	paths     []string
	files     *manifest.Files
	malformed bool // some were, and have been reported
}

// workloads reads the documents in paths. The checker holds the profiles, runtimes
// and claims among them, besides the cluster and the profiles' files.
func (r *Run) workloads(paths []string) (*batch, error) {
	inputs, err := r.inputs(paths, r.Cluster...)
	if err != nil {
		return nil, err
	}
	checker, err := r.checker("warning")
	if err != nil {
		return nil, err
	}
	var referredTo []string
	for _, kind := range kinds.All {
		if kind.BearsOnProfiles() {
			referredTo = append(referredTo, kind.Kind)
		}
	}
	b := &batch{checker: checker, paths: paths, files: manifest.Hold(inputs...)}
	for d := range b.files.Mentioning(referredTo...) {
		if err := unreadable(&d); err != nil {
			return nil, err
		}
		kind := kinds.Named(d.GroupVersionKind().GroupKind())
		if kind == nil || !kind.BearsOnProfiles() || d.Err != nil || d.Skipped != "" {
			continue
		}
		if err := r.set(checker, &d, "warning"); err != nil {
			r.tell(locate(&d, ""), "error", err.Error())
			b.malformed = true
		}
	}
	return b, nil
}

// forEach calls work for the documents of a batch on all processors, and use for
// the results in order. It reports those that are malformed or skipped itself.
func forEach[T any](r *Run, b *batch, work func(*manifest.Editable) T, use func(*manifest.Document, T)) error {
	inFolder := make([]bool, len(b.paths))
	for i, path := range b.paths {
		inFolder[i] = isFolder(path)
	}
	type turn struct {
		document  manifest.Document
		isLeftOut bool // but all of a file that was named is passed on
		result    T
	}
	turns := manifest.Map(b.files, func(e *manifest.Editable) turn {
		t := turn{document: e.Document, isLeftOut: e.Skipped != "" && inFolder[e.Input]}
		if e.Err == nil && !t.isLeftOut {
			t.result = work(e)
		}
		return t
	})

	objects := 0
	var skipped []manifest.Document
	for t := range turns {
		d := &t.document
		switch {
		case d.Err != nil:
			r.tell(locate(d, ""), "error", d.Err.Error())
			b.malformed = true
		case t.isLeftOut:
			where := manifest.Content{File: d.File, Line: d.Line}
			skipped = append(skipped, manifest.Document{Content: where, Skipped: d.Skipped})
		default:
			use(d, t.result)
		}
		if d.Skipped == "" {
			objects++
		}
	}
	if objects == 0 {
		return noObjects(b.paths, skipped)
	}
	for _, d := range skipped {
		r.tell(place(d.File, d.Line), "skipped", d.Skipped)
	}
	return nil
}
