package main

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/hwfit/hwfit/workload"
)

func readDocument[T any](t *testing.T, file string, index int) (into T) {
	text, err := os.ReadFile(file)
	must(t, err)
	must(t, yaml.UnmarshalStrict([]byte(strings.Split(string(text), "\n---\n")[index]), &into))
	return into
}

func covers(groups, resources []string, kind schema.GroupKind) bool {
	plural, _ := meta.UnsafeGuessKindToResource(kind.WithVersion(""))
	name := strings.Replace(plural.Resource, "aies", "ays", 1) // the guess is wrong for an overlay
	return slices.Contains(groups, kind.Group) && slices.Contains(resources, name)
}

func TestManifestsCoverEveryKind(t *testing.T) {
	config := readDocument[admissionregistrationv1.MutatingWebhookConfiguration](t, "deploy/4-webhooks.yaml", 0)
	for _, kind := range new(workload.Reader).Kinds() {
		calls := func(r admissionregistrationv1.RuleWithOperations) bool {
			return covers(r.APIGroups, r.Resources, kind)
		}
		if !slices.ContainsFunc(config.Webhooks[0].Rules, calls) {
			t.Errorf("the webhook is not called for %s", kind)
		}
	}
}

// The condition must name the owners whose children Admit leaves alone, or an outage would block those.
func TestChildrenOfEveryKindAreExempt(t *testing.T) {
	config := readDocument[admissionregistrationv1.MutatingWebhookConfiguration](t, "deploy/4-webhooks.yaml", 0)
	listed := regexp.MustCompile(`'([a-z0-9.-]*/[A-Z]\w+)'`)
	var got, want []string
	for _, match := range listed.FindAllStringSubmatch(config.Webhooks[0].MatchConditions[1].Expression, -1) {
		got = append(got, match[1])
	}
	for _, kind := range new(workload.Reader).Kinds() {
		want = append(want, kind.Group+"/"+kind.Kind)
	}
	same(t, "owners", slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(got)))
}

func TestRightsCoverAllThatIsWatched(t *testing.T) {
	h, err := newHandler(nil)
	must(t, err)
	role := readDocument[rbacv1.ClusterRole](t, "deploy/1-rbac.yaml", 2)
	for _, kind := range h.checker.Kinds() {
		allows := func(r rbacv1.PolicyRule) bool { return covers(r.APIGroups, r.Resources, kind) }
		if !slices.ContainsFunc(role.Rules, allows) {
			t.Errorf("the webhook may not watch %s", kind)
		}
	}
	var allowed, watched []string
	for _, rule := range role.Rules {
		if slices.Contains(rule.Resources, "configmaps") {
			same(t, "some ConfigMaps are named", true, len(rule.ResourceNames) > 0)
			allowed = append(allowed, rule.ResourceNames...)
		}
	}
	for _, name := range h.checker.ConfigMaps() {
		watched = append(watched, name.Name)
	}
	slices.Sort(watched)
	same(t, "ConfigMaps", slices.Compact(watched), slices.Sorted(slices.Values(allowed)))
}
