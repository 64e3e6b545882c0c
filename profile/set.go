package profile

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/hwfit/hwfit/accel"
	"github.com/hwfit/hwfit/workload"
)

// Errors to match with [errors.Is].
var (
	ErrExists   = errors.New("already exists")
	ErrNotFound = errors.New("not found")
)

var errNilObject = errors.New("the object is nil")

// Options configure a [Set]. The zero value suits Open Data Hub, OpenShift AI and Alauda AI.
type Options struct {
	// Namespace holds the workloads that name none.
	Namespace string
	// ProfileNamespaces hold the profiles that the platform shares with everyone,
	// and are tried in order. Nil means opendatahub, redhat-ods-applications and kube-public.
	ProfileNamespaces []string
	// Builtins are added to [Builtins].
	Builtins []Builtin
	// Catalog resolves spec.accelerator. Nil means [accel.Default].
	Catalog *accel.Catalog
	// Workloads knows the kinds of workload, and the runtimes and templates
	// that they inherit from. Nil means the stock kinds and no runtimes.
	Workloads *workload.Reader
}

// Set holds profiles by namespace and name, and applies them. It is safe for
// concurrent use, and keeps no pointer into the objects given to it. The zero
// value is an empty set with the zero [Options].
type Set struct {
	options Options

	mu       sync.RWMutex
	byName   map[string]map[string]versions // then by namespace
	claims   claimSources
	dialects []string // of the cluster; replaced, never changed

	listing atomic.Pointer[listing] // nil until it is asked for, and after a change
}

// versions are the documents of one namespace and name. An informer reports
// each format on its own, so deleting one must leave the others.
type versions [formatCount]entry

// An entry is a profile, or the reason why its document is invalid.
type entry struct {
	profile *Profile
	err     error
}

// current returns the entry that counts, which is zero if there is none.
func (v versions) current() entry { return cmp.Or(v[:]...) }

func (e entry) exists() bool { return e.profile != nil || e.err != nil }

// NewSet returns an empty set.
func NewSet(options Options) *Set {
	options.ProfileNamespaces = slices.Clone(options.ProfileNamespaces)
	options.Builtins = slices.Clone(options.Builtins)
	return &Set{options: options}
}

// Clone returns an independent copy of s that reads workloads with the given reader.
func (s *Set) Clone(workloads *workload.Reader) *Set {
	s.mu.Lock()
	defer s.mu.Unlock()
	clone := &Set{options: s.options, byName: maps.Clone(s.byName), claims: s.claims.fork(), dialects: s.dialects}
	clone.options.Workloads = workloads
	for name, byNamespace := range s.byName {
		clone.byName[name] = maps.Clone(byNamespace)
	}
	return clone
}

// Load is the function [Load] with the options of s, which it leaves unchanged.
func (s *Set) Load(obj runtime.Object) (*Profile, error) {
	_, e := s.load(obj)
	return e.profile, e.err
}

// load returns a nil source if obj is no profile at all.
func (s *Set) load(obj runtime.Object) (*source, entry) {
	src, err := read(obj)
	if err != nil {
		return nil, entry{err: err}
	}
	p, err := src.load(platform{slices.Concat(s.options.Builtins, Builtins()), s.options.Catalog})
	return src, entry{p, err}
}

// Set adds or replaces a profile, as an informer reports it. An invalid one
// gives an *[InvalidError] and still takes its place: workloads that name it
// are refused for that reason, rather than given an older or another profile.
//
// It also takes ResourceClaims, ResourceClaimTemplates and DeviceClasses of
// resource.k8s.io/v1, by which claimed accelerators count against a profile's maximum.
func (s *Set) Set(obj runtime.Object) error {
	if ref, ok := s.claimRefOf(obj); ok {
		return s.putClaimSource(ref, obj)
	}
	src, e := s.load(obj)
	if src != nil && src.Name != "" {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.put(src, e)
	}
	return e.err
}

// Create adds a valid profile. It gives [ErrExists] if the name is taken in that namespace.
func (s *Set) Create(obj runtime.Object) error { return s.write(obj, false, ErrExists) }

// Update replaces a profile with a valid one. It gives [ErrNotFound] if there is none to replace.
func (s *Set) Update(obj runtime.Object) error { return s.write(obj, true, ErrNotFound) }

func (s *Set) write(obj runtime.Object, mustExist bool, otherwise error) error {
	src, e := s.load(obj)
	if e.err != nil {
		return e.err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byName[src.Name][src.Namespace].current().exists() != mustExist {
		return fmt.Errorf("hardware profile %q %w", e.profile, otherwise)
	}
	delete(s.byName[src.Name], src.Namespace) // in whichever format it was
	s.put(src, e)
	return nil
}

// Delete removes the object of obj's kind, namespace and name, if there is one.
func (s *Set) Delete(obj runtime.Object) error {
	if ref, ok := s.claimRefOf(obj); ok {
		return s.putClaimSource(ref, nil)
	}
	src, err := read(obj)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.put(src, entry{})
	return nil
}

// put stores e, or removes what is stored if e is zero.
func (s *Set) put(src *source, e entry) {
	s.listing.Store(nil)
	if s.byName == nil {
		s.byName = map[string]map[string]versions{}
	}
	if s.byName[src.Name] == nil {
		s.byName[src.Name] = map[string]versions{}
	}
	byNamespace := s.byName[src.Name]
	v := byNamespace[src.Namespace]
	v[src.format] = e
	byNamespace[src.Namespace] = v
	if !v.current().exists() {
		delete(byNamespace, src.Namespace)
	}
	if len(byNamespace) == 0 {
		delete(s.byName, src.Name)
	}
}

// Get returns the valid profile of exactly this namespace and name, enabled or not.
func (s *Set) Get(namespace, name string) (*Profile, bool) {
	p, _ := s.exactly(namespace, name)
	return p, p != nil
}

// Len returns the number of profiles, disabled and invalid ones included.
func (s *Set) Len() int {
	s.mu.RLock()
	defer s.mu.RUnlock()
	n := 0
	for _, byNamespace := range s.byName {
		n += len(byNamespace)
	}
	return n
}

// All returns the valid profiles, enabled or not, by name and then namespace.
func (s *Set) All() []*Profile {
	s.mu.RLock()
	defer s.mu.RUnlock()
	var all []*Profile
	for _, byNamespace := range s.byName {
		for _, v := range byNamespace {
			if p := v.current().profile; p != nil {
				all = append(all, p)
			}
		}
	}
	return sorted(all)
}

// List returns the profiles that a new workload in namespace can select by
// name alone, sorted by name: the enabled ones of that namespace and the platform.
func (s *Set) List(namespace string) []*Profile {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.Clone(s.selectable(reference{own: namespace}))
}

func sorted(list []*Profile) []*Profile {
	slices.SortFunc(list, func(a, b *Profile) int {
		return cmp.Or(cmp.Compare(a.Name(), b.Name()), cmp.Compare(a.Namespace(), b.Namespace()))
	})
	return list
}
