package accelname_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/accel"
	"github.com/hwfit/hwfit/internal/accelname"
)

func TestGuess(t *testing.T) {
	for name, want := range map[corev1.ResourceName]accel.ResourceKind{
		"example.com/gpu":      accel.Accelerator,
		"cambricon.com/mlu370": accel.Accelerator,
		"example.com/vnpu":     accel.Accelerator,
		"example.com/gpu-mem":  accel.Portion,
		"example.com/npu-core": accel.Portion,
		"gpu.intel.com/tiles":  accel.Portion,
		"nvidia.com/team-a":    accel.Portion,
		"example.com/input":    accel.Other,
		"gpu":                  accel.Other,
		"cpu":                  accel.Other,
	} {
		if got := accelname.Guess(name); got != want {
			t.Errorf("Guess(%s) = %v, want %v", name, got, want)
		}
	}
}
