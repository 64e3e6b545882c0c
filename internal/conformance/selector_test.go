package conformance

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"testing"

	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apiserver/pkg/cel/environment"
	dracel "k8s.io/dynamic-resource-allocation/cel"

	"github.com/hwfit/hwfit/dra"
)

var selectors = flag.Int("selectors", 3000, "how many drawn selectors to put to both Kubernetes and dra")

const devicesPerSelector = 6

var celFeatures = dracel.Features{EnableConsumableCapacity: true}

// unmodelled matches the calls that may leave dra without an answer.
var unmodelled = regexp.MustCompile(`url\(|isURL\(|format\.`)

func TestSelectorsAgreeWithKubernetes(t *testing.T) {
	seen := map[string]int{}
	differences := 0
	for seed := *firstSeed; seed < *firstSeed+*selectors && differences < 20; seed++ {
		d := newDice(seed)
		expression := drawExpression(d, "bool", d.between(1, 4))
		if err := compareSelector(d, expression, seen); err != nil {
			t.Errorf("seed %d: %s\n%v", seed, expression, err)
			differences++
		}
	}
	t.Log(seen)
	for _, outcome := range []string{"invalid", "too costly", "true", "false", "error"} {
		if seen[outcome] < *selectors/100 {
			t.Errorf("only %d cases are %s", seen[outcome], outcome)
		}
	}
}

// compareSelector compares what the API server says of an expression, and then what the scheduler makes of it.
func compareSelector(d dice, expression string, seen map[string]int) error {
	created := compileNew(expression)
	ours, err := dra.Compile(expression)
	accepted := created.Error == nil && created.MaxCost <= resourcev1.CELSelectorExpressionMaxCost
	switch {
	case accepted != (err == nil):
		return errors.Join(err, fmt.Errorf("Kubernetes has the cost %d, and accepts it: %t", created.MaxCost, accepted))
	case created.Error != nil:
		seen["invalid"]++
		return nil
	case !accepted:
		seen["too costly"]++
		return nil
	}
	if err := compareCost(expression); err != nil {
		return err
	}

	scheduler := dracel.GetCompiler(celFeatures)
	stored := scheduler.CompileCELExpression(expression, dracel.Options{DisableCostEstimation: true})
	for range devicesPerSelector {
		driver, device := drawSelectorDevice(d)
		want := kubernetesOutcome(stored, driver, device)
		got := selectorOutcome(ours.Matches(driver, device))
		seen[got]++
		if got != want && (got != "unknown" || !unmodelled.MatchString(expression)) {
			return fmt.Errorf("dra gives %s and Kubernetes %s, for %s and %s", got, want, driver, asJSON(device))
		}
		if left := kubernetesOutcome(stored, driver, onlyWhatIsRead(ours, driver, device)); left != want {
			return fmt.Errorf("Reads misses something: %s becomes %s, for %s", want, left, asJSON(device))
		}
	}
	return nil
}

func compileNew(expression string) dracel.CompilationResult {
	options := dracel.Options{EnvType: new(environment.NewExpressions)}
	return dracel.GetCompiler(celFeatures).CompileCELExpression(expression, options)
}

// compareCost compares the estimates to the unit, by adding to the expression until Kubernetes' is just at the limit.
func compareCost(expression string) error {
	padded := func(cost uint64) string { return fmt.Sprintf("(%s) || size(lists.range(%d)) > 0", expression, cost) }
	cost := compileNew(padded(0)).MaxCost
	if cost > resourcev1.CELSelectorExpressionMaxCost {
		return nil
	}
	room := resourcev1.CELSelectorExpressionMaxCost - cost
	if _, err := dra.Compile(padded(room)); err != nil {
		return fmt.Errorf("the estimate is above that of Kubernetes: %w", err)
	}
	if _, err := dra.Compile(padded(room + 1)); err == nil {
		return errors.New("the estimate is below that of Kubernetes")
	}
	return nil
}

func kubernetesOutcome(compiled dracel.CompilationResult, driver string, device *resourcev1.Device) string {
	if compiled.Error != nil {
		return "error"
	}
	matches, _, err := compiled.DeviceMatches(context.Background(), dracel.Device{
		Driver: driver, AllowMultipleAllocations: device.AllowMultipleAllocations,
		Attributes: device.Attributes, Capacity: device.Capacity,
	})
	return selectorOutcome(matches, err)
}

func selectorOutcome(matches bool, err error) string {
	switch {
	case errors.Is(err, errors.ErrUnsupported):
		return "unknown"
	case err != nil:
		return "error"
	}
	return fmt.Sprint(matches)
}

func onlyWhatIsRead(selector dra.Selector, driver string, device *resourcev1.Device) *resourcev1.Device {
	attributes, capacities, all := selector.Reads()
	if all {
		return device
	}
	device = device.DeepCopy()
	keepOnly(device.Attributes, attributes, driver)
	keepOnly(device.Capacity, capacities, driver)
	return device
}

func keepOnly[V any](entries map[resourcev1.QualifiedName]V, names []resourcev1.QualifiedName, driver string) {
	maps.DeleteFunc(entries, func(name resourcev1.QualifiedName, _ V) bool {
		return !slices.Contains(names, name) && !slices.Contains(names, resourcev1.QualifiedName(driver+"/")+name)
	})
}
