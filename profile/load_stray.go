package profile

import (
	"maps"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// deciding matches the names, however they are misspelt or misplaced, of the
// fields that decide a pod's resources or nodes.
var deciding = regexp.MustCompile(`(?i)^(ident|min|max|sched|node|tol|affin|kueue|queue|local|prior|key|oper|val|eff)` +
	`|(count|selector)s?$`)

// stray handles a field that the document's format lacks. Files in the other
// formats often carry some, which their API server drops. One that looks as if
// it decides something is refused even so: a misspelt maxCount would lift the
// ceiling.
func (s *source) stray(spec map[string]any, path *field.Path, name string) {
	const why = "unknown field"
	atTop := path.String() == "spec."+name
	isLegacyField := s.format == openDataHub && atTop && (name == "nodeSelector" || name == "tolerations")
	switch {
	case atTop && name == "dra" && !isBlank(spec[name]):
		// Even in a stored profile: passing over it would leave workloads without their devices.
		s.errs = append(s.errs, field.Forbidden(path, "the legacy formats have no resource claims"))
	case s.format == native:
		s.refuseField(path, why)
	case !deciding.MatchString(name), atTop && isBlank(spec[name]):
		s.ignoreField(path, why)
	case !isLegacyField:
		s.refuseField(path, why)
	case spec["scheduling"] != nil:
		s.ignoreField(path, "it is left over from the legacy format, and spec.scheduling decides")
	default:
		s.refuseField(path, "belongs in spec.scheduling.node in this API group")
	}
}

// strayAtRoot handles the fields outside spec, which as a rule lost their indentation.
func (s *source) strayAtRoot(document map[string]any) {
	for _, name := range slices.Sorted(maps.Keys(document)) {
		switch name {
		case "apiVersion", "kind", "metadata", "spec", "status":
		case "enabled", "accelerator", "dra":
			s.refuseField(field.NewPath(name), "belongs in spec")
		default:
			s.stray(nil, field.NewPath(name), name)
		}
	}
}

func isBlank(value any) bool {
	list, isList := value.([]any)
	object, isObject := value.(map[string]any)
	return value == nil || (isList || isObject) && len(list)+len(object) == 0
}

// refuseField refuses a field in a file, as kubectl does. A stored object has
// passed its CRD, so there the field comes from a later release.
func (s *source) refuseField(path *field.Path, why string) {
	if s.UID != "" {
		s.ignoreField(path, why)
		return
	}
	s.errs = append(s.errs, field.Forbidden(path, why))
}

func (s *source) ignoreField(path *field.Path, why string) { s.warn("%s is ignored: %s", path, why) }
