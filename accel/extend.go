package accel

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// With returns a catalog that also has the given models and label keys. A model
// needs an ID and a Vendor, and replaces one with the same ID. A key needs a
// Dialect, which may be new, a Name and a Role. For a model key, Form and Values
// "typed" read and write names as people type them.
func (c *Catalog) With(models []Model, keys []Key) (*Catalog, error) {
	c = c.orDefault()
	var errs field.ErrorList
	allModels := c.Models()
	for i := range models {
		m := models[i].clone()
		errs = append(errs, m.validate(field.NewPath("models").Index(i))...)
		if j := slices.IndexFunc(allModels, func(old Model) bool { return old.ID == m.ID }); j >= 0 {
			allModels[j] = m
		} else {
			allModels = append(allModels, m)
		}
	}
	allKeys := c.keyRows()
	for i, k := range keys {
		errs = append(errs, k.validate(field.NewPath("keys").Index(i))...)
	}
	if len(errs) > 0 {
		return nil, errs.ToAggregate()
	}
	return build(allModels, append(allKeys, keys...), c.types), nil
}

func (c *Catalog) keyRows() []Key { return collect(c.keys, func(k *key) Key { return k.Key }) }

func (m *Model) validate(path *field.Path) field.ErrorList {
	errs := slices.Concat(validateID(m.ID, path.Child("id")), validateID(string(m.Vendor), path.Child("vendor")))
	if m.MemoryGiB < 0 || m.MemoryGiB > maxMiB>>10 {
		errs = append(errs, field.Invalid(path.Child("memoryGiB"), m.MemoryGiB, "must be the GiB of one device"))
	}
	if m.Resource != "" {
		name := string(m.Resource)
		errs = append(errs, invalid(path.Child("resource"), name, content.IsLabelKey(name))...)
	}
	for i, l := range m.Layouts {
		if l.PerDevice < 1 {
			at := path.Child("layouts").Index(i).Child("perDevice")
			errs = append(errs, field.Invalid(at, l.PerDevice, "must be at least 1"))
		}
	}
	for _, vocabulary := range slices.Sorted(maps.Keys(m.Values)) {
		for _, v := range filter(m.Values[vocabulary], writable) {
			errs = append(errs, invalid(path.Child("values").Key(vocabulary), v, content.IsLabelValue(v))...)
		}
	}
	for i, stem := range m.Stems {
		errs = append(errs, validateID(stem, path.Child("stems").Index(i))...)
	}
	return errs
}

func (k Key) validate(path *field.Path) field.ErrorList {
	errs := validateID(k.Dialect, path.Child("dialect"))
	name := k.Name
	if !k.Write && !k.Select {
		slash := strings.IndexByte(name, '/') + 1
		name = name[:slash] + strings.Replace(strings.Replace(name[slash:], "{}", "*", 1), "*", "x", 1)
	}
	errs = append(errs, invalid(path.Child("name"), k.Name, content.IsLabelKey(name))...)

	var forms []string
	switch k.Role {
	case RoleModel:
		forms = []string{"", formTyped, formID, formListed}
	case RoleMemory:
		forms = []string{"", "MiB", "G", "gb", "thousands"}
	case RoleSharing, RoleSlice:
		forms = []string{string(MIG), string(Partition), string(TimeSliced), string(MPS), string(Virtual)}
	case RoleVendor, RoleCount, RoleArchitecture, RoleReplicas, RolePresent,
		roleSliceMemory, roleComputeUnits, roleComputeMajor, roleComputeMinor:
		forms = []string{""}
	default:
		return append(errs, field.Invalid(path.Child("role"), k.Role, "must be one of the Role constants"))
	}
	if !slices.Contains(forms, k.Form) {
		errs = append(errs, field.NotSupported(path.Child("form"), k.Form, forms))
	}
	return errs
}

func validateID(id string, path *field.Path) field.ErrorList {
	switch {
	case id == "":
		return field.ErrorList{field.Required(path, "")}
	case id != strings.ToLower(id):
		return field.ErrorList{field.Invalid(path, id, "must be lower case")}
	}
	return invalid(path, id, content.IsLabelValue(id))
}

func invalid(path *field.Path, value string, problems []string) field.ErrorList {
	return collect(problems, func(problem string) *field.Error { return field.Invalid(path, value, problem) })
}
