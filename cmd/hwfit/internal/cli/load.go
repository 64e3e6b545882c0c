package cli

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/hwfit/hwfit/internal/decode"
	"github.com/hwfit/hwfit/profile"
	"github.com/hwfit/hwfit/validate"
	"github.com/hwfit/hwfit/validate/manifest"
	"github.com/hwfit/hwfit/workload"
)

const clusterFlag = "--cluster"

// checker returns one that holds the live cluster, the files of --cluster and the profiles. The later win.
// An invalid profile is told with a severity.
func (r *Run) checker(severity string) (*validate.Checker, error) {
	checker, err := r.liveChecker(severity)
	if err != nil {
		return nil, err
	}
	set := func(d *manifest.Document) error { return r.set(checker, d, severity) }
	if err := r.load(clusterFlag, r.Cluster, set); err != nil {
		return nil, err
	}
	if err := r.load("--profiles", r.Profiles, set); err != nil {
		return nil, err
	}
	switch {
	case len(r.WhatIf.Drain)+len(r.WhatIf.Add) == 0:
		return checker, nil
	case !r.hasCluster():
		return nil, errNoCluster
	}
	return checker.WhatIf(r.WhatIf)
}

// set gives the checker an object. Someone else's broken profile or runtime must
// not stop the run, and a workload that refers to it is told so.
func (r *Run) set(checker *validate.Checker, d *manifest.Document, severity string) error {
	err := checker.SetDocument(d.Content)
	if invalid, ok := errors.AsType[*profile.InvalidError](err); ok {
		r.invalidProfiles++
		r.tellFields(d, severity, invalid.Errors)
		return nil
	}
	if invalid, ok := errors.AsType[*workload.InvalidError](err); ok {
		r.tellFields(d, "warning", invalid.Errors)
		return nil
	}
	return err
}

// load calls use for each object that the paths of a flag hold. A fault here is
// not a finding: no answer can be trusted that rests on half a cluster.
func (r *Run) load(flag string, paths []string, use func(*manifest.Document) error) error {
	inputs, err := r.inputs(paths)
	if err != nil || len(paths) == 0 {
		return err
	}
	if flag == clusterFlag {
		refuseEmpty(inputs)
	}
	objects, hasContent := 0, map[string]bool{}
	var skipped []manifest.Document
	for d := range r.withProgress(manifest.ReadCluster(inputs...)) {
		if err := unreadable(&d); err != nil {
			return err
		}
		isEmptyList := d.JSON != nil && strings.HasSuffix(d.Kind, "List")
		switch {
		case d.Skipped == "":
			objects++
		case !isEmptyList:
			skipped = append(skipped, d)
			continue
		}
		hasContent[d.File] = true
		if err := use(&d); err != nil {
			return fmt.Errorf("%s: %w", locate(&d, decode.FirstPath(err)), err)
		}
	}
	if objects == 0 {
		return fmt.Errorf("%s: %w", flag, noObjects(paths, skipped))
	}
	isUseless := func(d manifest.Document) bool { return !hasContent[d.File] && slices.Contains(paths, d.File) }
	if i := slices.IndexFunc(skipped, isUseless); i >= 0 && flag == clusterFlag {
		return fmt.Errorf("%s: %w", flag, noObjects([]string{skipped[i].File}, nil)) // such as kubectl's complaint
	}
	return nil
}

// withProgress counts documents on a terminal, once they take a while.
func (r *Run) withProgress(documents iter.Seq[manifest.Document]) iter.Seq[manifest.Document] {
	if !isTerminal(r.Stderr) {
		return documents
	}
	return func(yield func(manifest.Document) bool) {
		const every, clearLine = 250 * time.Millisecond, "\r\x1b[K"
		var nodes, pods int
		shown, next := false, time.Now().Add(every)
		for d := range documents {
			switch d.Kind {
			case "Node":
				nodes++
			case "Pod":
				pods++
			}
			if now := time.Now(); now.After(next) {
				fmt.Fprintf(r.Stderr, "%sReading the cluster: %d nodes, %d pods", clearLine, nodes, pods)
				shown, next = true, now.Add(every)
			}
			if !yield(d) {
				break
			}
		}
		if shown {
			fmt.Fprint(r.Stderr, clearLine)
		}
	}
}
