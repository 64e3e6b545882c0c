package decode_test

import (
	"reflect"
	"testing"

	"github.com/hwfit/hwfit/internal/decode"
)

func TestEqualAgreesWithReflect(t *testing.T) {
	values := func() []any {
		leaves := []any{
			nil, "", "1", int64(1), 1.0, true, []string{"1"},
			[]any(nil), []any{}, map[string]any(nil), map[string]any{},
		}
		all := leaves
		for _, leaf := range leaves {
			all = append(all, []any{leaf}, []any{"1", leaf}, map[string]any{"a": leaf}, map[string]any{"b": leaf})
		}
		return all
	}
	for _, a := range values() {
		for _, b := range values() {
			if got := decode.Equal(a, b); got != reflect.DeepEqual(a, b) {
				t.Errorf("Equal(%#v, %#v) = %t", a, b, got)
			}
		}
	}
}
