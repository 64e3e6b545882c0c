package workload

import (
	"cmp"
	"maps"
	"slices"
	"strings"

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
	// Whole says that the pods are useless unless all of them run.
	Whole bool `json:"whole,omitempty"`
	// Suspend is the path of a boolean that stops the pods.
	Suspend string `json:"suspend,omitempty"`
}

// Pods declares a pod set by paths such as "spec.template". A field that ends
// in [], as in "spec.roles[].template", gives one set for each item of a list,
// and a * in place of a field one for each value of a map. The other paths may
// go through the same lists and maps, and then mean the same item. A key with
// dots is written in brackets, as in "metadata.annotations[example.com/size]".
//
// An object that lacks the pod's path has no such set, but it must have one set.
type Pods struct {
	// Name names the set. Items add their own names, indexes or keys.
	Name string `json:"name,omitempty"`

	// Template is the path of a pod template, and Spec that of a bare pod spec.
	Template string `json:"template,omitempty"`
	Spec     string `json:"spec,omitempty"`
	// Resources and Fields are for a kind that has neither. Resources is the
	// path of the one container's requests and limits. Fields is that of the
	// object that holds nodeSelector, tolerations, affinity and the like.
	Resources string `json:"resources,omitempty"`
	Fields    string `json:"fields,omitempty"`
	// Metadata is the path of the object that holds the pod's labels and
	// annotations, where there is no Template.
	Metadata string `json:"metadata,omitempty"`
	// When is the path of a boolean. The set exists only if that is true.
	When string `json:"when,omitempty"`
	// Caveat says what the object leaves open about the pods. It is all that a
	// set needs if the pod is made elsewhere.
	Caveat string `json:"caveat,omitempty"`

	// Count is the path of the number of pods, which is 1 if absent. Factors
	// multiply it.
	Count   string   `json:"count,omitempty"`
	Factors []Factor `json:"factors,omitempty"`

	// Main is the name of the main container.
	Main string `json:"main,omitempty"`
	// Auxiliary says that the pods do not run the model.
	Auxiliary bool `json:"auxiliary,omitempty"`
	// Helpers are words, such as "router". A set that has one in its name is
	// auxiliary, unless it asks for a device or is the only set.
	Helpers []string `json:"helpers,omitempty"`
	// Labels are those that the controller adds. In a value, $(name) stands for
	// the object's name and $(set) for the set's. Labels with the object's name
	// identify its running pods.
	Labels map[string]string `json:"labels,omitempty"`
	// Varying are the keys of the controller's labels that differ from pod to pod.
	Varying []string `json:"varying,omitempty"`
}

// A Factor is one of the numbers whose product is the count of a pod set.
type Factor struct {
	// Paths lead to the number, or to an annotation that holds it. The first
	// that the object has is used.
	Paths []string `json:"paths"`
	// Default is the number if it has none. Nil means 1.
	Default *int32 `json:"default,omitempty"`
	// Least raises a smaller number.
	Least int32 `json:"least,omitempty"`
	// Whole says that this is the size of a group, whose pods must all run.
	Whole bool `json:"whole,omitempty"`
}

// A declaredKind is a Kind with its paths parsed. It shares no memory with it.
type declaredKind struct {
	finite, whole bool
	suspend       route
	pods          []declaredPods
	topFields     []string // that the paths start with
}

type declaredPods struct {
	Pods
	pod                       route // there is a set wherever it leads to a value
	resources, metadata, when route
	factors                   []declaredFactor
}

type declaredFactor struct {
	routes       []route
	unset, least int
	whole        bool
}

// A kindParser collects the errors of a declaration.
type kindParser struct {
	declaredKind
	errs field.ErrorList
}

func (k Kind) compile() (*declaredKind, field.ErrorList) {
	p := kindParser{declaredKind: declaredKind{finite: k.Finite, whole: k.Whole}}
	if k.Kind == "" {
		p.errs = append(p.errs, field.Required(field.NewPath("kind"), ""))
	}
	if strings.Contains(k.Group, "/") {
		p.invalid(field.NewPath("group"), k.Group, "must be an API group without a version")
	}
	if len(k.Pods) == 0 {
		p.errs = append(p.errs, field.Required(field.NewPath("pods"), ""))
	}
	p.suspend = p.sibling(k.Suspend, objectRoute, field.NewPath("suspend"))
	for i, pods := range k.Pods {
		p.pods = append(p.pods, p.parsePods(pods, field.NewPath("pods").Index(i)))
	}
	return &p.declaredKind, p.errs
}

func (p *kindParser) invalid(path *field.Path, value any, detail string) {
	p.errs = append(p.errs, field.Invalid(path, value, detail))
}

func (p *kindParser) parsePods(pods Pods, path *field.Path) declaredPods {
	pods.Labels, pods.Varying = maps.Clone(pods.Labels), slices.Clone(pods.Varying)
	pods.Helpers = slices.Clone(pods.Helpers)
	d := declaredPods{Pods: pods, pod: p.podRoute(&pods, path)}
	if d.pod == nil {
		return d
	}
	d.resources = p.sibling(pods.Resources, d.pod, path.Child("resources"))
	d.metadata = p.sibling(pods.Metadata, d.pod, path.Child("metadata"))
	d.when = p.sibling(pods.When, d.pod, path.Child("when"))
	if pods.Count != "" {
		count := p.sibling(pods.Count, d.pod, path.Child("count"))
		d.factors = []declaredFactor{{routes: []route{count}, unset: 1}}
	}
	for i, factor := range pods.Factors {
		d.factors = append(d.factors, p.parseFactor(factor, d.pod, path.Child("factors").Index(i)))
	}
	return d
}

// podRoute returns the route that leads to the sets, or nil after an error.
func (p *kindParser) podRoute(pods *Pods, path *field.Path) route {
	forms := []string{pods.Template, pods.Spec, cmp.Or(pods.Fields, pods.Resources)}
	forms = slices.DeleteFunc(forms, func(text string) bool { return text == "" })
	switch {
	case len(forms) == 0 && pods.Caveat != "":
		return objectRoute
	case len(forms) != 1:
		const detail = "must have exactly one of template and spec, or else resources, fields or a caveat"
		p.invalid(path, field.OmitValueType{}, detail)
		return nil
	case pods.Template != "":
		if pods.Metadata != "" {
			p.invalid(path.Child("metadata"), pods.Metadata, "must be left out, as a template has its own")
		}
		return p.route(pods.Template, path.Child("template"))
	case pods.Spec != "":
		return p.route(pods.Spec, path.Child("spec"))
	case pods.Fields != "":
		return p.route(pods.Fields, path.Child("fields"))
	}
	return p.route(pods.Resources, path.Child("resources")).parent() // a pod need not write its resources
}

func (p *kindParser) parseFactor(f Factor, pod route, path *field.Path) declaredFactor {
	d := declaredFactor{unset: int(*cmp.Or(f.Default, new(int32(1)))), least: int(f.Least), whole: f.Whole}
	if d.unset < 0 || d.least < 0 {
		p.invalid(path, field.OmitValueType{}, "default and least must not be negative")
	}
	if len(f.Paths) == 0 || slices.Contains(f.Paths, "") {
		p.errs = append(p.errs, field.Required(path.Child("paths"), ""))
	}
	for i, text := range f.Paths {
		d.routes = append(d.routes, p.sibling(text, pod, path.Child("paths").Index(i)))
	}
	return d
}

// route returns nil after an error.
func (p *kindParser) route(text string, path *field.Path) route {
	r := parseRoute(text)
	if r == nil {
		p.invalid(path, text, "must be field names joined by dots, with [] after a list and * for any key of a map, "+
			"such as spec.roles[].template")
		return nil
	}
	p.topFields = append(p.topFields, r[0][0])
	return r
}

// sibling parses a path, if there is one, that is followed for each set of a pod's route.
func (p *kindParser) sibling(text string, pod route, path *field.Path) route {
	if text == "" {
		return nil
	}
	r := p.route(text, path)
	if r != nil && !r.follows(pod) {
		p.invalid(path, text, "must go through no other lists or maps than the pod's own path does")
	}
	return r
}
