package workload

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// A Kind declares where a custom kind keeps its pods.
type Kind struct {
	// Group is the API group, without a version.
	Group string `json:"group"`
	Kind  string `json:"kind"`
	Pods  []Pods `json:"pods"`
	// Finite says that the pods end, as those of a job do.
	Finite bool `json:"finite,omitempty"`
}

// Pods declares a pod set by paths such as "spec.template". A field that ends
// in [], as in "spec.roles[].template", gives one set for each item of a list.
// An object that lacks the template has no such set, but it must have one set.
type Pods struct {
	// Name names the set. The items of a list add their own names or indexes.
	Name string `json:"name,omitempty"`
	// Template is the path of a pod template, and Spec that of a bare pod spec.
	// Exactly one is set.
	Template string `json:"template,omitempty"`
	Spec     string `json:"spec,omitempty"`
	// Count is the path of the number of pods, which is 1 if absent. It may go
	// through the same lists as the template.
	Count string `json:"count,omitempty"`
	// Main is the name of the main container.
	Main string `json:"main,omitempty"`
	// Auxiliary says that the pods do not run the model.
	Auxiliary bool `json:"auxiliary,omitempty"`
	// Labels are those that the controller adds. In a value, $(name) stands for
	// the object's name. Such labels identify the running pods of an object.
	Labels map[string]string `json:"labels,omitempty"`
}

const namePlaceholder = "$(name)"

// A route is a path, cut after each list that it goes through.
type route [][]string

func parseRoute(text string, path *field.Path) (route, field.ErrorList) {
	r := route{nil}
	for name := range strings.SplitSeq(strings.TrimPrefix(text, "."), ".") {
		name, isList := strings.CutSuffix(name, "[]")
		if name == "" || strings.ContainsAny(name, "[]*/ ") {
			const detail = "must be field names joined by dots, with [] after a list, such as spec.roles[].template"
			return nil, field.ErrorList{field.Invalid(path, text, detail)}
		}
		r[len(r)-1] = append(r[len(r)-1], name)
		if isList {
			r = append(r, nil)
		}
	}
	return r, nil
}

type declaredPods struct {
	Pods
	pod, count route
}

func (k Kind) compile() (readFunc, field.ErrorList) {
	var errs field.ErrorList
	if k.Kind == "" {
		errs = append(errs, field.Required(field.NewPath("kind"), ""))
	}
	if strings.Contains(k.Group, "/") {
		errs = append(errs, field.Invalid(field.NewPath("group"), k.Group, "must be an API group without a version"))
	}
	if len(k.Pods) == 0 {
		errs = append(errs, field.Required(field.NewPath("pods"), ""))
	}
	all := make([]declaredPods, len(k.Pods))
	for i, pods := range k.Pods {
		pods.Labels = maps.Clone(pods.Labels)
		all[i].Pods = pods
		errs = append(errs, all[i].parse(field.NewPath("pods").Index(i))...)
	}

	return custom(func(b *builder, _ *any) {
		b.Finite = k.Finite
		for i := range all {
			b.declared(&all[i], 0, []Location{{}}, all[i].Name)
		}
		if len(b.sets) == 0 && len(b.errs) == 0 {
			b.caveat(specAt, "there is no pod template at "+cmp.Or(all[0].Template, all[0].Spec))
		}
		b.selectDeclared(all)
	}), errs
}

func (d *declaredPods) parse(path *field.Path) (errs field.ErrorList) {
	switch {
	case (d.Template == "") == (d.Spec == ""):
		return field.ErrorList{field.Invalid(path, field.OmitValueType{}, "must have exactly one of template and spec")}
	case d.Template != "":
		d.pod, errs = parseRoute(d.Template, path.Child("template"))
	default:
		d.pod, errs = parseRoute(d.Spec, path.Child("spec"))
	}
	if d.Count == "" || errs != nil {
		return errs
	}
	d.count, errs = parseRoute(d.Count, path.Child("count"))
	if errs != nil {
		return errs
	}
	lists := len(d.count) - 1
	if lists >= len(d.pod) || !slices.EqualFunc(d.count[:lists], d.pod[:lists], slices.Equal) {
		const detail = "must go through no other lists than the template does"
		return field.ErrorList{field.Invalid(path.Child("count"), d.Count, detail)}
	}
	return nil
}

// declared follows a route from one of its lists on. The items are those that
// it has gone through, after the object itself.
func (b *builder) declared(d *declaredPods, depth int, items []Location, name string) {
	at := items[depth]
	for _, field := range d.pod[depth] {
		if len(b.errs) == 0 {
			b.decode(at, new(map[string]any))
		}
		at = at.Child(field)
	}
	if _, ok := at.Get(b.object); !ok {
		return
	}
	if depth < len(d.pod)-1 {
		var list []map[string]any
		b.decode(at, &list)
		nameOf := func(item *map[string]any) string { name, _ := (*item)["name"].(string); return name }
		for i, item := range itemsAt(at, "name", list, nameOf) {
			own := cmp.Or(nameOf(&list[i]), strconv.Itoa(i))
			b.declared(d, depth+1, with(items, item), strings.TrimPrefix(name+"-"+own, "-"))
		}
		return
	}

	var s *PodSet
	if d.Template != "" {
		template := new(corev1.PodTemplateSpec)
		b.decode(at, template)
		s = b.addTemplate(cmp.Or(name, mainSet), template, at)
	} else {
		// A bare spec is often inlined among the kind's own fields.
		inlined := new(struct{ corev1.PodSpec })
		b.decode(at, inlined)
		s = b.add(cmp.Or(name, mainSet), &inlined.PodSpec, at)
	}
	b.chooseMain(s, d.Main)
	s.Auxiliary, s.Count = d.Auxiliary, 1
	for key, value := range d.Labels {
		s.label(key, strings.ReplaceAll(value, namePlaceholder, b.name))
	}
	slices.Sort(s.Varying)
	if last := len(d.count) - 1; last >= 0 {
		countAt := items[last].Child(d.count[last]...)
		var n *int32
		b.decode(countAt, &n)
		b.scale(s, b.count(n, 1, countAt), countAt)
	}
}

// selectDeclared finds the running pods by the labels that every set has, if
// one of them holds the object's name.
func (b *builder) selectDeclared(all []declaredPods) {
	var pairs []string
	identifies := false
	for key, value := range all[0].Labels {
		if !slices.ContainsFunc(all, func(d declaredPods) bool { return d.Labels[key] != value }) {
			pairs = append(pairs, key, strings.ReplaceAll(value, namePlaceholder, b.name))
			identifies = identifies || strings.Contains(value, namePlaceholder)
		}
	}
	if identifies {
		b.selectBy(pairs...)
	}
}
