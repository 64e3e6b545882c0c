package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/hwfit/hwfit/accel"
	"github.com/hwfit/hwfit/validate/manifest"
	"github.com/hwfit/hwfit/validate/report"
)

var errNoCluster = errors.New(
	"no cluster: give --cluster PATH, such as the output of kubectl get nodes,pods -A -o json, or --live")

func (r *Run) errNoNodes() error {
	return errors.New("found no Node in " + strings.Join(r.clusterNames(), ", "))
}

// Nodes shows the accelerators of the cluster.
func (r *Run) Nodes() error {
	if !r.hasCluster() {
		return errNoCluster
	}
	r.Profiles = nil // those of the config file play no part
	checker, err := r.checker("warning")
	if err != nil {
		return err
	}
	nodes := checker.Nodes()
	if len(nodes) == 0 {
		return r.errNoNodes()
	}
	return r.write(report.NewFleet(nodes, checker.Cluster(), nil))
}

// Models lists the catalog, or the models that a name may mean.
func (r *Run) Models(name string) error {
	models := accel.Default().Models()
	if name != "" {
		models = accel.Default().Lookup(name)
		if len(models) == 0 {
			return fmt.Errorf("the catalog has no model %q; hwfit models lists them all", name)
		}
	}
	return r.write(report.NewModels(models))
}

// Snapshot writes the cluster in paths, or else the live one, with only what hwfit reads.
func (r *Run) Snapshot(paths []string, stable bool) error {
	inputs, err := r.inputs(paths)
	if err != nil {
		return err
	}
	refuseEmpty(inputs)
	options := manifest.SnapshotOptions{Stable: stable, JSON: r.Format == JSON}
	if !r.Live.Enabled {
		return manifest.WriteSnapshot(r.Stdout, options, inputs...)
	}
	return r.readLive(func(live manifest.Input) error { return manifest.WriteSnapshot(r.Stdout, options, live) })
}
