package accel_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	resourcev1 "k8s.io/api/resource/v1"
	"sigs.k8s.io/yaml"

	"github.com/hwfit/hwfit/accel"
)

func publishedDevice(t *testing.T, attributes, memory string) *resourcev1.Device {
	t.Helper()
	device := new(resourcev1.Device)
	text := "{attributes: {" + attributes + "}, capacity: {memory: {value: " + memory + "}}}"
	if err := yaml.UnmarshalStrict([]byte(text), device); err != nil {
		t.Fatal(err)
	}
	return device
}

func TestIdentifyDevice(t *testing.T) {
	for _, c := range []struct {
		name, driver, attributes, memory string
		want                             accel.Device
	}{
		{
			"a whole GPU", "gpu.nvidia.com",
			"type: {string: gpu}, productName: {string: NVIDIA H100 80GB HBM3}", "81559Mi",
			accel.Device{
				Status: accel.Known, Vendor: accel.NVIDIA, Model: "h100-sxm", Key: "productName",
				Product: "NVIDIA H100 80GB HBM3", MemoryMiB: 81559, Count: 1, Sharing: accel.Whole,
			},
		},
		{
			"a MIG slice, with qualified names", "gpu.nvidia.com",
			"type: {string: mig}, profile: {string: 1g.5gb}, " +
				"gpu.nvidia.com/productName: {string: NVIDIA A100-PCIE-40GB}",
			"4864Mi",
			accel.Device{
				Status: accel.Known, Vendor: accel.NVIDIA, Model: "a100-40gb-pcie", Key: "productName",
				Product: "NVIDIA A100-PCIE-40GB", MemoryMiB: 4864, Sharing: accel.MIG, Slices: []string{"1g.5gb"},
			},
		},
		{
			"a partition, whose deviceID is a serial number", "gpu.amd.com",
			"type: {string: amdgpu-partition}, partitionProfile: {string: cpx_nps4}, deviceID: {string: '1291'}, " +
				"productName: {string: AMD_Instinct_MI300X_OAM}", "24574Mi",
			accel.Device{
				Status: accel.Known, Vendor: accel.AMD, Model: "mi300x", Key: "productName",
				Product: "AMD_Instinct_MI300X_OAM", MemoryMiB: 24574,
				Sharing: accel.Partition, Slices: []string{"cpx_nps4"},
			},
		},
		{
			"only a PCI id", "gpu.amd.com", "type: {string: amdgpu}, deviceID: {string: '0x740f'}", "65520Mi",
			accel.Device{
				Status: accel.Known, Vendor: accel.AMD, Model: "mi210", Key: "deviceID", Product: "0x740f",
				MemoryMiB: 65520, Count: 1, Sharing: accel.Whole,
			},
		},
		{
			"no name", "gpu.nvidia.com", "type: {string: gpu}", "1Gi",
			accel.Device{Status: accel.Unknown, Vendor: accel.NVIDIA, MemoryMiB: 1024, Count: 1, Sharing: accel.Whole},
		},
		{"another driver", "dra.net", "productName: {string: NVIDIA L4}", "1Gi", accel.Device{}},
	} {
		got := accel.Default().IdentifyDevice(c.driver, publishedDevice(t, c.attributes, c.memory))
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", c.name, diff)
		}
	}
}

func TestDeviceClass(t *testing.T) {
	for name, want := range map[string]accel.Resource{
		"gpu.amd.com":     {Kind: accel.Accelerator, Vendor: accel.AMD},
		"mig.nvidia.com":  {Kind: accel.Slice, Vendor: accel.NVIDIA},
		"gpu.example.com": {Kind: accel.Accelerator},
		"gpu-rdma-nic":    {Kind: accel.Network},

		"compute-domain-default-channel.nvidia.com": {},
	} {
		if got := accel.Default().DeviceClass(name); got != want {
			t.Errorf("%s: got %+v, want %+v", name, got, want)
		}
	}
}

func TestDeviceRequestForAVendorHasNoSelector(t *testing.T) {
	got, errs := accel.Default().DeviceRequest(accel.Need{Vendor: accel.AMD}, nil)
	want := resourcev1.ExactDeviceRequest{DeviceClassName: "gpu.amd.com", AllocationMode: "ExactCount", Count: 1}
	if diff := cmp.Diff(want, got); diff != "" || len(errs) > 0 {
		t.Errorf("%v (-want +got):\n%s", errs, diff)
	}
}

func TestDeviceRequestRefuses(t *testing.T) {
	for want, need := range map[string]accel.Need{
		"vendor: Unsupported value": {Vendor: "intel"},
		"is not a model":            {Models: []string{"z9000"}},
	} {
		_, errs := accel.Default().DeviceRequest(need, nil)
		if len(errs) != 1 || !strings.Contains(errs[0].Error(), want) {
			t.Errorf("%v: got %v, want %q", need, errs, want)
		}
	}
}
