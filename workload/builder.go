package workload

import (
	"cmp"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hwfit/hwfit/internal/decode"
)

const queueLabel = "kueue.x-k8s.io/queue-name"

var (
	specAt        = At("spec")
	templateAt    = specAt.Child("template")
	replicasAt    = specAt.Child("replicas")
	annotationsAt = At("metadata", "annotations")
)

// A builder holds the state of one call of Read.
type builder struct {
	Workload
	reader    *Reader
	namespace string
	name      string         // the object's, or one that generateName could give
	object    map[string]any // nil if the object was read in typed form
	complete  bool           // whether the kind's Go type has every field
	wrapped   bool           // whether the object is written inside another
	sets      []*PodSet
	errs      field.ErrorList
}

func (b *builder) begin(meta *metav1.ObjectMeta) {
	b.Meta = *meta
	b.namespace = cmp.Or(meta.Namespace, b.namespace)
	b.Meta.Namespace = b.namespace
	b.name = meta.Name
	if b.name == "" {
		b.name = meta.GenerateName + "xxxxx"
	}
}

func (b *builder) finish() (*Workload, error) {
	b.Queue = cmp.Or(b.Meta.Labels[queueLabel], b.Queue)
	if len(b.sets) > 1 || len(b.sets) != len(b.PodSets) {
		b.PodSets = make([]PodSet, len(b.sets))
	}
	all := make([]int, len(b.sets))
	taken := make(map[string]bool, len(b.sets))
	for i, s := range b.sets {
		for s.Name == "" || taken[s.Name] {
			s.Name = cmp.Or(s.Name, "pods") + "-" + strconv.Itoa(i)
		}
		taken[s.Name] = true
		b.Queue = cmp.Or(b.Queue, s.Template.Labels[queueLabel])
		b.PodSets[i] = *s
		all[i] = i
	}
	b.sets = nil // or the workload would keep both copies alive
	if b.Stages == nil {
		b.Stages = [][]int{all}
	}
	if b.Meta.Name == "" { // every creation makes a new workload
		b.Selector, b.owns = nil, nil
	}
	if len(b.errs) > 0 {
		return &b.Workload, &InvalidError{b.errs}
	}
	return &b.Workload, nil
}

func (b *builder) path(at Location) *field.Path { return at.Path(b.object) }

// decode reads a part of the object, and records what is wrong with it.
func (b *builder) decode(at Location, into any) {
	value, _ := at.Get(b.object)
	isMistake := func(in reflect.Type, name string) bool {
		isComplete := b.complete || strings.HasPrefix(in.PkgPath(), "k8s.io/")
		return isComplete || isPodField(name) || decode.HasFieldLike(in, name)
	}
	unknown, errs := decode.Filtered(value, into, b.path(at), isMistake)
	b.errs = append(b.errs, errs...)
	for _, u := range unknown {
		b.UnknownFields = append(b.UnknownFields, UnknownField(u))
	}
}

// isPodField reports whether a name, in any case or number, is that of a field
// that decides where a pod runs. Our types for custom kinds list every place
// where the kind has one, so anywhere else it is a mistake.
func isPodField(name string) bool {
	name = strings.TrimSuffix(name, "s")
	return slices.ContainsFunc([]string{
		"affinity", "container", "limit", "nodeAffinity", "nodeSelector", "priorityClassName",
		"request", "resource", "runtimeClassName", "toleration", "topologySpreadConstraint",
	}, func(known string) bool { return strings.EqualFold(name, known) })
}

func (b *builder) refuse(err *field.Error) { b.Refusals = append(b.Refusals, err) }

func (b *builder) caveat(at Location, reason string) {
	b.Caveats = append(b.Caveats, Caveat{Path: b.path(at), Reason: reason})
}

// count returns a count that may be unset, and records a negative one.
func (b *builder) count(n *int32, unset int, at Location, fields ...string) int {
	if n == nil {
		return unset
	}
	if *n < 0 {
		b.errs = append(b.errs, field.Invalid(b.path(at.Child(fields...)), *n, "must not be negative"))
		return 0
	}
	return int(*n)
}

// refuseZero refuses a count that is written as 0.
func (b *builder) refuseZero(n *int32, at Location, fields ...string) {
	if n != nil && *n == 0 {
		b.refuse(field.Invalid(b.path(at.Child(fields...)), 0, "must be at least 1"))
	}
}

func saturate(count int64) int { return int(min(count, math.MaxInt32)) }

func times(a, b int) int { return saturate(int64(a) * int64(b)) }

// addTemplate adds the set whose pod template is written at the location.
func (b *builder) addTemplate(name string, t *corev1.PodTemplateSpec, at Location) *PodSet {
	s := b.add(name, &t.Spec, at.Child("spec"))
	s.metadata = at.Child("metadata")
	meta := t.ObjectMeta
	meta.Namespace, meta.Labels = b.namespace, s.Template.Labels
	s.Template.ObjectMeta = meta
	s.labelAll(t.Labels)
	return s
}

// add adds the set whose pod spec is written at the location. The caller goes
// on to choose its main container.
func (b *builder) add(name string, spec *corev1.PodSpec, at Location) *PodSet {
	// Sets are large and most workloads have one, so this is the final list unless another follows.
	b.PodSets = []PodSet{{Name: name, Declared: spec, Main: -1, Spec: at, object: b.object}}
	s := &b.PodSets[0]
	s.Template.Namespace, s.Template.Labels = b.namespace, map[string]string{}
	s.Template.Spec = *spec
	b.sets = append(b.sets, s)
	return s
}

// scale sets the number of pods, and the field that it comes from.
func (b *builder) scale(s *PodSet, count int, at Location) {
	s.Count, s.CountPath = count, b.path(at)
}

// groupLast says that the set last added is some groups of a size, if that is several pods.
func (b *builder) groupLast(replicas, size int, label string) {
	if size > 1 {
		b.Groups = append(b.Groups, Group{Replicas: replicas, Members: []Member{{len(b.sets) - 1, size}}, Label: label})
	}
}

// groupLastTwo says that the two sets last added are some groups, each of one leader and its workers.
func (b *builder) groupLastTwo(replicas, workers int) {
	last := len(b.sets) - 1
	b.Groups = append(b.Groups, Group{Replicas: replicas, Members: []Member{{last - 1, 1}, {last, workers}}})
}

// servingHelpers are words in the names of the roles that stand before a model.
var servingHelpers = []string{"router", "routing", "proxy", "gateway", "frontend", "planner", "scheduler"}

// markHelpers makes some sets auxiliary, unless they ask for a device or there is no other set.
func (b *builder) markHelpers(sets ...*PodSet) {
	for _, s := range sets {
		s.Auxiliary = s.Auxiliary || len(b.sets) > 1 && !s.asksForDevice()
	}
}

// hasWord reports whether one of the words is among those that hyphens join in a name.
func hasWord(name string, words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains("-"+name+"-", "-"+word+"-") })
}

// allowTopFields says that the kind has some fields next to its spec.
func (b *builder) allowTopFields(names ...string) {
	b.UnknownFields = slices.DeleteFunc(b.UnknownFields, func(u UnknownField) bool {
		return slices.Contains(names, u.Path.String())
	})
}

// addUnknown adds a set whose pod is made elsewhere, as the field at the location says.
func (b *builder) addUnknown(name string, at Location, reason string) *PodSet {
	s := b.add(name, &corev1.PodSpec{Containers: []corev1.Container{{Name: "main"}}}, at)
	s.Count = 1
	s.setMain(0)
	s.madeElsewhere(at, reason)
	s.Template.Spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}} // it may have any
	return s
}
