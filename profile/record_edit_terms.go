package profile

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hwfit/hwfit/internal/decode"
	"github.com/hwfit/hwfit/workload"
)

// A termsEdit ANDs the profile's required terms to those of a pod.
type termsEdit struct {
	Before    []any `json:"before,omitempty"`
	Inherited bool  `json:"inherited,omitempty"` // Before came from a runtime or template
	Created   int   `json:"created,omitempty"`
}

// requireTerms is [andTerms] on the object, whose unknown fields it keeps.
func requireTerms(obj map[string]any, at workload.Location, declared []term, r *rules) (*termsEdit, error) {
	if len(declared) > 0 && !slices.ContainsFunc(declared, func(t term) bool { return !implies(t, r.Required) }) {
		return nil, nil
	}
	if n := len(declared) * len(r.Required); n > maxTerms {
		return nil, refusal(OriginConflict, at.Path(obj), field.OmitValueType{}, "%s", tooManyTerms(n))
	}
	before, inherited := effectiveList(obj, at, declared)
	if len(before) != len(declared) {
		return nil, fmt.Errorf("the terms at %s are not those of the pod", at)
	}
	var after []any
	if len(before) == 0 {
		after = each(r.unstructuredTerms, clone)
	}
	for i, t := range before {
		if implies(declared[i], r.Required) {
			after = append(after, clone(t))
			continue
		}
		for _, part := range r.unstructuredTerms {
			after = append(after, join(t, part))
		}
	}
	created, err := put(obj, at, after)
	return &termsEdit{Before: before, Inherited: inherited, Created: created}, err
}

// join is [product] for unstructured terms.
func join(t, part any) map[string]any {
	out, _ := clone(t).(map[string]any)
	for name, value := range clone(part).(map[string]any) {
		list, _ := out[name].([]any)
		more, _ := value.([]any)
		out[name] = append(list, more...)
	}
	return out
}

func (e *termsEdit) undo(obj map[string]any, at workload.Location, ours []term) {
	if e == nil {
		return
	}
	var before []term
	list, now, ok := typedList[term](obj, at)
	readable := ok && decode.Value(e.Before, &before, nil) == nil
	if !readable || len(before)*len(ours) > maxTerms || len(now) > 2*maxTerms {
		return
	}
	if slices.EqualFunc(now, andTerms(before, ours), sameTerm) {
		list, _ = clone(e.Before).([]any)
		now = before
	} else {
		list, now = subtract(list, now, before, ours)
	}
	if e.Inherited && slices.EqualFunc(now, before, sameTerm) {
		list = nil
	}
	restoreList(obj, at, list, e.Created)
}

// subtract takes our requirements out of terms that the user has edited, and
// returns the rest in both forms. Where all the products of some term and ours
// are there, they become that term again. Any other is as the user wants it.
func subtract(list []any, now, before, ours []term) (rest []any, restTyped []term) {
	left, theirs := map[string]int{}, map[string]int{}
	for _, t := range before {
		theirs[keyOf(t)]++
	}
	keys := each(now, keyOf)
	for _, key := range keys {
		left[key]++
	}
	for i, t := range now {
		if left[keys[i]] == 0 {
			continue // it went with an earlier product
		}
		raw, _ := clone(list[i]).(map[string]any)
		taken := keys[i : i+1]
		j := slices.IndexFunc(ours, func(part term) bool { return includes(t, part) })
		if j >= 0 && theirs[keys[i]] == 0 {
			stem, stemRaw := *t.DeepCopy(), cloneMap(raw)
			stem.MatchExpressions = remove(stemRaw, "matchExpressions", stem.MatchExpressions, ours[j].MatchExpressions)
			stem.MatchFields = remove(stemRaw, "matchFields", stem.MatchFields, ours[j].MatchFields)
			productKey := func(part term) string { return keyOf(product(stem, part)) }
			if !slices.ContainsFunc(ours, func(part term) bool { return left[productKey(part)] == 0 }) {
				t, raw, taken = stem, stemRaw, each(ours, productKey)
			}
		}
		for _, key := range taken {
			left[key] = max(left[key]-1, 0)
		}
		if wasAllOurs := isEmpty(t) && !isEmpty(now[i]); !wasAllOurs {
			rest, restTyped = append(rest, raw), append(restTyped, t)
		}
	}
	return rest, restTyped
}

// keyOf is equal for terms with the same requirements, in any order.
func keyOf(t term) string {
	text := func(list []requirement) []string {
		return slices.Sorted(slices.Values(each(list, requirementKey)))
	}
	return fmt.Sprint(text(t.MatchExpressions), text(t.MatchFields))
}

func requirementKey(r requirement) string { return fmt.Sprintf("%q%q%q", r.Key, r.Operator, r.Values) }

// remove takes ours out of one list of a term, in both of its forms.
func remove(raw map[string]any, name string, typed, ours []requirement) []requirement {
	for _, r := range ours {
		list, _ := raw[name].([]any)
		if i := indexOf(typed, r); i >= 0 {
			typed, raw[name] = slices.Delete(typed, i, i+1), slices.Delete(list, i, i+1)
		}
		if len(typed) == 0 {
			delete(raw, name)
		}
	}
	return typed
}
