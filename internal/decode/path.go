package decode

import (
	"errors"

	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// FirstPath returns the first field that an error names, or "".
func FirstPath(err error) string {
	if all, ok := errors.AsType[utilerrors.Aggregate](err); ok && len(all.Errors()) > 0 {
		err = all.Errors()[0]
	}
	if invalid, ok := errors.AsType[*field.Error](err); ok {
		return invalid.Field
	}
	return ""
}
