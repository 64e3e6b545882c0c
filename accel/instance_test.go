package accel_test

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/accel"
)

func TestBuiltinInstanceTypesAreValid(t *testing.T) {
	for _, cloud := range []accel.Cloud{accel.AWS, accel.Azure, accel.GCP} {
		types := accel.Default().InstanceTypes(cloud)
		again, err := accel.Default().WithInstanceTypes(types...)
		if err != nil {
			t.Fatal(err)
		}
		if n := len(again.InstanceTypes(cloud)); n == 0 || n != len(types) {
			t.Errorf("%s has %d types, and %d once they replace themselves", cloud, len(types), n)
		}
	}
}

func TestLabelsOfInstanceTypesGiveTheirModel(t *testing.T) {
	labelsOf := map[accel.Cloud]func(accel.InstanceType) string{
		accel.AWS: func(it accel.InstanceType) string {
			const prefix = " karpenter.k8s.aws/instance-"
			return prefix + "gpu-name=" + it.Labels["gpu-name"] + prefix + "gpu-memory=" + it.Labels["gpu-memory"]
		},
		accel.Azure: func(it accel.InstanceType) string { return corev1.LabelInstanceTypeStable + "=" + it.Name },
		accel.GCP:   func(it accel.InstanceType) string { return gke + it.Labels["gpu-name"] },
	}
	for cloud, labels := range labelsOf {
		for _, it := range accel.Default().InstanceTypes(cloud) {
			if it.Model == "" || cloud == accel.AWS && it.Fraction > 0 {
				continue
			}
			d := accel.Identify(node(labels(it)))
			if d.Model != it.Model || cloud == accel.Azure && (d.Sharing == accel.Virtual) != (it.Fraction > 0) {
				t.Errorf("%s is %+v, want %s", it.Name, d, it.Model)
			}
		}
	}
}

func TestWithInstanceTypes(t *testing.T) {
	size := accel.InstanceType{
		Cloud: accel.Azure, Name: "Standard_ND96_B200_v7", CPUs: 96, MemoryMiB: 1 << 20, Model: "b200", GPUs: 8,
	}
	c, err := accel.Default().WithInstanceTypes(size)
	if err != nil {
		t.Fatal(err)
	}
	n := node(corev1.LabelInstanceTypeStable + "=" + size.Name)
	if got, before := c.Identify(n).Model, accel.Identify(n).Model; got != "b200" || before != "" {
		t.Errorf("the size is %q, and %q in the default catalog", got, before)
	}

	_, err = c.WithInstanceTypes(accel.InstanceType{Cloud: "mine", Arch: "x86", GPUs: 1, MaxPods: -1})
	for name := range strings.FieldsSeq("cloud name arch model cpus memoryMiB maxPods") {
		if err == nil || !strings.Contains(err.Error(), "types[0]."+name) {
			t.Errorf("got %v, want an error for %s", err, name)
		}
	}
}
