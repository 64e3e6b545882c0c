package cli

import (
	"errors"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hwfit/hwfit/internal/decode"
	"github.com/hwfit/hwfit/internal/kinds"
	"github.com/hwfit/hwfit/internal/undeclared"
	"github.com/hwfit/hwfit/profile"
	"github.com/hwfit/hwfit/validate"
	"github.com/hwfit/hwfit/validate/manifest"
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
	b, err := r.workloads(paths)
	if err != nil {
		return err
	}
	out := objectWriter{format: r.Format}
	applied := map[*profile.Profile]bool{}
	refused, inAllDialects := false, false
	apply := func(d *manifest.Editable) outcome { return options.apply(b.checker, d, r.Format) }
	err = forEach(r, b, apply, func(d *manifest.Document, o outcome) {
		r.tellOutcome(d, o)
		if o.applied != nil && !applied[o.applied] {
			applied[o.applied] = true
			r.tellWarnings(o.applied)
		}
		refused = refused || o.err != nil || len(o.refusals) > 0
		inAllDialects = inAllDialects || o.inAllDialects
		out.add(o.text)
	})
	switch {
	case err != nil:
		return err
	case refused || b.malformed:
		return ErrFound
	case len(applied) == 0 && !options.Remove:
		r.tell("hwfit", "warning", "no profile was applied: "+options.whyNone())
	case inAllDialects:
		r.tell("hwfit", "note", r.howToShorten())
	}
	return out.writeTo(r.Stdout)
}

func (r *Run) tellOutcome(d *manifest.Document, o outcome) {
	if o.err != nil {
		r.tell(locate(d, ""), "error", o.err.Error())
	}
	if len(o.refusals) > 0 {
		r.tellFields(d, "error", o.refusals)
	}
	for _, warning := range o.warnings {
		r.tell(locate(d, ""), "warning", nameOf(d)+": "+warning)
	}
}

func (r *Run) howToShorten() string {
	const what = "the node affinity is long, as it names the accelerators in every label dialect; to shorten it, "
	if r.hasCluster() {
		return what + "list your dialects in the profile's spec.accelerator.dialects. " +
			"Either no node or pool shows one, or the workload had them all before, and keeps them until --remove"
	}
	return what + "give --cluster or --live, or list your dialects in the profile's spec.accelerator.dialects"
}

// An outcome is what becomes of one document: text, or refusals, or an error.
type outcome struct {
	text          []byte
	refusals      field.ErrorList
	err           error
	warnings      []string
	applied       *profile.Profile
	inAllDialects bool // its need was written
}

func (o ApplyOptions) apply(checker *validate.Checker, d *manifest.Editable, format Format) (out outcome) {
	if d.JSON == nil {
		return outcome{err: errors.New("this long list holds no Kubernetes objects, and cannot be passed on")}
	}
	var object map[string]any // nil for other YAML
	if d.Skipped == "" {
		object, out = o.inject(checker, &d.Document)
	}
	switch {
	case out.err != nil || len(out.refusals) > 0:
	case format == YAML:
		out.text, out.err = d.YAML(object)
	case object != nil:
		out.text, out.err = decode.Sparse(object)
	default:
		out.text = d.JSON
	}
	return out
}

func (o ApplyOptions) inject(checker *validate.Checker, d *manifest.Document) (map[string]any, outcome) {
	object, err := unstructuredOf(d)
	if err != nil {
		return nil, outcome{err: err}
	}
	var result profile.Result
	if o.Remove || o.Profile != "" {
		result = checker.ApplyNamed(object, o.Profile)
	} else {
		result = checker.Apply(object)
	}
	out := outcome{refusals: result.Errors, warnings: result.Warnings, applied: result.Profile}
	if len(out.refusals) > 0 {
		return nil, out
	}
	if result.Profile != nil && result.Dialects == nil {
		need := result.Profile.Spec().Accelerator
		out.inAllDialects = need != nil && len(need.Dialects) == 0
	}
	if kind := object.GroupVersionKind().GroupKind(); !checker.IsWorkload(kind) && kinds.Named(kind) == nil {
		o.judgeUndeclared(object, &out)
	}
	return result.Object.Object, out
}

// judgeUndeclared says of an object of an undeclared kind what a check would.
func (o ApplyOptions) judgeUndeclared(object *unstructured.Unstructured, out *outcome) {
	const advice = "; declare its kind in the config file"
	kind := object.GroupVersionKind().GroupKind()
	sign := undeclared.Find(object, kind)
	name := object.GetAnnotations()[profile.NameAnnotation]
	switch {
	case name != "" && !o.Remove && (sign != nil || undeclared.MayMakePods(kind)):
		path := field.NewPath("metadata", "annotations").Key(profile.NameAnnotation)
		detail := kind.String() + " is not a known kind of workload, so it cannot get the profile" + advice
		out.refusals, out.warnings = field.ErrorList{field.Invalid(path, name, detail)}, nil
	case sign != nil: // in place of the library's warning, which cannot say why
		out.warnings = []string{"left as it is, though it " + sign.Says + advice}
	}
}

func (o ApplyOptions) whyNone() string {
	if o.Profile != "" {
		return "none of the objects is a workload"
	}
	return "no workload names one in the annotation " + profile.NameAnnotation + "; choose one with --profile"
}
