package dra

import (
	"regexp"
	"slices"
	"strings"

	"github.com/blang/semver/v4"
	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
)

var semverType = cel.ObjectType("kubernetes.Semver")

type semverValue struct {
	opaque
	version semver.Version
}

func semverFunctions() []cel.EnvOption {
	v := semverType
	parses := func(text types.String, lenient types.Bool) types.Bool {
		return types.Bool(!types.IsError(parseSemverAs(text, lenient)))
	}
	return slices.Concat(
		parser("semver", "isSemver", v, parseSemver),
		ordering(v, semverValue.compare),
		[]cel.EnvOption{
			function("semver", signature{cel.StringType, cel.BoolType, v}, binary(parseSemverAs)),
			function("isSemver", signature{cel.StringType, cel.BoolType, cel.BoolType}, binary(parses)),
			method("major", signature{v, cel.IntType}, unary(semverValue.major)),
			method("minor", signature{v, cel.IntType}, unary(semverValue.minor)),
			method("patch", signature{v, cel.IntType}, unary(semverValue.patch)),
		},
	)
}

func parseSemver(text types.String) ref.Val {
	version, err := semver.Parse(string(text))
	if err != nil {
		return types.NewErr("%q is not a semantic version, such as 8.0.0", string(text))
	}
	return semverValue{opaque{semverType}, version}
}

// leadingZeros matches the zeros that can go from the start of a number.
var leadingZeros = regexp.MustCompile(`^0+([0-9])`)

// parseSemverAs is parseSemver that, if lenient, also takes a leading v, leading zeros, and fewer than three numbers.
func parseSemverAs(text types.String, lenient types.Bool) ref.Val {
	if !lenient {
		return parseSemver(text)
	}
	numbers := []string{"0", "0", "0"}
	for i, number := range strings.SplitN(strings.TrimPrefix(string(text), "v"), ".", len(numbers)) {
		numbers[i] = leadingZeros.ReplaceAllString(number, "$1")
	}
	// Kubernetes reads a missing patch number before a suffix as zero.
	if patch := numbers[2]; len(patch) > 1 && strings.ContainsAny(patch[:1], "+-") {
		numbers[2] = "0" + patch
	}
	return parseSemver(types.String(strings.Join(numbers, ".")))
}

func (v semverValue) Value() any { return v.version }

func (v semverValue) Equal(other ref.Val) ref.Val {
	o, ok := other.(semverValue)
	if !ok {
		return types.MaybeNoSuchOverloadErr(other)
	}
	return types.Bool(v.compare(o) == 0)
}

func (v semverValue) compare(other semverValue) int { return v.version.Compare(other.version) }
func (v semverValue) major() types.Int              { return types.Int(v.version.Major) }
func (v semverValue) minor() types.Int              { return types.Int(v.version.Minor) }
func (v semverValue) patch() types.Int              { return types.Int(v.version.Patch) }
