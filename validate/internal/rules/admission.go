package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/internal/admission"
	"github.com/hwfit/hwfit/internal/kinds"
	"github.com/hwfit/hwfit/internal/quantity"
	"github.com/hwfit/hwfit/internal/resources"
	"github.com/hwfit/hwfit/internal/text"
	"github.com/hwfit/hwfit/validate/internal/fix"
	"github.com/hwfit/hwfit/validate/internal/podspec"
	"github.com/hwfit/hwfit/validate/internal/prepare"
	"github.com/hwfit/hwfit/validate/internal/simulate"
	"github.com/hwfit/hwfit/validate/internal/state"
)

// refusal adds to its message that the object is accepted, where only its pods are refused.
func (c *Context) refusal(lines ...string) string {
	if kind := c.Object.Kind.Kind; kind != "Pod" {
		lines = append(lines, "the "+kind+" itself is accepted, and the refusal shows only in its controller's events")
	}
	return text.Lines(lines...)
}

func checkClasses(c *Context, s *prepare.Set) {
	for _, r := range s.Admission.Refusals {
		if prepare.IsMissingClass(r) {
			c.report(s.Path(r.Field), c.refusal(r.Message), "create the "+r.Source.Kind+", or name one that exists")
		}
	}
}

func checkPolicies(c *Context, s *prepare.Set) {
	for _, r := range s.Admission.Refusals {
		if !prepare.IsMissingClass(r) {
			c.report(s.Path(r.Field), c.refusal(r.Message), cmp.Or(r.Fix, policyFix(r.Source)))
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

func checkQuota(c *Context) {
	c.reportRefusals()
	for i, quota := range c.Trial.Quota {
		if len(quota.Shortfalls) > 0 {
			c.reportShortfalls(c.Object.Sets[i], quota)
		}
	}
}

const keepsFinished = "count/pods counts finished pods too, and a Job keeps those until it is deleted"

func (c *Context) reportShortfalls(s *prepare.Set, quota simulate.Quota) {
	tightest, wanted := quota.Shortfalls[0], c.Trial.Wanted(s)
	path := quotaPath(s, tightest)
	message := []string{c.Object.HowMany(s, tightest.Fit, cmp.Or(quota.InAll, wanted), "created")}
	if quota.InAll > 0 {
		path = completionsPath(s)
		message = append(message, keepsFinished)
	}
	var raise []string
	for _, short := range quota.Shortfalls {
		message = append(message, short.String(), c.quotaUsers(short))
		pods := wanted
		if short.Resource == admission.PodObjects {
			pods = max(wanted, quota.InAll)
		}
		raise = append(raise, raised(short, pods))
	}
	explanation := c.refusal(slices.Compact(message)...)
	if tightest.OfClaims {
		message[0] = c.Object.HowMany(s, tightest.Fit, wanted, "given devices")
		const effect = "the quota counts a pod's resource claims; the pod is created, and stays Pending without them"
		explanation = text.Lines(append(slices.Compact(message), effect)...)
	}
	c.report(path, explanation, orElse("raise "+strings.Join(raise, ", and "), c.otherProfileFix()))
}

// completionsPath is for a set of a Job or a CronJob, whose count is the parallelism.
func completionsPath(s *prepare.Set) string {
	return strings.TrimSuffix(s.CountPath(), "parallelism") + "completions"
}

// raised names an entry of a quota, and the amount at which it has room for some pods.
func raised(short admission.Shortfall, pods int) string {
	needed := quantity.Add(podspec.Milli(short.Used), quantity.Mul(podspec.Milli(short.PerPod), int64(pods)))
	hard := resources.Quantity(quotaResource(short.Resource), needed)
	return fmt.Sprintf("%s of %s to %s", short.Resource, short.Source, &hard)
}

// checkNextRun reports the quotas on object counts that will stop a Job or a CronJob which runs already.
func checkNextRun(c *Context) {
	for _, short := range c.Trial.NextJob() {
		used := fmt.Sprintf("%s allows %s of %s, of which %s is used",
			short.Source, &short.Hard, short.Resource, &short.Used)
		c.report("spec.jobTemplate", text.Lines("the CronJob can create no Job until another is deleted", used),
			"raise "+raised(short, 1)+", or keep fewer finished Jobs")
	}
	shortfalls, pods := c.Trial.NextPods()
	for _, short := range shortfalls {
		headline := fmt.Sprintf("only %d of the %d pods that the Job needs to finish can be created", short.Fit, pods)
		c.report(completionsPath(c.Object.Sets[0]), text.Lines(headline, keepsFinished, short.String()),
			"raise "+raised(short, pods))
	}
}

// reportRefusals reports the quotas that have no room for the object, or for what its controller makes besides pods.
func (c *Context) reportRefusals() {
	if len(c.Trial.Refusals) == 0 {
		return
	}
	kind := c.Object.Kind.Kind
	path, message := "metadata.name", []string{"a quota has no room for this " + kind}
	var raise []string
	for _, short := range c.Trial.Refusals {
		message = append(message, fmt.Sprintf("%s allows %s of %s, of which %s is used, and this %s needs %s",
			short.Source, &short.Hard, short.Resource, &short.Used, kind, &short.PerPod))
		needed := short.Used.DeepCopy()
		needed.Add(short.PerPod)
		raise = append(raise, fmt.Sprintf("%s of %s to %s", short.Resource, short.Source, &needed))
		isStorage := strings.HasSuffix(string(short.Resource), string(corev1.ResourceRequestsStorage))
		switch {
		case isStorage && kind == "PersistentVolumeClaim":
			path = "spec.resources.requests[storage]"
		case isStorage && kind == "StatefulSet":
			path = "spec.volumeClaimTemplates"
		}
	}
	c.report(path, text.Lines(message...), "raise "+strings.Join(raise, ", and "))
}

// quotaPath blames the count, unless not even one pod fits.
func quotaPath(s *prepare.Set, short admission.Shortfall) string {
	name := quotaResource(short.Resource)
	switch top := podspec.TopRequester(s.Written, name); {
	case short.Fit == 0 && short.OfClaims && len(s.Written.Spec.ResourceClaims) > 0:
		return s.Path("spec.resourceClaims")
	case short.Fit > 0 || top.Request(name) == 0:
		return s.CountPath()
	case strings.HasPrefix(string(short.Resource), "limits."):
		return s.Path(top.AmountPath("limits", name))
	}
	return s.RequestPath(name)
}

// quotaResource returns the resource that an entry of a quota counts.
func quotaResource(entry corev1.ResourceName) corev1.ResourceName {
	return corev1.ResourceName(strings.TrimPrefix(strings.TrimPrefix(string(entry), "requests."), "limits."))
}

// quotaUsers names the running pods that use the most of what a quota lacks.
func (c *Context) quotaUsers(short admission.Shortfall) string {
	users := c.Trial.Before.Quota.Users(c.Object.Meta.Namespace, short.Resource)
	if len(users) == 0 {
		return ""
	}
	return "of the running pods, " + strings.Join(users, ", ") + text.Pick(len(users), " uses", " use") + " the most"
}

func checkDefaultGPU(c *Context, s *prepare.Set) {
	name, outcome := s.Request.Device, c.outcome(s)
	isExplained := outcome.Placed < outcome.Wanted && c.View.HasNodes() // the failure's evidence says it
	if s.Query == nil || name == "" || isExplained {
		return
	}
	var given []podspec.Container
	var limitRange admission.Source
	for container := range podspec.Containers(s.Pod) {
		if source, ok := s.DefaultedBy(container, name); ok && container.Request(name) > 0 {
			given = append(given, container)
			limitRange = source
		}
	}
	if len(given) > 0 {
		names := text.Each(given, func(c podspec.Container) string { return c.Name })
		message := fmt.Sprintf("container %s asks for no %s, and %s gives it %s by default",
			text.Names(names), name, limitRange, podspec.Amount(name, given[0].Request(name)))
		c.report(s.Path(given[0].Path()), message, c.prove(s, fix.DeclineDefault(name, names, limitRange.String())))
	}
}

func checkIgnoredLimits(c *Context) {
	o := c.Object
	isQuota := o.Input.ID.Row == kinds.ResourceQuota
	if !isQuota && !slices.ContainsFunc(o.Sets, func(s *prepare.Set) bool { return s.Request.Any }) {
		return
	}
	for _, quota := range c.View.Policies.Quotas(o.Meta.Namespace) {
		name := "ResourceQuota/" + o.Meta.Namespace + "/" + quota.Name
		if quota.Kind == "ClusterResourceQuota" {
			name = quota.Kind + "/" + quota.Name
		}
		if isQuota && name != o.Name {
			continue
		}
		for _, entry := range admission.IgnoredLimits(quota) {
			if _, also := quota.Spec.Hard["requests."+quotaResource(entry)]; !also {
				c.ClusterReports = append(c.ClusterReports, ClusterReport{
					Object: name, Detail: string(entry),
					Ignore: quota.Annotations[state.IgnoreAnnotation],
					Report: func() Report { return ignoredLimit(quota, entry) },
				})
			}
		}
	}
}

func ignoredLimit(quota *corev1.ResourceQuota, entry corev1.ResourceName) Report {
	name, hard := quotaResource(entry), quantity.Describe(quota.Spec.Hard[entry])
	return Report{
		Path:    "spec.hard[" + string(entry) + "]",
		Message: fmt.Sprintf("%s is accepted but never counted, so the quota does not limit %s", entry, name),
		Fix:     text.Lines("name the entry as a quota counts it", podspec.EntryYAML("requests."+name, hard)),
	}
}
