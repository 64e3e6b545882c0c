package devices

import (
	"encoding/binary"
	"maps"
	"math"
	"math/big"
	"math/bits"
	"slices"
	"unique"

	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hwfit/hwfit/internal/quantity"
)

// A counter is an amount that a set has, or that a device draws from it.
type counter struct {
	id     unique.Handle[counterID]
	amount nanos
}

type counterID struct{ set, name string }

// itself is a counter that every set has. A device that names a set and none of its counters draws on this.
func itself(set string) counter { return counter{id: unique.Make(counterID{set: set})} }

type counterSet struct {
	name     string
	counters []counter
}

func countersOf(set string, written map[string]resourcev1.Counter) ([]counter, *field.Error) {
	counters := make([]counter, 0, len(written))
	for _, name := range slices.Sorted(maps.Keys(written)) {
		value := written[name].Value
		if value.Sign() < 0 || !(value.AsApproximateFloat64() <= largestCounter) {
			path := field.NewPath("counters").Key(name).Child("value")
			return nil, field.Invalid(path, quantity.Describe(value), "must be from 0 to 1e21")
		}
		counters = append(counters, counter{unique.Make(counterID{set, name}), nanosOf(value)})
	}
	return counters, nil
}

// largestCounter leaves room in [nanos] for the sum of a hundred million.
const largestCounter = 1e21

// nanos is a quantity in billionths. It is exact, in less than a third of the memory of a [resource.Quantity].
type nanos struct{ high, low uint64 }

func nanosOf(q resource.Quantity) (n nanos) {
	const billion = 1e9
	if units, ok := q.AsInt64(); ok {
		n.high, n.low = bits.Mul64(uint64(units), billion)
		return n
	}
	if q.AsApproximateFloat64() < 1 {
		return nanos{low: uint64(q.ScaledValue(resource.Nano))}
	}
	exact, _ := new(big.Rat).SetString(q.AsDec().String())
	exact.Mul(exact, big.NewRat(billion, 1))
	bytes := new(big.Int).Quo(exact.Num(), exact.Denom()).FillBytes(make([]byte, 16))
	return nanos{binary.BigEndian.Uint64(bytes), binary.BigEndian.Uint64(bytes[8:])}
}

func (n nanos) plus(m nanos) nanos {
	low, carry := bits.Add64(n.low, m.low, 0)
	return nanos{n.high + m.high + carry, low}
}

// minus needs an m that does not exceed n.
func (n nanos) minus(m nanos) nanos {
	low, borrow := bits.Sub64(n.low, m.low, 0)
	return nanos{n.high - m.high - borrow, low}
}

func (n nanos) exceeds(m nanos) bool { return n.high > m.high || n.high == m.high && n.low > m.low }

func (n nanos) approximately() float64 { return math.Ldexp(float64(n.high), 64) + float64(n.low) }
