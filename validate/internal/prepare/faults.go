package prepare

import (
	"encoding/json"
	"errors"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hwfit/hwfit/internal/decode"
	"github.com/hwfit/hwfit/profile"
	"github.com/hwfit/hwfit/workload"
)

// Faults are what the API server would refuse in an object. Paths are the object's.
type Faults struct {
	Unknown []decode.Unknown
	Errors  field.ErrorList
}

func (f *Faults) add(err error) { f.Errors = append(f.Errors, fieldErrors(err)...) }

// addFromPod records errors whose paths are those of a pod of the set.
func (f *Faults) addFromPod(set *workload.PodSet, errs field.ErrorList) {
	for _, err := range errs {
		moved := *err
		moved.Field = set.FieldPath(err.Field)
		f.Errors = append(f.Errors, &moved)
	}
}

// fieldErrors returns the field errors that an error holds, or else one for the whole object.
func fieldErrors(err error) (errs field.ErrorList) {
	if err == nil {
		return nil
	}
	if invalid, ok := errors.AsType[*workload.InvalidError](err); ok {
		return invalid.Errors
	}
	if invalid, ok := errors.AsType[*profile.InvalidError](err); ok {
		return invalid.Errors
	}
	if several, ok := errors.AsType[utilerrors.Aggregate](err); ok {
		for _, err := range several.Errors() {
			errs = append(errs, fieldErrors(err)...)
		}
		return errs
	}
	if one, ok := errors.AsType[*field.Error](err); ok {
		return field.ErrorList{one}
	}
	return field.ErrorList{{Type: field.ErrorTypeInvalid, BadValue: field.OmitValueType{}, Detail: err.Error()}}
}

// nonStrings finds the values that must be strings and are not, in an object
// whose other fields are not known.
func nonStrings(obj runtime.Object, kind schema.GroupKind) (wrong field.ErrorList) {
	var data []byte
	switch obj := obj.(type) {
	case *runtime.Unknown:
		data = obj.Raw
	case runtime.Unstructured:
		data, _ = json.Marshal(obj.UnstructuredContent()) // what is not JSON has no wrong type to tell of
	default:
		return nil
	}
	type common struct {
		Metadata struct {
			Name        string            `json:"name"`
			Namespace   string            `json:"namespace"`
			Labels      map[string]string `json:"labels"`
			Annotations map[string]string `json:"annotations"`
		} `json:"metadata"`
	}
	var found Faults
	found.add(decode.JSON(data, new(common)))
	switch kind {
	case schema.GroupKind{Kind: "ConfigMap"}:
		found.add(decode.JSON(data, new(struct {
			Data map[string]string `json:"data"`
		})))
	case schema.GroupKind{Kind: "Secret"}:
		found.add(decode.JSON(data, new(struct {
			StringData map[string]string `json:"stringData"`
		})))
	}
	for _, e := range found.Errors {
		if strings.HasPrefix(e.Field, "stringData") {
			e.BadValue = field.OmitValueType{} // findings end up in logs
		}
		if e.Type == field.ErrorTypeTypeInvalid {
			wrong = append(wrong, e)
		}
	}
	return wrong
}
