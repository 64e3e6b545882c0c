package profile

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hwfit/hwfit/internal/quantity"
	"github.com/hwfit/hwfit/internal/resources"
)

// Range returns the bounds of id in words: "1 to 8", "at least 2Gi" or "exactly 1".
func (id Identifier) Range() string {
	if id.MaxCount == nil {
		return "at least " + id.MinCount.String()
	}
	if most := *id.MaxCount; milli(most) != milli(id.MinCount) {
		return id.MinCount.String() + " to " + most.String()
	}
	return "exactly " + id.MinCount.String()
}

// exceeds reports whether an amount, in thousandths, is above the maximum.
func (id Identifier) exceeds(n int64) bool { return id.MaxCount != nil && n > milli(*id.MaxCount) }

func milli(q resource.Quantity) int64 { return quantity.Saturated(q) }

// isExact reports whether Kubernetes wants the request for a resource to equal its limit.
func isExact(name corev1.ResourceName) bool {
	return resources.IsExtended(name) || resources.IsHugePages(name)
}

// Check returns p's objections to the requests and limits of a main container,
// whose own path is path. What is unset raises none, since injection fills it,
// so a form can call Check as the user types. Path may be nil. A nil p stands
// for no profile, and has no objections.
func (p *Profile) Check(r corev1.ResourceRequirements, path *field.Path) field.ErrorList {
	if p == nil {
		return nil
	}
	return p.check(&r, true, func(side string, name corev1.ResourceName) *field.Path {
		return path.Child(side).Key(string(name))
	})
}

// A locator gives the path of a request or limit. It is called only for errors.
type locator func(side string, name corev1.ResourceName) *field.Path

const (
	requests = "requests"
	limits   = "limits"
)

// check holds the main container to the whole range, and any other holder of
// resources to the maximum.
func (p *Profile) check(r *corev1.ResourceRequirements, isMain bool, at locator) field.ErrorList {
	var errs field.ErrorList
	for _, id := range p.doc.Spec.Identifiers {
		name, before := id.Identifier, len(errs)
		request, hasRequest := r.Requests[name]
		limit, hasLimit := r.Limits[name]
		if hasRequest {
			errs = append(errs, p.checkAmount(id, request, isMain, requests, at)...)
		}
		if hasLimit {
			errs = append(errs, p.checkAmount(id, limit, isMain, limits, at)...)
		}
		if !hasRequest || !hasLimit || len(errs) > before {
			continue
		}
		must := "equal"
		if !isExact(name) {
			must = "be at most"
		}
		if milli(request) > milli(limit) || isExact(name) && milli(request) < milli(limit) {
			errs = append(errs, refusal(OriginMalformed, at(requests, name), request.String(),
				"must %s the limit, %s", must, limit.String()))
		}
	}
	return slices.Concat(errs, p.checkUnlisted(r.Requests, requests, at), p.checkUnlisted(r.Limits, limits, at))
}

func (p *Profile) checkAmount(id Identifier, q resource.Quantity, main bool, side string, at locator) field.ErrorList {
	one := func(origin string, value any, format string, args ...any) field.ErrorList {
		return field.ErrorList{refusal(origin, at(side, id.Identifier), value, format, args...)}
	}
	switch n, err := quantity.Milli(q); {
	case err != nil:
		return one(OriginBounds, field.OmitValueType{}, "%v; profile %s allows %s", err, p, id.Range())
	case id.exceeds(n):
		return one(OriginBounds, q.String(), "is above the maximum: profile %s allows %s", p, id.Range())
	case n < milli(id.MinCount) && main:
		return one(OriginBounds, q.String(), "is below the minimum: profile %s allows %s", p, id.Range())
	case n%1000 != 0 && resources.IsExtended(id.Identifier):
		return one(OriginMalformed, q.String(), "must be a whole number")
	}
	return nil
}

// checkUnlisted refuses an accelerator other than p's, where p has any.
func (p *Profile) checkUnlisted(list corev1.ResourceList, side string, at locator) field.ErrorList {
	if len(p.accelerators) == 0 {
		return nil
	}
	var errs field.ErrorList
	for _, name := range slices.Sorted(maps.Keys(list)) {
		_, listed := p.rules.Defaults[name]
		if !listed && milli(list[name]) != 0 && p.platform.typeOf(name, "") == Accelerator {
			errs = append(errs, refusal(OriginBounds, at(side, name), field.OmitValueType{},
				"profile %s allows no accelerator but %s", p, strings.Join(p.accelerators, " and ")))
		}
	}
	return errs
}

func refusal(origin string, path *field.Path, value any, format string, args ...any) *field.Error {
	return field.Invalid(path, value, fmt.Sprintf(format, args...)).WithOrigin(origin)
}
