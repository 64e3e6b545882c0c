package main

import (
	"flag"
	"fmt"
	"maps"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hwfit/hwfit/internal/kinds"
	"github.com/hwfit/hwfit/validate"
)

var update = flag.Bool("update", false, "rewrite the ClusterRole in docs/live.md")

const livePods = 1200 // three pages

// liveDump has a node that its running pods fill, one more pod, and kinds of several groups.
func liveDump() string {
	dump := fmt.Sprintf(`
{apiVersion: v1, kind: Node, metadata: {name: a}, status: {allocatable: {cpu: 8, pods: %d}}}
---
{apiVersion: v1, kind: Secret, metadata: {name: a, namespace: ml}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: ml}}
---
{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: nvidia}, handler: nvidia}
---
{apiVersion: hwfit.io/v1alpha1, kind: HardwareProfile, metadata: {name: small, namespace: ml}, spec: {}}
---
{apiVersion: v1, kind: Pod, metadata: {name: waits, namespace: ml}, spec: {containers: [{name: a, image: a}]}}
`, livePods)
	var b strings.Builder
	for i := range livePods {
		fmt.Fprintf(
			&b,
			"---\n{apiVersion: v1, kind: Pod, metadata: {name: p%d, namespace: ml}, spec: {nodeName: a}}\n",
			i,
		)
	}
	return dump + b.String()
}

const sandboxed = `{apiVersion: v1, kind: Pod, metadata: {name: b},
  spec: {runtimeClassName: gvisor, containers: [{name: a, image: a}]}}`

func TestLiveIsAsADump(t *testing.T) {
	s := serve(t, liveDump(), nil)
	dump := filepath.Join(t.TempDir(), "dump.yaml")
	writeFile(t, dump, liveDump())
	for _, line := range []string{"why", "nodes", "check -", "capacity --add a=1 -", "why --drain a ml/p7"} {
		want := execute(sandboxed, append(strings.Fields(line), "--cluster", dump)...)
		got := execute(sandboxed, s.args(line)...)
		if diff := cmp.Diff(want, got, cmp.AllowUnexported(output{})); diff != "" || got.status == exitCouldNot {
			t.Errorf("%s: exit %d (-dump +live):\n%s", line, got.status, diff)
		}
	}
	snapshot := hwfit(t, exitOK, "", s.args("snapshot")...).stdout
	contains(t, hwfit(t, exitFound, snapshot, "why", "--cluster", "-").stdout, "Pod/ml/waits", "1200 running pods")
}

func TestLiveOnlyLists(t *testing.T) {
	s := serve(t, liveDump(), nil)
	hwfit(t, exitFound, "", s.args("why --context prefixed")...)
	byName := regexp.MustCompile(`/configmaps\?fieldSelector=metadata\.name%3D[a-z-]+&`)
	for _, request := range s.asked() {
		readsOthers := strings.Contains(request, "configmaps") && !byName.MatchString(request)
		if !strings.HasPrefix(request, "GET /proxy/api") || strings.Contains(request, "secrets") || readsOthers {
			t.Errorf("it asked %s", request)
		}
	}
}

func TestLiveIsNeverTheDefault(t *testing.T) {
	s := serve(t, liveDump(), nil)
	t.Setenv("KUBECONFIG", s.kubeconfig)
	contains(t, hwfit(t, exitCouldNot, "", "why").stderr, "or --live")
	contains(t, hwfit(t, exitCouldNot, "", "why", "--context", "test").stderr, "--context needs --live")
	hwfit(t, exitOK, sandboxed, "check", "-")
	if asked := s.asked(); len(asked) > 0 {
		t.Errorf("it asked %q", asked)
	}
}

func TestLiveTakesThePlaceOfTheConfigFilesDump(t *testing.T) {
	s := serve(t, liveDump(), nil)
	inRepository(t)
	writeFile(t, ".hwfit.yaml", "cluster: cluster.json\n")
	contains(t, hwfit(t, exitFound, "", s.args("why")...).stdout, "among 1 node ")
	contains(t, hwfit(t, exitOK, "", s.args("why --cluster cluster.json -n none")...).stdout, "among 2 nodes ")
}

func TestForbiddenIsNotEmpty(t *testing.T) {
	forbid := func(resource string) fault {
		return func(_ *fakeServer, w http.ResponseWriter, r *http.Request) bool {
			return strings.HasSuffix(r.URL.Path, resource) && refuse(w, http.StatusForbidden, "no")
		}
	}
	s := serve(t, liveDump(), nil)
	s.objects[schema.GroupVersionKind{Group: "node.k8s.io", Version: "v1", Kind: "RuntimeClass"}] = nil
	contains(t, hwfit(t, exitFound, sandboxed, s.args("check --add a=1 -")...).stdout, "(missing-class)")

	s = serve(t, liveDump(), forbid("/runtimeclasses"))
	out := hwfit(t, exitOK, sandboxed, s.args("check --add a=1 -")...)
	contains(t, out.stderr, "forbidden to list", "runtimeclasses.node.k8s.io")
	contains(t, out.stdout, "(not-evaluated)")

	s = serve(t, liveDump(), forbid("/pods"))
	contains(t, hwfit(t, exitCouldNot, "", s.args("why")...).stderr, "not supplied: pods", "were not supplied")

	s = serve(t, liveDump(), forbid("/v1/configmaps"))
	if out := hwfit(t, exitFound, "", s.args("why")...); out.stderr != "" {
		t.Errorf("the ConfigMaps could be listed in their own namespaces, and it said %s", out.stderr)
	}
}

// onSecondPage has a fault happen at the second page of pods, some number of times.
func onSecondPage(times int, answer func(*fakeServer, http.ResponseWriter)) fault {
	return func(s *fakeServer, w http.ResponseWriter, r *http.Request) bool {
		if times == 0 || r.FormValue("continue") != "500" {
			return false
		}
		times--
		answer(s, w)
		return true
	}
}

func status(code int) func(*fakeServer, http.ResponseWriter) {
	return func(_ *fakeServer, w http.ResponseWriter) { refuse(w, code, "for a test") }
}

func body(text string) func(*fakeServer, http.ResponseWriter) {
	return func(_ *fakeServer, w http.ResponseWriter) { fmt.Fprint(w, text) }
}

const cutPage = `{"kind":"PodList","apiVersion":"v1","metadata":{},"items":[{"metadata":{"name":"a"}},`

func TestLiveRetries(t *testing.T) {
	for name, f := range map[string]fault{
		"a throttled reply": onSecondPage(1, func(_ *fakeServer, w http.ResponseWriter) {
			w.Header().Set("Retry-After", "1")
			refuse(w, http.StatusTooManyRequests, "")
		}),
		"a server that restarts": onSecondPage(2, status(http.StatusServiceUnavailable)),
		"a connection that breaks": onSecondPage(1, func(_ *fakeServer, w http.ResponseWriter) {
			w.Header().Set("Content-Length", "1000")
			fmt.Fprint(w, cutPage)
		}),
		"an expired token, after which a pod that was read has another name": onSecondPage(1,
			func(s *fakeServer, w http.ResponseWriter) {
				s.objects[schema.GroupVersionKind{Version: "v1", Kind: "Pod"}][1].SetName("renamed")
				refuse(w, http.StatusGone, "too old")
			}),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			out := hwfit(t, exitFound, "", serve(t, liveDump(), f).args("why -o json")...)
			if pods := fromJSON[validate.Result](t, out.stdout).Coverage.Pods; pods != livePods {
				t.Errorf("it has %d pods, want %d", pods, livePods)
			}
		})
	}
}

func TestLiveGivesNoPartialAnswer(t *testing.T) {
	const always = -1
	for want, f := range map[string]fault{
		"429 Too Many Requests: for a test (tried 6 times)": onSecondPage(always, status(http.StatusTooManyRequests)),
		"410 Gone: for a test (started over 2 times)":       onSecondPage(always, status(http.StatusGone)),
		"listing pods: the server answered 403":             onSecondPage(1, status(http.StatusForbidden)),
		"log in again":                                      onSecondPage(1, status(http.StatusUnauthorized)),
		"not that of a Kubernetes API server":               onSecondPage(1, body("<html>Sign in</html>")),
		"the live cluster":                                  onSecondPage(1, body(cutPage)),
		"the same page again": onSecondPage(always,
			body(`{"kind":"PodList","apiVersion":"v1","metadata":{"continue":"500"},"items":[]}`)),
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			failsWith(t, serve(t, liveDump(), f).args("snapshot"), want)
		})
	}
	t.Run("a server that hangs", func(t *testing.T) {
		t.Parallel()
		hang := onSecondPage(1, func(*fakeServer, http.ResponseWriter) { time.Sleep(2 * time.Second) })
		failsWith(t, serve(t, liveDump(), hang).args("why --request-timeout 1s"), "no whole answer in 1s")
	})
	t.Run("a server that drops every connection", func(t *testing.T) {
		t.Parallel()
		s := serve(t, liveDump(), onSecondPage(always, func(*fakeServer, http.ResponseWriter) {
			panic(http.ErrAbortHandler)
		}))
		failsWith(t, s.args("why"), s.URL+": listing pods: EOF (tried 6 times)")
	})
	t.Run("a context that is not there", func(t *testing.T) {
		failsWith(t, serve(t, "", nil).args("why --context other"), `context "other" does not exist`)
	})
}

func failsWith(t *testing.T, args []string, want string) {
	t.Helper()
	out := hwfit(t, exitCouldNot, "", args...)
	contains(t, out.stderr, want)
	if out.stdout != "" {
		t.Errorf("it printed %.200q", out.stdout)
	}
}

// TestClusterRole holds the manual's role to the table of kinds.
func TestClusterRole(t *testing.T) {
	resources := map[string][]string{}
	for _, kind := range kinds.All {
		if kind.Role != kinds.Record {
			plural, _ := meta.UnsafeGuessKindToResource(kind.GroupKind().WithVersion(""))
			name := strings.Replace(plural.Resource, "aies", "ays", 1) // the guess is wrong for an overlay
			resources[kind.Group] = append(resources[kind.Group], name)
		}
	}
	var names []string
	for _, row := range kinds.ConfigMaps {
		names = append(names, row.Name)
	}
	role := "kind: ClusterRole\nmetadata:\n  name: hwfit\nrules:\n"
	for _, group := range slices.Sorted(maps.Keys(resources)) {
		role += fmt.Sprintf("- apiGroups: [%q]\n%s  verbs: [list]\n", group, flowList("resources", resources[group]))
	}
	role += "- apiGroups: [\"\"]\n  resources: [configmaps]\n" +
		flowList("resourceNames", names) + "  verbs: [list]\n```"

	const page = "../../docs/live.md"
	manual := readFile(t, page)
	want := regexp.MustCompile("(?s)kind: ClusterRole\n.*?```").ReplaceAllLiteralString(manual, role)
	if *update {
		writeFile(t, page, want)
	} else if !strings.Contains(manual, role) {
		t.Errorf("%s is stale; run go test ./cmd/hwfit -run ClusterRole -update\n%s", page, cmp.Diff(manual, want))
	}
}

// flowList writes a field of a rule, in lines that fit the page.
func flowList(field string, items []string) string {
	const width = 100
	lines := []string{"  " + field + ": ["}
	for _, item := range slices.Sorted(slices.Values(items)) {
		if len(lines[len(lines)-1])+len(item) > width {
			lines = append(lines, "    ")
		}
		lines[len(lines)-1] += item + ", "
	}
	return strings.ReplaceAll(strings.TrimSuffix(strings.Join(lines, "\n"), ", "), " \n", "\n") + "]\n"
}
