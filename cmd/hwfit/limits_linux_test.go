package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

// capped runs the built command with 512 MiB of memory and 10 seconds of
// processor time. The kernel enforces both, whatever else the machine is doing.
func capped(t *testing.T, binary, stdin string, args ...string) (status int, text string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute) // for a process that hangs idle
	defer cancel()
	const script = `ulimit -d 524288 && ulimit -t 10 && exec "$@"`
	cmd := exec.CommandContext(ctx, "sh", append([]string{"-c", script, "sh", binary}, args...)...)
	var out ends
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &out, &out
	cmd.Env = append(os.Environ(), "GOMAXPROCS=2") // each thread's stack counts
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return cmd.ProcessState.ExitCode(), out.String()
}

func object(apiVersion, kind, rest string) string {
	return "{apiVersion: " + apiVersion + ", kind: " + kind + ", metadata: {name: a}, " + rest + "}\n---\n"
}

func template(spec string) string {
	return "{metadata: {labels: {a: b}}, spec: {containers: [{name: a, image: a}], " + spec + "}}"
}

func replicated(count, spec string) string {
	return object("apps/v1", "Deployment",
		"spec: {replicas: "+count+", selector: {matchLabels: {a: b}}, template: "+template(spec)+"}")
}

func pool(name, count, pods string) string {
	return "{apiVersion: v1, kind: Node, metadata: {name: " + name + ", annotations: {hwfit.io/count: '" + count +
		"'}}, status: {allocatable: {cpu: 8, pods: " + pods + "}}}\n---\n"
}

// times joins n copies of a text, each with its number in place of N.
func times(n int, text string) string {
	var all strings.Builder
	for i := range n {
		all.WriteString(strings.ReplaceAll(text, "N", fmt.Sprint(i)) + ",")
	}
	return all.String()
}

// TestLimits holds the command to each limit of the manual.
func TestLimits(t *testing.T) {
	binary := build(t)
	inRepository(t)
	required := func(n int, key string) string {
		return "nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [" +
			times(n, "{matchExpressions: [{key: "+key+"-N, operator: Exists}]}") + "]}}"
	}
	profile := func(spec string) string { return object("hwfit.io/v1alpha1", "HardwareProfile", "spec: {"+spec+"}") }
	jobSet := func(n int, fields string) string {
		job := "template: {spec: {template: " + template("restartPolicy: OnFailure") + "}}"
		return object("jobset.x-k8s.io/v1alpha2", "JobSet",
			"spec: {replicatedJobs: [{name: first, "+job+"}, "+times(n, "{name: aN, "+job+fields+"}")+"]}")
	}
	writeFile(t, "one.yaml", replicated("1", ""))
	writeFile(t, "few.yaml", pool("a", "3", "110"))
	writeFile(t, "roomy.yaml", pool("a", "100", "1000000"))
	writeFile(t, "terms.yaml", profile("scheduling: {type: Node, node: {"+required(200, "a")+"}}"))

	big := strings.Repeat("x", 1<<20)
	configMap := func(data string) string {
		return strings.TrimSuffix(object("v1", "ConfigMap", "data: {"+data+"}"), "---\n")
	}
	jsonMap := func(text string) string {
		return `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "aN"}, "data": {"a": "` + text + `"}}`
	}
	nested := strings.Repeat("[", 1e5) + strings.Repeat("]", 1e5)
	laughs := "l0: &l0 x"
	for i := range 12 {
		laughs += fmt.Sprintf(", l%d: &l%[1]d [%s]", i+1, strings.Repeat(fmt.Sprintf("*l%d,", i), 10))
	}

	const check, cluster = "check --cluster few.yaml -", "check --cluster - one.yaml"
	type limit struct {
		name, line, stdin string
		status            int
		want              string
	}
	limits := []limit{
		{"size", check, configMap("a: " + strings.Repeat(big, 9)), exitFound, "at most 8 MiB"},
		{
			"size of a JSON item", check,
			`{"items": [` + jsonMap("") + "," + jsonMap(strings.Repeat(big, 9)) + "]}",
			exitFound, "at most 8 MiB",
		},
		{
			"size of a YAML item", cluster,
			"items:\n- " + configMap("") + "- " + configMap("a: "+strings.Repeat(big, 9)),
			exitCouldNot, "at most 8 MiB",
		},
		{
			"long JSON list", check,
			`{"apiVersion": "v1", "kind": "List", "items": [` + times(20, jsonMap(big[:1<<19])) +
				strings.Replace(jsonMap(""), "N", "", 1) + "]}",
			exitOK, "Checked 21 objects",
		},
		{
			"long YAML list on one line", check,
			"{apiVersion: v1, kind: List, items: [" + times(20, jsonMap(big[:1<<19])) + "]}",
			exitOK, "Checked 20 objects",
		},
		{
			"many small values", check,
			object("example.com/v1", "Data", "a: ["+strings.Repeat("1,", 4e6)+"]"),
			exitFound, "values",
		},
		{
			"many small values in JSON", "apply --remove -",
			`{"apiVersion": "example.com/v1", "kind": "Data", "a": [` + strings.Repeat("{},", 2e6) + "1]}",
			exitFound, "values",
		},
		{
			"nearly too many values", check,
			object("example.com/v1", "Data", "a: ["+strings.Repeat("1,", 999_000)+"]"),
			exitOK, "Checked 1 object",
		},
		{"nesting", check, configMap("a: " + nested), exitFound, "200 levels"},
		{
			"nesting in JSON", "apply --remove -",
			`{"apiVersion": "v1", "kind": "Pod", "a": ` + nested + "}",
			exitFound, "200 levels",
		},
		{"aliases", check, configMap(laughs), exitFound, "100 times larger"},
		{"aliases in a dump", "snapshot -", configMap(laughs), exitCouldNot, "100 times larger"},
		{
			"aliases of a long text", check,
			configMap("a: &a " + big[:1e5] + ", b: [" + strings.Repeat("*a,", 900) + "]"),
			exitFound, "aliases expanded",
		},
		{"pool", cluster, pool("a", "2000000000", "110"), exitCouldNot, "from 1 to 50000"},
		{
			"pools together", cluster,
			pool("a", "50000", "110") + pool("b", "1", "110"),
			exitCouldNot, "at most 50000 nodes together",
		},
		{"replicas", check, replicated("2000000000", ""), exitFound, "330 of 2000000000"},
		{
			"parallelism", check,
			object("batch/v1", "Job",
				"spec: {parallelism: 2000000000, template: "+template("restartPolicy: Never")+"}"),
			exitOK, "330 of 2000000000",
		},
		{
			"groups", check,
			object("leaderworkerset.x-k8s.io/v1", "LeaderWorkerSet",
				"spec: {replicas: 2000000000, "+
					"leaderWorkerTemplate: {size: 2000000000, workerTemplate: "+template("")+"}}"),
			exitFound, "never-fits",
		},
		{"pods placed", "check --cluster roomy.yaml -", replicated("2000000", ""), exitOK, "1000000"},
		{
			"product of terms",
			"apply --profiles terms.yaml --profile a -",
			replicated("1", "affinity: {"+required(200, "b")+"}"),
			exitFound, "1024",
		},
		{
			"anchor out of reach", "snapshot -",
			"apiVersion: v1\nkind: List\nitems:\n- &a " + strings.Repeat(configMap("a: "+big)+"- ", 8) + "*a\n",
			exitCouldNot, "within about 6 MiB",
		},
		{
			"long quantity", check,
			replicated("1", "overhead: {cpu: '"+strings.Repeat("9", 1e6)+"'}"),
			exitFound, "64 characters",
		},
		{"large request", check, replicated("1", "resources: {requests: {memory: 100Ei}}"), exitFound, "8Pi"},
		{"large node", cluster, object("v1", "Node", "status: {allocatable: {memory: 100Ei}}"), exitCouldNot, "4Ei"},
		{
			"tolerations of a profile", "profiles --profiles -",
			profile("scheduling: {type: Node, node: {tolerations: [" +
				times(5000, "{key: aN, operator: Exists}") + "]}}"),
			exitFound, "256",
		},
		{"pod sets", "apply --profiles profiles --profile any-gpu -", jobSet(600, ""), exitFound, "512"},
		{"stages", check, jobSet(1100, ", dependsOn: [{name: first, status: Complete}]"), exitFound, "1000"},
		{
			"merged list", check,
			object("serving.kserve.io/v1alpha1", "ServingRuntime",
				"spec: {containers: [{name: kserve-container, image: a, ports: [{containerPort: 1}]}]}") +
				object("serving.kserve.io/v1beta1", "InferenceService",
					"spec: {predictor: {model: {runtime: a, modelFormat: {name: a}, ports: ["+
						times(5000, "{containerPort: 1N}")+"]}}}"),
			exitFound, "500",
		},
		{
			"pod affinity terms", check,
			replicated("1", "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: ["+
				times(5000, "{topologyKey: a, labelSelector: {matchLabels: {a: bN}}}")+"]}}"),
			exitFound, "256",
		},
	}

	resources := "resources: {limits: {cpu: Q}}"
	containers := "containers: [{name: a, image: a, " + resources + "}]"
	for _, q := range []struct {
		name, line, stdin string
		status            int
	}{
		{"container", check, object("v1", "Pod", "spec: {"+containers+"}"), exitFound},
		{"pod", check, replicated("1", resources), exitFound},
		{"overhead", check, replicated("1", "overhead: {cpu: Q}"), exitFound},
		{"volume", check, replicated("1", "volumes: [{name: a, emptyDir: {sizeLimit: Q}}]"), exitFound},
		{
			"applied",
			"apply --profiles profiles --profile any-gpu -",
			object("v1", "Pod", "spec: {"+containers+"}"),
			exitFound,
		},
		{
			"custom kind", check,
			object("serving.kserve.io/v1beta1", "InferenceService", "spec: {predictor: {"+containers+"}}"),
			exitFound,
		},
		{"runtime", check, object("serving.kserve.io/v1alpha1", "ServingRuntime", "spec: {"+containers+"}"), exitFound},
		{
			"profile", "profiles --profiles -",
			profile("identifiers: [{identifier: cpu, displayName: a, minCount: 1, defaultCount: 1, maxCount: Q}]"),
			exitFound,
		},
		{"accelerator", "profiles --profiles -", profile("accelerator: {vendor: nvidia, minMemory: Q}"), exitFound},
		{"node", "nodes --cluster -", object("v1", "Node", "status: {allocatable: {cpu: Q}}"), exitCouldNot},
		{"running pod", cluster, object("v1", "Pod", "spec: {nodeName: a, "+containers+"}"), exitCouldNot},
		{
			"pod status", cluster,
			object("v1", "Pod", "spec: {nodeName: a}, status: {allocatedResources: {cpu: Q}}"),
			exitCouldNot,
		},
		{
			"LimitRange", cluster,
			object("v1", "LimitRange", "spec: {limits: [{type: Container, max: {cpu: Q}}]}"),
			exitCouldNot,
		},
		{"quota", cluster, object("v1", "ResourceQuota", "spec: {hard: {cpu: Q}}"), exitCouldNot},
		{
			"RuntimeClass", cluster,
			object("node.k8s.io/v1", "RuntimeClass", "handler: a, overhead: {podFixed: {cpu: Q}}"),
			exitCouldNot,
		},
		{
			"claim", "snapshot -",
			object("v1", "PersistentVolumeClaim", "spec: {resources: {requests: {storage: Q}}}"),
			exitCouldNot,
		},
	} {
		for _, value := range []string{"1e-1000000000", "1e1000000000"} {
			stdin := strings.Replace(q.stdin, ": Q}", ": '"+value+"'}", 1)
			limits = append(limits, limit{q.name + " " + value, q.line, stdin, q.status, value})
		}
	}

	for _, l := range limits {
		t.Run(l.name, func(t *testing.T) {
			status, text := capped(t, binary, l.stdin, strings.Fields(l.line)...)
			if status != l.status || !strings.Contains(text, l.want) {
				t.Errorf("exit %d, want %d and %q in:\n%.600s", status, l.status, l.want, text)
			}
		})
	}
}
