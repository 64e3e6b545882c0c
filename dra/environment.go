package dra

import (
	"slices"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/checker"
	"github.com/google/cel-go/ext"
	"github.com/google/cel-go/interpreter"
)

// environment is the language of a new selector. It is built on first use and never changed.
var environment = sync.OnceValues(func() (*cel.Env, error) {
	language := []cel.EnvOption{
		cel.EagerlyValidateDeclarations(true),
		cel.DefaultUTCTimeZone(true),
		cel.CrossTypeNumericComparisons(true),
		cel.OptionalTypes(),
		cel.ExtendedValidations(),
		cel.CostEstimatorOptions(checker.PresenceTestHasCost(false)),
		ext.Bindings(ext.BindingsVersion(0)),
		ext.Strings(ext.StringsVersion(2)),
		ext.Lists(ext.ListsVersion(3)),
		ext.Sets(),
		ext.TwoVarComprehensions(),
	}
	return cel.NewEnv(slices.Concat(
		language,
		quantityFunctions(),
		semverFunctions(),
		listFunctions(),
		regexFunctions(),
		networkFunctions(),
		unmodelledFunctions(),
		deviceVariable(), // last, as no type can be registered after it
	)...)
})

func programOptions() []cel.ProgramOption {
	return []cel.ProgramOption{
		cel.EvalOptions(cel.OptOptimize),
		cel.OptimizeRegex(regexLiteral("find", find), regexLiteral("findAll", findAll)),
		cel.CostTracking(prices{}),
		cel.CostTrackerOptions(interpreter.PresenceTestHasCost(false)),
		cel.CostLimit(maxCost),
	}
}
