package workload

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

const (
	namePlaceholder = "$(name)"
	setPlaceholder  = "$(set)"
)

// reader returns the function that reads the kind. Refine, if any, goes on from the declared sets.
func (k *declaredKind) reader(refine func(*builder)) readFunc {
	return custom(func(b *builder, _ *any) {
		b.allowTopFields(k.topFields...)
		b.Finite, b.Whole = k.finite, k.whole
		if k.suspend != nil {
			b.decode(k.suspend.in([]Location{{}}), &b.Suspended)
		}
		r := declaredReader{builder: b}
		for i := range k.pods {
			r.declaredPods = &k.pods[i]
			r.follow([]Location{{}}, r.Name)
		}
		b.markHelpers(r.helpers...)
		if !r.found && len(b.errs) == 0 {
			first := &k.pods[0]
			path := cmp.Or(first.Template, first.Spec, first.Fields, first.Resources)
			b.caveat(specAt, "there is no pod template at "+path)
		}
		b.selectDeclared(k.pods)
		if refine != nil && len(b.errs) == 0 {
			refine(b)
		}
	})
}

// A declaredReader adds the sets of one declaration after another.
type declaredReader struct {
	*builder
	*declaredPods
	found   bool // whether any route has led to a pod, even to one that is switched off
	helpers []*PodSet
}

// follow follows the pod's route from the last of the items, which are the
// object and then those that the route has gone through.
func (r *declaredReader) follow(items []Location, name string) {
	at := items[len(items)-1]
	for _, step := range r.pod[len(items)-1] {
		if step == eachItem || step == eachValue {
			for own, item := range r.itemsOf(at, step) {
				r.follow(with(items, item), strings.TrimPrefix(name+"-"+own, "-"))
			}
			return
		}
		if len(r.errs) == 0 {
			r.decode(at, new(map[string]any))
		}
		at = at.Child(step)
	}
	if _, ok := at.Get(r.object); !ok {
		return
	}
	r.found = true
	exists := r.when == nil
	if r.when != nil {
		r.decode(r.when.in(items), &exists)
	}
	if exists {
		r.addSet(cmp.Or(name, mainSet), items)
	}
}

// itemsOf yields the items of a list, or the values of a map, each with a name for its set.
func (b *builder) itemsOf(at Location, step string) iter.Seq2[string, Location] {
	var names []string
	var items []Location
	if step == eachItem {
		var list []map[string]any
		b.decode(at, &list)
		nameOf := func(item *map[string]any) string { name, _ := (*item)["name"].(string); return name }
		items = itemsAt(at, "name", list, nameOf)
		for i := range list {
			names = append(names, cmp.Or(nameOf(&list[i]), strconv.Itoa(i)))
		}
	} else {
		var object map[string]any
		b.decode(at, &object)
		for _, key := range slices.SortedFunc(maps.Keys(object), compareFolded) {
			names, items = append(names, strings.ToLower(key)), append(items, at.Child(key))
		}
	}
	return func(yield func(string, Location) bool) {
		for i, item := range items {
			if !yield(names[i], item) {
				return
			}
		}
	}
}

func compareFolded(a, b string) int {
	return cmp.Or(cmp.Compare(strings.ToLower(a), strings.ToLower(b)), cmp.Compare(a, b))
}

func (r *declaredReader) addSet(name string, items []Location) {
	var s *PodSet
	switch at := r.pod.in(items); {
	case r.Template != "":
		template := new(corev1.PodTemplateSpec)
		r.decode(at, template)
		s = r.addTemplate(name, template, at)
	case r.Spec != "":
		// A bare spec is often inlined among the kind's own fields.
		inlined := new(struct{ corev1.PodSpec })
		r.decode(at, inlined)
		s = r.add(name, &inlined.PodSpec, at)
	default:
		s = r.addLoose(name, items)
	}
	if r.metadata != nil {
		r.readMetadata(s, r.metadata.in(items))
	}
	if s.Main < 0 {
		r.chooseMain(s, r.Main)
	}
	if r.Caveat != "" {
		r.caveat(cmp.Or(r.pod.in(items), specAt), r.Caveat)
	}
	s.Auxiliary = r.Auxiliary
	if hasWord(name, r.Helpers) {
		r.helpers = append(r.helpers, s)
	}
	placeholders := strings.NewReplacer(namePlaceholder, r.name, setPlaceholder, name)
	for key, value := range r.Labels {
		s.label(key, placeholders.Replace(value))
	}
	s.vary(r.Varying...)
	slices.Sort(s.Varying)
	r.multiply(s, items)
}

// addLoose adds a set of which the object has no pod spec, but at most some fields of one.
func (r *declaredReader) addLoose(name string, items []Location) *PodSet {
	at := r.pod.in(items)
	pod := &corev1.PodSpec{Containers: []corev1.Container{{Name: cmp.Or(r.Main, "main")}}}
	if r.Fields != "" {
		r.readLooseFields(pod, at)
	}
	s := r.add(name, pod, at)
	s.merged = true
	s.setMain(0)
	s.setReadOnly(noPlace, PartResourceClaims)
	if r.Fields == "" {
		s.setReadOnly(noPlace, PartNodeSelector, PartTolerations, PartAffinity)
	}
	if r.resources == nil {
		s.setReadOnly(noPlace, PartResources)
	} else {
		s.Resources = r.resources.in(items)
		r.decode(s.Resources, &pod.Containers[0].Resources)
	}
	return s
}

// readLooseFields reads the scheduling fields of the object at the location, and none of its others.
func (b *builder) readLooseFields(pod *corev1.PodSpec, at Location) {
	b.decode(at.Child("nodeSelector"), &pod.NodeSelector)
	b.decode(at.Child("tolerations"), &pod.Tolerations)
	b.decode(at.Child("affinity"), &pod.Affinity)
	b.decode(at.Child("topologySpreadConstraints"), &pod.TopologySpreadConstraints)
	b.decode(at.Child("schedulerName"), &pod.SchedulerName)
	b.decode(at.Child("priorityClassName"), &pod.PriorityClassName)
	var runtimeClass string
	b.decode(at.Child("runtimeClassName"), &runtimeClass)
	if runtimeClass != "" {
		pod.RuntimeClassName = &runtimeClass
	}
}

// readMetadata gives the pod the labels and annotations of the object at the location.
func (b *builder) readMetadata(s *PodSet, at Location) {
	var labels map[string]string
	b.decode(at.Child("labels"), &labels)
	b.decode(at.Child("annotations"), &s.Template.Annotations)
	s.labelAll(labels)
	s.metadata = at
}

// multiply sets the count of the last set. It is scaled by its last factor that is not the size of a group.
func (r *declaredReader) multiply(s *PodSet, items []Location) {
	groups, size := 1, 1
	for _, f := range r.factors {
		n, at := r.factor(f, items)
		if f.whole {
			size = times(size, n)
		} else {
			groups, s.CountPath = times(groups, n), r.path(at)
		}
	}
	s.Count = times(groups, size)
	r.groupLast(groups, size, "")
}

// factor returns a number, and where it is or would be written.
func (b *builder) factor(f declaredFactor, items []Location) (int, Location) {
	isWritten := func(r route) bool { _, ok := r.in(items).Get(b.object); return ok }
	at := f.routes[max(slices.IndexFunc(f.routes, isWritten), 0)].in(items)

	var n *int32
	value, _ := at.Get(b.object)
	text, isText := value.(string)
	if above := at.parent().last; isText && above != nil && above.field == "annotations" {
		parsed, err := strconv.ParseInt(text, 10, 32)
		if err != nil {
			b.errs = append(b.errs, field.Invalid(b.path(at), text, "must be a whole number"))
		}
		n = new(int32(parsed))
	} else {
		b.decode(at, &n)
	}
	return max(b.count(n, f.unset, at), f.least), at
}

// selectDeclared finds the running pods by the labels that every set has, if
// one of them holds the object's name.
func (b *builder) selectDeclared(all []declaredPods) {
	var pairs []string
	identifies := false
	for key, value := range all[0].Labels {
		differs := slices.ContainsFunc(all, func(d declaredPods) bool { return d.Labels[key] != value })
		if !differs && !strings.Contains(value, setPlaceholder) {
			pairs = append(pairs, key, strings.ReplaceAll(value, namePlaceholder, b.name))
			identifies = identifies || strings.Contains(value, namePlaceholder)
		}
	}
	if identifies {
		b.selectBy(pairs...)
	}
}
