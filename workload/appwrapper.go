package workload

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

var appWrapper = schema.GroupKind{Group: "workload.codeflare.dev", Kind: "AppWrapper"}

// maxComponents bounds an AppWrapper, whose stages are merged one component at a time.
const maxComponents = 1000

type appWrapperSpec struct {
	Suspend    bool               `json:"suspend"`
	Components []wrappedComponent `json:"components"`
	Resources  any                `json:"resources"` // what v1beta1 has in their place
}

type wrappedComponent struct {
	Object  map[string]any `json:"template"`
	PodSets []struct {
		Path     string `json:"path"`
		Replicas *int32 `json:"replicas"`
	} `json:"podSets"`
}

func readAppWrapper(b *builder, spec *appWrapperSpec) {
	const label = "workload.codeflare.dev/appwrapper"
	list := specAt.Child("components")
	if n := len(spec.Components); n > maxComponents {
		b.errs = append(b.errs, field.TooMany(b.path(list), n, maxComponents))
		return
	}
	b.Whole, b.Finite, b.Immutable, b.Suspended = true, true, true, spec.Suspend
	for i := range spec.Components {
		stages := b.wrappedComponent(&spec.Components[i], list.index(i), len(spec.Components) > 1)
		b.Stages = alongside(b.Stages, stages)
	}
	if len(b.sets) == 0 && len(b.Caveats) == 0 {
		b.caveat(list, "no component has pods that are known")
	}
	for _, s := range b.sets {
		s.label(label, b.name)
	}
	b.selectBy(label, b.name)
}

// wrappedComponent adds the pods of a component, and returns their stages.
func (b *builder) wrappedComponent(c *wrappedComponent, at Location, isOneOfSeveral bool) [][]int {
	objectAt, object := at.Child("template"), &unstructured.Unstructured{Object: c.Object}
	if object.GroupVersionKind().GroupKind() == appWrapper {
		b.refuse(field.Forbidden(b.path(objectAt), "an AppWrapper cannot hold another"))
		return nil
	}
	inner, err := b.readWrapped(c.Object)
	if inner == nil {
		return b.describedPods(c, at, object)
	}

	outer := b.path(objectAt)
	moved := func(errs field.ErrorList) field.ErrorList {
		for _, e := range errs {
			e.Field = outer.Child(e.Field).String()
		}
		return errs
	}
	inside := func(path *field.Path) *field.Path { return outer.Child(path.String()) }
	for _, u := range inner.UnknownFields {
		u.Path = inside(u.Path)
		b.UnknownFields = append(b.UnknownFields, u)
	}
	if invalid, ok := errors.AsType[*InvalidError](err); ok {
		b.errs = append(b.errs, moved(invalid.Errors)...)
		return nil
	}
	b.Refusals = append(b.Refusals, moved(inner.Refusals)...)
	b.Finite = b.Finite && inner.Finite
	prefix := ""
	if isOneOfSeveral {
		prefix = inner.Meta.Name
	}
	return b.adopt(inner, objectAt, prefix, inside)
}

// describedPods adds the pods of a component whose kind is not known, as its podSets give them.
func (b *builder) describedPods(c *wrappedComponent, at Location, object *unstructured.Unstructured) [][]int {
	if len(c.PodSets) == 0 && FindContainers(object) != nil {
		b.caveat(at, "the pods of the "+object.GetKind()+", which has no podSets and is not a known kind")
	}
	var stage []int
	for i, described := range c.PodSets {
		ownAt, podAt := at.Child("podSets").index(i), follow(at, described.Path)
		if podAt.object(b.object) == nil {
			b.refuse(field.Invalid(b.path(ownAt.Child("path")), described.Path, "must lead to a pod template"))
			continue
		}
		template := new(struct{ corev1.PodTemplateSpec })
		b.decode(podAt, template)
		stage = append(stage, len(b.sets))
		s := b.addTemplate(object.GetName(), &template.PodTemplateSpec, podAt)
		b.chooseMain(s, "")
		b.scale(s, b.count(described.Replicas, 1, ownAt, "replicas"), ownAt.Child("replicas"))
		b.Finite = false
	}
	return [][]int{stage}
}

// follow returns where a path such as "template.spec.roles[0].template" leads from a location.
func follow(at Location, path string) Location {
	isSeparator := func(r rune) bool { return strings.ContainsRune(".[]", r) }
	for name := range strings.FieldsFuncSeq(path, isSeparator) {
		if i, err := strconv.ParseUint(name, 10, 31); err == nil {
			at = at.index(int(i))
		} else {
			at = at.Child(name)
		}
	}
	return at
}

// alongside returns the stages of two objects that run at the same time. The
// one with fewer stays in its last.
func alongside(a, b [][]int) [][]int {
	if len(a) == 0 || len(b) == 0 {
		return slices.Concat(a, b)
	}
	stages := make([][]int, max(len(a), len(b)))
	for i := range stages {
		stages[i] = slices.Concat(a[min(i, len(a)-1)], b[min(i, len(b)-1)])
	}
	return stages
}
