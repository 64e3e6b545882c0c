package validate

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/hwfit/hwfit/profile"
	"github.com/hwfit/hwfit/validate/internal/run"
	"github.com/hwfit/hwfit/validate/internal/state"
	"github.com/hwfit/hwfit/workload"
)

// A Checker checks objects against what it knows of a cluster. It is safe for
// concurrent use, and only [Checker.Set], [Checker.SetDocument] and
// [Checker.Delete] change it. Make one with [New].
type Checker struct {
	store   state.Supposing
	rules   []Rule
	ignores []ignore
}

// A Document is an object together with the place that it came from. One of
// Object, JSON and Err is set, and the rest is optional. The function ReadAll of
// package manifest reads files into documents.
type Document = struct {
	Object runtime.Object // typed or unstructured
	JSON   []byte         // the quickest form to check
	Err    error          // why the document could not be read; reported in its turn

	File   string
	Line   int    // where the document, or Err, starts
	Source string // the template that was rendered to make it, such as Helm's "# Source:"

	// Locate returns the position in File of a field path such as
	// spec.containers[0].resources.limits[nvidia.com/gpu], or of the longest
	// prefix of it that the document has. It is called only for findings, and
	// must be safe to call from any goroutine.
	Locate func(path string) (line, column int)
}

// New returns a checker that knows nothing of the cluster yet.
func New(o Options) (*Checker, error) {
	rules, err := o.rules()
	if err != nil {
		return nil, err
	}
	ignores, err := o.ignores(rules)
	if err != nil {
		return nil, err
	}
	if err := o.Platform.check(); err != nil {
		return nil, err
	}
	reader, err := workload.NewReader(o.Kinds...)
	if err != nil {
		return nil, err
	}
	store, err := state.NewStore(profile.Options{
		Namespace: o.Namespace, ProfileNamespaces: o.ProfileNamespaces,
		Builtins: o.Builtins, Catalog: o.Catalog, Workloads: reader,
	}, string(o.Platform))
	if err != nil {
		return nil, err
	}
	return &Checker{state.Supposing{Store: store}, rules, ignores}, nil
}

// Rules returns the built-in rules and the caller's, with the severities that
// this checker gives them.
func (c *Checker) Rules() []Rule { return slices.Clone(c.rules) }

// Check checks one object, typed or unstructured. A malformed object is a
// finding. Faults of node pools are left to [Checker.CheckAll] and
// [Checker.CheckEach], which report each once.
func (c *Checker) Check(obj runtime.Object) Result {
	r := run.New(c.store.View(), []Document{{Object: obj}})
	r.Pools = nil
	return c.collect(r, r.Each)
}

// CheckAll checks objects as if they were applied together. Each is judged by
// the state in which all come to rest, which jobs meet one at a time. A workload
// that already runs is updated as its controller would. Profiles, policies,
// runtimes, claims and autoscalers among the objects apply to the rest, in this call only.
// Of an object given twice, the later one is placed.
func (c *Checker) CheckAll(docs ...Document) Result {
	r := run.New(c.store.View(), docs)
	return c.collect(r, r.Together)
}

// CheckEach is [Checker.CheckAll] with each workload placed alone, so that
// objects may be alternatives and share a name.
func (c *Checker) CheckEach(docs ...Document) Result {
	r := run.New(c.store.View(), docs)
	return c.collect(r, r.Each)
}
