package admission

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hwfit/hwfit/internal/labelsyntax"
	"github.com/hwfit/hwfit/internal/quantity"
	"github.com/hwfit/hwfit/internal/resources"
	"github.com/hwfit/hwfit/internal/text"
)

// show spells thousandths of a resource as people write them.
func show(name corev1.ResourceName, milli int64) string {
	q := resources.Quantity(name, milli)
	return q.String()
}

func (v *validator) resources(spec *corev1.PodSpec) {
	before := len(v.errs)
	for c, at := range allContainers(spec) {
		v.requirements(&c.Resources, at.Child("resources"))
	}
	for name, q := range spec.Overhead {
		v.amount(name, q, specPath.Child("overhead").Key(string(name)))
	}
	if spec.Resources != nil && len(v.errs) == before { // totals mean nothing otherwise
		v.podLevel(spec)
	}
}

func (v *validator) requirements(r *corev1.ResourceRequirements, at *field.Path) {
	var hugePages, compute bool
	note := func(name corev1.ResourceName) {
		hugePages = hugePages || resources.IsHugePages(name)
		compute = compute || name == corev1.ResourceCPU || name == corev1.ResourceMemory
	}
	limitsAt, requestsAt := at.Child("limits"), at.Child("requests")
	before := len(v.errs)
	for name, q := range r.Limits {
		note(name)
		v.amount(name, q, limitsAt.Key(string(name)))
	}
	limitsValid := len(v.errs) == before

	for name, q := range r.Requests {
		note(name)
		requestAt := requestsAt.Key(string(name))
		limitQ, limited := r.Limits[name]
		if limited && !limitsValid && !new(validator).amount(name, limitQ, at) {
			continue // one error is enough for one resource
		}
		if !v.amount(name, q, requestAt) {
			continue
		}
		request, _ := quantity.Milli(q)
		limit, _ := quantity.Milli(limitQ)
		if limited && request == limit {
			continue
		}
		switch exact := resources.IsExtended(name) || resources.IsHugePages(name); {
		case exact && !limited:
			detail := fmt.Sprintf("%s is requested, so it needs a limit, equal to the request of %s",
				name, show(name, request))
			v.add(field.Required(limitsAt.Key(string(name)), detail).WithOrigin(OriginUnequal))
		case exact:
			detail := fmt.Sprintf("must equal the limit of %s, as %s cannot be overcommitted", show(name, limit), name)
			v.add(field.Invalid(requestAt, quantity.Describe(q), detail).WithOrigin(OriginUnequal))
		case limited && request > limit:
			detail := "must be at most the limit of " + quantity.Describe(limitQ)
			v.add(field.Invalid(requestAt, quantity.Describe(q), detail).WithOrigin(OriginAboveLimit))
		}
	}
	if hugePages && !compute {
		const detail = "huge pages need a request or limit for cpu or memory beside them"
		v.add(field.Forbidden(at, detail).WithOrigin(OriginQuantity))
	}
}

// amount checks one entry of a container's list, and reports whether it is valid.
func (v *validator) amount(name corev1.ResourceName, q resource.Quantity, at *field.Path) bool {
	refuse := func(origin, value, detail string) bool {
		v.add(field.Invalid(at, value, detail).WithOrigin(origin))
		return false
	}
	extended := resources.IsExtended(name)
	switch s := string(name); {
	case extended, name == corev1.ResourceCPU, name == corev1.ResourceMemory, name == corev1.ResourceEphemeralStorage:
	case !labelsyntax.IsKey(s):
		return refuse(OriginResourceName, s, keyRule)
	case resources.IsHugePages(name), strings.Contains(s, corev1.ResourceDefaultNamespacePrefix):
	case strings.Contains(s, "/"):
		return refuse(OriginResourceName, s, `must not start with "requests.", as in a quota, or be too long for one`)
	default:
		return refuse(OriginResourceName, s, "must be cpu, memory, ephemeral-storage, hugepages-<size>, "+
			"or a name with its vendor's domain, such as nvidia.com/gpu")
	}

	milli, err := quantity.Milli(q)
	switch {
	case err != nil:
		return refuse(OriginQuantity, quantity.Describe(q), err.Error())
	case extended && milli%1000 != 0:
		detail := fmt.Sprintf("must be a whole number, as %s cannot be divided", name)
		return refuse(OriginFractional, quantity.Describe(q), detail)
	case resources.IsHugePages(name):
		size, _ := quantity.Parse(strings.TrimPrefix(string(name), corev1.ResourceHugePagesPrefix))
		page, _ := quantity.Milli(size)
		if page == 0 || page%1000 != 0 {
			return refuse(OriginResourceName, string(name), "must end in a page size, as hugepages-2Mi does")
		}
		if bytes, _ := quantity.Units(q); bytes%(page/1000) != 0 {
			detail := "must be a whole number of pages of " + size.String() + pagesMeant(name, bytes, page/1000)
			return refuse(OriginQuantity, quantity.Describe(q), detail)
		}
	}
	return true
}

// pagesMeant guesses what was meant by some bytes that are not whole pages.
func pagesMeant(name corev1.ResourceName, bytes, page int64) string {
	amount := func(n, unit int64) string { return show(name, quantity.Mul(quantity.Mul(n, unit), 1000)) }
	if bytes > page {
		return "; the next such amount is " + amount(bytes/page+1, page)
	}
	asPages := fmt.Sprintf("%s for %s", amount(bytes, page), text.Count(int(bytes), "page"))
	const mebibyte = 1 << 20
	switch {
	case bytes >= mebibyte:
		return "; the least is " + amount(1, page)
	case bytes*mebibyte%page == 0 && page != mebibyte:
		return fmt.Sprintf("; a bare number is bytes, so write %dMi if that was meant, or %s", bytes, asPages)
	}
	return "; a bare number is bytes, so write " + asPages
}

// podLevel checks spec.resources of a pod whose containers are valid.
func (v *validator) podLevel(spec *corev1.PodSpec) {
	v.origin = OriginPodResources
	at, before := specPath.Child("resources"), len(v.errs)
	if spec.OS != nil && spec.OS.Name == corev1.Windows {
		v.add(field.Forbidden(at, "a Windows pod cannot have pod-level resources"))
	}
	if spec.Resources.Claims != nil {
		v.add(field.Forbidden(at.Child("claims"), "claims belong to containers"))
	}
	v.podLevelAmounts(spec.Resources.Requests, at.Child("requests"))
	v.podLevelAmounts(spec.Resources.Limits, at.Child("limits"))
	if len(v.errs) == before {
		v.podLevelTotals(spec, at)
	}
}

func (v *validator) podLevelAmounts(list corev1.ResourceList, at *field.Path) {
	for name, q := range list {
		if resources.IsPodLevel(name) {
			v.amount(name, q, at.Key(string(name)))
		} else {
			v.invalid(at.Key(string(name)), string(name),
				"only cpu, memory and huge pages can be set for the whole pod; set this on a container")
		}
	}
}

// podLevelTotals checks that the amounts of spec.resources, each of them valid, cover the containers'.
func (v *validator) podLevelTotals(spec *corev1.PodSpec, at *field.Path) {
	pod, before := podLevelDefaults(spec), len(v.errs)
	for _, total := range containerTotals(spec).requests {
		q, written := spec.Resources.Requests[total.Name]
		side := "requests"
		if !written { // the request defaults to the total, or to the limit
			q, written = spec.Resources.Limits[total.Name]
			side = "limits"
		}
		if own, _ := quantity.Milli(q); written && own < total.Milli {
			v.invalid(at.Child(side).Key(string(total.Name)), quantity.Describe(q),
				"must be at least the "+show(total.Name, total.Milli)+" that the containers request in all")
		}
	}
	if len(v.errs) == before {
		v.requirements(pod, at)
	}
	for i := range spec.Containers {
		for name, q := range spec.Containers[i].Resources.Limits {
			own, _ := quantity.Milli(q)
			if limit, limited := milliOf(pod.Limits, name); limited && own > limit {
				at := containersPath.Index(i).Child("resources", "limits").Key(string(name))
				v.invalid(at, quantity.Describe(q), "must be at most the pod's limit of "+show(name, limit))
			}
		}
	}
}

// milliOf returns an amount that is known to be in range.
func milliOf(list corev1.ResourceList, name corev1.ResourceName) (int64, bool) {
	q, ok := list[name]
	milli, _ := quantity.Milli(q)
	return milli, ok
}

// containerTotals adds up valid containers alone.
func containerTotals(spec *corev1.PodSpec) usage {
	return newUsage(&corev1.PodSpec{Containers: spec.Containers, InitContainers: spec.InitContainers})
}

func hasPodLevel(spec *corev1.PodSpec) bool {
	return spec.Resources != nil && len(spec.Resources.Requests)+len(spec.Resources.Limits) > 0
}

// podLevelDefaults returns spec.resources as the API server completes it.
func podLevelDefaults(spec *corev1.PodSpec) *corev1.ResourceRequirements {
	written := spec.Resources
	if !hasPodLevel(spec) {
		return written
	}
	pod := &corev1.ResourceRequirements{Requests: corev1.ResourceList{}, Limits: union(written.Limits)}
	whole := *spec
	whole.Overhead = nil
	requests, _ := resources.Requests(&whole)
	limits := containerTotals(spec).limits
	for _, request := range requests {
		name := request.Name
		if !resources.IsPodLevel(name) {
			continue
		}
		pod.Requests[name] = resources.Quantity(name, request.Milli)
		if _, limited := pod.Limits[name]; limited {
			continue
		}
		_, requested := written.Requests[name]
		if resources.IsHugePages(name) && !requested || allLimit(spec, name) {
			total, _ := limits.Get(name)
			pod.Limits[name] = resources.Quantity(name, max(total, request.Milli))
		}
	}
	return pod
}

// allLimit reports whether every container has a limit for a resource.
func allLimit(spec *corev1.PodSpec, name corev1.ResourceName) bool {
	for c := range allContainers(spec) {
		if _, limited := c.Resources.Limits[name]; !limited {
			return false
		}
	}
	return true
}
