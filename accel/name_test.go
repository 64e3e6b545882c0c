package accel_test

import (
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/accel"
)

func idsOf(models []accel.Model) []string {
	var ids []string
	for _, m := range models {
		ids = append(ids, m.ID)
	}
	return ids
}

func TestLookup(t *testing.T) {
	for name, want := range map[string]string{
		"A100 80GB":                 "a100-80gb-sxm a100-80gb-pcie",
		"a100 80 GB pcie":           "a100-80gb-pcie",
		"a100sxm4-40g":              "a100-40gb-sxm",
		"nvidia-a100":               "a100-80gb-sxm a100-80gb-pcie a100-40gb-sxm a100-40gb-pcie",
		"MI300X":                    "mi300x",
		" Instinct MI-300X ":        "mi300x",
		"mi300":                     "mi300x mi300x-hf mi300a",
		"AMD_Instinct_MI325_OAM":    "mi325x",
		"AMD_INSTINCT_MI300X_HF_VF": "mi300x-hf",
		"h100":                      "h100-sxm h100-pcie h100-nvl",
		"H100 PCIe":                 "h100-pcie",
		"H100 94GB":                 "h100-nvl",
		"8x H100 SXM5":              "h100-sxm",
		"8xH100-SXM":                "h100-sxm",
		"l40sx4":                    "l40s",
		"mi250x2":                   "",
		"TeslaT4":                   "t4",
		"A100PCIE40GB":              "a100-40gb-pcie",
		"H100-80GB-HBM3":            "h100-sxm",
		"NVIDIA-H100-SXM5-80GB":     "h100-sxm",
		"H200":                      "h200-sxm h200-nvl",
		"H200 PCIe":                 "h200-nvl",
		"NVIDIA H20 3e":             "h20-3e",
		"NVIDIA-Tesla-T4":           "t4",
		"B300":                      "b300",
		"GB200 NVL72":               "gb200",
		"RTX4090":                   "rtx-4090",
		"A6000":                     "rtx-a6000",
		"RTX 6000 Ada":              "rtx-6000-ada",
		"RTX PRO 6000 Max-Q":        "rtx-pro-6000",
		"Gaudi 3":                   "gaudi3",
		"":                          "",
		"nvidia":                    "",
		strings.Repeat("t4 ", 1e5):  "",
	} {
		if got := strings.Join(idsOf(accel.Default().Lookup(name)), " "); got != want {
			t.Errorf("Lookup(%.40q) = %q, want %q", name, got, want)
		}
	}
}

// Real hardware with no row, each a few characters away from a model with one.
func TestLookalikesAreUnknown(t *testing.T) {
	for name := range strings.FieldsSeq(`
		NVIDIA-A10M NVIDIA-A16 NVIDIA-A2 NVIDIA-A100X NVIDIA-A30X NVIDIA-A100-SXM-64GB NVIDIA-DRIVE-A100-PROD
		NVIDIA-A800-40GB-Active NVIDIA-A800-SXM4-40GB NVIDIA-RTX-A400 NVIDIA-RTX-A4000 NVIDIA-RTX-A1000
		NVIDIA-L2 NVIDIA-L40G NVIDIA-L40-CNX NVIDIA-H20-NVL16 NVIDIA-H100-CNX NVIDIA-H100-SXM5-94GB
		NVIDIA-H100-96GB NVIDIA-B100 NVIDIA-GB10 NVIDIA-T400 NVIDIA-T4-32GB Tesla-P4 Tesla-P40
		Tesla-V100-SXM3-32GB Tesla-V100-FHHL-16GB Tesla-V100-DGXS-32GB Quadro-GV100 Quadro-GP100
		Tesla-P100-SXM2-16GB Tesla-P100-PCIE-12GB Quadro-RTX-6000 Quadro-P6000 NVIDIA-RTX-6000D
		NVIDIA-RTX-5880-Ada-Generation
		NVIDIA-RTX-PRO-5000-Blackwell NVIDIA-RTX-PRO-6000D NVIDIA-GeForce-RTX-3090-Ti NVIDIA-GeForce-RTX-4090-D
		NVIDIA-GeForce-RTX-4090-Laptop-GPU NVIDIA-GeForce-RTX-5090-D-v2 GRID-RTX6000-8Q GRID-V100DX-8Q
		AMD_Instinct_MI350_PCIe Radeon_Instinct_MI25 AMD_Instinct_MI50 AMD_A10-7850K
		AMD_Radeon_Pro_V340 NVIDIA-RTX-4500-Ada-Generation NVIDIA-RTX-A4500 Tesla-M6 a10-0-gb200 l4-00`) {
		for _, key := range []string{"nvidia.com/gpu.product", "amd.com/gpu.product-name", "gpu-type"} {
			if d := accel.Identify(node(key + "=" + name)); d.Model != "" || d.Candidates != nil {
				t.Errorf("%s=%s is taken for %s", key, name, verdict(d))
			}
		}
	}
}

func FuzzName(f *testing.F) {
	for _, s := range labelSets(f) {
		memory := s.Labels["nvidia.com/gpu.memory"]
		f.Add(s.Labels["nvidia.com/gpu.product"], memory)
		f.Add(s.Labels["amd.com/gpu.product-name"], memory)
	}
	f.Add("NVIDIA-H100-NVL-MIG-1g.12gb.me-SHARED", "1e9Gi")
	f.Add("GPU-1,10,40960,100,NVIDIA-NVIDIA A10,0,true:", "80gb")
	f.Add("İ-mig-\xff_8Q", ".")
	c := accel.Default()
	all := idsOf(c.Models())
	f.Fuzz(func(t *testing.T, name, memory string) {
		n := node("")
		n.Labels["nvidia.com/gpu.product"] = name
		alone := accel.Identify(n)
		named := alone.Model != ""
		if named != (alone.Status == accel.Known) || named && !slices.Contains(all, alone.Model) {
			t.Fatalf("%q gives %+v", name, alone)
		}
		if found := idsOf(c.Lookup(name)); named && !slices.Contains(found, alone.Model) {
			t.Fatalf("%q is identified as %s, and looked up as %v", name, alone.Model, found)
		}

		n.Labels["nvidia.com/gpu.memory"] = memory
		allowed := append([]string{"", alone.Model}, alone.Candidates...)
		if d := accel.Identify(n); d.MemoryMiB < 0 || !slices.Contains(allowed, d.Model) {
			t.Fatalf("%q gives %+v, and with memory %q %+v", name, alone, memory, d)
		}

		// A word that no model explains must never be overlooked.
		if d := accel.Identify(node("gfd.product=zzz-" + strings.Join(strings.Fields(name), "-"))); d.Model != "" {
			t.Fatalf("zzz-%s is taken for %s", name, d.Model)
		}

		n.Annotations = map[string]string{accel.AnnotationKeys()[0]: name}
		if d := accel.Identify(n); d.Count < 0 || d.Replicas < 0 {
			t.Fatalf("annotation %q gives %+v", name, d)
		}
		if r := c.Resource(corev1.ResourceName("nvidia.com/" + name)); r.IsDevice() && r.Vendor != accel.NVIDIA {
			t.Fatalf("resource %q gives %+v", name, r)
		}
	})
}
