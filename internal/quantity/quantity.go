// Package quantity reads resource quantities without hanging or overflowing.
//
// apimachinery takes minutes to parse 1e-1000000000 or to compare 1e1000000000,
// and silently wraps 100Ei. Every quantity that comes from a user passes
// through this package before any arithmetic.
package quantity

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
)

const (
	maxLength   = 64
	maxExponent = 64

	maxMilli = 1 << 53 // 8Pi: its thousandths still fit an int64
	maxUnits = 1 << 62 // 4Ei
)

var (
	errNegative = errors.New("must not be negative")
	errMilli    = errors.New("must be at most 8Pi")
	errUnits    = errors.New("must be at most 4Ei")
)

// Parse is [resource.ParseQuantity] for untrusted text. It refuses what is too costly to parse.
func Parse(s string) (q resource.Quantity, _ error) {
	if len(s) > maxLength {
		return q, fmt.Errorf("a quantity must be at most %d characters long", maxLength)
	}
	if i := strings.LastIndexAny(s, "eE"); i >= 0 {
		// Atoi gives 0 for a suffix that is no exponent, and its bound for one out of range.
		exponent, _ := strconv.Atoi(strings.TrimSpace(s[i+1:]))
		if exponent > maxExponent || exponent < -maxExponent {
			return q, fmt.Errorf("a quantity's exponent must be between -%d and %[1]d", maxExponent)
		}
	}
	return resource.ParseQuantity(s)
}

// Milli returns q in thousandths, rounded up as the API server rounds it. It
// refuses a negative quantity and one above 8Pi.
func Milli(q resource.Quantity) (int64, error) {
	return scaled(q, resource.Milli, maxMilli, errMilli)
}

// Saturated is [Milli] for comparing. A q that Milli refuses counts as below or
// above every other: -1 if it is negative, and else the largest int64.
func Saturated(q resource.Quantity) int64 {
	n, err := Milli(q)
	switch {
	case err == nil:
		return n
	case q.Sign() < 0:
		return -1
	}
	return math.MaxInt64
}

// Units returns q in whole units, rounded up. It refuses a negative quantity
// and one above 4Ei.
func Units(q resource.Quantity) (int64, error) {
	return scaled(q, 0, maxUnits, errUnits)
}

func scaled(q resource.Quantity, scale resource.Scale, limit float64, tooLarge error) (int64, error) {
	switch sign := q.Sign(); {
	case sign == 0:
		return 0, nil
	case sign < 0:
		return 0, errNegative
	}
	switch size := q.AsApproximateFloat64(); {
	case !(size <= limit):
		return 0, tooLarge
	case size < 1e-6:
		return 1, nil // rescaling takes time in proportion to the exponent
	}
	return q.ScaledValue(scale), nil
}

// Add returns a+b for amounts that are not negative, or the largest int64 if
// the sum is past it.
func Add(a, b int64) int64 {
	if sum := a + b; sum >= 0 {
		return sum
	}
	return math.MaxInt64
}

// Mul returns a*b for amounts that are not negative, or the largest int64 if
// the product is past it.
func Mul(a, b int64) int64 {
	if a != 0 && b > math.MaxInt64/a {
		return math.MaxInt64
	}
	return a * b
}

// Describe returns q as text for an error message, even where q is too large
// for its String method to return.
func Describe(q resource.Quantity) string {
	if size := math.Abs(q.AsApproximateFloat64()); !(size <= 1e30) || size < 1e-9 {
		return strconv.FormatFloat(q.AsApproximateFloat64(), 'g', 3, 64)
	}
	return q.String()
}
