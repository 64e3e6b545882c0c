package admission

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hwfit/hwfit/internal/quantity"
)

// checkAmounts returns an error for the first amount that is out of range.
func checkAmounts(list corev1.ResourceList, at *field.Path) error {
	for _, name := range sortedNames(list) {
		if _, err := quantity.Milli(list[name]); err != nil {
			return field.Invalid(at.Key(string(name)), quantity.Describe(list[name]), err.Error())
		}
	}
	return nil
}

// union returns the amounts of all the lists, of which later ones win.
func union(lists ...corev1.ResourceList) corev1.ResourceList {
	all := corev1.ResourceList{}
	for _, list := range lists {
		maps.Copy(all, list)
	}
	return all
}

// defaultLimitRange returns a copy as the API server stores it: a maximum is
// also the default limit, and that or the minimum is the default request.
func defaultLimitRange(written *corev1.LimitRange) (*corev1.LimitRange, error) {
	stored := new(corev1.LimitRange)
	stored.Namespace, stored.Name = orDefault(written.Namespace), written.Name
	var errs []error
	for i, item := range written.Spec.DeepCopy().Limits {
		if item.Type != corev1.LimitTypeContainer && item.Type != corev1.LimitTypePod {
			continue
		}
		at := specPath.Child("limits").Index(i)
		errs = append(errs,
			checkAmounts(item.Min, at.Child("min")),
			checkAmounts(item.Max, at.Child("max")),
			checkAmounts(item.Default, at.Child("default")),
			checkAmounts(item.DefaultRequest, at.Child("defaultRequest")),
			checkAmounts(item.MaxLimitRequestRatio, at.Child("maxLimitRequestRatio")))
		item.Default = union(item.Max, item.Default)
		item.DefaultRequest = union(item.Min, item.Default, item.DefaultRequest)
		stored.Spec.Limits = append(stored.Spec.Limits, item)
	}
	return stored, errors.Join(errs...)
}

func limitRangeSource(r *corev1.LimitRange) Source { return Source{"LimitRange", r.Namespace, r.Name} }

// defaultResources fills in the containers' resources. Where several ranges
// have a default the API server takes any; here the first by name wins.
func (a *admitter) defaultResources(ranges []*corev1.LimitRange) {
	if len(ranges) == 0 {
		return
	}
	a.spec.Containers, a.spec.InitContainers = slices.Clone(a.spec.Containers), slices.Clone(a.spec.InitContainers)
	first := len(a.Changes)
	for c, at := range allContainers(a.spec) {
		own := &c.Resources
		own.Requests = union(own.Limits, own.Requests)
		own.Limits = union(own.Limits)
		for _, r := range ranges {
			for _, item := range slices.Backward(r.Spec.Limits) {
				if item.Type == corev1.LimitTypeContainer {
					a.fill(own.Limits, item.Default, limitRangeSource(r), at.Child("resources", "limits"))
					a.fill(own.Requests, item.DefaultRequest, limitRangeSource(r), at.Child("resources", "requests"))
				}
			}
		}
	}
	if len(a.Changes) > first {
		a.checkDefaults(a.Changes[first:])
	}
}

func (a *admitter) fill(own, defaults corev1.ResourceList, source Source, at *field.Path) {
	for _, name := range sortedNames(defaults) {
		if _, set := own[name]; !set {
			own[name] = defaults[name].DeepCopy()
			a.changed(source, at.Key(string(name)).String(), quantity.Describe(own[name]))
		}
	}
}

// checkDefaults refuses a pod that the defaults made invalid, as a default
// limit below the container's own request does.
func (a *admitter) checkDefaults(defaults []Change) {
	var v validator
	v.resources(a.spec)
	byField := map[string]Change{}
	for _, change := range defaults {
		byField[change.Field] = change
	}
	for _, err := range v.sorted() {
		limit := byField[strings.Replace(err.Field, ".requests[", ".limits[", 1)]
		request := byField[strings.Replace(err.Field, ".limits[", ".requests[", 1)]
		cause := cmp.Or(limit, request)
		if cause.Field == "" {
			a.refuse(defaults[0].Source, err.Field, "sets defaults that make the pod invalid: %s", err.ErrorBody())
			continue
		}
		_, entry, _ := strings.Cut(cause.Field, ".resources.")
		a.refuse(cause.Source, err.Field, "sets %s to %s by default, which makes the pod invalid: %s",
			entry, cause.Value, err.ErrorBody())
	}
}

func (a *admitter) checkLimits(ranges []*corev1.LimitRange) {
	for _, r := range ranges {
		for i := range r.Spec.Limits {
			item := &r.Spec.Limits[i]
			if item.Type == corev1.LimitTypePod {
				bare := *a.spec
				bare.Overhead = nil
				u := newUsage(&bare)
				all := corev1.ResourceRequirements{Requests: u.requests.ResourceList(), Limits: u.limits.ResourceList()}
				a.checkItem(limitRangeSource(r), item, &all, "the pod", nil)
				continue
			}
			for c, at := range allContainers(a.spec) {
				a.checkItem(limitRangeSource(r), item, &c.Resources, "container "+c.Name, at)
			}
		}
	}
}

// checkItem holds a container, or with no path the pod, to one entry of a range.
func (a *admitter) checkItem(
	source Source, item *corev1.LimitRangeItem, own *corev1.ResourceRequirements, who string, at *field.Path,
) {
	for _, name := range sortedNames(union(item.Min, item.Max, item.MaxLimitRequestRatio)) {
		for _, v := range violations(item, own, name) {
			path, has := containersPath, "no "+v.side
			if at != nil {
				path = at.Child("resources", v.side+"s").Key(string(name))
			}
			if v.set {
				has = "a " + v.side + " of " + show(name, v.milli)
			}
			each := strings.ToLower(string(item.Type))
			a.refuse(source, path.String(), "%s for each %s, but %s has %s", v.rule, each, who, has)
		}
	}
}

// A setting is the request or the limit of one resource.
type setting struct {
	side  string // "request" or "limit"
	milli int64
	set   bool
}

// A violation is a rule of a range, and the setting that breaks it.
type violation struct {
	rule string
	setting
}

// violations returns the rules for one resource that own breaks.
func violations(item *corev1.LimitRangeItem, own *corev1.ResourceRequirements, name corev1.ResourceName) []violation {
	request, limit := setting{side: "request"}, setting{side: "limit"}
	request.milli, request.set = milliOf(own.Requests, name)
	limit.milli, limit.set = milliOf(own.Limits, name)

	var found []violation
	blame := func(s setting, format string, args ...any) {
		found = append(found, violation{fmt.Sprintf(format, args...), s})
	}
	switch least, ok := milliOf(item.Min, name); {
	case !ok:
	case !request.set || request.milli < least:
		blame(request, "needs at least %s %s", show(name, least), name)
	case limit.set && limit.milli < least:
		blame(limit, "needs at least %s %s", show(name, least), name)
	}
	switch most, ok := milliOf(item.Max, name); {
	case !ok:
	case !limit.set || limit.milli > most:
		blame(limit, "allows at most %s %s", show(name, most), name)
	case request.milli > most:
		blame(request, "allows at most %s %s", show(name, most), name)
	}
	if ratio, ok := milliOf(item.MaxLimitRequestRatio, name); ok {
		times := quantity.Describe(item.MaxLimitRequestRatio[name])
		const rule = "allows a %s limit of at most %s times the request"
		if request.milli == 0 {
			blame(request, rule, name, times)
		} else if limit.milli == 0 || float64(limit.milli)/float64(request.milli)*1000 > float64(ratio) {
			blame(limit, rule+" of %s", name, times, show(name, request.milli))
		}
	}
	return found
}
