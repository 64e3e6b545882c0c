package cli

import (
	"github.com/hwfit/hwfit/validate/manifest"
)

// Snapshot writes the cluster in paths with only what hwfit reads.
func (r *Run) Snapshot(paths []string, stable bool) error {
	inputs, err := r.inputs(paths)
	if err != nil {
		return err
	}
	return manifest.WriteSnapshot(r.Stdout, manifest.SnapshotOptions{Stable: stable, JSON: r.Format == JSON}, inputs...)
}
