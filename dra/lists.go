package dra

import (
	"iter"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
)

func listFunctions() []cel.EnvOption {
	item := cel.TypeParamType("A")
	search := signature{cel.ListType(item), item, cel.IntType}
	functions := []cel.EnvOption{
		method("indexOf", search, binary(indexOf)),
		method("lastIndexOf", search, binary(lastIndexOf)),
	}
	ordered := []*cel.Type{
		cel.IntType, cel.UintType, cel.DoubleType, cel.BoolType,
		cel.DurationType, cel.TimestampType, cel.StringType, cel.BytesType,
	}
	for _, t := range ordered {
		functions = append(functions,
			method("isSorted", signature{cel.ListType(t), cel.BoolType}, unary(isSorted)),
			method("min", signature{cel.ListType(t), t}, unary(extreme(types.IntOne))),
			method("max", signature{cel.ListType(t), t}, unary(extreme(types.IntNegOne))),
		)
	}
	for _, zero := range []ref.Val{types.IntZero, types.Uint(0), types.Double(0), types.Duration{}} {
		t := zero.Type().(*cel.Type)
		functions = append(functions, method("sum", signature{cel.ListType(t), t}, unary(sumFrom(zero))))
	}
	return functions
}

func items(list traits.Lister) iter.Seq2[types.Int, ref.Val] {
	return func(yield func(types.Int, ref.Val) bool) {
		for i := range list.Size().(types.Int) {
			if !yield(i, list.Get(i)) {
				return
			}
		}
	}
}

func indexOf(list traits.Lister, wanted ref.Val) types.Int {
	for i, item := range items(list) {
		if item.Equal(wanted) == types.True {
			return i
		}
	}
	return -1
}

func lastIndexOf(list traits.Lister, wanted ref.Val) types.Int {
	last := types.IntNegOne
	for i, item := range items(list) {
		if item.Equal(wanted) == types.True {
			last = i
		}
	}
	return last
}

func isSorted(list traits.Lister) ref.Val {
	var previous traits.Comparer
	for _, item := range items(list) {
		current, ok := item.(traits.Comparer)
		if !ok {
			return types.MaybeNoSuchOverloadErr(item)
		}
		if previous != nil && previous.Compare(item) == types.IntOne {
			return types.False
		}
		previous = current
	}
	return types.True
}

// extreme returns min or max. The best item so far gives way to one with which it compares as worse.
func extreme(worse types.Int) func(traits.Lister) ref.Val {
	return func(list traits.Lister) ref.Val {
		best := types.NewErr("an empty list has no least or greatest item")
		for i, item := range items(list) {
			if _, ok := item.(traits.Comparer); !ok {
				return types.MaybeNoSuchOverloadErr(item)
			}
			if i == 0 || best.(traits.Comparer).Compare(item) == worse {
				best = item
			}
		}
		return best
	}
}

func sumFrom(zero ref.Val) func(traits.Lister) ref.Val {
	return func(list traits.Lister) ref.Val {
		sum := zero
		for _, item := range items(list) {
			adder, ok := sum.(traits.Adder)
			if !ok {
				return types.MaybeNoSuchOverloadErr(sum)
			}
			sum = adder.Add(item)
		}
		return sum
	}
}
