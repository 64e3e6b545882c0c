package dra_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/hwfit/hwfit/dra"
)

const driver = "gpu.nvidia.com"

// expand writes out $A and $C, the attributes and capacities in the driver's domain.
func expand(expression string) string {
	return strings.NewReplacer(
		"$A", "device.attributes['gpu.nvidia.com']",
		"$C", "device.capacity['gpu.nvidia.com']",
	).Replace(expression)
}

func h100() *resourcev1.Device {
	return &resourcev1.Device{
		Name: "gpu-0",
		Attributes: map[resourcev1.QualifiedName]resourcev1.DeviceAttribute{
			"productName":                     {StringValue: new("NVIDIA H100 80GB HBM3")},
			"cudaComputeCapability":           {VersionValue: new("9.0.0")},
			"gpu.nvidia.com/index":            {IntValue: new(int64(3))},
			"healthy":                         {BoolValue: new(true)},
			"resource.kubernetes.io/pcieRoot": {StringValue: new("pci0000:64")},
			"dra.net/ipv4":                    {StringValue: new("10.1.2.3")},
		},
		Capacity: map[resourcev1.QualifiedName]resourcev1.DeviceCapacity{"memory": {Value: resource.MustParse("80Gi")}},
	}
}

func outcome(expression string, device *resourcev1.Device) (string, error) {
	selector, err := dra.Compile(expand(expression))
	if err != nil {
		return "refused", err
	}
	matches, err := selector.Matches(driver, device)
	switch {
	case errors.Is(err, errors.ErrUnsupported):
		return "unknown", err
	case err != nil:
		return "error", err
	}
	return fmt.Sprint(matches), nil
}

func TestOutcomes(t *testing.T) {
	outcomes := map[string][]string{
		"true": {
			`device.driver == 'gpu.nvidia.com' && !device.allowMultipleAllocations`,
			`$A.productName.lowerAscii().matches('^.*h100.*$')`,
			`$A.healthy`,
			`$A.index > 2.5`,
			`$A.nope == 'x' || true`,
			`has(device.attributes.other)`,
			`device.attributes['resource.kubernetes.io'].pcieRoot.startsWith('pci')`,
			`device.attributes[device.driver].index in [1, 3]`,
			`cel.bind(a, $A, a.healthy && a.index == 3)`,
			`$A.exists(name, value, name == 'index' && value == 3)`,
			`$A.cudaComputeCapability.isGreaterThan(semver('v08.0', true))`,
			`$A.cudaComputeCapability.major() == 9 && $A.cudaComputeCapability == semver('9.0.0')`,
			`$C.memory.sub(quantity('40Gi')).add(1).isGreaterThan(quantity('40Gi')) && $C.memory == quantity('80Gi')`,
			`$C.memory.asInteger() / 1073741824 == 80 && sign($C.memory) == 1`,
			`$A.productName.find('[0-9]+') == '100' && $A.productName.findAll('[0-9]+', 2) == ['100', '80']`,
			`[1, $A.index + 0].sum() == 4 && [2, 1].min() == 1 && [2, 1].max() == 2 && [1, 2].isSorted()`,
			`[1, 2, 1].indexOf(1) == 0 && [1, 2, 1].lastIndexOf(1) == 2`,
			`cidr('10.0.0.0/8').containsIP(device.attributes['dra.net'].ipv4) && ip('::1').isLoopback()`,
			`isURL('https://example.com') || true`,
		},
		"false": {
			`has($A.nope)`,
			`'nope' in $A`,
			`$A.?nope.orValue('') == 'x'`,
			`$A.nope == 'x' && false`,
			`$A.index == '3'`,
			`'other' in device.attributes`,
			`isQuantity('40GB') || isSemver('8.0') || isIP('::ffff:1.2.3.4')`,
		},
		"error": {
			`$A.nope == 'x'`,
			`device.attributes['other'].index == 3`,
			`$A.memory == 1`,
			`$A.pcieRoot == 'pci0000:64'`,
			`$A.cudaComputeCapability == '9.0.0'`,
			`$A.cudaComputeCapability >= '8.0.0'`,
			`$A.cudaComputeCapability.isLessThan(semver('8.0'))`,
			`$C.memory.isLessThan(quantity('40GB'))`,
			`$C.memory == quantity('80Gi').add(0)`,
			`$A.index > '2'`,
			`$A.productName`,
		},
		"refused": {
			``,
			`device.driver ==`,
			`device.driver`,
			`device.name == 'gpu-0'`,
			`$C.memory >= quantity('40Gi')`,
			`$C.memory == '80Gi'`,
			`$A.cudaComputeCapability >= semver('8.0.0')`,
			`$A.productName.includes('H100')`,
			`$A.productName.matches('(')`,
			`$A.productName.find('(') == ''`,
			`$A.index in [1, 'a']`,
			`$A.all(a, $A.all(b, $A.all(c, $A.all(d, a != b || c != d))))`,
			`true` + strings.Repeat(" ", resourcev1.CELSelectorExpressionMaxLength),
		},
		"unknown": {
			`url('https://example.com').getHost() == 'example.com'`,
			`$A.nope == 'x' || isURL('https://example.com')`,
			`format.dns1123Label().validate($A.productName).hasValue()`,
			`$C.memory.isLessThan(quantity('1e1000000000'))`,
		},
	}
	for want, expressions := range outcomes {
		for _, expression := range expressions {
			if got, err := outcome(expression, h100()); got != want {
				t.Errorf("%.200s: %s (%v), want %s", expression, got, err, want)
			}
		}
	}
}

// The estimate assumes the limits of the API, which a device read from a file need not keep.
func TestCostlyEvaluationIsStopped(t *testing.T) {
	device := h100()
	for i := range 200 {
		name := resourcev1.QualifiedName(fmt.Sprint("a", i))
		device.Attributes[name] = resourcev1.DeviceAttribute{BoolValue: new(true)}
	}
	if got, err := outcome(`$A.all(a, $A.all(b, $A.all(c, true)))`, device); got != "unknown" {
		t.Errorf("%s (%v), want unknown", got, err)
	}
}

func TestReads(t *testing.T) {
	const everything = "[] [] true"
	for expression, want := range map[string]string{
		`device.driver == 'x' && device.allowMultipleAllocations`: "[] [] false",
		`$A.b == $A['a'] && has($A.b) && 'm' in $C`:               "[~/a ~/b] [~/m] false",
		`$A.?a.hasValue() || $A[?'b'].hasValue()`:                 "[~/a ~/b] [] false",
		`cel.bind(d, device.attributes, d.x.a == 1)`:              "[x/a] [] false",
		`cel.bind(a, $A, [{'b': 1}].all(a, a.b == 1) && a.c)`:     "[~/c] [] false",
		`size($A) > 1`:                        everything,
		`'x' in device.attributes`:            everything,
		`device.attributes[device.driver].a`:  everything,
		`$A.exists(name, name == 'a')`:        everything,
		`[$A].all(m, has(m.a))`:               everything,
		`cel.bind(a, $A, a).b`:                everything,
		`(true ? $A : device.attributes.x).a`: everything,
	} {
		selector, err := dra.Compile(expand(expression))
		if err != nil {
			t.Fatalf("%s: %v", expression, err)
		}
		if got := strings.ReplaceAll(fmt.Sprint(selector.Reads()), driver, "~"); got != want {
			t.Errorf("%s reads %s, want %s", expression, got, want)
		}
	}
}

const typical = `$A.productName.lowerAscii().matches('^.*h100.*$') && $C.memory.compareTo(quantity('40Gi')) >= 0`

func BenchmarkCompile(b *testing.B) {
	expression := expand(typical)
	for b.Loop() {
		if _, err := dra.Compile(expression); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkMatches(b *testing.B) {
	selector, err := dra.Compile(expand(typical))
	if err != nil {
		b.Fatal(err)
	}
	device := h100()
	for b.Loop() {
		if matches, err := selector.Matches(driver, device); !matches {
			b.Fatal(matches, err)
		}
	}
}
