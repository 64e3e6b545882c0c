package workload

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

const rbgPrefix = "rbg.workloads.x-k8s.io/"

type rbgSpec struct {
	Roles     []rbgRole      `json:"roles"`
	Templates []rbgComponent `json:"roleTemplates"`
}

type rbgRole struct {
	Name     string `json:"name"`
	Replicas *int32 `json:"replicas"`

	// Of v1alpha2:
	Standalone   *rbgPattern `json:"standalonePattern"`
	LeaderWorker *rbgPattern `json:"leaderWorkerPattern"`
	Custom       struct {
		Components []rbgComponent `json:"components"`
	} `json:"customComponentsPattern"`

	// Of v1alpha1:
	rbgSource
	Patch      *corev1.PodTemplateSpec `json:"templatePatch"`
	Components []rbgComponent          `json:"components"`
	Group      *struct {
		Size   *int32                  `json:"size"`
		Leader *corev1.PodTemplateSpec `json:"patchLeaderTemplate"`
		Worker *corev1.PodTemplateSpec `json:"patchWorkerTemplate"`
	} `json:"leaderWorkerSet"`
}

// An rbgSource is a pod template, or a reference to one of the roleTemplates.
type rbgSource struct {
	Template *corev1.PodTemplateSpec `json:"template"`
	Ref      *struct {
		Name  string                  `json:"name"`
		Patch *corev1.PodTemplateSpec `json:"patch"`
	} `json:"templateRef"`
}

type rbgPattern struct {
	rbgSource
	Size   *int32                  `json:"size"`
	Leader *corev1.PodTemplateSpec `json:"leaderTemplatePatch"`
	Worker *corev1.PodTemplateSpec `json:"workerTemplatePatch"`
}

type rbgComponent struct {
	Name     string                 `json:"name"`
	Size     *int32                 `json:"size"`
	Template corev1.PodTemplateSpec `json:"template"`
}

func readRoleBasedGroup(b *builder, spec *rbgSpec) {
	rolesAt := specAt.Child("roles")
	if len(spec.Roles) == 0 {
		b.refuse(field.Required(b.path(rolesAt), ""))
	}
	for i, at := range itemsAt(rolesAt, "name", spec.Roles, func(r *rbgRole) string { return r.Name }) {
		role := &spec.Roles[i]
		r := roleReader{builder: b, templates: spec.Templates, role: role.Name, countAt: at.Child("replicas")}
		r.replicas = b.count(role.Replicas, 1, r.countAt)
		r.readRole(role, at)
	}
	isModel := func(s *PodSet) bool { return !hasWord(s.Name, servingHelpers) }
	b.markHelpers(slices.DeleteFunc(slices.Clone(b.sets), isModel)...)

	name := b.name
	b.owns = func(_ string, pod map[string]string) bool { // the label has changed between releases
		return cmp.Or(pod[rbgPrefix+"group-name"], pod["rolebasedgroup.workloads.x-k8s.io/name"]) == name
	}
}

// A roleReader adds the pods of one role of a RoleBasedGroup.
type roleReader struct {
	*builder
	templates []rbgComponent
	role      string
	replicas  int
	countAt   Location
}

func (r *roleReader) readRole(role *rbgRole, at Location) {
	pattern := func(p *rbgPattern, at Location) []Location {
		return r.templateOf(p.rbgSource, at, at.Child("templateRef", "patch"))
	}
	switch {
	case role.Standalone != nil:
		r.addPods(r.role, 1, pattern(role.Standalone, at.Child("standalonePattern")))
	case role.LeaderWorker != nil:
		p, at := role.LeaderWorker, at.Child("leaderWorkerPattern")
		size := r.count(p.Size, 1, at, "size")
		r.addGroups(size, pattern(p, at), at.Child("leaderTemplatePatch"), at.Child("workerTemplatePatch"))
	case role.Custom.Components != nil:
		r.addComponents(role.Custom.Components, at.Child("customComponentsPattern", "components"))
	case role.Components != nil:
		r.addComponents(role.Components, at.Child("components"))
	case role.Group != nil:
		template, at := r.templateOf(role.rbgSource, at, at.Child("templatePatch")), at.Child("leaderWorkerSet")
		size := r.count(role.Group.Size, 1, at, "size")
		r.addGroups(size, template, at.Child("patchLeaderTemplate"), at.Child("patchWorkerTemplate"))
	default:
		r.addPods(r.role, 1, r.templateOf(role.rbgSource, at, at.Child("templatePatch")))
	}
}

// templateOf returns the locations that merge into the template of a source.
func (r *roleReader) templateOf(source rbgSource, at, patchAt Location) []Location {
	if source.Ref == nil {
		return []Location{at.Child("template")}
	}
	i := slices.IndexFunc(r.templates, func(t rbgComponent) bool { return t.Name == source.Ref.Name })
	if i < 0 {
		path := r.path(at.Child("templateRef", "name"))
		r.refuse(field.Invalid(path, source.Ref.Name, "must name one of spec.roleTemplates"))
		return []Location{patchAt}
	}
	return []Location{specAt.Child("roleTemplates").index(i).Child("template"), patchAt}
}

// addGroups adds leaders with their workers, which are one set unless a patch tells them apart.
func (r *roleReader) addGroups(size int, template []Location, leaderAt, workerAt Location) {
	size = max(size, 1)
	if len(leaderAt.object(r.object))+len(workerAt.object(r.object)) == 0 {
		r.addPods(r.role, size, template)
		r.groupLast(r.replicas, size, "")
		return
	}
	r.addPods(r.role+"-leader", 1, with(template, leaderAt))
	if size > 1 {
		r.addPods(r.role+"-worker", size-1, with(template, workerAt))
		r.groupLastTwo(r.replicas, size-1)
	}
}

func (r *roleReader) addComponents(components []rbgComponent, list Location) {
	group := Group{Replicas: r.replicas}
	for i, at := range itemsAt(list, "name", components, func(c *rbgComponent) string { return c.Name }) {
		size := r.count(components[i].Size, 1, at, "size")
		if size > 0 {
			group.Members = append(group.Members, Member{len(r.sets), size})
		}
		r.addPods(r.role+"-"+components[i].Name, size, []Location{at.Child("template")})
	}
	if len(group.Members) > 0 {
		r.Groups = append(r.Groups, group)
	}
}

// addPods adds some pods for each replica. Their template is merged from the locations, and edited in the last.
func (r *roleReader) addPods(name string, each int, template []Location) {
	layers := make([]layer, len(template))
	for i, at := range template {
		layers[i] = templateLayer(at.object(r.object))
	}
	at := template[len(template)-1]
	s := r.addTemplate(name, r.merge(at, layers...), at)
	s.merged = len(layers) > 1
	r.chooseMain(s, "")
	r.scale(s, times(r.replicas, each), r.countAt)
	s.label(rbgPrefix+"group-name", r.name, rbgPrefix+"role-name", r.role)
}
