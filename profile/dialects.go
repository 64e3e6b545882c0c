package profile

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/hwfit/hwfit/accel"
	"github.com/hwfit/hwfit/internal/decode"
)

// One version of a profile with a need has several spellings: in every label dialect or
// in those of a cluster, and by today's catalog or an earlier one. A workload keeps
// the one that it has, since another would restart its pods and change nothing else.

// SetDialects says in which label dialects the cluster's nodes name their hardware, as
// [accel.Catalog.DialectsOf] gives them. From then on a need is written in those
// alone, unless it lists its own or none of them can name its hardware. With none, it is written in all.
//
// A workload that has the current version of its profile keeps the dialects that
// it has, as long as they include these.
func (s *Set) SetDialects(dialects ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.dialects = slices.Clone(dialects)
}

// Reapply is [Set.Apply] for the manifest of a workload that runs, of which only a pod is at hand.
// If the pod has the profile's need in other label dialects than the cluster's, the result has
// it in those, as [Set.Admit] would leave it. Running may be nil.
func (s *Set) Reapply(obj runtime.Object, running *corev1.PodSpec) Result {
	o, errs := s.open(obj)
	if len(errs) > 0 {
		return Result{Errors: errs}
	}
	if running != nil {
		o.running = requiredTerms(running)
	}
	return s.apply(o)
}

// rulesFor returns what p injects into a workload that has a record, or the terms of a running pod, or neither.
func (s *Set) rulesFor(p *Profile, rec *record, running []term) *rules {
	s.mu.RLock()
	now := p.in(s.dialects)
	s.mu.RUnlock()
	if rec == nil {
		return cmp.Or(p.spellingIn(running), now)
	}
	had := p.spellingOf(rec.text)
	isNew := func(dialect string) bool { return !slices.Contains(had.Dialects, dialect) }
	if had == nil || had.Dialects != nil && slices.ContainsFunc(now.Dialects, isNew) {
		return now
	}
	return had
}

// spellings make the other spellings of a profile's rules.
type spellings struct {
	own     []term          // the profile's own terms, to which those of the need are ANDed
	ofNeed  func() []term   // in each dialect that a cluster may show; none if the need lists its own
	earlier func() []*rules // by earlier catalogs
	last    atomic.Pointer[narrowed]
}

type narrowed struct {
	dialects []string
	rules    *rules
}

// newSpellings works nothing out yet. The rules are complete by the time that it does.
func newSpellings(catalog *accel.Catalog, need accel.Need, own []term, r *rules) *spellings {
	ofNeed := func() []term {
		if len(need.Dialects) > 0 {
			return nil
		}
		open := need
		open.Dialects = catalog.Dialects()
		selection, _ := catalog.Select(open, nil) // it is valid in fewer dialects
		return selection.Terms
	}
	earlier := func() (all []*rules) {
		for _, c := range catalog.Earlier() {
			if selection, errs := c.Select(need, nil); len(errs) == 0 {
				then := *r
				then.Required = andTerms(own, selection.Terms)
				then.compile()
				all = append(all, &then)
			}
		}
		return all
	}
	return &spellings{own: own, ofNeed: sync.OnceValue(ofNeed), earlier: sync.OnceValue(earlier)}
}

// in returns p's rules with its need written in some dialects, or in all where that cannot be done.
func (p *Profile) in(dialects []string) *rules {
	if p.spellings == nil || len(dialects) == 0 {
		return p.rules
	}
	last, catalog := p.spellings.last.Load(), p.platform.catalog
	if last != nil && (slices.Equal(last.dialects, dialects) || slices.Equal(last.rules.Dialects, dialects)) {
		return last.rules
	}
	r := p.rules
	if terms := catalog.Narrow(p.spellings.ofNeed(), dialects); len(terms) > 0 {
		r = new(*p.rules)
		r.Required = andTerms(p.spellings.own, terms)
		r.Need, r.Dialects = p.doc.Spec.Accelerator, catalog.DialectsIn(terms)
		r.compile()
	}
	p.spellings.last.Store(&narrowed{dialects, r})
	return r
}

// made reports whether the text of a record names this very version of p, in any spelling. P may be nil.
func (p *Profile) made(record string) bool { return p != nil && p.spellingOf(record) != nil }

// spellingOf returns the spelling of p's rules that the text of a record names, or nil.
func (p *Profile) spellingOf(record string) *rules {
	isNamed := func(r *rules) bool { return strings.HasSuffix(record, r.ending) }
	if isNamed(p.rules) {
		return p.rules
	}
	if p.spellings == nil || record == "" || len(record) > maxRecordSize {
		return nil
	}
	var claimed struct {
		Profile struct {
			Dialects []string `json:"dialects"`
		} `json:"profile"`
	}
	_ = decode.JSON([]byte(record), &claimed) // one that cannot be read names none
	return p.firstSpelling(claimed.Profile.Dialects, isNamed)
}

// spellingIn returns the spelling of p's rules that the required terms of a pod come from, or nil.
func (p *Profile) spellingIn(terms []term) *rules {
	if p.spellings == nil || len(terms) == 0 {
		return nil
	}
	dialects := p.platform.catalog.DialectsIn(terms)
	return p.firstSpelling(dialects, func(r *rules) bool { return areProducts(terms, r.Required) })
}

// firstSpelling tries p's rules in all dialects, then in some, and then by earlier catalogs.
func (p *Profile) firstSpelling(dialects []string, matches func(*rules) bool) *rules {
	if matches(p.rules) {
		return p.rules
	}
	if r := p.in(dialects); matches(r) {
		return r
	}
	earlier := p.spellings.earlier()
	if i := slices.IndexFunc(earlier, matches); i >= 0 {
		return earlier[i]
	}
	return nil
}
