package accel_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/accel"
)

func TestIdentifyRealLabelSets(t *testing.T) {
	for _, s := range labelSets(t) {
		t.Run(s.Name, func(t *testing.T) {
			d := accel.Identify(s.node())
			if string(d.Vendor) != s.Expect.Vendor || d.Model != s.Expect.Model || d.Status == accel.Conflicting {
				t.Errorf("got %+v, want %+v", d, s.Expect)
			}
			for range 5 { // maps are walked in another order each time
				if diff := gocmp.Diff(d, accel.Identify(s.node())); diff != "" {
					t.Fatalf("a second call differs:\n%s", diff)
				}
			}
		})
	}
}

// verdict is "vendor model", "vendor a|b" if ambiguous, or "vendor status".
func verdict(d accel.Device) string {
	what := cmp.Or(d.Model, string(d.Status), "none")
	if d.Status == accel.Ambiguous {
		what = strings.Join(d.Candidates, "|")
	}
	return strings.TrimSpace(string(d.Vendor) + " " + what)
}

const (
	gke       = "cloud.google.com/gke-accelerator="
	karpenter = "karpenter.k8s.aws/instance-gpu-"
	moreh     = "moai.moreh.io/accelerator.model="
	vmSize    = "node.kubernetes.io/instance-type=Standard_"
)

func TestIdentifyModel(t *testing.T) {
	for _, tt := range []struct{ name, node, want string }{
		{"CPU node", "kubernetes.io/os=linux node.kubernetes.io/instance-type=m5.large cpu:4", "none"},
		{
			"network cards only",
			"nvidia.com/hostdev:8 amd.com/nic:8 feature.node.kubernetes.io/pci-15b3.present=true",
			"none",
		},
		{"operator labels on a node with no card", "gfd.deploy.driver=false gpu=false", "none"},
		{"free text", "accelerator=something-else gpu-type=high-end", "none"},

		{"GKE's plain A100 has 40 GB", gke + "nvidia-tesla-a100", "nvidia a100-40gb-sxm"},
		{
			"the same words by hand",
			"k8s.amazonaws.com/accelerator=nvidia-tesla-a100",
			"nvidia a100-80gb-sxm|a100-80gb-pcie|a100-40gb-sxm|a100-40gb-pcie",
		},
		{"Karpenter's a100 is two cards", karpenter + "name=a100", "nvidia a100-80gb-sxm|a100-40gb-sxm"},
		{"which its memory tells apart", karpenter + "name=v100 " + karpenter + "memory=32768", "nvidia v100-32gb-sxm"},
		{
			"memory given as a total",
			karpenter + "name=a100 " + karpenter + "memory=327680 " + karpenter + "count=8",
			"nvidia a100-40gb-sxm",
		},
		{
			"a board named after its series",
			"amd.device-id=7408 amd.product-name=AMD_INSTINCT_MI200_MCM_OAM_LC_MBA",
			"amd mi250x",
		},
		{
			"EKS Auto Mode",
			"eks.amazonaws.com/instance-gpu-name=l40s eks.amazonaws.com/instance-gpu-memory=45776",
			"nvidia l40s",
		},
		{"the first Gaudi", karpenter + "name=gaudi-hl-205 " + karpenter + "manufacturer=habana", "intel unknown"},
		{"Neuron", "karpenter.k8s.aws/instance-accelerator-name=inferentia2", "aws unknown"},
		{
			"Azure's A100 is three cards",
			"karpenter.azure.com/sku-gpu-name=A100",
			"nvidia a100-80gb-sxm|a100-80gb-pcie|a100-40gb-sxm",
		},
		{"Azure's H100 is two", "karpenter.azure.com/sku-gpu-name=H100", "nvidia h100-sxm|h100-nvl"},
		{
			"which its size tells apart",
			"karpenter.azure.com/sku-gpu-name=H100 " + vmSize + "NC40ads_H100_v5",
			"nvidia h100-nvl",
		},
		{"a size in lower case", "node.kubernetes.io/instance-type=standard_nd96isrf_h100_v5", "nvidia h100-sxm"},
		{"a listed size in lower case", "beta.kubernetes.io/instance-type=standard_nd96asr_v4", "nvidia a100-40gb-sxm"},
		{"instance types count only on AKS", "node.kubernetes.io/instance-type=gpu-h100x8-640gb", "none"},
		{"CoreWeave's memory is in thousands", "gpu.nvidia.com/class=H200 gpu.nvidia.com/vram=143", "nvidia h200-sxm"},
		{"Gaudi", "habana.ai/device.id=1020 habana.ai/device.type=GAUDI2 habana.ai/product.name=A100", "intel gaudi2"},
		{"SkyPilot", "skypilot.co/accelerator=l4", "nvidia l4"},
		{"NFD alone", "feature.node.kubernetes.io/pci-0302_10de.present=true", "nvidia unknown"},
		{"AMD's NFD rule", "feature.node.kubernetes.io/amd-gpu-mi210=true", "amd mi210"},
		{"a card passed through", "nvidia.com/GH100_H100L_94GB:1", "nvidia h100-nvl"},
		{"Moreh's former name", moreh + "h100-80gb-hbm3", "nvidia h100-sxm"},

		{"SXM without saying so", "gfd.product=NVIDIA-H200", "nvidia h200-sxm"},
		{"the CPU's memory in the name", "gfd.product=NVIDIA-GH200-480GB gfd.memory=97871", "nvidia gh200"},
		{"the 94 GB SXM H100 is no NVL", "gfd.product=NVIDIA-H100 gfd.memory=95830", "nvidia unknown"},
		{"nor under Moreh's name for it", moreh + "h100 gfd.memory=95830", "nvidia unknown"},
		{"the 168 GB B200", "gfd.product=NVIDIA-B200 gfd.memory=171000", "nvidia conflicting"},
		{"error correction takes memory", "gfd.product=NVIDIA-RTX-A6000 gfd.memory=46068", "nvidia rtx-a6000"},
		{"memory names no model", "gfd.memory=143771 gfd.family=hopper", "nvidia unknown"},
		{"nor does a MIG profile", "nvidia.com/mig-1g.6gb:4", "nvidia unknown"},
		{"a profile chooses among models", karpenter + "name=a100 nvidia.com/mig-1g.5gb:7", "nvidia a100-40gb-sxm"},
		{
			"a loose name does not settle a variant",
			"gfd.product=NVIDIA-GeForce-RTX-4090-D gpu-type=rtx4090",
			"nvidia unknown",
		},

		{"one id for two AMD models", "amd.device-id=740c", "amd mi250x|mi250"},
		{"compute units tell them apart", "amd.device-id=740c amd.cu-count=110 amd.vram=64G", "amd mi250x"},
		{"104 CUs and 64G are two models", "amd.cu-count=104 amd.vram=64G amd.family=AI", "amd unknown"},
		{"a generic name beside an id", "amd.device-id=74a1 amd.product-name=AMD_Radeon_Graphics", "amd mi300x"},
		{"a new id beside a listed name", "amd.device-id=74ff amd.product-name=AMD_Instinct_MI300A", "amd mi300a"},
		{"a new id beside a loose name", "amd.device-id=75a9 gpu-model=mi350", "amd unknown"},
		{"another vendor's id", "amd.device-id=2330", "amd unknown"},
		{
			"two names for one model",
			"amd.product-name.AMD_Instinct_MI300X_OAM=8 amd.product-name.AMD_Instinct_MI300X=56",
			"amd mi300x",
		},

		{
			"by hand, with memory",
			"gpu-vendor=nvidia gpu-model=a100 gpu-memory=80gb",
			"nvidia a100-80gb-sxm|a100-80gb-pcie",
		},
		{"by hand, any spelling of the key", "example.com/GPU_Type=L40S", "nvidia l40s"},
		{"by hand, marketed memory", "gpuModel=mi250 gpu-memory=128GB", "amd mi250"},
		{"by hand, the vendor only", "accelerator=nvidia-gpu", "nvidia unknown"},
		{"a model as the family", "gfd.family=A100 gfd.memory=40Gi", "nvidia a100-40gb-sxm|a100-40gb-pcie"},
		{"by hand, a model with no row", "skypilot.co/accelerator=k80", "nvidia unknown"},
		{"by hand, a series with no row", "gpu-type=mi50", "amd unknown"},
		{"by hand, a card of no known maker", "gpu-type=bi150", "unknown"},
		{"a card with no row is no filler", "gpu-type=t4-k80", "nvidia unknown"},
		{"by hand, a word before the key", "example.com/nvidia-gpu.product=NVIDIA-L20 node-gpu-type=l20", "nvidia l20"},
		{"by hand, the vendor in the key", "nvidia-gpu=true", "nvidia unknown"},
		{"a word that changes the key", "no-gpu=true next-gpu-type=l4", "none"},
		{"by hand, under the labeller's prefix", "gfd.type=T4", "nvidia t4"},
		{"by hand, a model as AMD's family", "amd.family=MI210", "amd mi210"},
		{"by hand, what the pool is for", "accelerator=nvidia-t4-spot", "nvidia t4"},
		{"by hand, the memory of all cards", "gfd.product=NVIDIA-L40S gfd.count=4 gpu-memory=192gb", "nvidia l40s"},
		{"free text beside a labeller's value", "gfd.product=Tesla-T4 gpu-type=tier1 nvidia.com/gpu=16", "nvidia t4"},
		{"gpu=true names no vendor", "gpu=true", "unknown"},

		{"an A100 with 16Gi", "gfd.count=1 gfd.memory=16Gi gfd.family=A100", "nvidia conflicting"},
		{"two dialects disagree", "gfd.product=Tesla-T4 " + gke + "nvidia-l4", "nvidia conflicting"},
		{"one of them has no row", "gfd.product=Tesla-K80 " + gke + "nvidia-l4", "nvidia conflicting"},
		{"both have no row", "gfd.product=Tesla-K80 " + gke + "nvidia-tesla-k80", "nvidia unknown"},
		{"another architecture", "gfd.product=Tesla-T4 gfd.family=hopper", "nvidia conflicting"},
		{
			"another compute capability",
			"gfd.product=NVIDIA-A10 gfd.compute.major=8 gfd.compute.minor=0",
			"nvidia conflicting",
		},
		{"the resource is another vendor's", moreh + "mi300x nvidia.com/gpu:8", "nvidia conflicting"},
		{"the vendor label is another's", moreh + "mi300x moai.moreh.io/accelerator.vendor=nvidia", "amd conflicting"},
		{"two AMD models", "amd.device-id.74a1=4 amd.device-id.740f=4", "amd conflicting"},
		{"two vendors on offer", "nvidia.com/gpu:1 amd.com/gpu:1", "conflicting"},
		{"an integrated GPU beside the card", "gfd.product=NVIDIA-L4 amd.device-id=1636 amd.vram=1G", "nvidia l4"},
		{"a key on another platform", gke + "A100_PCIE_80GB", "nvidia a100-80gb-pcie"},
		{"an empty value", "gpu.nvidia.com/model= " + gke, "none"},
		{
			"wiring and CPU say nothing",
			"kubernetes.io/arch=arm64 gfd.clique=abc.1 gfd.machine=DGX-H100",
			"nvidia unknown",
		},
	} {
		t.Run(tt.name, func(t *testing.T) {
			d := accel.Identify(node(tt.node))
			if got := verdict(d); got != tt.want {
				t.Errorf("%s\ngot %q, want %q: %+v", tt.node, got, tt.want, d)
			}
			if d.Status == accel.Conflicting && len(d.Notes) == 0 {
				t.Error("no note says what conflicts")
			}
		})
	}
}

// unitsOf is "count x sharing slices /replicas MiB".
func unitsOf(d accel.Device) string {
	return fmt.Sprintf("%s: %d %s%v /%d %d", d.Model, d.Count, d.Sharing, d.Slices, d.Replicas, d.MemoryMiB)
}

func TestIdentifyUnits(t *testing.T) {
	const h100 = "gfd.product=NVIDIA-H100-80GB-HBM3"
	for _, tt := range []struct{ name, node, want, note string }{
		{"whole", h100 + " gfd.count=8 gfd.memory=81559 nvidia.com/gpu:8", "h100-sxm: 8 whole[] /0 81559", ""},
		{"a device has failed", h100 + " gfd.count=8 nvidia.com/gpu:7", "h100-sxm: 8 whole[] /0 81920", ""},
		{"labelled before it offers anything", gke + "nvidia-l4", "l4: 0 whole[] /0 24576", ""},
		{"counted from the resource", moreh + "mi250 amd.com/gpu:8", "mi250: 8 whole[] /0 65536", ""},
		{
			"MIG only possible or asked for",
			h100 + " nvidia.com/mig.strategy=single nvidia.com/mig.capable=true nvidia.com/mig.config=all-1g.10gb " +
				"nvidia.com/mig.config.state=failed",
			"h100-sxm: 0 whole[] /0 81920", "",
		},
		{
			"MIG single counts slices",
			"gfd.product=A100-SXM4-40GB-MIG-1g.5gb gfd.count=56 gfd.memory=4864 nvidia.com/gpu:56",
			"a100-40gb-sxm: 8 mig[1g.5gb] /0 4864", "",
		},
		{"the slice's size, not the card's", h100 + "-MIG-3g.40gb", "h100-sxm: 0 mig[3g.40gb] /0 40960", ""},
		{
			"a profile with media engines", h100 + "-MIG-1g.10gb.me gfd.count=2",
			"h100-sxm: 2 mig[1g.10gb.me] /0 10240", "",
		},
		{
			"shared slices",
			h100 + "-MIG-1g.10gb-SHARED gfd.count=7 gfd.replicas=2 nvidia.com/gpu:14",
			"h100-sxm: 1 mig[1g.10gb] /2 10240", "",
		},
		{
			"a bad layout",
			h100 + "-MIG-INVALID gfd.count=0 gfd.replicas=0 gfd.memory=0",
			"h100-sxm: 0 unusable[] /0 0", "",
		},
		{"a product too long for a label", "gfd.slices.gi=1 gfd.memory=24192 gfd.count=4", ": 0 mig[] /0 24192", ""},
		{
			"MIG mixed",
			h100 + " gfd.count=2 gfd.memory=81559 nvidia.com/mig-1g.10gb.memory=9984 nvidia.com/gpu:1 " +
				"nvidia.com/mig-1g.10gb:4 nvidia.com/mig-3g.40gb:1",
			"h100-sxm: 2 mig[1g.10gb 3g.40gb] /0 9984", "",
		},
		{
			"slices and whole GPUs do not add up",
			h100 + " nvidia.com/gpu:7 nvidia.com/mig-1g.10gb:7",
			"h100-sxm: 0 mig[1g.10gb] /0 10240", "",
		},
		{
			"old names linger at 0",
			h100 + " nvidia.com/gpu:8 nvidia.com/mig-1g.10gb:0 nvidia.com/gpu.shared:0",
			"h100-sxm: 8 whole[] /0 81920", "",
		},
		{
			"stale whole GPUs",
			h100 + " gfd.count=1 gfd.replicas=0 nvidia.com/gpu:1 nvidia.com/mig-7g.80gb:1",
			"h100-sxm: 1 mig[7g.80gb] /0 81920", "stale",
		},
		{
			"label and resource differ",
			"nvidia.com/mig-3g.21gb.count=16 nvidia.com/mig-3g.20gb:16",
			": 0 mig[3g.20gb] /0 20480", "3g.21gb",
		},
		{
			"time-sliced",
			"gfd.product=Tesla-T4-SHARED gfd.count=1 gfd.replicas=8 gfd.memory=16106127360 nvidia.com/gpu:8",
			"t4: 1 time-sliced[] /8 15360", "",
		},
		{"shares are not GPUs", "gfd.product=Tesla-T4-SHARED nvidia.com/gpu:8", "t4: 0 time-sliced[] /0 16384", ""},
		{
			"renamed shares",
			"gfd.product=Tesla-T4 gfd.replicas=4 nvidia.com/gpu:0 nvidia.com/gpu.shared:16",
			"t4: 4 time-sliced[] /4 16384", "",
		},
		{
			"MPS divides memory",
			"gfd.product=NVIDIA-L4 gfd.count=1 gfd.memory=23034 gfd.replicas=2 gfd.sharing-strategy=mps",
			"l4: 1 mps[] /2 11517", "",
		},
		{"vGPU", "gfd.product=NVIDIA-A10-12Q gfd.memory=12288 gfd.count=1", "a10: 1 vgpu[] /0 12288", ""},
		{"a vGPU on a MIG slice", "gfd.product=NVIDIA-A30-2-12C-MIG-2g.12gb", "a30: 0 mig[2g.12gb] /0 12288", ""},
		{
			"Volcano's shares",
			"gpu-type=t4 volcano.sh/vgpu-number:10 volcano.sh/vgpu-memory:15360",
			"t4: 0 time-sliced[] /0 16384", "",
		},
		{
			"GKE slices",
			gke + "nvidia-tesla-a100 cloud.google.com/gke-gpu-partition-size=1g.5gb nvidia.com/gpu:14",
			"a100-40gb-sxm: 2 mig[1g.5gb] /0 5120", "",
		},
		{
			"GKE shares",
			gke + "nvidia-l4 cloud.google.com/gke-gpu-sharing-strategy=time-sharing " +
				"cloud.google.com/gke-max-shared-clients-per-gpu=4 nvidia.com/gpu:8",
			"l4: 2 time-sliced[] /4 24576", "",
		},
		{
			"AWS fraction",
			karpenter + "name=l4 " + karpenter + "count=0 " + karpenter + "memory=2861",
			"l4: 0 vgpu[] /0 2861", "",
		},
		{"Azure fraction", vmSize + "NV6ads_A10_v5", "a10: 0 vgpu[] /0 0", ""},
		{
			"HAMi multiplies",
			"aliyun.accelerator/nvidia_name=NVIDIA-A10 aliyun.accelerator/nvidia_count=1 gpu=on nvidia.com/gpu:10",
			"a10: 1 time-sliced[] /10 24576", "",
		},
		{
			"labels for one of two cards",
			"gfd.product=NVIDIA-L4 gfd.count=1 nvidia.com/gpu:2",
			"l4: 1 whole[] /0 24576", "another model",
		},
		{
			"AMD counters",
			"beta.amd.com/gpu.device-id.74b5=8 beta.amd.com/gpu.vram.191G=8",
			"mi300x: 8 whole[] /0 195584", "",
		},
		{
			"AMD partition label",
			"amd.device-id=74a1 amd.com/compute-memory-partition=cpx_nps4 amd.vram=24G amd.com/gpu:64",
			"mi300x: 8 partition[cpx_nps4] /0 24576", "",
		},
		{
			"AMD whole mode",
			"amd.device-id=74a1 amd.compute-memory-partition=spx_nps1 amd.com/spx_nps1:8",
			"mi300x: 8 whole[] /0 196608", "",
		},
		{
			"AMD partitions without the label",
			"amd.device-id=75a3 amd.vram=144G amd.cu-count=128 amd.com/gpu:16",
			"mi355x: 8 partition[dpx] /0 147456", "",
		},
		{
			"AMD partitions by resource", moreh + "mi300x amd.com/cpx_nps4:64",
			"mi300x: 8 partition[cpx_nps4] /0 24576", "",
		},
		{"an absurd quantity", "gfd.product=NVIDIA-L4 nvidia.com/gpu:1e100", "l4: 0 whole[] /0 24576", ""},
	} {
		t.Run(tt.name, func(t *testing.T) {
			d := accel.Identify(node(tt.node))
			if got := unitsOf(d); got != tt.want {
				t.Errorf("%s\ngot %q, want %q", tt.node, got, tt.want)
			}
			if notes := strings.Join(d.Notes, "\n"); !strings.Contains(notes, tt.note) || tt.note == "" && notes != "" {
				t.Errorf("notes are %q, want %q", notes, tt.note)
			}
		})
	}
}

func TestIdentifyHAMi(t *testing.T) {
	for _, tt := range []struct{ annotation, want string }{
		{
			"GPU-1,10,40960,100,NVIDIA-NVIDIA A100-PCIE-40GB,0,true:GPU-2,10,40960,100,NVIDIA-NVIDIA " +
				"A100-PCIE-40GB,0,true:",
			"a100-40gb-pcie: 2 time-sliced[] /10 40960",
		},
		{"GPU-1,1,15360,100,NVIDIA-Tesla T4,0,true,0,hami-core:", "t4: 1 whole[] /0 16384"},
		{
			`[{"id":"GPU-1","count":10,"devmem":287542,"type":"NVIDIA H200","mode":"hami-core","health":true}]`,
			"h200-sxm: 1 time-sliced[] /10 144384",
		},
		{`[{"count":10,"type":"NVIDIA A10"},{"count":10,"type":"Tesla T4"}]`, ": 2 time-sliced[] /10 0"},
		{
			"GPU-1,10,15360,100,NVIDIA-Tesla T4,0,true:GPU-2,10,23028,100,NVIDIA-NVIDIA A10",
			"t4: 0 time-sliced[] /10 16384",
		},
		{`[{"count":`, ": 0 whole[] /0 0"},
	} {
		n := node("gpu=on")
		n.Annotations = map[string]string{accel.AnnotationKeys()[0]: tt.annotation}
		if got := unitsOf(accel.Identify(n)); got != tt.want {
			t.Errorf("%s\ngot %q, want %q", tt.annotation, got, tt.want)
		}
	}
}

func TestIdentifyNothing(t *testing.T) {
	for _, c := range []*accel.Catalog{nil, {}, accel.Default()} {
		for _, n := range []*corev1.Node{nil, {}} {
			if diff := gocmp.Diff(accel.Device{}, c.Identify(n)); diff != "" {
				t.Error(diff)
			}
		}
	}
}
