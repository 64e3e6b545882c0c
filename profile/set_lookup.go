package profile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hwfit/hwfit/internal/nilness"
	"github.com/hwfit/hwfit/internal/text"
)

// The annotations on a workload's own metadata. The first two are Open Data Hub's.
const (
	// NameAnnotation selects the profile. Empty or absent means none.
	NameAnnotation = "opendatahub.io/hardware-profile-name"
	// NamespaceAnnotation says where to look for it first.
	NamespaceAnnotation = "opendatahub.io/hardware-profile-namespace"
	// RecordAnnotation holds what was injected.
	RecordAnnotation = "hwfit.io/injected"
)

// Managed reports whether a workload with these annotations names a profile or
// has had one injected. If not, [Set.Apply] has nothing to do.
func Managed(annotations map[string]string) bool {
	return annotations[NameAnnotation] != "" || annotations[RecordAnnotation] != ""
}

// A reference is how a workload names its profile.
type reference struct {
	name  string
	named string // the namespace in the annotation
	own   string // the workload's namespace

	// typed marks a name given by a person for this call. It need not be
	// visible from the workload, as long as it is unambiguous.
	typed bool
}

// Lookup returns the profile that obj names, enabled or not, or nil and no
// error if it names none. It tries the namespace that obj's annotation names,
// else obj's own, then profiles without a namespace, then the platform's. An
// obj without any namespace also finds the only profile of that name.
//
// The error is [ErrNotFound] or an *[InvalidError].
func (s *Set) Lookup(obj metav1.Object) (*Profile, error) {
	if nilness.IsNil(obj) {
		return nil, errNilObject
	}
	annotations := obj.GetAnnotations()
	name, named := annotations[NameAnnotation], annotations[NamespaceAnnotation]
	return s.lookup(reference{name: name, named: named, own: obj.GetNamespace()})
}

func (s *Set) lookup(ref reference) (*Profile, error) {
	if ref.name == "" {
		return nil, nil
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	if e := s.find(ref); e.exists() {
		return e.profile, e.err
	}
	return nil, s.notFound(ref)
}

// searched returns the namespaces in which to look for ref, in order.
func (s *Set) searched(ref reference) []string {
	own := cmp.Or(ref.own, s.options.Namespace, metav1.NamespaceDefault)
	namespaces := []string{cmp.Or(ref.named, own)}
	if ref.typed {
		namespaces = append(namespaces, own)
	}
	namespaces = append(namespaces, "")
	if s.options.ProfileNamespaces == nil {
		return append(namespaces, "opendatahub", "redhat-ods-applications", metav1.NamespacePublic)
	}
	return append(namespaces, s.options.ProfileNamespaces...)
}

// find needs the lock held.
func (s *Set) find(ref reference) entry {
	byNamespace := s.byName[ref.name]
	for _, namespace := range s.searched(ref) {
		if v, ok := byNamespace[namespace]; ok {
			return v.current()
		}
	}
	if s.looksAnywhere(ref) && len(byNamespace) == 1 {
		for _, v := range byNamespace {
			return v.current()
		}
	}
	return entry{}
}

// looksAnywhere reports whether ref also finds the only profile of its name, in whichever namespace.
func (s *Set) looksAnywhere(ref reference) bool {
	return ref.typed || cmp.Or(ref.named, ref.own, s.options.Namespace) == ""
}

// notFound says where ref was looked for, and what there is instead. It needs the lock held.
func (s *Set) notFound(ref reference) error {
	var tried []string
	for _, namespace := range s.searched(ref) {
		if namespace != "" && !slices.Contains(tried, namespace) {
			tried = append(tried, namespace)
		}
	}
	err := fmt.Errorf("hardware profile %q %w in namespaces %s", ref.name, ErrNotFound, strings.Join(tried, ", "))
	if elsewhere := s.listed().namespaces[ref.name]; len(elsewhere) > 0 {
		advice := "name one in the annotation " + NamespaceAnnotation
		if ref.typed {
			advice = "choose one, as in " + qualified(elsewhere[0], ref.name)
		}
		return fmt.Errorf("%w; it exists in %s: %s", err, text.Choices(elsewhere), advice)
	}
	if available := s.selectable(ref); len(available) > 0 {
		return fmt.Errorf("%w; available: %s", err, text.ChoicesOf(available, (*Profile).Name))
	}
	return err
}

// exactly looks in one namespace alone.
func (s *Set) exactly(namespace, name string) (*Profile, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if e := s.byName[name][namespace].current(); e.exists() {
		return e.profile, e.err
	}
	return nil, fmt.Errorf("hardware profile %q %w in namespace %s", name, ErrNotFound, namespace)
}
