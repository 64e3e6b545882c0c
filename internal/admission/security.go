package admission

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/pod-security-admission/api"
	"k8s.io/pod-security-admission/policy"

	"github.com/hwfit/hwfit/internal/text"
)

// openShiftUsers marks a namespace in which OpenShift fills in what the restricted level asks for.
const openShiftUsers = "openshift.io/sa.scc.uid-range"

var securityPolicy = sync.OnceValue(func() policy.Evaluator {
	evaluator, _ := policy.NewEvaluator(policy.DefaultChecks(), nil) // its own checks are valid
	return evaluator
})

// enforcedLevel returns the Pod Security level that a namespace holds its pods to, or nil.
func enforcedLevel(ns *corev1.Namespace) *api.LevelVersion {
	open := api.LevelVersion{Level: api.LevelPrivileged, Version: api.LatestVersion()}
	levels, _ := api.PolicyToEvaluate(ns.Labels, api.Policy{Enforce: open}) // a bad label means the strictest
	enforced := levels.Enforce
	if enforced.Level == api.LevelPrivileged {
		return nil
	}
	if ns.Annotations[openShiftUsers] != "" {
		enforced.Level = api.LevelBaseline
	}
	return &enforced
}

// checkSecurity refuses a pod that breaks the Pod Security level of its namespace.
func (a *admitter) checkSecurity(rules namespaceRules) {
	if rules.security == nil {
		return
	}
	enforced := *rules.security
	broken := failedChecks(a.Pod, api.LevelVersion{Level: api.LevelBaseline, Version: enforced.Version})
	needed := api.LevelPrivileged
	if len(broken) == 0 {
		needed = api.LevelBaseline
	}
	if enforced.Level == api.LevelRestricted {
		if stricter := failedChecks(knownPart(a.Pod), enforced); len(stricter) > 0 {
			broken = stricter
		}
	}
	if len(broken) == 0 {
		return
	}

	level := string(enforced.Level)
	if !enforced.Latest() {
		level += " of " + enforced.Version.String()
	}
	headline := fmt.Sprintf("%s enforces the Pod Security level %s, which refuses the pod for:", rules.source, level)
	lines := []string{headline}
	for _, v := range broken {
		lines = append(lines, v.ForbiddenReason+": "+v.ForbiddenDetail)
	}
	a.Refusals = append(a.Refusals, Refusal{
		Source:   rules.source,
		Field:    blamedField(a.spec, broken[0].ForbiddenDetail),
		Message:  text.Lines(lines...),
		Fix:      securityFix(a.spec, rules.source.Name, needed),
		OnUpdate: true,
	})
}

func failedChecks(pod *corev1.Pod, level api.LevelVersion) []policy.CheckResult {
	results := securityPolicy().EvaluatePod(level, &pod.ObjectMeta, &pod.Spec)
	return slices.DeleteFunc(results, func(r policy.CheckResult) bool { return r.Allowed })
}

// knownPart returns what can be judged of a pod for the settings that it lacks.
// A container without an image stands for one that a controller or a runtime
// completes, and a volume without a source becomes an emptyDir.
func knownPart(pod *corev1.Pod) *corev1.Pod {
	isStandIn := func(c corev1.Container) bool { return c.Image == "" }
	isDefaulted := func(v corev1.Volume) bool { return v.VolumeSource == corev1.VolumeSource{} }
	known := *pod
	known.Spec.Containers = slices.DeleteFunc(slices.Clone(pod.Spec.Containers), isStandIn)
	known.Spec.InitContainers = slices.DeleteFunc(slices.Clone(pod.Spec.InitContainers), isStandIn)
	known.Spec.Volumes = slices.DeleteFunc(slices.Clone(pod.Spec.Volumes), isDefaulted)
	return &known
}

// blamedField returns the field that the detail of a violation is about, as the policy gives no path.
func blamedField(spec *corev1.PodSpec, detail string) string {
	if name, _, _ := strings.Cut(detail, "="); slices.Contains([]string{"hostNetwork", "hostPID", "hostIPC"}, name) {
		return "spec." + name
	}
	for i := range spec.Volumes {
		if strings.HasPrefix(detail, "volume") && strings.Contains(detail, strconv.Quote(spec.Volumes[i].Name)) {
			return specPath.Child("volumes").Index(i).String()
		}
	}
	for c, at := range allContainers(spec) {
		switch {
		case !strings.Contains(detail, strconv.Quote(c.Name)):
		case strings.Contains(detail, "securityContext"):
			return at.Child("securityContext").String()
		default:
			return at.String()
		}
	}
	return "spec.securityContext"
}

// securityFix advises on a pod that the level needed would admit as it is.
func securityFix(spec *corev1.PodSpec, namespace string, needed api.Level) string {
	change := "take out these settings, if the pod can do without them"
	switch {
	case needed == api.LevelBaseline:
		change = "give the pod what the level asks for"
	case spec.HostIPC:
		change += "\nfor shared memory, an emptyDir with medium: Memory at /dev/shm does the work of hostIPC"
	}
	relabel := fmt.Sprintf("kubectl label --overwrite namespace %s %s=%s", namespace, api.EnforceLevelLabel, needed)
	return text.Lines(change, "or lower the level, which gives up that protection for the whole namespace", relabel)
}
