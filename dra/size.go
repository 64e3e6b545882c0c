package dra

import (
	"slices"

	"github.com/google/cel-go/checker"
	"github.com/google/cel-go/common/types"
	resourcev1 "k8s.io/api/resource/v1"
)

// The steps of a path that stand for any key of a map, any value of one, and any item of a list.
const (
	anyKey   = "@keys"
	anyValue = "@values"
	anyItem  = "@items"
)

// EstimateSize bounds the size of a part of the device, by the limits of the API.
func (prices) EstimateSize(node checker.AstNode) *checker.SizeEstimate { return sizeAt(node.Path()) }

func sizeAt(steps []string) *checker.SizeEstimate {
	if len(steps) == 0 || steps[0] != deviceName {
		return nil
	}
	upTo := func(limit uint64) *checker.SizeEstimate { return &checker.SizeEstimate{Max: limit} }
	switch {
	case len(steps) == 1:
		return upTo(0)
	case len(steps) == 2 && steps[1] == driverField:
		return upTo(resourcev1.DriverNameMaxLength)
	case len(steps) == 2 && steps[1] == shareableField:
		return upTo(1)
	case steps[1] != attributesField && steps[1] != capacityField:
		return nil
	}

	within := slices.Clone(steps[2:])
	for i, step := range within {
		isAttributeName := i == 1 && steps[1] == attributesField && step != anyKey
		if step == anyItem || isAttributeName {
			within[i] = anyValue
		}
	}
	is := func(want ...string) bool { return slices.Equal(within, want) }
	switch {
	case is(), is(anyValue):
		return upTo(resourcev1.ResourceSliceMaxAttributesAndCapacitiesPerDevice)
	case is(anyKey):
		return upTo(resourcev1.DeviceMaxDomainLength)
	case is(anyValue, anyKey):
		return upTo(resourcev1.DeviceMaxIDLength)
	case is(anyValue, anyValue) && steps[1] == attributesField:
		return upTo(resourcev1.DeviceAttributeMaxValueLength)
	case is(anyValue, anyValue):
		return upTo(0)
	}
	return nil
}

func orUnbounded(size *checker.SizeEstimate) checker.SizeEstimate {
	if size == nil {
		return checker.UnknownSizeEstimate()
	}
	return *size
}

func sizeOf(node checker.AstNode) checker.SizeEstimate {
	if size := node.ComputedSize(); size != nil {
		return *size
	}
	return orUnbounded(sizeAt(node.Path()))
}

func itemSize(list checker.AstNode) checker.SizeEstimate {
	return orUnbounded(sizeAt(append(slices.Clip(list.Path()), anyItem)))
}

// estimateResult bounds the size of a call's result, or returns nil if Kubernetes does not.
func estimateResult(function string, operands []checker.AstNode) *checker.SizeEstimate {
	switch function {
	case "lowerAscii", "upperAscii", "substring", "trim", "url":
		return new(sizeOf(operands[0]))
	case "find", "findAll":
		return &checker.SizeEstimate{Max: sizeOf(operands[0]).Max}
	case "replace":
		return new(replacedSize(sizeOf(operands[0]), sizeOf(operands[1]), sizeOf(operands[2])))
	case "join":
		return new(joinedSize(operands))
	case "split":
		if len(operands) > 2 {
			if limit, ok := operands[2].Expr().AsLiteral().(types.Int); ok {
				return &checker.SizeEstimate{Max: uint64(limit)}
			}
		}
		return &checker.SizeEstimate{Max: sizeOf(operands[0]).Max}
	}
	return nil
}

func replacedSize(text, old, replacement checker.SizeEstimate) checker.SizeEstimate {
	// The lower bound matters only where the result is itself the text that a later call looks for.
	var least uint64
	switch {
	case old.Max == 0:
		least = text.Min + (text.Min+1)*replacement.Min
	case old.Max <= replacement.Min:
		least = text.Min
	default:
		least = occurrences(text.Min, old.Max) * replacement.Min
	}
	most := text
	switch {
	case old.Min == 0: // the empty text occurs around every character
		most = text.Add(checker.FixedSizeEstimate(1)).Multiply(replacement).Add(text)
	case old.Min < replacement.Max:
		most = checker.FixedSizeEstimate(occurrences(text.Max, old.Min)).Multiply(replacement)
	}
	return checker.SizeEstimate{Min: least, Max: most.Max}
}

func occurrences(text, part uint64) uint64 {
	return text/part + min(text%part, 1)
}

func joinedSize(operands []checker.AstNode) checker.SizeEstimate {
	var size checker.SizeEstimate
	count := sizeOf(operands[0])
	if isList := len(operands[0].Type().Parameters()) > 0; isList {
		size = count.Multiply(itemSize(operands[0]))
	}
	if len(operands) > 1 {
		gaps := checker.SizeEstimate{Min: max(count.Min, 1) - 1, Max: max(count.Max, 1) - 1}
		size = size.Add(gaps.Multiply(sizeOf(operands[1])))
	}
	return size
}
