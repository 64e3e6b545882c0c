package profile

import (
	"crypto/sha256"
	"encoding/base64"
	"slices"
	"strings"
)

// A rollback, or a file that was rendered earlier, brings back the values of an
// older version of the profile, with the record of them. To tell that record
// from a forged one, a workload keeps a digest of each version that it has had.
const (
	// historyAnnotation holds the digests, the latest first, between commas. It is
	// not in the record, which must stay as a rendered file has it.
	historyAnnotation = "hwfit.io/earlier-versions"
	maxHistory        = 32
)

// digest identifies a version of a profile.
func (r *rules) digest() string {
	r.compile()
	sum := sha256.Sum256([]byte(r.ending))
	return base64.RawURLEncoding.EncodeToString(sum[:12])
}

// history returns the digests of the versions that the stored object had before its present one.
func (u *update) history() []string {
	text, _ := u.old.annotations()[historyAnnotation].(string)
	return strings.FieldsFunc(text, isComma)
}

// remember gives the result of an update its history. That ends with the profile.
func (u *update) remember(r Result) Result {
	if r.Object == nil {
		return r
	}
	result := &object{Unstructured: r.Object}
	var history []string
	sameProfile := u.rec != nil && (r.Profile == nil || u.rec.isOf(r.Profile))
	if sameProfile && result.annotations()[RecordAnnotation] != nil {
		history = u.history()
		if r.Profile != nil && !r.Profile.made(u.rec.text) {
			replaced := u.rec.Profile.digest()
			history = slices.DeleteFunc(history, func(d string) bool { return d == replaced })
			history = slices.Insert(history, 0, replaced)
		}
	}
	history = history[:min(len(history), maxHistory)]
	_ = result.annotate(historyAnnotation, strings.Join(history, ",")) // there was a place for the record
	return r
}

// unrender takes back what the new object's own record lists, if that is of a
// version that the workload has had, which is not p, and is true.
func (u *update) unrender(p *Profile) {
	if u.rec == nil || u.obj.record == "" || u.obj.record == u.old.record || p.made(u.obj.record) {
		return
	}
	rec, err := u.obj.readRecord()
	if err != nil {
		return
	}
	digest := rec.Profile.digest()
	hasHad := digest == u.rec.Profile.digest() || slices.Contains(u.history(), digest)
	if !hasHad {
		return
	}
	if bare := u.set.bare(u.obj, rec); bare != nil {
		bare.record = u.old.record // only the stored one is left to take back
		u.obj = bare
	}
}
