package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/hwfit/hwfit/cmd/hwfit/internal/apiserver"
	"github.com/hwfit/hwfit/validate"
	"github.com/hwfit/hwfit/validate/manifest"
)

// Live says whether to read a live cluster, and which.
type Live struct {
	Enabled bool
	apiserver.Options
}

const liveName = "the live cluster"

// readLive calls use with the live cluster. If it calls it again, the earlier input is to be forgotten.
func (r *Run) readLive(use func(manifest.Input) error) error {
	client, err := apiserver.New(r.Live.Options, "hwfit/"+r.Version)
	if err != nil {
		return fmt.Errorf("--live: %w", err)
	}
	forbidden, err := client.Read(context.Background(), func(dump io.Reader) error {
		return use(manifest.Stream(liveName, dump))
	})
	if len(forbidden) > 0 {
		r.tell("hwfit", "warning", "forbidden to list, so taken as not supplied: "+strings.Join(forbidden, ", "))
	}
	if err != nil {
		return fmt.Errorf("--live: %w", err)
	}
	return nil
}

// liveChecker returns a new checker that holds the live cluster, if one is to be read.
func (r *Run) liveChecker(severity string) (checker *validate.Checker, err error) {
	if !r.Live.Enabled {
		return r.newChecker()
	}
	err = r.readLive(func(input manifest.Input) (err error) {
		r.invalidProfiles = 0
		checker, err = r.newChecker()
		if err != nil {
			return err
		}
		return r.loadLive(checker, input, severity)
	})
	return checker, err
}

func (r *Run) loadLive(checker *validate.Checker, input manifest.Input, severity string) error {
	for d := range r.withProgress(manifest.ReadCluster(input.NotEmpty())) {
		// A place in the stream would be of no use to anyone.
		d.File, d.Line = "", 0
		d.Locate = func(string) (line, column int) { return 0, 0 }
		if err := r.set(checker, &d, severity); err != nil {
			return fmt.Errorf("reading %s: %w", cmp.Or(d.Kind, "the answer"), err)
		}
	}
	return nil
}

// hasCluster reports whether --cluster or --live gives one.
func (r *Run) hasCluster() bool { return len(r.Cluster) > 0 || r.Live.Enabled }

// clusterNames says where the cluster was read from.
func (r *Run) clusterNames() []string {
	if r.Live.Enabled {
		return append([]string{liveName}, r.Cluster...)
	}
	return r.Cluster
}
