package accel

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// A Cloud sells instance types.
type Cloud string

// The clouds whose autoscalers choose among instance types.
const (
	AWS   Cloud = "aws"
	Azure Cloud = "azure"
	GCP   Cloud = "gcp"
)

// An InstanceType is a size of machine that a cloud sells.
type InstanceType struct {
	Cloud     Cloud  `json:"cloud"`
	Name      string `json:"name"`           // such as g5.xlarge
	Arch      string `json:"arch,omitempty"` // amd64 if empty, or arm64
	CPUs      int    `json:"cpus"`
	MemoryMiB int    `json:"memoryMiB"` // as sold

	Model string `json:"model,omitempty"` // the ID of its GPUs' model, if it has any
	// GPUs is how many the cloud reports, and so how many an autoscaler expects. AWS reports 0 for a fraction.
	GPUs int `json:"gpus,omitempty"`
	// Fraction is n for a type that has one nth of a GPU.
	Fraction int `json:"fraction,omitempty"`

	// MaxPods is how many pods its network interfaces have addresses for, on AWS.
	MaxPods int `json:"maxPods,omitempty"`
	// Resources are its other extended resources, such as vpc.amazonaws.com/efa.
	Resources map[corev1.ResourceName]int `json:"resources,omitempty"`
	// Labels are the well-known labels that do not follow from the rest, without their
	// prefix: local-nvme for karpenter.k8s.aws/instance-local-nvme. Where gpu-name and
	// gpu-memory are left out, they are the model's usual values on that cloud.
	Labels map[string]string `json:"labels,omitempty"`
}

func (t InstanceType) clone() InstanceType {
	t.Resources = maps.Clone(t.Resources)
	t.Labels = maps.Clone(t.Labels)
	return t
}

// InstanceTypes returns a copy of the instance types of a cloud. Each family is listed with all its sizes.
func (c *Catalog) InstanceTypes(cloud Cloud) []InstanceType {
	sold := filter(c.orDefault().types, func(t InstanceType) bool { return t.Cloud == cloud })
	return collect(sold, InstanceType.clone)
}

// WithInstanceTypes returns a catalog that also has the given types. One replaces the type of
// the same cloud and name. Give every size of a new family, as any other is taken not to exist.
// Add a new model first, with [Catalog.With].
func (c *Catalog) WithInstanceTypes(types ...InstanceType) (*Catalog, error) {
	c = c.orDefault()
	var errs field.ErrorList
	all := slices.Clone(c.types)
	for i, t := range types {
		errs = append(errs, c.validateType(t, field.NewPath("types").Index(i))...)
		isSame := func(old InstanceType) bool { return old.Cloud == t.Cloud && old.Name == t.Name }
		if j := slices.IndexFunc(all, isSame); j >= 0 {
			all[j] = t.clone()
		} else {
			all = append(all, t.clone())
		}
	}
	if len(errs) > 0 {
		return nil, errs.ToAggregate()
	}
	return build(c.Models(), c.keyRows(), all), nil
}

func (c *Catalog) validateType(t InstanceType, path *field.Path) field.ErrorList {
	errs := invalid(path.Child("name"), t.Name, content.IsLabelValue(t.Name))
	if t.Name == "" {
		errs = append(errs, field.Required(path.Child("name"), ""))
	}
	if clouds := []Cloud{AWS, Azure, GCP}; !slices.Contains(clouds, t.Cloud) {
		errs = append(errs, field.NotSupported(path.Child("cloud"), t.Cloud, clouds))
	}
	if archs := []string{"amd64", "arm64"}; t.Arch != "" && !slices.Contains(archs, t.Arch) {
		errs = append(errs, field.NotSupported(path.Child("arch"), t.Arch, archs))
	}
	if c.byID[t.Model] == nil && (t.Model != "" || t.GPUs > 0) {
		errs = append(errs, field.Invalid(path.Child("model"), t.Model, "must be the ID of a model in the catalog"))
	}
	count := func(at *field.Path, n, least int) {
		const most = 1 << 27
		if n < least || n > most {
			errs = append(errs, field.Invalid(at, n, "is out of range"))
		}
	}
	count(path.Child("cpus"), t.CPUs, 1)
	count(path.Child("memoryMiB"), t.MemoryMiB, 1)
	count(path.Child("gpus"), t.GPUs, 0)
	count(path.Child("fraction"), t.Fraction, 0)
	count(path.Child("maxPods"), t.MaxPods, 0)
	for _, name := range slices.Sorted(maps.Keys(t.Resources)) {
		at := path.Child("resources").Key(string(name))
		errs = append(errs, invalid(at, string(name), content.IsLabelKey(string(name)))...)
		count(at, t.Resources[name], 0)
	}
	for _, name := range slices.Sorted(maps.Keys(t.Labels)) {
		value := t.Labels[name]
		errs = append(errs, invalid(path.Child("labels").Key(name), value, content.IsLabelValue(value))...)
	}
	return errs
}

// addAzureSizes gives a model the names of the sizes that carry it, as AKS labels a node with
// nothing else that tells. Sizes with whole GPUs are listed, and their series is a pattern.
func (m *Model) addAzureSizes(types []InstanceType) {
	var sizes, series []string
	for i := range types {
		t := &types[i]
		if t.Cloud != Azure || t.Model != m.ID {
			continue
		}
		if t.Fraction <= 1 {
			sizes = append(sizes, t.Name)
		}
		// The series of Standard_ND96isr_H100_v5 is Standard_ND*_H100_v5.
		parts := strings.SplitN(t.Name, "_", 3)
		if namesGPU := len(parts) == 3 && len(parts[1]) > 2 && strings.Contains(parts[2], "_"); namesGPU {
			series = append(series, parts[0]+"_"+parts[1][:2]+"*_"+parts[2])
		} else if t.Fraction > 1 {
			series = append(series, t.Name+"*")
		}
	}
	if values := appendNew(sizes, slices.Concat(m.Values["aks"], series)...); values != nil {
		if m.Values == nil {
			m.Values = map[string][]string{}
		}
		m.Values["aks"] = values
	}
}

// addAzureFractions has the sizes with a part of a GPU read as such.
func (c *Catalog) addAzureFractions() {
	fractions := filter(c.types, func(t InstanceType) bool { return t.Cloud == Azure && t.Fraction > 1 })
	sizes := strings.Join(collect(fractions, func(t InstanceType) string { return t.Name }), ",")
	for _, name := range []string{corev1.LabelInstanceTypeStable, corev1.LabelInstanceType} {
		k := Key{Dialect: "aks", Name: name, Role: RoleSharing, Form: string(Virtual), Values: sizes}
		c.keysByName[name] = append(c.keysByName[name], newKey(k, len(c.keys)))
	}
}
