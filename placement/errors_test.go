package placement_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hwfit/hwfit/placement"
)

func TestCompileNamesTheField(t *testing.T) {
	const required = "requiredDuringSchedulingIgnoredDuringExecution"
	const term = "spec.affinity.nodeAffinity." + required + ".nodeSelectorTerms[0]"
	const expression, fields = term + ".matchExpressions[0]", term + ".matchFields[0]"
	const anti = "spec.affinity.podAntiAffinity." + required + "[0]"
	const constraint, resources = "spec.topologySpreadConstraints[0]", "spec.containers[0].resources"
	nodeTerm := func(list, yaml string) string {
		return "affinity: {nodeAffinity: {" + required + ": {nodeSelectorTerms: [{" + list + ": [" + yaml + "]}]}}}"
	}
	onLabel := func(yaml string) string { return nodeTerm("matchExpressions", yaml) }
	onField := func(yaml string) string { return nodeTerm("matchFields", yaml) }
	antiTerm := func(yaml string) string { return "affinity: {podAntiAffinity: {" + required + ": [" + yaml + "]}}" }
	spread := func(yaml string) string { return "topologySpreadConstraints: [{topologyKey: zone, " + yaml + "}]" }
	const soft = "maxSkew: 1, whenUnsatisfiable: ScheduleAnyway, "
	for _, tc := range []struct{ spec, want string }{
		{`nodeSelector: {"a b": c}`, "spec.nodeSelector"},
		{`nodeSelector: {a: "b c"}`, "spec.nodeSelector[a]"},
		{onLabel(`{key: a, operator: Equals}`), expression + ".operator"},
		{onLabel(`{key: a, operator: In}`), expression + ".values"},
		{onLabel(`{key: a, operator: Exists, values: [b]}`), expression + ".values"},
		{onLabel(`{key: a, operator: Gt, values: ["1", "2"]}`), expression + ".values"},
		{onLabel(`{key: a, operator: In, values: [b, "c/d"]}`), expression + ".values[1]"},
		{onLabel(`{operator: Exists}`), expression + ".key"},
		{onField(`{key: spec.x, operator: In, values: [a]}`), fields + ".key"},
		{onField(`{key: metadata.name, operator: In, values: [a, b]}`), fields + ".values"},
		{antiTerm(`{labelSelector: {}}`), anti + ".topologyKey"},
		{antiTerm(`{topologyKey: a, labelSelector: {matchLabels: {a: "-"}}}`), anti + ".labelSelector.matchLabels[a]"},
		{antiTerm(strings.Repeat("{topologyKey: a},", placement.MaxTerms+1)), "spec.affinity"},
		{spread(`whenUnsatisfiable: DoNotSchedule`), constraint + ".maxSkew"},
		{spread(`maxSkew: 1`), constraint + ".whenUnsatisfiable"},
		{spread(soft + `nodeAffinityPolicy: honor`), constraint + ".nodeAffinityPolicy"},
		{spread(soft + `nodeTaintsPolicy: ""`), constraint + ".nodeTaintsPolicy"},
		{`tolerations: [{operator: exists}]`, "spec.tolerations[0].operator"},
		{`tolerations: [{effect: noSchedule}]`, "spec.tolerations[0].effect"},
		{`containers: [{resources: {limits: {cpu: 10P}}}]`, resources + ".limits[cpu]"},
		{`containers: [{resources: {requests: {memory: 100Ei}}}]`, resources + ".requests[memory]"},
		{`containers: [{resources: {requests: {memory: "1e1000000000"}}}]`, resources + ".requests[memory]"},
		{`initContainers: [{resources: {requests: {cpu: "-1"}}}]`, "spec.initContainers[0].resources.requests[cpu]"},
		{`containers: [{resources: {limits: {gpu: 1}}}]`, "spec.containers"},
		{`{overhead: {memory: 8Pi}, containers: [{resources: {limits: {memory: 8Pi}}}]}`, "spec.containers"},
	} {
		_, err := placement.Compile(gpuPod("bad", 1, tc.spec))
		if got, ok := errors.AsType[*field.Error](err); !ok || got.Field != tc.want {
			t.Errorf("%.200s: got %v, want an error at %s", tc.spec, err, tc.want)
		}
	}
}

func TestSetRefusesAndChangesNothing(t *testing.T) {
	huge := gpuNode("a", 8)
	huge.Status.Allocatable["cpu"] = resource.MustParse("1e19")
	for want, obj := range map[string]runtime.Object{
		"nil":                          nil,
		"is nil":                       (*corev1.Pod)(nil),
		"metadata.name":                &corev1.Node{},
		`Node "a": status.allocatable`: huge,
		`Pod "held": spec.containers`:  gpuPod("held", -1, on("a")),
		"topologyKey":                  gpuPod("held", 1, on("a"), podAffinity("podAffinity", "x", `""`)),
		"no bearing":                   &appsv1.Deployment{ObjectMeta: huge.ObjectMeta},
		"apiVersion":                   fromYAML(`{kind: Node, metadata: {name: b}}`),
		"kind: Required":               fromYAML(`{apiVersion: v1, metadata: {name: b}}`),
		`Node "a": spec.unschedulable`: fromYAML(`{apiVersion: v1, kind: Node, metadata: {name: a},
  spec: {unschedulable: maybe}}`),
		`Pod "held": spec.overhead[cpu]`: fromYAML(`{apiVersion: v1, kind: Pod, metadata: {name: held},
  spec: {nodeName: a, overhead: {cpu: "1e-1000000000"}}}`),
	} {
		c := newCluster(gpuNode("a", 8), gpuPod("held", 4, on("a")))
		queries := []*placement.Query{compile(gpuPod("new", 2))}
		before := ask(c, queries)
		_, errNew := placement.NewCluster(obj)
		for _, err := range []error{c.Set(obj), errNew} {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want an error with %q", err, want)
			}
		}
		equal(t, want, ask(c, queries), before)
	}
}

func TestTotalsDoNotWrap(t *testing.T) {
	c := newCluster(gpuNode("a", 8))
	var err error
	for i := 0; i < 2000 && err == nil; i++ {
		err = c.Set(gpuPod(fmt.Sprint("huge-", i), 0, on("a"), "overhead: {memory: 8Pi}"))
	}
	if err == nil || c.Feasible(compile(gpuPod("small", 0, "overhead: {memory: 1}"))).Len() > 0 {
		t.Errorf("a node with exabytes of requests has room, or gave no error: %v", err)
	}
}

func TestNilAndZeroValues(t *testing.T) {
	if _, err := placement.Compile(nil); err == nil {
		t.Error("compiled a nil pod")
	}
	for _, c := range []*placement.Cluster{new(placement.Cluster), newCluster(gpuNode("a", 8))} {
		sets := []placement.PodSet{{Count: 1}, set(gpuPod("p", 1), -1)}
		_, found := c.Best(nil)
		preempted, _ := c.Preempt(sets...)
		groups := c.PlaceGroups(placement.Group{Sets: sets, Count: 1}).Groups
		if found || c.Feasible(nil).Len()+c.Explain(nil).Feasible.Len()+c.Capacity(nil).Pods+groups > 0 {
			t.Error("a nil query fits")
		}
		equal(t, "plans", [][][]string{c.Place(sets...).Nodes, preempted.Nodes}, [][][]string{{nil, nil}, {nil, nil}})
		check(c.Delete(gpuPod("unknown", 1)))
		check(c.Delete(gpuNode("unknown", 1)))
		var none placement.NodeSet
		sizes := []int{none.Intersect(c.Nodes()).Len(), c.Nodes().Intersect(none).Len(), c.Nodes().Without(none).Len()}
		equal(t, "set operations", sizes, []int{0, 0, c.Nodes().Len()})
	}
}

func TestPlaceStopsAtTheLimit(t *testing.T) {
	endless := gpuNode("a", 0)
	endless.Status.Allocatable["pods"] = resource.MustParse("4G")
	plan := newCluster(endless).Place(set(&corev1.Pod{}, 2e9))
	equal(t, "pods", len(plan.Nodes[0]), placement.MaxPods)
	equal(t, "not evaluated", plan.NotEvaluated, []placement.Unknown{{Kind: placement.TooManyPods}})
}
