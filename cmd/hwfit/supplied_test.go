package main

import (
	"fmt"
	"testing"
)

const (
	agentPod = `{apiVersion: v1, kind: Pod, spec: {nodeName: n1},
  metadata: {name: agent, ownerReferences: [{kind: DaemonSet, name: agent, controller: true}]}}`
	otherPod = `{apiVersion: v1, kind: Pod, metadata: {name: other}, spec: {nodeName: n1}}`
	noPods   = `{apiVersion: v1, kind: PodList, items: []}`
	follower = `{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {
  containers: [{name: c, image: x, resources: {requests: {cpu: %d}}}],
  affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [
    {topologyKey: %s, labelSelector: {matchLabels: {app: cache}}}]}}}}`
)

func TestAffinityIsUnknownUnlessThePodsWereSupplied(t *testing.T) {
	snapshot := func(dump string, flags ...string) string {
		return hwfit(t, exitOK, dump, append([]string{"snapshot", "-"}, flags...)...).stdout
	}
	stable := snapshot(oneNode+otherPod+"\n---\n"+agentPod, "--stable")
	for name, c := range map[string]struct{ cluster, want string }{
		"only nodes":                 {oneNode, "unknown"},
		"only a DaemonSet's pod":     {oneNode + agentPod, "unknown"},
		"an untyped empty list":      {oneNode + "{apiVersion: v1, kind: List, items: []}", "unknown"},
		"a stable snapshot":          {stable, "unknown"},
		"a snapshot of a stable one": {snapshot(stable), "unknown"},
		"another pod":                {oneNode + otherPod, "never"},
		"a typed empty list":         {oneNode + noPods, "never"},
		"its snapshot":               {snapshot(oneNode + noPods), "never"},
		"its snapshot in JSON":       {snapshot(oneNode+noPods, "-o", "json"), "never"},
	} {
		t.Run(name, func(t *testing.T) {
			check := []string{"check", "-o", "json", "--cluster", fileOf(t, c.cluster), "-"}
			contains(t, execute(fmt.Sprintf(follower, 1, "host"), check...).stdout, `"verdict": "`+c.want+`"`)
			// No neighbour would help these.
			contains(t, execute(fmt.Sprintf(follower, 5, "host"), check...).stdout, `"verdict": "never"`)
			contains(t, execute(fmt.Sprintf(follower, 1, "rack"), check...).stdout, `"verdict": "never"`)
		})
	}
}
