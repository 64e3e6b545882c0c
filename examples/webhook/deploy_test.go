package main

import (
	"os"
	"slices"
	"strings"
	"testing"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/hwfit/hwfit/profile"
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
	return slices.Contains(groups, kind.Group) && slices.Contains(resources, plural.Resource)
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
	role := readDocument[rbacv1.ClusterRole](t, "deploy/1-rbac.yaml", 2)
	for _, kind := range slices.Concat(profile.Kinds(), workload.ReferenceKinds()) {
		allows := func(r rbacv1.PolicyRule) bool { return covers(r.APIGroups, r.Resources, kind) }
		if !slices.ContainsFunc(role.Rules, allows) {
			t.Errorf("the webhook may not watch %s", kind)
		}
	}
}
