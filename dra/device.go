package dra

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"github.com/google/cel-go/interpreter"
	resourcev1 "k8s.io/api/resource/v1"
)

// The one variable of a selector, and its fields.
const (
	deviceName      = "device"
	driverField     = "driver"
	shareableField  = "allowMultipleAllocations"
	attributesField = "attributes"
	capacityField   = "capacity"
)

var (
	deviceType    = cel.ObjectType("kubernetes.DRADevice")
	attributeType = cel.AnyType
)

func deviceVariable() []cel.EnvOption {
	declareFields := func(env *cel.Env) (*cel.Env, error) {
		return cel.CustomTypeProvider(deviceProvider{env.CELTypeProvider()})(env)
	}
	return []cel.EnvOption{declareFields, cel.Variable(deviceName, deviceType)}
}

// deviceProvider tells the type checker the fields of a device.
type deviceProvider struct{ types.Provider }

func (p deviceProvider) FindStructType(name string) (*types.Type, bool) {
	if name != deviceType.TypeName() {
		return p.Provider.FindStructType(name)
	}
	return types.NewTypeTypeWithParam(deviceType), true
}

func (p deviceProvider) FindStructFieldType(name, field string) (*types.FieldType, bool) {
	if name != deviceType.TypeName() {
		return p.Provider.FindStructFieldType(name, field)
	}
	nested := func(t *cel.Type) *cel.Type { return cel.MapType(cel.StringType, cel.MapType(cel.StringType, t)) }
	switch field {
	case driverField:
		return &types.FieldType{Type: cel.StringType}, true
	case shareableField:
		return &types.FieldType{Type: cel.BoolType}, true
	case attributesField:
		return &types.FieldType{Type: nested(attributeType)}, true
	case capacityField:
		return &types.FieldType{Type: nested(quantityType)}, true
	}
	return nil, false
}

// activation binds the variable for one evaluation.
type activation struct{ device ref.Val }

func (a activation) ResolveName(name string) (any, bool) { return a.device, name == deviceName }
func (activation) Parent() interpreter.Activation        { return nil }

// deviceValue returns the variable for a device, with no more of it than the selector reads.
func deviceValue(driver string, device *resourcev1.Device, r *reads) (ref.Val, error) {
	attributes, err := byDomain(driver, pick(device.Attributes, driver, r.attributes, r.all), attributeValue)
	if err != nil {
		return nil, err
	}
	capacities, err := byDomain(driver, pick(device.Capacity, driver, r.capacities, r.all), capacityValue)
	if err != nil {
		return nil, err
	}
	shareable := device.AllowMultipleAllocations != nil && *device.AllowMultipleAllocations
	return mapValue(map[string]any{
		driverField:     types.String(driver),
		shareableField:  types.Bool(shareable),
		attributesField: attributes,
		capacityField:   capacities,
	}), nil
}

// pick returns the entries that have the given qualified names, or all of them.
func pick[V any](
	entries map[resourcev1.QualifiedName]V, driver string, names []resourcev1.QualifiedName, all bool,
) map[resourcev1.QualifiedName]V {
	if all {
		return entries
	}
	picked := make(map[resourcev1.QualifiedName]V, len(names))
	for _, name := range names {
		entry, found := entries[name]
		if domain, id := split(name, driver); !found && domain == driver {
			entry, found = entries[resourcev1.QualifiedName(id)]
		}
		if found {
			picked[name] = entry
		}
	}
	return picked
}

// split returns the two parts of a name. One without a domain is in the driver's.
func split(name resourcev1.QualifiedName, driver string) (domain, id string) {
	if domain, id, qualified := strings.Cut(string(name), "/"); qualified {
		return domain, id
	}
	return driver, string(name)
}

// byDomain arranges entries as a selector finds them. If one is written both with and without its domain, Kubernetes
// takes either; this takes the first.
func byDomain[V any](
	driver string, entries map[resourcev1.QualifiedName]V, convert func(V) (ref.Val, error),
) (ref.Val, error) {
	byName := map[string]any{}
	for name, entry := range entries {
		value, err := convert(entry)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		domain, id := split(name, driver)
		values, ok := byName[domain].(map[string]any)
		if !ok {
			values = map[string]any{}
			byName[domain] = values
		}
		if qualified := id != string(name); qualified || values[id] == nil {
			values[id] = value
		}
	}
	return domains{mapValue(byName)}, nil
}

func attributeValue(a resourcev1.DeviceAttribute) (ref.Val, error) {
	switch {
	case a.IntValue != nil:
		return types.Int(*a.IntValue), nil
	case a.BoolValue != nil:
		return types.Bool(*a.BoolValue), nil
	case a.StringValue != nil:
		return types.String(*a.StringValue), nil
	case a.VersionValue != nil:
		version := parseSemver(types.String(*a.VersionValue))
		if err, failed := version.(*types.Err); failed {
			return nil, err
		}
		return version, nil
	case a.IntValues != nil, a.BoolValues != nil, a.StringValues != nil, a.VersionValues != nil:
		return unknown(), nil // only a cluster with other feature gates has lists
	}
	return nil, errors.New("the attribute has no value")
}

func capacityValue(c resourcev1.DeviceCapacity) (ref.Val, error) {
	const huge = 1e100 // comparing takes time in proportion to the exponent
	if size := math.Abs(c.Value.AsApproximateFloat64()); !(size < huge) {
		return unknown(), nil
	}
	return newQuantity(c.Value), nil
}

func mapValue(entries map[string]any) traits.Mapper {
	return types.NewStringInterfaceMap(types.DefaultTypeAdapter, entries)
}

// domains is a map in which a missing domain is found, and empty.
type domains struct{ traits.Mapper }

func (d domains) Find(domain ref.Val) (ref.Val, bool) {
	if values, found := d.Mapper.Find(domain); found {
		return values, true
	}
	return mapValue(nil), true
}
