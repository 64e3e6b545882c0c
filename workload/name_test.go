package workload_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestNamesThatControllersCannotUse(t *testing.T) {
	const (
		pod         = "{metadata: {labels: {a: b}}, spec: {containers: [{name: c}]}}"
		statefulSet = "apiVersion: apps/v1, kind: StatefulSet, spec: {selector: {matchLabels: {a: b}}, template: " + pod
		lws         = "apiVersion: leaderworkerset.x-k8s.io/v1, kind: LeaderWorkerSet, " +
			"spec: {leaderWorkerTemplate: {size: 2, workerTemplate: " + pod + "}"
	)
	jobSet := func(job string) string {
		return "apiVersion: jobset.x-k8s.io/v1alpha2, kind: JobSet, " +
			"spec: {replicatedJobs: [{name: job, template: {spec: {" + job + " template: " + pod + "}}}]"
	}
	for _, test := range []struct {
		object     string
		longest    int
		hasService bool
	}{
		{statefulSet, 52, false},
		{lws, 50, true},
		{jobSet(""), 57, true},
		{jobSet("completions: 11,"), 48, true},
		{jobSet("completions: 11, completionMode: NonIndexed,"), 57, true},
	} {
		longest := strings.Repeat("a", test.longest)
		for name, want := range map[string]bool{longest: false, longest + "a": true, "7b": test.hasService} {
			w := mustRead(t, fmt.Sprintf("{metadata: {name: %s}, %s}}", name, test.object))
			if got := len(w.Refusals) == 1 && w.Refusals[0].Field == "metadata.name"; got != want {
				t.Errorf("%s %s: the refusals are %v", w.Kind.Kind, name, w.Refusals)
			}
		}
	}
}
