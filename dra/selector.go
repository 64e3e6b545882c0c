// Package dra compiles the CEL expressions with which a DeviceClass or a ResourceClaim selects devices, and
// evaluates them as Kubernetes 1.37 does with its default feature gates.
//
// It is a package of its own so that only a program that places claims links cel-go. Such a program hands [Compile]
// to package placement.
//
// Every function that Kubernetes offers a selector compiles. Those for URLs and named formats are not evaluated: an
// answer that depends on one is reported as not known.
package dra

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/interpreter"
	resourcev1 "k8s.io/api/resource/v1"
)

// A Selector is a compiled expression. It never changes, and is safe for concurrent use.
type Selector = interface {
	// Matches reports whether the expression holds for a device of the driver. An error is one that would stop the
	// scheduler too, such as an attribute that the device lacks, unless it wraps [errors.ErrUnsupported]. Then the
	// answer is not known: it depends on a function that is not modelled, or it ran into the cost limit.
	Matches(driver string, device *resourcev1.Device) (bool, error)

	// Reads lists the qualified names, such as "gpu.nvidia.com/productName", that the answer can depend on, besides
	// the driver and allowMultipleAllocations. If all is set, it may depend on any.
	Reads() (attributes, capacities []resourcev1.QualifiedName, all bool)
}

// Compile returns the selector for an expression. It returns an error if the API server would refuse the expression:
// it is too long, does not compile, cannot be true or false, or may cost more than the limit.
func Compile(expression string) (Selector, error) {
	if len(expression) > resourcev1.CELSelectorExpressionMaxLength {
		return nil, fmt.Errorf("may not be more than %d bytes", resourcev1.CELSelectorExpressionMaxLength)
	}
	env, err := environment()
	if err != nil {
		return nil, err
	}
	checked, issues := env.Compile(expression)
	if issues.Err() != nil {
		return nil, compileError(issues)
	}
	if result := checked.OutputType(); !result.IsExactType(cel.BoolType) && !result.IsExactType(attributeType) {
		return nil, fmt.Errorf("must evaluate to bool, not %s", result)
	}
	cost, err := env.EstimateCost(checked, prices{})
	if err != nil {
		return nil, err
	}
	if cost.Max > maxCost {
		return nil, fmt.Errorf("too complex: its estimated cost exceeds the limit of %d", maxCost)
	}
	program, err := env.Program(checked, programOptions()...)
	if err != nil {
		return nil, fmt.Errorf("does not compile: %w", err)
	}
	return &selector{program: program, reads: readsOf(checked.NativeRep().Expr())}, nil
}

// compileError puts the first issue on one line. Later ones mostly follow from it.
func compileError(issues *cel.Issues) error {
	first := issues.Errors()[0]
	message := strings.TrimSuffix(first.Message, " (in container '')")
	if first.Location.Line() < 1 {
		return fmt.Errorf("does not compile: %s", message)
	}
	return fmt.Errorf("does not compile: %d:%d: %s", first.Location.Line(), first.Location.Column()+1, message)
}

type selector struct {
	program cel.Program
	reads   reads
}

func (s *selector) Matches(driver string, device *resourcev1.Device) (bool, error) {
	variable, err := deviceValue(driver, device, &s.reads)
	if err != nil {
		return false, err
	}
	result, _, err := s.program.Eval(activation{variable})
	if _, stopped := errors.AsType[interpreter.EvalCancelledError](err); stopped {
		return false, notKnown("it was stopped at the cost limit")
	}
	if err != nil {
		return false, err
	}
	switch result := result.(type) {
	case types.Bool:
		return bool(result), nil
	case *types.Unknown:
		return false, notKnown("hwfit does not evaluate URLs, named formats, list attributes or huge quantities")
	}
	return false, fmt.Errorf("the result is of type %s, not bool", result.Type().TypeName())
}

func (s *selector) Reads() (attributes, capacities []resourcev1.QualifiedName, all bool) {
	return slices.Clone(s.reads.attributes), slices.Clone(s.reads.capacities), s.reads.all
}

// notKnown is the reason why a selector has no answer.
type notKnown string

func (reason notKnown) Error() string { return string(reason) }
func (notKnown) Unwrap() error        { return errors.ErrUnsupported }
