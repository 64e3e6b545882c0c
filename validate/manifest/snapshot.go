package manifest

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"slices"

	"github.com/hwfit/hwfit/internal/decode"
)

// snapshotHeader names the format of a snapshot in YAML. Reading one does not
// depend on it: in either form it is plain objects, each with its own version.
const snapshotHeader = "# hwfit snapshot, format 2\n"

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

// A record is one object of a snapshot, ready to be written.
type record struct {
	kind, namespace, name string
	text                  []byte
	err                   error
}

// WriteSnapshot cuts the cluster in the inputs down to plain Kubernetes objects
// with only the fields that hwfit reads. Checks against the snapshot find what
// they would against the inputs, and it holds no Secret, ConfigMap, environment
// value or command. Objects are sorted by kind, namespace and name.
//
// It writes nothing if a document is malformed, or if there is nothing to keep.
func WriteSnapshot(w io.Writer, options SnapshotOptions, inputs ...Input) error {
	if w == nil {
		return errors.New("the writer is nil")
	}
	var records []record
	for r := range inParallel(inputs, options.records) {
		if r.err != nil {
			return r.err
		}
		records = append(records, r)
	}
	if len(records) == 0 {
		return errors.New("the input holds no node, pod or other object that hwfit reads")
	}
	slices.SortStableFunc(records, func(a, b record) int {
		return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.namespace, b.namespace), cmp.Compare(a.name, b.name))
	})

	before, between, after := snapshotHeader+"---\n", "---\n", ""
	if options.JSON {
		before, between, after = `{"apiVersion":"v1","kind":"List","items":[`+"\n", ",\n", "\n]}\n"
	}
	out := bufio.NewWriter(w) // it keeps the first error for Flush
	for _, r := range records {
		_, _ = out.WriteString(before)
		_, _ = out.Write(r.text)
		before = between
	}
	_, _ = out.WriteString(after)
	return out.Flush()
}

func (o SnapshotOptions) records(p *piece) (records []record) {
	for _, d := range p.clusterDocuments() {
		if d.Err != nil {
			return []record{{err: d.placedErr()}}
		}
		if d.Skipped != "" {
			continue
		}
		switch r := o.record(d); {
		case r.err != nil:
			return []record{{err: d.refused(r.err).placedErr()}}
		case r.text != nil:
			records = append(records, r)
		}
	}
	return records
}

// record returns what is kept of an object: no text if that is nothing.
func (o SnapshotOptions) record(d Document) record {
	object, err := keep(d, o.Stable)
	if object == nil || err != nil {
		return record{err: err}
	}
	text, err := decode.Sparse(object)
	if err == nil && !o.JSON {
		text, err = decode.YAML(text)
	}
	return record{d.Kind, object.GetNamespace(), object.GetName(), text, err}
}
