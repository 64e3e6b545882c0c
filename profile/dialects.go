package profile

import (
	"slices"
	"strings"
	"sync/atomic"

	"github.com/hwfit/hwfit/internal/decode"
)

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

// rulesFor returns what p injects into a workload that has a record, or none.
func (s *Set) rulesFor(p *Profile, rec *record) *rules {
	s.mu.RLock()
	dialects := s.dialects
	s.mu.RUnlock()
	now := p.in(dialects)
	if rec == nil || !p.made(rec.text) {
		return now
	}
	had := p.in(rec.Profile.Dialects)
	isNew := func(dialect string) bool { return !slices.Contains(had.Dialects, dialect) }
	if had.Dialects != nil && slices.ContainsFunc(now.Dialects, isNew) {
		return now
	}
	return had
}

// A narrowing makes the rules of a profile for the dialects of a cluster.
type narrowing struct {
	own, ofNeed []term // the terms that are ANDed
	last        atomic.Pointer[narrowed]
}

type narrowed struct {
	dialects []string
	rules    *rules
}

// in returns p's rules with its need written in some dialects, or in all where that cannot be done.
func (p *Profile) in(dialects []string) *rules {
	n := p.narrowing
	if n == nil || len(dialects) == 0 {
		return p.rules
	}
	last := n.last.Load()
	if last != nil && (slices.Equal(last.dialects, dialects) || slices.Equal(last.rules.Dialects, dialects)) {
		return last.rules
	}
	r := p.rules
	if terms := p.platform.catalog.Narrow(n.ofNeed, dialects); len(terms) > 0 {
		r = new(*p.rules)
		r.Required = andTerms(n.own, terms)
		r.Need, r.Dialects = p.doc.Spec.Accelerator, p.platform.catalog.DialectsIn(terms)
		r.compile()
	}
	n.last.Store(&narrowed{dialects, r})
	return r
}

// made reports whether the text of a record names this very version of p, in whichever dialects. P may be nil.
func (p *Profile) made(record string) bool {
	if p == nil {
		return false
	}
	if strings.HasSuffix(record, p.rules.ending) {
		return true
	}
	var claimed struct {
		Profile struct {
			Dialects []string `json:"dialects"`
		} `json:"profile"`
	}
	mayBeNarrowed := p.narrowing != nil && len(record) <= maxRecordSize
	return mayBeNarrowed && decode.JSON([]byte(record), &claimed) == nil &&
		strings.HasSuffix(record, p.in(claimed.Profile.Dialects).ending)
}
