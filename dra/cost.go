package dra

import (
	"math"
	"slices"

	"github.com/google/cel-go/checker"
	"github.com/google/cel-go/common"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	resourcev1 "k8s.io/api/resource/v1"
)

// maxCost limits both the estimate for the largest possible device and each evaluation.
const maxCost = resourcev1.CELSelectorExpressionMaxCost

const perCharacter = common.StringTraversalCostFactor

// prices gives the costs that Kubernetes sets for the functions that cel-go does not price. A call that neither prices
// costs 1. The estimate decides what the API server accepts, so its upper bound is Kubernetes' own.
type prices struct{}

// passes returns how often a function goes through the text that is its first operand, if that is all that it costs.
func passes(function string) float64 {
	switch function {
	case "lowerAscii", "upperAscii", "substring", "trim",
		"quantity", "isQuantity", "semver", "isSemver", "ip", "isIP", "cidr", "isCIDR", "url":
		return 1
	case "replace", "split", "ip.isCanonical":
		return 2
	}
	return 0
}

// CallCost prices a call that was made, by the sizes of its operands. Kubernetes' count may differ a little, which is
// why a selector that is stopped has no answer.
func (prices) CallCost(function, _ string, operands []ref.Val, result ref.Val) *uint64 {
	var cost float64
	switch function {
	case "isSorted", "sum", "min", "max", "indexOf", "lastIndexOf":
		cost = actualSize(operands[0])
	case "find", "findAll":
		cost = math.Ceil((actualSize(operands[0])+1)*perCharacter) *
			math.Ceil(actualSize(operands[1])*common.RegexStringLengthCostFactor)
	case "join":
		cost = actualSize(result) * 2 * perCharacter
	default:
		if passes(function) == 0 {
			return nil
		}
		cost = actualSize(operands[0]) * passes(function) * perCharacter
	}
	return new(uint64(math.Ceil(cost)))
}

func actualSize(v ref.Val) float64 {
	if sized, ok := v.(traits.Sizer); ok {
		return float64(sized.Size().(types.Int))
	}
	return 1
}

// EstimateCallCost bounds the cost of a call, and the size of its result.
func (prices) EstimateCallCost(
	function, _ string, target *checker.AstNode, args []checker.AstNode,
) *checker.CallEstimate {
	if isAccessor := function == "ip" && target != nil; isAccessor {
		return nil
	}
	operands := args
	if target != nil {
		operands = slices.Concat([]checker.AstNode{*target}, args)
	}
	cost, priced := estimateCost(function, operands)
	if !priced {
		return nil
	}
	return &checker.CallEstimate{CostEstimate: cost, ResultSize: estimateResult(function, operands)}
}

func estimateCost(function string, operands []checker.AstNode) (_ checker.CostEstimate, priced bool) {
	switch function {
	case "isSorted", "sum", "min", "max", "indexOf", "lastIndexOf":
		return estimateScan(operands[0]), true
	case "find", "findAll":
		text := sizeOf(operands[0]).Add(checker.FixedSizeEstimate(1)).MultiplyByCostFactor(perCharacter)
		return text.Multiply(sizeOf(operands[1]).MultiplyByCostFactor(common.RegexStringLengthCostFactor)), true
	case "join":
		return joinedSize(operands).MultiplyByCostFactor(perCharacter), true
	case "containsIP", "containsCIDR":
		return estimateContains(function, operands[1]), true
	case "validate":
		const patternCost = 128 * common.RegexStringLengthCostFactor
		return sizeOf(operands[1]).MultiplyByCostFactor(perCharacter).MultiplyByCostFactor(patternCost), true
	case operators.Equals:
		return estimateEquals(operands[0].Type(), operands[1].Type())
	}
	if passes(function) == 0 {
		return checker.CostEstimate{}, false
	}
	return sizeOf(operands[0]).MultiplyByCostFactor(passes(function) * perCharacter), true
}

// estimateScan bounds the cost of going through a list, or through a text.
func estimateScan(operand checker.AstNode) checker.CostEstimate {
	parameters := operand.Type().Parameters()
	if len(parameters) == 0 {
		return sizeOf(operand).MultiplyByCostFactor(perCharacter)
	}
	perItem := checker.FixedCostEstimate(1)
	if kind := parameters[0].Kind(); kind == types.StringKind || kind == types.BytesKind {
		perItem = perItem.Add(itemSize(operand).MultiplyByCostFactor(perCharacter))
	}
	return sizeOf(operand).MultiplyByCost(perItem)
}

func estimateContains(function string, inner checker.AstNode) checker.CostEstimate {
	cost := checker.FixedCostEstimate(4) // for comparing two IPv6 addresses
	if function == "containsCIDR" {
		cost = checker.FixedCostEstimate(7) // and for masking one
	}
	if t := inner.Type(); t.IsExactType(ipType) || t.IsExactType(cidrType) {
		return cost
	}
	return cost.Add(sizeOf(inner).MultiplyByCostFactor(perCharacter))
}

func estimateEquals(left, right *types.Type) (_ checker.CostEstimate, priced bool) {
	if left.IsExactType(formatType) && right.IsExactType(formatType) {
		return checker.FixedCostEstimate(7), true
	}
	fixedSize := []*types.Type{quantityType, semverType, ipType, cidrType, urlType}
	return checker.FixedCostEstimate(1), slices.ContainsFunc(fixedSize, left.IsExactType) && left.IsExactType(right)
}
