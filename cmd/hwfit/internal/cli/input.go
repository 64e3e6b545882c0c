package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hwfit/hwfit/internal/decode"
	"github.com/hwfit/hwfit/validate/manifest"
)

// disk opens any path that a user can type, which os.DirFS does not: absolute
// ones, and those that go up.
type disk struct {
	hidden []fs.FileInfo // left out of folders
}

func (disk) Open(name string) (fs.File, error)     { return os.Open(name) }
func (disk) Stat(name string) (fs.FileInfo, error) { return os.Stat(name) }

func (d disk) ReadDir(name string) ([]fs.DirEntry, error) {
	entries, err := os.ReadDir(name)
	return slices.DeleteFunc(entries, func(entry fs.DirEntry) bool {
		return slices.ContainsFunc(d.hidden, func(hidden fs.FileInfo) bool {
			if entry.Name() != hidden.Name() {
				return false
			}
			info, err := os.Stat(filepath.Join(name, entry.Name()))
			return err == nil && os.SameFile(info, hidden)
		})
	}), err
}

// inputs returns what the paths stand for. It fails early for one that is
// missing, before a large dump has been read in vain. Folders are read without
// the except paths, so that a dump beside the manifests is not taken for them.
func (r *Run) inputs(paths []string, except ...string) ([]manifest.Input, error) {
	var fsys disk
	for _, name := range except {
		if info, err := os.Stat(name); err == nil {
			fsys.hidden = append(fsys.hidden, info)
		}
	}
	inputs := make([]manifest.Input, len(paths))
	for i, name := range paths {
		if name != "-" {
			if _, err := os.Stat(name); err != nil {
				return nil, fmt.Errorf("cannot read %q: %w", name, errors.Unwrap(err))
			}
			inputs[i] = manifest.Path(fsys, filepath.ToSlash(name))
			continue
		}
		if r.stdinTaken {
			return nil, errors.New("standard input (-) can be read only once")
		}
		inputs[i] = manifest.Stream("-", r.Stdin)
		r.stdinTaken = true
	}
	return inputs, nil
}

func refuseEmpty(inputs []manifest.Input) {
	for i := range inputs {
		inputs[i] = inputs[i].NotEmpty()
	}
}

// unreadable returns the error of a file that could not be read at all.
func unreadable(d *manifest.Document) error {
	if err, ok := errors.AsType[*fs.PathError](d.Err); ok {
		return err
	}
	return nil
}

// noObjects is the error for paths that hold nothing to work on. It gives the
// first reason for skipping a file that the user can act on.
func noObjects(paths []string, skipped []manifest.Document) error {
	message := "found no Kubernetes object in " + strings.Join(paths, ", ")
	for _, d := range skipped {
		if strings.Contains(d.Skipped, ";") {
			return fmt.Errorf("%s: %s is %s", message, d.File, d.Skipped)
		}
	}
	return errors.New(message)
}

func unstructuredOf(d *manifest.Document) (*unstructured.Unstructured, error) {
	object, err := decode.Object(d.JSON)
	return &unstructured.Unstructured{Object: object}, err
}

func isFolder(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.IsDir()
}
