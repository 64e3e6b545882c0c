package report_test

import (
	"log"
	"os"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/hwfit/hwfit/accel"
	"github.com/hwfit/hwfit/validate"
	"github.com/hwfit/hwfit/validate/report"
)

func ExampleCheck_WriteText() {
	check := report.Check{
		Result: validate.Result{
			Findings: []validate.Finding{{
				Rule: "never-fits", Severity: validate.Error,
				File: "llm.yaml", Line: 21, Column: 9, Object: "Deployment/serving/llm",
				Message: "0 of 3 pods can be placed\n" +
					"40 nodes\n" +
					" 4 match nodeSelector nvidia.com/gpu.product=NVIDIA-H100-80GB-HBM3\n" +
					" 0 of those pass the taint nvidia.com/gpu=present:NoSchedule (gpu-1, gpu-2, +2)",
				Fix: "add this toleration, and all 3 pods fit\n" +
					"- {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}",
			}},
			Coverage: validate.Coverage{Objects: 2, Nodes: 40, Pods: 31},
		},
		Skipped: []report.Skipped{
			{File: "ci.yaml", Reason: "not a Kubernetes object"},
		},
	}
	if err := check.WriteText(os.Stdout, report.Style{}); err != nil {
		log.Fatal(err)
	}
	// Output:
	// llm.yaml:21:9: error: Deployment/serving/llm: 0 of 3 pods can be placed (never-fits)
	//     40 nodes
	//      4 match nodeSelector nvidia.com/gpu.product=NVIDIA-H100-80GB-HBM3
	//      0 of those pass the taint nvidia.com/gpu=present:NoSchedule (gpu-1, gpu-2, +2)
	//   fix: add this toleration, and all 3 pods fit
	//     - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
	//
	// 1 error. Checked 2 objects against 40 nodes and 31 running pods; skipped 1 file that is not a Kubernetes object.
}

func ExampleNewFleet() {
	node := &corev1.Node{}
	node.Name, node.Labels = "gpu-1", map[string]string{"amd.com/gpu.device-id": "74a1"}
	node.Status.Allocatable = corev1.ResourceList{"amd.com/gpu": resource.MustParse("8")}

	if err := report.NewFleet([]*corev1.Node{node}, nil, nil).WriteText(os.Stdout, report.Style{}); err != nil {
		log.Fatal(err)
	}
	// Output:
	// POOL   MODEL       UNIT   NODES  RESOURCE     USAGE       USED  FREE  BLOCK  TAINTS
	// gpu-1  amd mi300x  192Gi      1  amd.com/gpu  ░░░░░░░░░░     0     8      8  -
	//
	// 1 node, 1 with accelerators; no running pods, so all are shown as free.
}

func ExampleNewModels() {
	if err := report.NewModels(accel.Default().Lookup("MI300X")).WriteText(os.Stdout, report.Style{}); err != nil {
		log.Fatal(err)
	}
	// Output:
	// ID      VENDOR  NAME                 ARCHITECTURE  MEMORY  FORM  RESOURCE     SPLITS INTO
	// mi300x  amd     AMD Instinct MI300X  cdna3          192Gi  oam   amd.com/gpu  spx,dpx,qpx,cpx
}
