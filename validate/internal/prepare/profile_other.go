package prepare

import (
	"maps"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hwfit/hwfit/profile"
	"github.com/hwfit/hwfit/validate/internal/live"
	"github.com/hwfit/hwfit/validate/internal/state"
)

// WithProfile prepares the object as it would be if it named another profile, and
// returns the annotations that it takes to name that. The object is nil if that fails.
func (o *Object) WithProfile(view *state.View, p *profile.Profile) (_ *Object, written map[string]string) {
	written = map[string]string{profile.NameAnnotation: p.Name()}
	meta := o.Meta.DeepCopy()
	meta.Annotations[profile.NameAnnotation] = p.Name()
	if found, _ := view.Profiles.Lookup(meta); found != p {
		written[profile.NamespaceAnnotation] = p.Namespace()
	}

	obj, err := state.Decoded(state.ObjectOf(o.Input.Document))
	if err != nil {
		return nil, nil
	}
	content, err := live.Content(obj)
	if err != nil {
		return nil, nil
	}
	edited := &unstructured.Unstructured{Object: maps.Clone(content)}
	if metadata, ok := content["metadata"].(map[string]any); ok {
		edited.Object["metadata"] = maps.Clone(metadata)
	}
	edited.SetAPIVersion(o.Input.ID.APIVersion)
	edited.SetKind(o.Kind.Kind)
	annotations := edited.GetAnnotations()
	maps.Copy(annotations, written)
	edited.SetAnnotations(annotations)

	in := *o.Input
	in.Document = &state.Document{Object: edited}
	other := Read(view, &in)
	if other.Profile.Profile != p {
		return nil, nil
	}
	return other, written
}
