package admission

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/internal/resources"
)

// covers reports whether wide tolerates all that t does, for at least as long.
// Like the API server, it does not take an empty operator in t for Equal.
func covers(wide, t *corev1.Toleration) bool {
	switch {
	case wide.Key != t.Key && (wide.Key != "" || wide.Operator != corev1.TolerationOpExists),
		wide.Effect != t.Effect && wide.Effect != "",
		wide.TolerationSeconds != nil && (t.TolerationSeconds == nil || *t.TolerationSeconds > *wide.TolerationSeconds):
		return false
	case wide.Operator == corev1.TolerationOpExists:
		return true
	}
	return wide.Value == t.Value && (t.Operator == corev1.TolerationOpEqual || t.Operator == wide.Operator)
}

func anyCovers(list []corev1.Toleration, t *corev1.Toleration) bool {
	return slices.ContainsFunc(list, func(wide corev1.Toleration) bool { return covers(&wide, t) })
}

// describe spells a toleration as the taint that it is for.
func describe(t *corev1.Toleration) string {
	taint := corev1.Taint{Key: cmp.Or(t.Key, "*"), Value: t.Value, Effect: t.Effect}
	return strings.TrimSuffix(taint.ToString(), ":") // which a value with no effect ends in
}

func tolerationField(i int) string { return "spec.tolerations[" + strconv.Itoa(i) + "]" }

// tolerate adds the tolerations that say something new.
func (a *admitter) tolerate(source Source, tolerations ...corev1.Toleration) {
	for i := range tolerations {
		if t := &tolerations[i]; !anyCovers(a.spec.Tolerations, t) {
			a.addToleration(source, *t.DeepCopy())
		}
	}
}

func (a *admitter) addToleration(source Source, t corev1.Toleration) {
	a.changed(source, tolerationField(len(a.spec.Tolerations)), describe(&t))
	a.spec.Tolerations = append(a.spec.Tolerations, t)
}

func exists(key string, effect corev1.TaintEffect) corev1.Toleration {
	return corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists, Effect: effect}
}

func (a *admitter) daemonSetTolerations() {
	source := Source{Kind: KindDaemonSet}
	a.tolerate(source,
		exists(corev1.TaintNodeNotReady, corev1.TaintEffectNoExecute),
		exists(corev1.TaintNodeUnreachable, corev1.TaintEffectNoExecute),
		exists(corev1.TaintNodeDiskPressure, corev1.TaintEffectNoSchedule),
		exists(corev1.TaintNodeMemoryPressure, corev1.TaintEffectNoSchedule),
		exists(corev1.TaintNodePIDPressure, corev1.TaintEffectNoSchedule),
		exists(corev1.TaintNodeUnschedulable, corev1.TaintEffectNoSchedule))
	if a.spec.HostNetwork {
		a.tolerate(source, exists(corev1.TaintNodeNetworkUnavailable, corev1.TaintEffectNoSchedule))
	}
}

// defaultTolerations lets a pod stay for five minutes on a node that fails,
// unless it says anything about that itself.
func (a *admitter) defaultTolerations() {
	for _, key := range [...]string{corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable} {
		if !slices.ContainsFunc(a.spec.Tolerations, func(t corev1.Toleration) bool {
			return (t.Key == key || t.Key == "") && (t.Effect == corev1.TaintEffectNoExecute || t.Effect == "")
		}) {
			t := exists(key, corev1.TaintEffectNoExecute)
			t.TolerationSeconds = new(int64(300))
			a.addToleration(Source{Kind: KindDefaultTolerations}, t)
		}
	}
}

func (a *admitter) extendedResourceTolerations() {
	requests, _ := resources.Requests(a.spec)
	slices.SortFunc(requests, func(a, b resources.Amount) int { return cmp.Compare(a.Name, b.Name) })
	for _, request := range requests {
		if resources.IsExtended(request.Name) {
			a.tolerate(Source{Kind: KindExtendedResources}, exists(string(request.Name), corev1.TaintEffectNoSchedule))
		}
	}
}

// checkTolerations holds the pod to its namespace's list of allowed tolerations.
func (a *admitter) checkTolerations(rules namespaceRules) {
	if len(rules.allowed) == 0 {
		return
	}
	for i := range a.spec.Tolerations {
		t, field, origin := &a.spec.Tolerations[i], tolerationField(i), ""
		if anyCovers(rules.allowed, t) {
			continue
		}
		if j := slices.IndexFunc(a.Changes, func(c Change) bool { return c.Field == field }); j >= 0 {
			origin = fmt.Sprintf(", which %s adds,", a.Changes[j].Source)
		}
		a.refuse(rules.source, field, "does not list the toleration %s%s in its annotation %s",
			describe(t), origin, allowedTolerations)
	}
}
