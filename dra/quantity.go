package dra

import (
	"regexp"
	"slices"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/hwfit/hwfit/internal/quantity"
)

var quantityType = cel.ObjectType("kubernetes.Quantity")

// quantityText is the form of a quantity, whatever its size.
var quantityText = regexp.MustCompile(`^[+-]?[0-9]*\.?[0-9]*([numkMGTPE]|[KMGTPE]i|[eE][+-]?[0-9]+)?$`)

type quantityValue struct {
	opaque
	amount *resource.Quantity // a copy, as comparing may change its form

	// computed marks the result of add or sub, which Kubernetes does not accept on the right of ==.
	computed bool
}

func newQuantity(amount resource.Quantity) quantityValue {
	return quantityValue{opaque: opaque{quantityType}, amount: &amount}
}

func quantityFunctions() []cel.EnvOption {
	q := quantityType
	addInt := func(a quantityValue, n types.Int) ref.Val { return a.add(wholeQuantity(n)) }
	subInt := func(a quantityValue, n types.Int) ref.Val { return a.sub(wholeQuantity(n)) }
	return slices.Concat(
		parser("quantity", "isQuantity", q, parseQuantity),
		ordering(q, quantityValue.compare),
		[]cel.EnvOption{
			function("sign", signature{q, cel.IntType}, unary(quantityValue.sign)),
			method("isInteger", signature{q, cel.BoolType}, unary(quantityValue.isInteger)),
			method("asInteger", signature{q, cel.IntType}, unary(quantityValue.asInteger)),
			method("asApproximateFloat", signature{q, cel.DoubleType}, unary(quantityValue.asFloat)),
			method("add", signature{q, q, q}, binary(quantityValue.add)),
			method("add", signature{q, cel.IntType, q}, binary(addInt)),
			method("sub", signature{q, q, q}, binary(quantityValue.sub)),
			method("sub", signature{q, cel.IntType, q}, binary(subInt)),
		},
	)
}

func parseQuantity(text types.String) ref.Val {
	amount, err := quantity.Parse(string(text))
	if err == nil {
		return newQuantity(amount)
	}
	if text == "" || !quantityText.MatchString(string(text)) {
		return types.NewErr("%q is not a quantity, such as 40Gi or 500m", string(text))
	}
	return unknown() // Kubernetes would take it, and might need minutes
}

func wholeQuantity(n types.Int) quantityValue {
	return newQuantity(*resource.NewQuantity(int64(n), resource.DecimalExponent))
}

func (q quantityValue) Value() any { return q.amount }

func (q quantityValue) Equal(other ref.Val) ref.Val {
	o, ok := other.(quantityValue)
	if !ok || o.computed {
		return types.MaybeNoSuchOverloadErr(other)
	}
	return types.Bool(q.amount.Equal(*o.amount))
}

func (q quantityValue) compare(other quantityValue) int { return q.amount.Cmp(*other.amount) }
func (q quantityValue) sign() types.Int                 { return types.Int(q.amount.Sign()) }
func (q quantityValue) asFloat() types.Double           { return types.Double(q.amount.AsApproximateFloat64()) }

func (q quantityValue) isInteger() types.Bool {
	_, ok := q.amount.AsInt64()
	return types.Bool(ok)
}

func (q quantityValue) asInteger() ref.Val {
	n, ok := q.amount.AsInt64()
	if !ok {
		return types.NewErr("the quantity %s cannot be converted to an integer", quantity.Describe(*q.amount))
	}
	return types.Int(n)
}

func (q quantityValue) add(other quantityValue) ref.Val {
	return q.with((*resource.Quantity).Add, other)
}

func (q quantityValue) sub(other quantityValue) ref.Val {
	return q.with((*resource.Quantity).Sub, other)
}

func (q quantityValue) with(apply func(*resource.Quantity, resource.Quantity), other quantityValue) ref.Val {
	result := newQuantity(q.amount.DeepCopy())
	result.computed = true
	apply(result.amount, *other.amount)
	return result
}
