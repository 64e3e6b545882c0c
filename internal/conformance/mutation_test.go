package conformance

import (
	"cmp"
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	configv1 "k8s.io/kube-scheduler/config/v1"
	"pgregory.net/rapid"
)

// These tests show that the comparison can fail: whichever filter or score one
// side gets wrong, a run as short as CI's notices.

var mutate = flag.Bool("mutate", false, "break each of placement's filters and scores in turn, with a build for each")

func TestComparisonMissesNoPlugin(t *testing.T) {
	draw := drawTrial
	caught := func(t *testing.T, plugins *configv1.Plugins) {
		k, trials := newKubeScheduler(t, configv1.KubeSchedulerProfile{Plugins: plugins}), rapid.Custom(draw)
		for seed := range *queries / queriesPerCluster {
			if trials.Example(seed).compare(k, new(coverage)) != nil {
				return
			}
		}
		t.Error("the scheduler without this plugin gave the same answers")
	}
	without := func(name string) configv1.PluginSet {
		return configv1.PluginSet{Disabled: []configv1.Plugin{{Name: name}}}
	}
	for _, name := range []string{
		"NodeUnschedulable", "TaintToleration", "NodeAffinity", "NodePorts", "NodeResourcesFit",
		"VolumeBinding", "VolumeZone", "PodTopologySpread", "InterPodAffinity", "NodeDeclaredFeatures",
	} {
		t.Run("filter/"+name, func(t *testing.T) { caught(t, &configv1.Plugins{Filter: without(name)}) })
	}
	for _, name := range []string{
		"TaintToleration", "NodeAffinity", "NodeResourcesFit", "NodeResourcesBalancedAllocation",
		"ImageLocality", "PodTopologySpread", "InterPodAffinity",
	} {
		t.Run("score/"+name, func(t *testing.T) { caught(t, &configv1.Plugins{Score: without(name)}) })
	}
	draw = drawVolumeTrial
	for _, name := range []string{"VolumeBinding", "VolumeRestrictions"} {
		t.Run("unbound/filter/"+name, func(t *testing.T) { caught(t, &configv1.Plugins{Filter: without(name)}) })
	}
	t.Run("unbound/score/VolumeBinding", func(t *testing.T) {
		caught(t, &configv1.Plugins{Score: without("VolumeBinding")})
	})
}

const inDevices = "../internal/devices/"

// The files are named from placement's folder.
var mutations = []struct{ name, file, right, wrong string }{
	{"filter/node name", "filter.go", "e.filterName()", ""},
	{"filter/Gt", "../internal/selector/selector.go", "n > r.bound", "n >= r.bound"},
	{"filter/Lt", "../internal/selector/selector.go", "n < r.bound", "n <= r.bound"},
	{"filter/cordon", "filter_taints.go", "len(e.cordoned.Words) > 0 &&", "false &&"},
	{"filter/taint value", "filter_taints.go", " && t.value == taint.Value", ""},
	{"filter/feature", "filter.go", "e.filterFeatures()", ""},
	{"filter/volume affinity", "filter_volumes.go", "v.affinity != nil", "false"},
	{"filter/volume zone", "filter_volumes.go", "outside.And(zoned)", ""},
	{"filter/resources", "filter_resources.go", "(nodes, need.value)", "(nodes, need.value+1)"},
	{"filter/ports", "filter_ports.go", " || want.HostIP == everyAddress", ""},
	{"filter/pod affinity", "filter_podaffinity.go", "rules[i].least = 0", "rules[i].least = 1"},
	{"filter/anti-affinity", "filter.go", "e.countAntiAffinity()", ""},
	{"filter/running anti-affinity", "filter.go", "e.countRunningAntiAffinity()", ""},
	{"filter/spread", "filter_spread.go", "c.terminating || ", ""},
	{"score/taints", "score.go", "taintWeight        = 3", "taintWeight = 2"},
	{"score/node affinity", "score.go", "nodeAffinityWeight = 2", "nodeAffinityWeight = 1"},
	{"score/fit", "score_resources.go", "scored.rankedCPU", "scored.cpu"},
	{"score/balance", "score_resources.go", "math.Abs(lean/2)", "math.Abs(lean/3)"},
	{"score/images", "score_images.go", `name += ":latest"`, ""},
	{"score/spread", "score_spread.go", "math.Round(sum)", "sum"},
	{"score/default spread", "score_spread.go", "hostSkew, zoneSkew = 3, 5", "hostSkew, zoneSkew = 1, 1"},
	{"score/pod affinity", "query_podterm.go", "weight: 1}", "weight: 0}"},
	{"unbound/default class", "index_storage.go", "newest.created, c.created", "c.created, newest.created"},
	{"unbound/size", "binding.go", "v.size < want.size", "v.size <= want.size"},
	{"unbound/volume mode", "binding.go", "v.block != want.block", "false"},
	{"unbound/selector", "binding.go", " && p.selector.Matches(v.labels)", ""},
	{"unbound/taken", "binding.go", " || s.taken.At(v.name) > 0", ""},
	{"unbound/reserved", "binding.go", "len(reserved) > 0", "false"},
	{"unbound/one volume for two claims", "filter_volumes.go", "left[v].AndNot(nodes)", ""},
	{"unbound/topologies", "filter_volumes.go", "e.allowedBy(p.storage.topologies)", "e.allowedBy(nil)"},
	{"unbound/selected node", "filter_volumes.go", `p.selectedNode != ""`, "false"},
	{"unbound/shared claim", "plan_devices.go", "if s.bindsVolumes(q) {", "if false {"},
	{"devices/score", "score.go", "deviceWeight       = 2", "deviceWeight = 3"},
	{"devices/init containers", "query_devices.go", "later += own", ""},
	{"devices/errors of rejected nodes", "filter_devices.go", "failing.And(e.reachingDevices(within))", ""},
	{"devices/order of pools", inDevices + "pool.go", "return s.bindsLate }", "return false }"},
	{"devices/incomplete pool", inDevices + "pool.go", "int64(len(current)) != size", "false"},
	{"devices/twins", inDevices + "search.go", "s.twins[a] != s.twins[b] || ", ""},
	{"devices/counting", inDevices + "bound.go", "len(devices) < at.left", "len(devices) <= at.left"},
	{"devices/counters of a share", inDevices + "usage.go", " > 0 && !isShared", " > 0 && (isShared || true)"},
	{"devices/like nodes", inDevices + "compiler.go", "append(g.compares, constraint.attribute)",
		"append(g.compares, constraint.attribute)[:0]"},
}

var comparisons = map[string]string{
	"unbound": "TestVolumesAgreeWithScheduler",
	"devices": "TestDevicesAgreeWithScheduler",
}

func TestComparisonMissesNoMutation(t *testing.T) {
	for _, m := range mutations {
		t.Run(m.name, func(t *testing.T) {
			file, err := filepath.Abs(filepath.Join("../../placement", m.file))
			must(err)
			source, err := os.ReadFile(file)
			must(err)
			if n := strings.Count(string(source), m.right); n != 1 {
				t.Fatalf("%s has %q %d times, want once", m.file, m.right, n)
			}
			if !*mutate {
				t.Skip("needs -mutate")
			}
			broken := filepath.Join(t.TempDir(), filepath.Base(m.file))
			overlay := filepath.Join(t.TempDir(), "overlay.json")
			must(os.WriteFile(broken, []byte(strings.Replace(string(source), m.right, m.wrong, 1)), 0o600))
			replace, err := json.Marshal(map[string]map[string]string{"Replace": {file: broken}})
			must(err)
			must(os.WriteFile(overlay, replace, 0o600))

			group, _, _ := strings.Cut(m.name, "/")
			comparison := cmp.Or(comparisons[group], "TestPlacementAgreesWithScheduler")
			out, _ := exec.CommandContext(t.Context(), "go", "test", "-vet=off", "-overlay", overlay,
				"-run", comparison, ".",
				"-rapid.shrinktime=1ms", "-rapid.nofailfile").CombinedOutput()
			if !strings.Contains(string(out), "the scheduler") {
				t.Errorf("not caught:\n%.2000s", out)
			}
		})
	}
}
