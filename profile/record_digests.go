package profile

import (
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"slices"
	"strings"
)

// The record of a need that was written for one cluster does not repeat the
// terms, which the pods hold. It has a line of digests for each term, one for each
// requirement. A requirement that no pod has any more need not be taken back.

// unknownPrefix starts the key of a requirement of which only the digest is known. No label's key can.
const unknownPrefix = "#"

// fieldsMark separates a term's expressions from its fields.
const fieldsMark = "|"

// requirementDigest is part of a stored format.
func requirementDigest(r requirement) string {
	if digest, ok := strings.CutPrefix(r.Key, unknownPrefix); ok {
		return digest
	}
	sum := sha256.Sum256([]byte(requirementKey(r)))
	return base64.RawURLEncoding.EncodeToString(sum[:6])
}

func termDigests(t term) string {
	line := strings.Join(each(t.MatchExpressions, requirementDigest), " ")
	if len(t.MatchFields) > 0 {
		line += fieldsMark + strings.Join(each(t.MatchFields, requirementDigest), " ")
	}
	return line
}

// findTerms sets the record's required terms from their digests and the pods of an object.
func (r *record) findTerms(obj map[string]any) error {
	if len(r.Profile.Digests) == 0 {
		return nil
	}
	known := map[string]requirement{}
	for pod := range r.backward {
		_, terms, _ := typedList[term](obj, requiredAt(pod.Spec))
		for _, t := range terms {
			for _, req := range slices.Concat(t.MatchExpressions, t.MatchFields) {
				known[requirementDigest(req)] = req
			}
		}
	}
	find := func(digest string) requirement {
		if req, ok := known[digest]; ok {
			return req
		}
		return requirement{Key: unknownPrefix + digest}
	}
	terms := packedTerms(each(r.Profile.Digests, func(line string) term {
		expressions, fields, _ := strings.Cut(line, fieldsMark)
		return term{
			MatchExpressions: each(strings.Fields(expressions), find),
			MatchFields:      each(strings.Fields(fields), find),
		}
	}))
	if len(terms) > maxTerms || terms.size() > maxTermsSize {
		return errors.New("it has too many terms")
	}
	r.Profile.Required = terms
	return nil
}

// isKnown reports whether the terms can be written into a pod.
func (terms packedTerms) isKnown() bool {
	isUnknown := func(r requirement) bool { return strings.HasPrefix(r.Key, unknownPrefix) }
	return !slices.ContainsFunc(terms, func(t term) bool {
		return slices.ContainsFunc(t.MatchExpressions, isUnknown) || slices.ContainsFunc(t.MatchFields, isUnknown)
	})
}
