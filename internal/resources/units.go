package resources

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/hwfit/hwfit/internal/quantity"
	"github.com/hwfit/hwfit/internal/text"
)

// WrongUnit says what an amount of cpu, memory or storage means, and what was
// likelier meant, if it is valid but absurd, as memory: 512m is. Otherwise it
// returns nothing.
func WrongUnit(name corev1.ResourceName, q resource.Quantity) (means, meant string) {
	const unit, mebibyte = 1000, 1000 << 20
	isSize := name == corev1.ResourceMemory || name == corev1.ResourceEphemeralStorage
	switch n := quantity.Saturated(q); {
	case name == corev1.ResourceCPU && n >= 1e6*unit:
		return fmt.Sprintf("cpu: %s is %d cores", q.String(), n/unit), strings.TrimRight(q.String(), "MGi") + "m"
	case !isSize || n <= 0 || n >= mebibyte:
	case n%unit != 0:
		const format = "%s: %s is %v bytes, as m means thousandths"
		return fmt.Sprintf(format, name, q.String(), float64(n)/unit), likelySize(n)
	case n <= 16384*unit:
		size := n / unit
		return fmt.Sprintf("%s: %d, or %dm, is %s", name, size, n, text.Count(int(size), "byte")), likelySize(size)
	}
	return "", ""
}

// likelySize gives a bare number the unit in which it is a likely size.
func likelySize(n int64) string {
	if n < 100 {
		return fmt.Sprintf("%dMi or %[1]dGi", n)
	}
	return fmt.Sprintf("%dMi", n)
}
