package dra

import (
	"fmt"
	"reflect"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
)

// opaque is embedded in the values of Kubernetes' own types, which an expression uses only through functions.
type opaque struct{ celType *types.Type }

func (o opaque) Type() ref.Type { return o.celType }

func (o opaque) ConvertToType(to ref.Type) ref.Val {
	if to == types.TypeType {
		return o.celType
	}
	return types.NewErr("type conversion error from '%s' to '%s'", o.celType, to)
}

func (o opaque) ConvertToNative(to reflect.Type) (any, error) {
	return nil, fmt.Errorf("type conversion error from '%s' to '%s'", o.celType, to)
}

// A signature is the types of a function's operands, the receiver first, and then that of its result.
type signature []*cel.Type

func (s signature) operands() []*cel.Type { return s[:len(s)-1] }
func (s signature) result() *cel.Type     { return s[len(s)-1] }

// function declares one overload of name(operands).
func function(name string, s signature, binding cel.OverloadOpt) cel.EnvOption {
	return cel.Function(name, cel.Overload(fmt.Sprint(name, s), s.operands(), s.result(), binding))
}

// method declares one overload of receiver.name(operands).
func method(name string, s signature, binding cel.OverloadOpt) cel.EnvOption {
	return cel.Function(name, cel.MemberOverload(fmt.Sprint(".", name, s), s.operands(), s.result(), binding))
}

// unary binds a function of one operand.
func unary[A any, R ref.Val](f func(A) R) cel.OverloadOpt {
	return cel.UnaryBinding(func(operand ref.Val) ref.Val {
		a, ok := operand.(A)
		if !ok {
			return types.MaybeNoSuchOverloadErr(operand)
		}
		return f(a)
	})
}

// binary binds a function of two operands.
func binary[A, B any, R ref.Val](f func(A, B) R) cel.OverloadOpt {
	return cel.BinaryBinding(func(first, second ref.Val) ref.Val {
		a, firstFits := first.(A)
		b, secondFits := second.(B)
		if !firstFits || !secondFits {
			return types.NoSuchOverloadErr()
		}
		return f(a, b)
	})
}

// parser declares name(text), which makes a value of a type, and test(text), which says whether it would succeed.
func parser(name, test string, t *cel.Type, parse func(types.String) ref.Val) []cel.EnvOption {
	parses := func(text types.String) ref.Val {
		value := parse(text)
		if types.IsUnknown(value) {
			return value
		}
		return types.Bool(!types.IsError(value))
	}
	return []cel.EnvOption{
		function(name, signature{cel.StringType, t}, unary(parse)),
		function(test, signature{cel.StringType, cel.BoolType}, unary(parses)),
	}
}

// ordering declares the three methods that compare values of a type. The operators < and > do not apply to them.
func ordering[T ref.Val](t *cel.Type, compare func(a, b T) int) []cel.EnvOption {
	compareTo := func(a, b T) types.Int { return types.Int(compare(a, b)) }
	isLess := func(a, b T) types.Bool { return compare(a, b) < 0 }
	isGreater := func(a, b T) types.Bool { return compare(a, b) > 0 }
	return []cel.EnvOption{
		method("compareTo", signature{t, t, cel.IntType}, binary(compareTo)),
		method("isLessThan", signature{t, t, cel.BoolType}, binary(isLess)),
		method("isGreaterThan", signature{t, t, cel.BoolType}, binary(isGreater)),
	}
}
