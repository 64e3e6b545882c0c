// Controller shows the calls that a controller makes: it keeps one checker current
// from events, gives a workload its hardware profile, and asks whether the pods will
// run. The events come from a file here, and from informers in examples/webhook.
//
//	go run ./examples/controller
package main

import (
	"embed"
	"fmt"
	"log"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/hwfit/hwfit/profile"
	"github.com/hwfit/hwfit/validate"
	"github.com/hwfit/hwfit/validate/manifest"
)

//go:embed cluster.yaml
var files embed.FS

func main() {
	objects, err := manifest.Objects(manifest.ReadCluster(manifest.Path(files, "cluster.yaml")))
	must(err)

	checker, err := validate.New(validate.Options{})
	must(err)
	for _, obj := range objects {
		must(checker.Set(obj))
	}

	fmt.Println("While a training pod runs:")
	must(reconcile(checker, server(2)))

	must(checker.Delete(&corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "research", Name: "fine-tune"}}))
	fmt.Println("\nOnce it has gone:")
	must(reconcile(checker, server(2)))
}

// server returns a Deployment that names a profile, and no resources or nodes.
func server(replicas int32) *appsv1.Deployment {
	labels := map[string]string{"app": "chat"}
	return &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: "serving", Name: "chat",
			Annotations: map[string]string{profile.NameAnnotation: "large"},
		},
		Spec: appsv1.DeploymentSpec{
			Replicas: &replicas,
			Selector: &metav1.LabelSelector{MatchLabels: labels},
			Strategy: appsv1.DeploymentStrategy{Type: appsv1.RecreateDeploymentStrategyType},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: labels},
				Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "server", Image: "chat"}}},
			},
		},
	}
}

// reconcile prints what a controller would write to the status of its own object.
func reconcile(checker *validate.Checker, desired runtime.Object) error {
	applied := checker.Apply(desired)
	if err := applied.Err(); err != nil {
		return err
	}

	result := checker.Check(applied.Object)
	for _, p := range result.Placements {
		fmt.Printf("%s: %s, %d of %d pods on %v\n", p.Object, p.Verdict, p.Placed, p.Wanted, p.Nodes)
	}
	for _, f := range result.Findings {
		fmt.Printf("%s (%s): %s\nfix: %s\n", f.Severity, f.Rule, f.Message, f.Fix)
	}
	return nil
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
