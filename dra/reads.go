package dra

import (
	"maps"
	"slices"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	resourcev1 "k8s.io/api/resource/v1"
)

// reads is what an expression takes from a device. Devices that agree on it get the same answer.
type reads struct {
	attributes, capacities []resourcev1.QualifiedName // sorted
	all                    bool
}

// A path leads to one of the maps in a device: {"device"}, {"device", field} or {"device", field, domain}. Any other
// value has the path nil.
type path []string

// A scope holds the paths of the variables.
type scope map[string]path

func (s scope) with(name string, p path) scope {
	inner := maps.Clone(s)
	inner[name] = p
	return inner
}

func readsOf(e ast.Expr) reads {
	var r reads
	r.use(e, scope{deviceName: {deviceName}})
	if r.all {
		return reads{all: true}
	}
	slices.Sort(r.attributes)
	slices.Sort(r.capacities)
	return reads{attributes: slices.Compact(r.attributes), capacities: slices.Compact(r.capacities)}
}

// use visits an expression whose whole value matters. If that is a map of the device, any entry may.
func (r *reads) use(e ast.Expr, s scope) {
	if r.visit(e, s) != nil {
		r.all = true
	}
}

// visit records what an expression reads, and returns the path of its value.
func (r *reads) visit(e ast.Expr, s scope) path {
	switch e.Kind() {
	case ast.IdentKind:
		if e.AsIdent() == "."+deviceName { // the variable, even where a local one hides it
			return path{deviceName}
		}
		return s[e.AsIdent()]
	case ast.SelectKind:
		selection := e.AsSelect()
		entry := r.lookUp(r.visit(selection.Operand(), s), selection.FieldName())
		if selection.IsTestOnly() {
			return nil
		}
		return entry
	case ast.CallKind:
		return r.visitCall(e.AsCall(), s)
	case ast.ComprehensionKind:
		r.visitComprehension(e.AsComprehension(), s)
	case ast.ListKind:
		for _, item := range e.AsList().Elements() {
			r.use(item, s)
		}
	case ast.MapKind:
		for _, entry := range e.AsMap().Entries() {
			r.use(entry.AsMapEntry().Key(), s)
			r.use(entry.AsMapEntry().Value(), s)
		}
	case ast.StructKind:
		for _, field := range e.AsStruct().Fields() {
			r.use(field.AsStructField().Value(), s)
		}
	}
	return nil
}

func (r *reads) visitCall(call ast.CallExpr, s scope) path {
	args := call.Args()
	switch call.FunctionName() {
	case operators.Index, operators.OptIndex, operators.OptSelect:
		if key, ok := args[1].AsLiteral().(types.String); ok {
			return r.lookUp(r.visit(args[0], s), string(key))
		}
	case operators.In:
		if key, ok := args[0].AsLiteral().(types.String); ok {
			// Whether a domain is present depends on every name in it.
			if isMap := r.lookUp(r.visit(args[1], s), string(key)) != nil; isMap {
				r.all = true
			}
			return nil
		}
	}
	if call.IsMemberFunction() {
		r.use(call.Target(), s)
	}
	for _, arg := range args {
		r.use(arg, s)
	}
	return nil
}

func (r *reads) visitComprehension(c ast.ComprehensionExpr, s scope) {
	// cel.bind is a loop over nothing, whose accumulator is the variable.
	isBind := c.IterRange().Kind() == ast.ListKind && c.IterRange().AsList().Size() == 0
	if isBind {
		r.use(c.Result(), s.with(c.AccuVar(), r.visit(c.AccuInit(), s)))
		return
	}
	r.use(c.IterRange(), s)
	r.use(c.AccuInit(), s)
	outside := s.with(c.AccuVar(), nil)
	inside := outside.with(c.IterVar(), nil).with(c.IterVar2(), nil)
	r.use(c.LoopCondition(), inside)
	r.use(c.LoopStep(), inside)
	r.use(c.Result(), outside)
}

// lookUp returns the path of an entry of a map, and records the entry if it is an attribute or a capacity.
func (r *reads) lookUp(p path, key string) path {
	switch {
	case len(p) == 1 && (key == attributesField || key == capacityField), len(p) == 2:
		return append(slices.Clip(p), key)
	case len(p) == 3 && p[1] == attributesField:
		r.attributes = append(r.attributes, resourcev1.QualifiedName(p[2]+"/"+key))
	case len(p) == 3:
		r.capacities = append(r.capacities, resourcev1.QualifiedName(p[2]+"/"+key))
	}
	return nil
}
