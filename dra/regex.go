package dra

import (
	"regexp"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/interpreter"
)

// A search applies a pattern to a text, for at most limit matches unless that is negative.
type search func(pattern *regexp.Regexp, text string, limit int) ref.Val

func find(pattern *regexp.Regexp, text string, _ int) ref.Val {
	return types.String(pattern.FindString(text))
}

func findAll(pattern *regexp.Regexp, text string, limit int) ref.Val {
	return types.NewStringList(types.DefaultTypeAdapter, pattern.FindAllString(text, limit))
}

func regexFunctions() []cel.EnvOption {
	text, texts := cel.StringType, cel.ListType(cel.StringType)
	return []cel.EnvOption{
		method("find", signature{text, text, text}, anyPattern(find)),
		method("findAll", signature{text, text, texts}, anyPattern(findAll)),
		method("findAll", signature{text, text, cel.IntType, texts}, anyPattern(findAll)),
	}
}

// anyPattern binds a search whose pattern is known only when it runs.
func anyPattern(s search) cel.OverloadOpt {
	return cel.FunctionBinding(func(operands ...ref.Val) ref.Val {
		source, ok := operands[1].(types.String)
		if !ok {
			return types.MaybeNoSuchOverloadErr(operands[1])
		}
		pattern, err := regexp.Compile(string(source))
		if err != nil {
			return types.WrapErr(err)
		}
		return s.run(pattern, operands)
	})
}

// regexLiteral compiles a literal pattern with the selector, so that a bad one is refused then.
func regexLiteral(name string, s search) *interpreter.RegexOptimization {
	bind := func(call interpreter.InterpretableCall, source string) (interpreter.InterpretableCall, error) {
		pattern, err := regexp.Compile(source)
		if err != nil {
			return nil, err
		}
		run := func(operands ...ref.Val) ref.Val { return s.run(pattern, operands) }
		return interpreter.NewCall(call.ID(), call.Function(), call.OverloadID(), call.Args(), run), nil
	}
	return &interpreter.RegexOptimization{Function: name, RegexIndex: 1, Factory: bind}
}

// run searches with the operands of a call: the text, the pattern's source and perhaps a limit.
func (s search) run(pattern *regexp.Regexp, operands []ref.Val) ref.Val {
	text, ok := operands[0].(types.String)
	limit := types.IntNegOne
	if ok && len(operands) > 2 {
		limit, ok = operands[2].(types.Int)
	}
	if !ok {
		return types.NoSuchOverloadErr()
	}
	return s(pattern, string(text), int(limit))
}
