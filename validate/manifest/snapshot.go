package manifest

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/hwfit/hwfit/internal/decode"
	"github.com/hwfit/hwfit/internal/kinds"
)

// snapshotHeader names the format of a snapshot in YAML, for people. Programs go by its record.
var snapshotHeader = fmt.Sprintf("# hwfit snapshot, format %d\n", kinds.SnapshotFormat)

// SnapshotOptions say what a snapshot holds and how it is written. The zero
// value keeps all that hwfit reads, as YAML.
type SnapshotOptions struct {
	// Stable keeps only what seldom changes, so that the snapshot can be
	// committed: nodes, the pods of DaemonSets and static pods, policies,
	// profiles and runtimes. It leaves out the nodes' images and the quotas'
	// usage, and names each pod after its DaemonSet and node.
	Stable bool

	// JSON writes a v1 List with one item to a line, which loads many times
	// faster than YAML.
	JSON bool
}

// An extract is what a snapshot takes from one document.
type extract struct {
	kind, namespace, name string
	text                  []byte   // ready to be written; nil if nothing is kept
	supplied              []string // kinds
	err                   error
}

// WriteSnapshot cuts the cluster in the inputs down to plain Kubernetes objects
// with only the fields that hwfit reads. Checks against the snapshot find what
// they would against the inputs, and it holds no Secret, ConfigMap, environment
// value or command. The first object, a Snapshot.hwfit.io, records the format and
// the kinds that were supplied. The others are sorted by kind, namespace and name.
//
// It writes nothing if a document is malformed, or if there is nothing to keep.
func WriteSnapshot(w io.Writer, options SnapshotOptions, inputs ...Input) error {
	if w == nil {
		return errors.New("the writer is nil")
	}
	var extracts []extract
	supplied := map[string]bool{}
	for e := range inParallel(inputs, options.extracts) {
		if e.err != nil {
			return e.err
		}
		for _, kind := range e.supplied {
			supplied[kind] = true
		}
		if e.text != nil {
			extracts = append(extracts, e)
		}
	}
	if len(extracts) == 0 {
		return errors.New("the input holds no node, pod or other object that hwfit reads")
	}
	record, err := options.record(supplied)
	if err != nil {
		return err
	}
	slices.SortStableFunc(extracts, func(a, b extract) int {
		return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.namespace, b.namespace), cmp.Compare(a.name, b.name))
	})

	before, between, after := snapshotHeader+"---\n", "---\n", ""
	if options.JSON {
		before, between, after = `{"apiVersion":"v1","kind":"List","items":[`+"\n", ",\n", "\n]}\n"
	}
	out := bufio.NewWriter(w) // it keeps the first error for Flush
	_, _ = out.WriteString(before)
	_, _ = out.Write(record)
	for _, e := range extracts {
		_, _ = out.WriteString(between)
		_, _ = out.Write(e.text)
	}
	_, _ = out.WriteString(after)
	return out.Flush()
}

func (o SnapshotOptions) extracts(p *piece) (extracts []extract) {
	for _, d := range p.clusterDocuments(nil) {
		if d.Err != nil {
			return []extract{{err: d.placedErr()}}
		}
		e, err := o.extract(d)
		if err != nil {
			return []extract{{err: d.refused(err).placedErr()}}
		}
		extracts = append(extracts, e)
	}
	return extracts
}

func (o SnapshotOptions) extract(d Document) (extract, error) {
	e := extract{kind: d.Kind, supplied: suppliedBy(d)}
	if d.Skipped != "" {
		return e, nil
	}
	object, err := keep(d, o.Stable)
	if object == nil || err != nil {
		return e, err
	}
	e.namespace, e.name = object.GetNamespace(), object.GetName()
	e.text, err = o.encode(object)
	return e, err
}

func (o SnapshotOptions) encode(object any) ([]byte, error) {
	text, err := decode.Sparse(object)
	if err != nil || o.JSON {
		return text, err
	}
	return decode.YAML(text)
}
