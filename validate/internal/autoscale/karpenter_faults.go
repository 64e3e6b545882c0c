package autoscale

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

var (
	nodeSpecPath = field.NewPath("spec", "template", "spec")
	operators    = []corev1.NodeSelectorOperator{"In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt", "Gte", "Lte"}
)

// Faults returns the mistakes for which the API server refuses a NodePool, or for which it never starts a node.
func (o *Objects) Faults(nodePool string) (faults field.ErrorList) {
	np := o.nodePools[key("NodePool", "", nodePool)]
	switch {
	case np == nil:
		return nil
	case np.Spec.Template == nil:
		return field.ErrorList{field.Required(field.NewPath("spec", "template"), "")}
	}
	spec := &np.Spec.Template.Spec
	if spec.NodeClassRef.Name == "" {
		faults = append(faults, field.Required(nodeSpecPath.Child("nodeClassRef"), "it says how to start the nodes"))
	}
	for i, r := range spec.Requirements {
		if fault := r.fault(nodeSpecPath.Child("requirements").Index(i)); fault != nil {
			faults = append(faults, fault)
		}
	}
	return faults
}

func (r poolRequirement) fault(path *field.Path) *field.Error {
	v := valuesOf(corev1.NodeSelectorRequirement{Operator: r.Operator, Values: r.Values})
	switch {
	case !slices.Contains(operators, r.Operator):
		return field.NotSupported(path.Child("operator"), r.Operator, operators)
	case v.isEmpty() && r.Operator == corev1.NodeSelectorOpIn:
		return field.Required(path.Child("values"), "operator In needs a value")
	case v.isEmpty():
		return field.Invalid(path.Child("values"), r.Values, "operator "+string(r.Operator)+" takes one integer")
	case r.Key == capacityTypeKey && !v.except && len(v.listed) > 0 && capacityTypes.intersect(v).isEmpty():
		return field.NotSupported(path.Child("values").Index(0), r.Values[0], capacityTypes.listed)
	}
	return nil
}
