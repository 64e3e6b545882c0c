package autoscale

import (
	"encoding/csv"
	"fmt"
	"os"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/hwfit/hwfit/accel"
	"github.com/hwfit/hwfit/validate/internal/podspec"
)

func machinesOnAWS(class *nodeClass) map[string]*machine {
	b := &builder{catalog: accel.Default(), providers: map[string]*provider{}}
	byName := map[string]*machine{}
	for _, m := range b.machinesOf(b.karpenterProvider(awsGroup), class) {
		byName[m.name] = m
	}
	return byName
}

func TestAllocatableIsAsPublished(t *testing.T) {
	file, err := os.Open("../../../accel/data/instance-types.tsv")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	reader := csv.NewReader(file)
	reader.Comma = '\t'
	rows, err := reader.ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	cell := func(row []string, column string) string { return row[slices.Index(rows[0], column)] }
	machines, compared := machinesOnAWS(nil), 0
	for _, row := range rows[1:] {
		if cell(row, "allocatable_mib") == "" {
			continue
		}
		m := machines[cell(row, "name")]
		got := fmt.Sprint(m.allocatable[corev1.ResourceCPU], m.allocatable[corev1.ResourceMemory]/podspec.Mebibyte)
		if want := cell(row, "allocatable_mcpu") + " " + cell(row, "allocatable_mib"); got != want {
			t.Errorf("%s leaves %s, want %s", m.name, got, want)
		}
		compared++
	}
	if compared < 200 {
		t.Errorf("only %d types have published figures", compared)
	}
}

// By default a g5.xlarge has 15155Mi, and leaves 3920m, 14162Mi, 17Gi and 58 pods.
func TestNodeClassChangesAllocatable(t *testing.T) {
	const mi, gi, unit = podspec.Mebibyte, podspec.Gibibyte, podspec.Unit
	const memory, disk = corev1.ResourceMemory, corev1.ResourceEphemeralStorage
	for _, test := range []struct {
		spec     string
		resource corev1.ResourceName
		want     int64
	}{
		{"{}", disk, 17 * gi},
		{"kubelet: {maxPods: 20}", corev1.ResourcePods, 20 * unit},
		{"kubelet: {maxPods: 20}", memory, 14162 * mi},
		{"{amiFamily: Bottlerocket, kubelet: {maxPods: 20}}", memory, (14162 + 11*38) * mi},
		{"kubelet: {podsPerCore: 2}", corev1.ResourcePods, 8 * unit},
		{"kubelet: {kubeReserved: {cpu: 500m}, systemReserved: {cpu: 100m}}", corev1.ResourceCPU, 3400},
		{"kubelet: {evictionHard: {memory.available: 500Mi}}", memory, 13762 * mi},
		{"blockDeviceMappings: [{deviceName: /dev/xvda, ebs: {volumeSize: 100Gi}}]", disk, 89 * gi},
		{"blockDeviceMappings: [{deviceName: /dev/xvdb, ebs: {volumeSize: 100Gi}}]", disk, 17 * gi},
		{"instanceStorePolicy: RAID0", disk, 225e9*unit - gi},
	} {
		class := new(nodeClass)
		if err := yaml.UnmarshalStrict([]byte(test.spec), &class.Spec); err != nil {
			t.Fatal(err)
		}
		if got := machinesOnAWS(class)["g5.xlarge"].allocatable[test.resource]; got != test.want {
			t.Errorf("%s: %d thousandths of %s, want %d", test.spec, got, test.resource, test.want)
		}
	}
}
