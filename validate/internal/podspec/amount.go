package podspec

import (
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/hwfit/hwfit/internal/quantity"
	"github.com/hwfit/hwfit/internal/resources"
)

// Amounts are held in thousandths of a unit.
const (
	Unit     = 1000
	Mebibyte = Unit << 20
	Gibibyte = Unit << 30
)

// Milli returns q in thousandths, held between 0 and the largest int64.
func Milli(q resource.Quantity) int64 { return max(quantity.Saturated(q), 0) }

// Amount writes thousandths of a resource as people do. Bytes are rounded down
// to mebibytes, unless they are a round decimal number.
func Amount(name corev1.ResourceName, n int64) string {
	roundDecimal := n%Mebibyte != 0 && n%(Unit*1e6) == 0
	switch {
	case !IsBytes(name) && n%Unit == 0:
		return strconv.FormatInt(n/Unit, 10)
	case !IsBytes(name) || n < Mebibyte || roundDecimal:
		return resource.NewMilliQuantity(n, resource.DecimalSI).String()
	}
	return resource.NewQuantity((n-n%Mebibyte)/Unit, resource.BinarySI).String()
}

// IsBytes reports whether a resource is counted in bytes.
func IsBytes(name corev1.ResourceName) bool {
	return name == corev1.ResourceMemory || name == corev1.ResourceEphemeralStorage || resources.IsHugePages(name)
}

// Mebibytes reads the memory of a GPU as people write it: 80Gi, 80GB, 81920, or 80.
func Mebibytes(text string) (int64, bool) {
	upper := strings.TrimSuffix(strings.TrimSuffix(strings.ToUpper(text), "B"), "I")
	if strings.HasSuffix(upper, "G") || strings.HasSuffix(upper, "M") {
		q, err := quantity.Parse(upper + "i")
		return Milli(q) / Mebibyte, err == nil
	}
	n, err := strconv.ParseInt(text, 10, 32)
	if n < 1024 {
		n *= 1024
	}
	return n, err == nil
}

// WithAmount sets an entry of a list that may be nil.
func WithAmount(list corev1.ResourceList, name corev1.ResourceName, q resource.Quantity) corev1.ResourceList {
	if list == nil {
		list = corev1.ResourceList{}
	}
	list[name] = q
	return list
}
