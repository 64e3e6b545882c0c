package manifest

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hwfit/hwfit/internal/kinds"
)

// The list is long enough to be read in many batches, and for its chunks to be used again.
func TestPodsGetTheProgramOfTheFirstOfTheirRevision(t *testing.T) {
	const revisions = 700
	pods := make([]corev1.Pod, 10*revisions)
	for i := range pods {
		pod := &pods[i]
		pod.TypeMeta, pod.Name, pod.UID = podType, fmt.Sprint("pod-", i), "uid"
		pod.Labels = map[string]string{"controller-revision-hash": fmt.Sprint("hash-", i%revisions)}
		pod.OwnerReferences = []metav1.OwnerReference{{Kind: "DaemonSet", Name: "a", Controller: new(true)}}
		pod.Spec.NodeName = fmt.Sprint("node-", i)
		pod.Spec.Containers = []corev1.Container{{Name: "a", Image: "a", Args: []string{fmt.Sprintf("x%0400d", i)}}}
	}
	inJSON, err := json.Marshal(corev1.PodList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "List"}, Items: pods})
	if err != nil {
		t.Fatal(err)
	}
	var want []*corev1.Pod
	for i := range pods {
		pod := kinds.AsRunning(&pods[i])
		pod.UID = ""
		pod.Annotations = kinds.ProgramOf(&pods[i%revisions]).Annotations()
		want = append(want, pod)
	}
	for _, file := range []string{string(inJSON), printed(t, pods...)} {
		var got []*corev1.Pod
		for d := range ReadCluster(text(file)) {
			if d.Err != nil {
				t.Fatal(d.Err)
			}
			got = append(got, d.Object.(*corev1.Pod))
		}
		if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("(-want +got):\n%.2000s", diff)
		}
	}
}
