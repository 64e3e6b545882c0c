package cli

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"runtime"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hwfit/hwfit/internal/decode"
	"github.com/hwfit/hwfit/profile"
	"github.com/hwfit/hwfit/validate"
	"github.com/hwfit/hwfit/validate/manifest"
	"github.com/hwfit/hwfit/workload"
)

// ApplyOptions are the flags that only apply has. With neither, each workload
// gets the profile that its annotations name.
type ApplyOptions struct {
	Profile string // NAME or NAMESPACE/NAME, for every workload
	Remove  bool   // take back what was injected
}

// Apply prints every object in paths with its profile applied, or none if any
// is refused.
func (r *Run) Apply(paths []string, options ApplyOptions) error {
	if len(r.Profiles) == 0 && !r.hasCluster() && !options.Remove {
		return errNoProfiles
	}
	checker, b, err := r.workloads(paths)
	if err != nil {
		return err
	}
	documents, refused := b.documents, b.malformed

	outcomes := make([]outcome, len(documents))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range documents {
		group.Go(func() error {
			outcomes[i] = options.apply(checker, &documents[i], r.Format)
			return nil
		})
	}
	_ = group.Wait() // each outcome has its own errors

	out := make([][]byte, len(documents))
	applied := map[*profile.Profile]bool{}
	for i, o := range outcomes {
		d := &documents[i]
		if o.err != nil {
			r.tell(locate(d, ""), "error", o.err.Error())
		}
		r.tellFields(d, "error", o.refusals)
		for _, warning := range o.warnings {
			r.tell(locate(d, ""), "warning", nameOf(d)+": "+warning)
		}
		if o.applied != nil && !applied[o.applied] {
			applied[o.applied] = true
			r.tellWarnings(o.applied)
		}
		out[i] = o.text
		refused = refused || o.text == nil
	}
	if refused {
		return ErrFound
	}
	if len(applied) == 0 && !options.Remove {
		r.tell("hwfit", "warning", "no profile was applied: "+options.whyNone())
	}
	return r.writeObjects(out)
}

// An outcome is what becomes of one document: text, or refusals, or an error.
type outcome struct {
	text     []byte
	refusals field.ErrorList
	err      error
	warnings []string
	applied  *profile.Profile
}

func (o ApplyOptions) apply(checker *validate.Checker, d *manifest.Document, format Format) (out outcome) {
	switch {
	case d.JSON == nil:
		return outcome{err: errors.New("this long list holds no Kubernetes objects, and cannot be passed on")}
	case d.Skipped != "":
		out.text = d.JSON
	default:
		out = o.inject(checker, d)
	}
	if out.text != nil && format == YAML {
		out.text, out.err = decode.YAML(out.text)
	}
	return out
}

func (o ApplyOptions) inject(checker *validate.Checker, d *manifest.Document) outcome {
	object, err := unstructuredOf(d)
	if err != nil {
		return outcome{err: err}
	}
	var result profile.Result
	if o.Remove || o.Profile != "" {
		result = checker.ApplyNamed(object, o.Profile)
	} else {
		result = checker.Apply(object)
	}
	out := outcome{refusals: result.Errors, warnings: result.Warnings, applied: result.Profile}
	if len(out.refusals) > 0 {
		return out
	}
	if !checker.IsWorkload(d.GroupVersionKind().GroupKind()) && workload.FindContainers(object) != nil {
		// In place of the library's warning, which cannot say where.
		out.warnings = []string{"left as it is, though it has containers; declare its kind in the config file"}
	}
	out.text, out.err = decode.Sparse(result.Object.Object)
	return out
}

func (o ApplyOptions) whyNone() string {
	if o.Profile != "" {
		return "none of the objects is a workload"
	}
	return "no workload names one in the annotation " + profile.NameAnnotation + "; choose one with --profile"
}

// writeObjects writes YAML documents; or in JSON, one object or a list of several.
func (r *Run) writeObjects(objects [][]byte) error {
	before, between, after, indent := "", "---\n", "", ""
	switch {
	case r.Format == JSON && len(objects) == 1:
		after = "\n"
	case r.Format == JSON:
		before = "{\n  \"apiVersion\": \"v1\",\n  \"kind\": \"List\",\n  \"items\": [\n    "
		between, after, indent = ",\n    ", "\n  ]\n}\n", "    "
	}
	w := bufio.NewWriter(r.Stdout) // it keeps the first error for Flush
	var indented bytes.Buffer
	for _, text := range objects {
		if r.Format == JSON {
			indented.Reset()
			if err := json.Indent(&indented, text, indent, "  "); err != nil {
				return err
			}
			text = indented.Bytes()
		}
		_, _ = w.WriteString(before)
		_, _ = w.Write(text)
		before = between
	}
	_, _ = w.WriteString(after)
	return w.Flush()
}
