package accel_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/accel"
)

func TestLabelsGiveTheModelBack(t *testing.T) {
	c := accel.Default()
	loose := []string{"skypilot", "doks", "eks-node-group", "cluster-api", "hand-written"} // one name for several
	for _, m := range c.Models() {
		for _, dialect := range c.Dialects() {
			labels, err := c.Labels(m.ID, dialect)
			if err != nil {
				if dialect == labellers[m.Vendor] || !strings.Contains(err.Error(), "has no name for") {
					t.Error(err)
				}
				continue
			}
			n := node("")
			n.Labels = labels
			d := c.Identify(n)
			candidate := d.Status == accel.Ambiguous && slices.Contains(d.Candidates, m.ID)
			found := d.Model == m.ID || candidate && slices.Contains(loose, dialect)
			if !found || d.Vendor != m.Vendor || d.Sharing != accel.Whole {
				t.Errorf("%s in %s is %v, which gives %+v", m.ID, dialect, labels, d)
			}
		}
	}
}

func TestLabelsOfMoreh(t *testing.T) {
	for vendor, models := range map[string]string{
		"amd":    "mi355x mi350x mi325x mi300x mi308x mi250x mi250 mi210 mi100",
		"nvidia": "h200-sxm h100-sxm a100-80gb-sxm a100-80gb-pcie a100-40gb-sxm a100-40gb-pcie",
	} {
		for id := range strings.FieldsSeq(models) {
			got, err := accel.Default().Labels(id, "moreh")
			want := map[string]string{"moai.moreh.io/accelerator.vendor": vendor, "moai.moreh.io/accelerator.model": id}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("%s: %v\n%s", id, err, diff)
			}
		}
	}
}

func TestLabelsErrors(t *testing.T) {
	for _, tt := range [][3]string{
		{"k80", "gfd", "unknown accelerator"}, {"h100", "gfd", "h100-sxm, h100-pcie"}, {"t4", "gcp", "gke"},
		{"mi300x", "gfd", "no name"},
	} {
		if _, err := accel.Default().Labels(tt[0], tt[1]); err == nil || !strings.Contains(err.Error(), tt[2]) {
			t.Errorf("Labels(%q, %q): got %v, want an error with %q", tt[0], tt[1], err, tt[2])
		}
	}
}

func TestLabel(t *testing.T) {
	for pair, want := range map[string]accel.Label{
		"nvidia.com/gpu.product=": {Dialect: "gfd", Role: accel.RoleModel, Vendor: accel.NVIDIA},
		"nvidia.com/gpu.product=NVIDIA-A30-MIG-1g.6gb": {
			Dialect: "gfd", Role: accel.RoleModel, Vendor: accel.NVIDIA, Models: []string{"a30"}, Sharing: accel.MIG,
			Slice: "1g.6gb",
		},
		"nvidia.com/gpu.product=NVIDIA-RTX-3090-Ti": {Dialect: "gfd", Role: accel.RoleModel, Vendor: accel.NVIDIA},
		"nvidia.com/gpu.memory=16Gi":                {Dialect: "gfd", Role: accel.RoleMemory, Vendor: accel.NVIDIA},
		gke + "nvidia-tesla-h100": {
			Dialect: "gke", Role: accel.RoleModel, Vendor: accel.NVIDIA,
			Models: []string{"h100-sxm", "h100-pcie", "h100-nvl"},
		},
		"moai.moreh.io/accelerator.vendor=amd": {Dialect: "moreh", Role: accel.RoleVendor, Vendor: accel.AMD},
		"beta.amd.com/gpu.device-id.74a1=8": {
			Dialect: "amd", Role: accel.RoleModel, Vendor: accel.AMD, Models: []string{"mi300x"},
		},
		"node.kubernetes.io/instance-type=p4d.24xlarge": {Dialect: "aks", Role: accel.RoleModel},
		"kubernetes.io/hostname=a100":                   {},
	} {
		key, value, _ := strings.Cut(pair, "=")
		got, ok := accel.Default().Label(key, value)
		if diff := cmp.Diff(want, got); diff != "" || ok != (want.Dialect != "") {
			t.Errorf("%s: ok is %t\n%s", pair, ok, diff)
		}
	}
}

func TestResource(t *testing.T) {
	for _, tt := range []struct {
		want  accel.Resource
		names string
	}{
		{
			accel.Resource{},
			"cpu memory hugepages-2Mi gpu example.com/gpu nvidia.com/ nvidia.com/ib_shared nvidia.com/roce_gdr",
		},
		{
			accel.Resource{Kind: accel.Accelerator, Vendor: accel.NVIDIA},
			"nvidia.com/gpu nvidia.com/pgpu nvidia.com/GA102GL_A10 nvidia.com/TU106_GEFORCE_RTX_2070 nvidia.com/a100",
		},
		{
			accel.Resource{Kind: accel.Slice, Vendor: accel.NVIDIA},
			"nvidia.com/gpu.shared nvidia.com/mig-1g.10gb nvidia.com/mig-1g.10gb.shared nvidia.com/NVIDIA_A10-12Q " +
				"nvidia.com/GRID_P40-2Q",
		},
		{
			accel.Resource{Kind: accel.Portion, Vendor: accel.NVIDIA},
			"nvidia.com/gpumem nvidia.com/gpumem-percentage nvidia.com/gpucores aliyun.com/gpu-mem",
		},
		{accel.Resource{Kind: accel.Accelerator, Vendor: accel.AMD}, "amd.com/gpu amd.com/spx_nps1"},
		{accel.Resource{Kind: accel.Slice, Vendor: accel.AMD}, "amd.com/cpx_nps4"},
		{accel.Resource{Kind: accel.Accelerator, Vendor: "huawei"}, "huawei.com/Ascend910B4-1"},
		{accel.Resource{Kind: accel.Portion, Vendor: "huawei"}, "huawei.com/Ascend910B4-memory"},
		{
			accel.Resource{Kind: accel.Network},
			"nvidia.com/hostdev nvidia.com/mlnxnics nvidia.com/sriovlegacy nvidia.com/rdma-vf amd.com/nic " +
				"vpc.amazonaws.com/efa networking.gke.io.networks/rdma-0",
		},
		{accel.Resource{Kind: accel.Network, GrantsAll: true}, "mellanox/hca rdma/ib rdma/rdma_shared_device_a"},
	} {
		for name := range strings.FieldsSeq(tt.names) {
			if got := accel.Default().Resource(corev1.ResourceName(name)); got != tt.want {
				t.Errorf("%s is %+v, want %+v", name, got, tt.want)
			}
		}
	}
}

func TestWith(t *testing.T) {
	models := []accel.Model{
		{ID: "rngd", Vendor: "furiosa", MemoryGiB: 48, Resource: "furiosa.ai/rngd"},
		{ID: "rtx-3090-ti", Vendor: accel.NVIDIA, Architecture: "ampere", MemoryGiB: 24},
	}
	c, err := accel.Default().With(models, []accel.Key{
		{
			Dialect: "site", Name: "example.com/card", Role: accel.RoleModel, Form: "typed", Values: "typed",
			Write: true, Select: true,
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	for spec, want := range map[string]string{
		"example.com/card=RNGD furiosa.ai/rngd:2": "furiosa rngd",
		"gfd.product=NVIDIA-GeForce-RTX-3090-Ti":  "nvidia rtx-3090-ti",
		"gfd.product=NVIDIA-GeForce-RTX-3090":     "nvidia rtx-3090",
	} {
		if got := verdict(c.Identify(node(spec))); got != want {
			t.Errorf("%s is %q, want %q", spec, got, want)
		}
	}
	s, errs := c.Select(accel.Need{Models: []string{"rngd"}}, nil)
	labels, err := c.Labels("rngd", "site")
	if errs != nil || err != nil || !matcher(t, s.Terms)(labels) || s.Resource != "furiosa.ai/rngd" ||
		s.Toleration.Key != "furiosa.ai/rngd" {
		t.Errorf("selected %+v, %v; wrote %v, %v", s, errs, labels, err)
	}
	if accel.Default().Lookup("rngd") != nil || models[0].Name != "" {
		t.Error("With changed the default catalog or its argument")
	}

	bad := []accel.Model{{ID: "Big Card", MemoryGiB: -1, Resource: "a b"}}
	_, err = c.With(bad, []accel.Key{{Name: "a/*", Select: true}})
	for _, path := range []string{
		"models[0].id", "models[0].vendor", "models[0].memoryGiB", "models[0].resource", "keys[0].dialect",
		"keys[0].name", "keys[0].role",
	} {
		if err == nil || !strings.Contains(err.Error(), path) {
			t.Errorf("got %v, want an error for %s", err, path)
		}
	}
}

func TestModelsAreCopies(t *testing.T) {
	want := accel.Default().Lookup("h100-sxm")
	m := accel.Default().Lookup("h100-sxm")[0]
	m.Values["product"][0], m.Layouts[0].Name, m.ReportedMiB[0], m.Stems[0], m.Words[0] = "", "", 0, "", ""
	if diff := cmp.Diff(want, accel.Default().Lookup("h100-sxm")); diff != "" || want[0].Stems[0] == "" {
		t.Errorf("changing a model changed the catalog:\n%s", diff)
	}
}
