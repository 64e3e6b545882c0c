package validate

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/internal/admission"
	"github.com/hwfit/hwfit/internal/quantity"
	"github.com/hwfit/hwfit/internal/resources"
	"github.com/hwfit/hwfit/profile"
)

const profileAnnotationPath = "metadata.annotations[" + profile.NameAnnotation + "]"

func checkProfileAvailable(p *Pass) {
	for _, e := range p.profile.Errors {
		switch e.Origin {
		case profile.OriginMissing, profile.OriginDisabled, profile.OriginInvalid:
			if !p.profileUnknown() {
				p.Report(Finding{Path: e.Field, Message: e.Detail, Fix: p.profileFix()})
			}
		}
	}
}

func (p *Pass) profileFix() string {
	var enabled []string
	for _, other := range p.profiles.List(p.Meta.Namespace) {
		enabled = append(enabled, other.Name())
	}
	if near := respelling(p.Meta.Annotations[profile.NameAnnotation], enabled); near != "" {
		return "name the profile " + near
	}
	if len(enabled) == 0 {
		return ""
	}
	return "name a profile that is enabled: " + few(distinct(enabled), 8)
}

func checkProfileBounds(p *Pass) {
	for _, e := range p.profile.Errors {
		switch {
		case e.Origin == profile.OriginBounds:
			p.Report(Finding{Path: e.Field, Message: errorText(e), Fix: "keep within the profile's range, or name another profile"})
		case e.Origin == profile.OriginConflict:
			p.Report(Finding{Path: e.Field, Message: errorText(e), Fix: "leave this to the profile, or name another profile"})
		case e.Origin == profile.OriginMalformed && len(p.syntax.errs) == 0:
			p.Report(Finding{Path: e.Field, Message: errorText(e)})
		}
	}
}

func checkProfileWarnings(p *Pass) {
	used := p.profile.Profile
	if p.id.isProfile() && len(p.syntax.errs) == 0 {
		namespace := p.id.namespace
		if p.id.defaulted {
			namespace = ""
		}
		used, _ = p.profiles.Get(namespace, p.id.name)
	}
	if used != nil && len(used.Warnings()) > 0 {
		p.reportOnce("profile "+used.String(), func() (Finding, origin, string) {
			return Finding{Object: profile.Kind + "/" + used.String(), Message: lines(used.Warnings()...)}, origin{}, used.Document().Annotations[IgnoreAnnotation]
		})
	}
	if len(p.profile.Warnings) > 0 && len(p.w.Missing) == 0 { // what is missing is reported as not evaluated
		p.Report(Finding{Path: profileAnnotationPath, Message: lines(slices.Clone(p.profile.Warnings)...)})
	}
}

// silently is added where the object is accepted and only its pods are refused.
func (p *Pass) silently() string {
	if p.Kind.Kind == "Pod" {
		return ""
	}
	return "the " + p.Kind.Kind + " itself is accepted, and the refusal shows only in its controller's events"
}

func checkClasses(p *Pass) {
	for _, s := range p.PodSets {
		for _, r := range s.admitted.Refusals {
			if isMissingClass(r) {
				p.Report(Finding{
					Path: s.Path(r.Field), Message: lines(r.Message, p.silently()),
					Fix: fmt.Sprintf("create the %s, or name one that exists", r.Source.Kind),
				})
			}
		}
	}
}

func checkPolicies(p *Pass) {
	for _, s := range p.PodSets {
		for _, r := range s.admitted.Refusals {
			if !isMissingClass(r) {
				p.Report(Finding{Path: s.Path(r.Field), Message: lines(r.Message, p.silently()), Fix: policyFix(r.Source)})
			}
		}
	}
}

func policyFix(source admission.Source) string {
	switch source.Kind {
	case "LimitRange":
		return fmt.Sprintf("give each container a request and a limit that %s allows, or change its range", source)
	case "ResourceQuota":
		return "set it, or add a LimitRange that gives every container a default"
	}
	return fmt.Sprintf("leave this field to %s, or change that", source)
}

func checkQuota(p *Pass) {
	for _, s := range p.PodSets {
		if len(s.shortfalls) == 0 {
			continue
		}
		tightest := s.shortfalls[0]
		message := []string{p.howMany(s, tightest.Fit, s.Placement.Wanted, "created")}
		var raise []string
		for _, short := range s.shortfalls {
			message = append(message, short.String(), p.quotaUsers(short))
			name := quotaResource(short.Resource)
			needed := quantity.Add(milli(short.Used), quantity.Mul(milli(short.PerPod), int64(s.Placement.Wanted)))
			raise = append(raise, fmt.Sprintf("%s of %s to %s", short.Resource, short.Source, new(resources.Quantity(name, needed))))
		}
		f := Finding{
			Path: pathText(s.src.CountPath, s.Path("spec")), Message: lines(append(slices.Compact(message), p.silently())...),
			Fix: "raise " + strings.Join(raise, ", and "),
		}
		name := quotaResource(tightest.Resource)
		if c := hungriest(s.written, name); tightest.Fit == 0 && c.asks(name) > 0 {
			f.Path = s.Path(c.resourcePath(name))
			if strings.HasPrefix(string(tightest.Resource), "limits.") {
				f.Path = s.Path(c.amountPath("limits", name))
			}
		}
		p.Report(f)
	}
}

// quotaResource returns the resource that an entry of a quota counts.
func quotaResource(entry corev1.ResourceName) corev1.ResourceName {
	return corev1.ResourceName(strings.TrimPrefix(strings.TrimPrefix(string(entry), "requests."), "limits."))
}

// quotaUsers names the running pods that use the most of what a quota lacks.
func (p *Pass) quotaUsers(short admission.Shortfall) string {
	users := p.quota.Users(p.Meta.Namespace, short.Resource)
	if len(users) == 0 {
		return ""
	}
	return fmt.Sprintf("of the running pods, %s %s the most", strings.Join(users, ", "), pick(len(users), "uses", "use"))
}

func checkDefaultGPU(p *Pass) {
	for _, s := range p.PodSets {
		if s.query == nil || s.request.device == "" || s.Placement.Placed < s.Placement.Wanted && p.hasNodes() {
			continue // the explanation of the failure says it
		}
		name := s.request.device
		var given []string
		var policy admission.Source
		var first container
		for c := range containers(s.Pod) {
			if source, ok := s.defaultedBy(c, name); ok && c.asks(name) > 0 {
				if given, policy = append(given, c.Name), source; first.Container == nil {
					first = c
				}
			}
		}
		if len(given) > 0 {
			p.Report(Finding{
				Path: s.Path(first.path()),
				Message: fmt.Sprintf("container %s asks for no %s, and %s gives it %s by default",
					names(given), name, policy, amount(name, first.asks(name))),
				Fix: p.proved(s, noDefault(name, given, policy.String())),
			})
		}
	}
}

func checkIgnoredLimits(p *Pass) {
	if p.Kind != kindQuota && !slices.ContainsFunc(p.PodSets, func(s *PodSet) bool { return s.request.any }) {
		return
	}
	for _, quota := range p.policies.Quotas(p.Meta.Namespace) {
		if p.Kind == kindQuota && quota.Name != p.Meta.Name {
			continue
		}
		for _, entry := range admission.IgnoredLimits(quota) {
			counted := "requests." + quotaResource(entry)
			if _, also := quota.Spec.Hard[counted]; also {
				continue
			}
			object, r := identity{kind: kindQuota, namespace: p.Meta.Namespace, name: quota.Name}.String(), p.run
			p.reportOnce(object+" "+string(entry), func() (Finding, origin, string) {
				return Finding{
					Object: object, Path: "spec.hard[" + string(entry) + "]",
					Message: fmt.Sprintf("%s is accepted but never counted, so the quota does not limit %s", entry, quotaResource(entry)),
					Fix:     lines("name the entry as a quota counts it", pair(string(counted), quantity.Describe(quota.Spec.Hard[entry]))),
				}, r.quotaOrigin(object), quota.Annotations[IgnoreAnnotation]
			})
		}
	}
}

func (r *run) quotaOrigin(object string) origin {
	if from, ok := r.quotas[object]; ok {
		return from
	}
	r.checker.mu.Lock()
	defer r.checker.mu.Unlock()
	return r.checker.quotas[object]
}
