package cli

import (
	"errors"
	"strings"

	"github.com/hwfit/hwfit/validate/report"
)

// Nodes shows the accelerators of the cluster.
func (r *Run) Nodes() error {
	if len(r.Cluster) == 0 {
		return errors.New("no cluster: give --cluster PATH, such as the output of kubectl get nodes,pods -A -o json")
	}
	r.Profiles = nil // those of the config file play no part
	checker, err := r.checker("warning")
	if err != nil {
		return err
	}
	nodes := checker.Nodes()
	if len(nodes) == 0 {
		return errors.New("found no Node in " + strings.Join(r.Cluster, ", "))
	}
	return r.write(report.NewFleet(nodes, checker.Cluster(), nil))
}
