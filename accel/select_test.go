package accel_test

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"pgregory.net/rapid"

	"github.com/hwfit/hwfit/accel"
)

// matcher evaluates terms with apimachinery, which also checks their syntax.
func matcher(t rapid.TB, terms []corev1.NodeSelectorTerm) func(map[string]string) bool {
	operators := map[corev1.NodeSelectorOperator]selection.Operator{
		"In": selection.In, "NotIn": selection.NotIn, "Exists": selection.Exists,
		"DoesNotExist": selection.DoesNotExist,
	}
	var selectors []labels.Selector
	for _, term := range terms {
		s := labels.NewSelector()
		for _, e := range term.MatchExpressions {
			r, err := labels.NewRequirement(e.Key, operators[e.Operator], e.Values)
			if err != nil {
				t.Fatal(err)
			}
			s = s.Add(*r)
		}
		selectors = append(selectors, s)
	}
	return func(set map[string]string) bool {
		return slices.ContainsFunc(selectors, func(s labels.Selector) bool { return s.Matches(labels.Set(set)) })
	}
}

var architectures = map[accel.Vendor][]string{
	accel.NVIDIA: {"pascal", "volta", "turing", "ampere", "ada-lovelace", "hopper", "blackwell"},
	accel.AMD:    {"cdna", "cdna2", "cdna3", "cdna4"},
}

// drawNeed returns a need that asks for more than a vendor, and the IDs that meet it.
func drawNeed(t *rapid.T, models []accel.Model) (n accel.Need, meeting []string) {
	n.Vendor = rapid.SampledFrom([]accel.Vendor{accel.NVIDIA, accel.AMD}).Draw(t, "vendor")
	models = slices.DeleteFunc(slices.Clone(models), func(m accel.Model) bool { return m.Vendor != n.Vendor })
	n.Models = rapid.SliceOfN(rapid.SampledFrom(idsOf(models)), 0, 5).Draw(t, "models")
	gib := rapid.SampledFrom([]int{1, 16, 24, 40, 64, 80, 96, 141, 192}).Draw(t, "GiB")
	n.MinMemory = strconv.Itoa(gib) + "Gi"
	order := architectures[n.Vendor]
	oldest := rapid.IntRange(-1, len(order)-1).Draw(t, "architecture")
	if oldest >= 0 {
		n.MinArchitecture = order[oldest]
	}
	for _, m := range models {
		named := len(n.Models) == 0 || slices.Contains(n.Models, m.ID)
		if named && m.MemoryGiB >= gib && slices.Index(order, m.Architecture) >= oldest {
			meeting = append(meeting, m.ID)
		}
	}
	return n, meeting
}

// splits returns the labels that each way to split or share a model adds or changes.
func splits(m accel.Model, dialect string) []string {
	var out []string
	switch m.Vendor {
	case accel.AMD:
		for _, l := range m.Layouts {
			if n := l.PerDevice; n > 1 {
				out = append(out,
					fmt.Sprintf("amd.vram=%dG", (m.MemoryGiB+n/2)/n), fmt.Sprintf("amd.cu-count=%d", m.ComputeUnits/n),
					"amd.compute-memory-partition="+l.Name+"_nps1", "amd.com/compute-memory-partition="+l.Name+"_nps4")
			}
		}
	case accel.NVIDIA:
		product := "gfd.product=" + m.Values["product"][0]
		out = []string{
			product + "-SHARED gfd.replicas=4", product + " gfd.replicas=4", product + "-8Q",
			product + "-MIG-INVALID gfd.replicas=0",
		}
		if len(m.Layouts) > 0 {
			out = append(out, product+"-MIG-"+m.Layouts[0].Name+" gfd.replicas=1", product+" gfd.replicas=0")
		}
		if !slices.Contains([]string{"gfd", "moreh", "skypilot", "hand-written"}, dialect) {
			break
		}
		out = append(out, "cloud.google.com/gke-gpu-partition-size=1g.10gb",
			"cloud.google.com/gke-gpu-sharing-strategy=mps", karpenter+"count=0")
	}
	return append(out, map[string][]string{
		"gke": {
			"cloud.google.com/gke-gpu-partition-size=1g.10gb",
			"cloud.google.com/gke-gpu-sharing-strategy=time-sharing",
		},
		"karpenter": {karpenter + "count=0"},
		"ack":       {"ack.node.gpu.schedule=cgpu"},
	}[dialect]...)
}

// A sample is the labels of a node with a model.
type sample struct {
	model, dialect string
	labels         map[string]string
	mayBe          []string // nil if split or shared
}

// samplesOf returns every model in every dialect: whole, split and shared.
func samplesOf(c *accel.Catalog) []sample {
	var samples []sample
	for _, m := range c.Models() {
		for _, d := range c.Dialects() {
			whole, err := c.Labels(m.ID, d)
			if err != nil {
				continue
			}
			n := node("")
			n.Labels = whole
			device := c.Identify(n)
			samples = append(samples, sample{m.ID, d, whole, append(device.Candidates, m.ID)})
			// The vendor's labeller may run beside any other.
			if own, err := c.Labels(m.ID, labellers[m.Vendor]); err == nil {
				maps.Copy(own, whole)
				samples = append(samples, sample{m.ID, d, own, append(device.Candidates, m.ID)})
			}
			for _, split := range splits(m, d) {
				set := maps.Clone(whole)
				maps.Copy(set, node(split).Labels)
				samples = append(samples, sample{m.ID, d, set, nil})
			}
		}
	}
	return samples
}

func TestSelectMatchesExactlyTheNodesThatMeetTheNeed(t *testing.T) {
	c := accel.Default()
	models, samples := c.Models(), samplesOf(c)
	rapid.Check(t, func(t *rapid.T) {
		need, meeting := drawNeed(t, models)
		need.Dialects = rapid.SliceOfN(rapid.SampledFrom(c.Dialects()), 0, 3).Draw(t, "dialects")
		s, errs := c.Select(need, nil)
		if meeting == nil && errs == nil || meeting != nil && errs != nil && errs[0].Field != "dialects" {
			t.Fatalf("%v is met by %v, and the errors are %v", need, meeting, errs)
		}
		if again, _ := c.Select(need, nil); !cmp.Equal(s, again) || errs == nil && !slices.Equal(s.Models, meeting) {
			t.Fatalf("got %v and then %v, want the models %v", s, again, meeting)
		}
		matches := matcher(t, s.Terms)
		for _, n := range samples {
			n.check(t, need, meeting, matches(n.labels))
		}
	})
}

// check fails if the terms for a need, which some models meet, were wrong about the sample.
func (n sample) check(t *rapid.T, need accel.Need, meeting []string, matched bool) {
	fallsShort := func(id string) bool { return !slices.Contains(meeting, id) }
	isDefault := n.dialect != "hand-written" && n.dialect != "cluster-api"
	covered := slices.Contains(need.Dialects, n.dialect) || len(need.Dialects) == 0 && isDefault
	certain := n.mayBe != nil && !slices.ContainsFunc(n.mayBe, fallsShort)
	switch {
	case matched && (n.mayBe == nil || fallsShort(n.model)):
		t.Fatalf("%v matches %v", need, n.labels)
	case !matched && covered && certain:
		t.Fatalf("%v does not match %v", need, n.labels)
	}
}

func TestSelectVendorAlone(t *testing.T) {
	for _, vendor := range []accel.Vendor{accel.NVIDIA, accel.AMD, "intel"} {
		t.Run(string(vendor), func(t *testing.T) { testSelectVendor(t, vendor) })
	}
}

func testSelectVendor(t *testing.T, vendor accel.Vendor) {
	c := accel.Default()
	s, errs := c.Select(accel.Need{Vendor: vendor, Dialects: c.Dialects()}, nil)
	if errs != nil {
		t.Fatal(errs)
	}
	matches := matcher(t, s.Terms)
	for _, m := range c.Models() {
		for _, d := range c.Dialects() {
			if set, err := c.Labels(m.ID, d); err == nil && matches(set) != (m.Vendor == vendor) {
				t.Errorf("need for %s: match of %v is %t", vendor, set, matches(set))
			}
		}
	}
	for _, set := range labelSets(t) {
		if matches(set.Labels) && set.Expect.Vendor != string(vendor) {
			t.Errorf("need for %s matches %s", vendor, set.Name)
		}
	}
	if matches(node("gpu.nvidia.com/class= node.kubernetes.io/instance-type=m5.large").Labels) {
		t.Errorf("need for %s matches a CPU node", vendor)
	}
}

func TestSelectOnRealLabelSets(t *testing.T) {
	var matched []string
	for _, need := range []accel.Need{{Vendor: "NVIDIA", MinMemory: "40GB"}, {MinArchitecture: "CDNA3"}} {
		s, errs := accel.Default().Select(need, nil)
		if errs != nil {
			t.Fatal(errs)
		}
		matches := matcher(t, s.Terms)
		for _, set := range labelSets(t) {
			if matches(set.Labels) {
				matched = append(matched, set.Name)
			}
		}
	}
	want := []string{
		"gfd-h100-sxm", "gfd-l40s", "gfd-h20", "gfd-a100-pcie-mig-mixed-old", "karpenter-p4d",
		"coreweave-h100-with-gke-key",
		"amd-mi300x", "amd-mi300x-vf-no-product-name", "doks-mi325x-rdma",
	}
	if diff := cmp.Diff(want, matched); diff != "" {
		t.Error(diff)
	}
}

func TestSelectErrors(t *testing.T) {
	for _, tt := range []struct {
		need accel.Need
		want []string // the start of each error
	}{
		{accel.Need{}, []string{"a.vendor: Required"}},
		{accel.Need{MinMemory: "80Gi"}, []string{"a.vendor: Required"}},
		{
			accel.Need{
				Vendor: "nvidea", Models: []string{"A100 64GB"}, MinMemory: "80", MinArchitecture: "new",
				Dialects: []string{"gcp"},
			},
			[]string{
				"a.vendor: Unsupported",
				`a.models[0]: Invalid value: "A100 64GB": is not a model in the catalog, which has a100-80gb-sxm,`,
				"a.minArchitecture: Unsupported", "a.minMemory: Invalid", "a.dialects[0]: Unsupported",
			},
		},
		{accel.Need{Models: []string{"h100", "mi300x"}}, []string{"a.models[1]: Invalid"}},
		{accel.Need{Vendor: accel.AMD, MinArchitecture: "hopper"}, []string{"a.minArchitecture: Invalid"}},
		{accel.Need{Models: []string{"t4"}, MinArchitecture: "ada"}, []string{"a.minArchitecture: Invalid"}},
		{accel.Need{Models: []string{"t4"}, MinMemory: "1e1000000000Gi"}, []string{"a.minMemory: Invalid"}},
		{
			accel.Need{Models: []string{"t4"}, MinMemory: "17Gi"},
			[]string{`a.minMemory: Invalid value: "17Gi": no model that the need allows has more than 16Gi`},
		},
		{
			accel.Need{Models: []string{"h100-nvl"}, Dialects: []string{"skypilot", "gke"}},
			[]string{"a.dialects: Invalid"},
		},
		{accel.Need{Models: []string{"wormhole"}}, []string{"a.vendor: Invalid"}},
	} {
		_, errs := accel.Default().Select(tt.need, field.NewPath("a"))
		startsWith := func(e *field.Error, start string) bool { return strings.HasPrefix(e.Error(), start) }
		if !slices.EqualFunc(errs, tt.want, startsWith) {
			t.Errorf("%+v\ngot  %v\nwant %q", tt.need, errs, tt.want)
		}
	}
}

func TestSelectionSharesNoMemory(t *testing.T) {
	need := accel.Need{Models: []string{"l4"}}
	first, _ := accel.Default().Select(need, nil)
	want := fmt.Sprint(first)
	for _, term := range first.Terms {
		for _, e := range term.MatchExpressions {
			clear(e.Values)
		}
	}
	if second, _ := accel.Default().Select(need, nil); fmt.Sprint(second) != want {
		t.Error("changing a selection changed the catalog")
	}
}

// A product label pasted into a need must not quietly select whole devices.
func TestSelectRefusesSlicesAndShares(t *testing.T) {
	for _, name := range []string{"NVIDIA-H100-80GB-HBM3-MIG-1g.10gb", "Tesla-T4-SHARED", "NVIDIA-A10-12Q"} {
		_, errs := accel.Default().Select(accel.Need{Models: []string{name}}, nil)
		if len(errs) != 1 || errs[0].Field != "models[0]" || !strings.Contains(errs[0].Detail, "whole devices") {
			t.Errorf("%s: got %v", name, errs)
		}
	}
}
