package live

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// A result is the JSON of hwfit why, as far as it is read here.
type result struct {
	Findings []struct {
		Rule, Severity, Object, Fix string
	}
	Placements []struct {
		Object  string
		Pending []string
	}
}

func (c *controlPlane) why(t *testing.T, stdin, flags string) (r result) {
	t.Helper()
	out := c.kubectl(t, stdin, "hwfit why -o json "+flags)
	if err := json.Unmarshal([]byte(out.stdout), &r); err != nil || out.stderr != "" {
		t.Fatalf("why %s: %v\n%s", flags, err, out.stderr)
	}
	return r
}

// errors returns the rule of each object's error. No kubelet starts a pod here, so there are warnings too.
func (r result) errors() map[string]string {
	rules := map[string]string{}
	for _, f := range r.Findings {
		if f.Severity == "error" {
			rules[f.Object] = strings.TrimSpace(rules[f.Object] + " " + f.Rule)
		}
	}
	return rules
}

func (r result) pending() (pods int) {
	for _, p := range r.Placements {
		pods += len(p.Pending)
	}
	return pods
}

// settlesAt waits until the scheduler has bound some pods, and has failed to bind some.
func (c *controlPlane) settlesAt(t *testing.T, bound, unschedulable int) {
	t.Helper()
	eventually(t, fmt.Sprintf("%d pods have a node and %d have none", bound, unschedulable), func() bool {
		pods := c.expect(t, 0, "", "get pods -A -o json").stdout
		return strings.Count(pods, `"nodeName":`) == bound && strings.Count(pods, `"Unschedulable"`) == unschedulable
	})
}

var manualsRole = regexp.MustCompile("(?s)```yaml\n(apiVersion: rbac.*?)```")

func TestLive(t *testing.T) {
	c := startAPIServer(t)
	c.startControllers(t)
	c.expect(t, 0, manualsRole.FindStringSubmatch(read(t, "../../../docs/live.md"))[1], "create -f -")
	c.expect(t, 0, "", "create clusterrolebinding reader --clusterrole=hwfit --user=reader")
	c.expect(t, 0, "", "create clusterrole nodes-only --verb=list --resource=nodes")
	c.expect(t, 0, "", "create clusterrolebinding nodes-only --clusterrole=nodes-only --user=nodes-only")
	c.expect(t, 0, read(t, "../../../profile/schema/hardwareprofile.crd.yaml"), "create -f -")
	c.expect(t, 0, read(t, "testdata/cluster.yaml"), "create -f -")
	c.settlesAt(t, 5, 4)

	want := map[string]string{
		"Deployment/ml/llm": "never-fits", "Deployment/ml/embed": "never-fits", "StatefulSet/ml/db": "never-fits",
		"Deployment/team/web": "quota-exceeded", "Job/ml/train": "missing-class",
		"DaemonSet/strict/agent": "policy-violation",
	}
	const asReader = "--live --context reader"
	t.Run("the manual's role is enough to explain every pod", func(t *testing.T) {
		var got result
		eventually(t, "the controllers have written their status", func() bool {
			got = c.why(t, "", asReader)
			return len(got.errors()) >= len(want)
		})
		if diff := cmp.Diff(want, got.errors()); diff != "" || got.pending() != 4 {
			t.Errorf("%d pods are pending (-want +got):\n%s", got.pending(), diff)
		}
		t.Log(c.expect(t, 1, "", "hwfit why "+asReader).stdout)
	})
	t.Run("a snapshot gives the same answer, and has no secret", func(t *testing.T) {
		snapshot := c.expect(t, 0, "", "hwfit snapshot "+asReader).stdout
		if diff := cmp.Diff(c.why(t, "", asReader), c.why(t, snapshot, "--cluster -")); diff != "" {
			t.Errorf("-live +snapshot:\n%s", diff)
		}
		if strings.Contains(snapshot, "not-for-snapshots") {
			t.Error("the snapshot has a secret")
		}
	})
	t.Run("a custom kind is read", func(t *testing.T) {
		const small = `{apiVersion: hwfit.io/v1alpha1, kind: HardwareProfile, metadata: {name: small}, spec: {}}`
		c.expect(t, 0, "kind: List\napiVersion: v1\nitems: ["+small+"]", "create -f -")
		contains(t, c.kubectl(t, "", "hwfit profiles "+asReader).stdout, "small")
	})
	t.Run("what is forbidden is named", func(t *testing.T) {
		out := c.expect(t, 2, "", "hwfit why --live --context nodes-only")
		contains(t, out.stderr, "forbidden to list", " pods,", "hardwareprofiles.hwfit.io", "were not supplied")
		contains(t, c.expect(t, 0, "", "hwfit nodes --live --context nodes-only").stdout, "gpu-1")
	})
	t.Run("the help names the plugin", func(t *testing.T) {
		contains(t, c.expect(t, 0, "", "hwfit why --help").stdout, "kubectl hwfit why")
	})
	t.Run("the scheduler bears out a fix, an added node and a drain", func(t *testing.T) {
		c.bearsOut(t, want)
	})
}

func (c *controlPlane) bearsOut(t *testing.T, before map[string]string) {
	added := c.why(t, "", "--live --add gpu-1=1")
	want := maps.Clone(before)
	delete(want, "Deployment/ml/llm")
	if diff := cmp.Diff(want, added.errors()); diff != "" {
		t.Errorf("with one more node (-want +got):\n%s", diff)
	}
	first, _, _ := strings.Cut(read(t, "testdata/cluster.yaml"), "---")
	c.expect(t, 0, strings.ReplaceAll(first, "gpu-1", "gpu-3"), "create -f -")
	c.settlesAt(t, 7, added.pending())

	fix := c.why(t, "", "--live deployment/embed").Findings[0].Fix
	contains(t, fix, "both pods fit", "under spec.template.spec.tolerations:")
	patch := "spec: {template: {spec: {tolerations: [" + fix[strings.LastIndex(fix, "{"):] + "]}}}"
	c.expect(t, 0, "", "scale -n ml deployment/embed --replicas=0") // no pod gets ready, so no rollout would end
	c.expect(t, 0, "", "patch -n ml deployment/embed --patch-file "+c.write(t, "patch.yaml", patch))
	c.expect(t, 0, "", "scale -n ml deployment/embed --replicas=2")
	c.settlesAt(t, 9, 1)

	drained := c.why(t, "", "--live --drain gpu-3")
	c.expect(t, 0, "", "drain gpu-3 --ignore-daemonsets --grace-period=0 --disable-eviction")
	c.settlesAt(t, 8, drained.pending())
}

func contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}
