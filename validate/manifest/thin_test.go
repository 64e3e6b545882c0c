package manifest

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"
	kubeyaml "sigs.k8s.io/yaml"
)

// printed returns pods as kubectl get -o yaml prints them.
func printed(t rapid.TB, pods ...corev1.Pod) string {
	list := corev1.PodList{Items: pods}
	list.APIVersion, list.Kind = "v1", "List"
	data, err := kubeyaml.Marshal(list)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestThinningChangesNoPod(t *testing.T) {
	var full corev1.Pod
	fill(reflect.ValueOf(&full).Elem())
	full.TypeMeta = podType
	for _, list := range []*[]corev1.Container{&full.Spec.InitContainers, &full.Spec.Containers} {
		*list = append(*list, corev1.Container{WorkingDir: "unread"})
		*list = append(*list, corev1.Container{Name: "last", WorkingDir: "unread"})
	}
	item := printed(t, full)[len("apiVersion: v1\nitems:\n"):]
	if strings.Contains(string(thinPods(splitItems([]byte(item)), podShape())), "unread") {
		t.Fatal("a pod as kubectl prints it was not thinned")
	}

	// Text that looks like YAML, and is long enough to be folded.
	words := rapid.SliceOfN(rapid.SampledFrom([]string{
		"\n", "\n\n", " ", "- ", "name: x", "resources:", "# ", `"`, "'", "\t", "é", "spec:\n  nodeName: y",
		strings.Repeat("word ", 20),
	}), 0, 8)
	value := rapid.Map(words, func(w []string) string { return strings.Join(w, "") })
	rapid.Check(t, func(t *rapid.T) {
		pod := corev1.Pod{TypeMeta: podType, ObjectMeta: *full.ObjectMeta.DeepCopy()}
		if rapid.IntRange(0, 9).Draw(t, "fields") == 5 {
			pod = *full.DeepCopy()
		}
		pod.Annotations["a"], pod.Labels["a"] = value.Draw(t, "annotation"), value.Draw(t, "label")
		pod.Spec.Containers = append(pod.Spec.Containers, corev1.Container{
			Args:       []string{value.Draw(t, "arg")},
			Name:       value.Draw(t, "name"),
			WorkingDir: value.Draw(t, "dir"),
		})
		file := printed(t, pod, pod)
		if rapid.Bool().Draw(t, "CRLF") {
			file = strings.ReplaceAll(file, "\n", "\r\n")
		}
		// The first item comes with the head of the list, which is never thinned.
		got := slices.Collect(ReadCluster(cutEarly(file)))
		secondLine := 1 + strings.Count(file[:strings.LastIndex(file, "\n- ")+1], "\n")
		if len(got) != 2 || got[0].Err != nil || got[1].Line != secondLine {
			t.Fatalf("%+v from:\n%s", got, file)
		}
		if diff := cmp.Diff(got[0].Object, got[1].Object); diff != "" {
			t.Fatalf("(-whole +thinned):\n%s\nfrom:\n%s", diff, file)
		}
	})
}

func TestThinningLeavesOtherStylesAlone(t *testing.T) {
	const start = "- apiVersion: v1\n  kind: Pod\n  metadata:\n    uid: a\n"
	for _, rest := range []string{
		"  spec:\n    <<: {nodeName: a}\n",
		"  spec:\n    \"nodeName\": a\n",
		"  spec:\n    containers:\n    - {image: a,\n      name: b}\n",
		"  spec:\n    containers:\n    -   image: a\n        name: b\n",
		"  spec:\n    containers:\n    -\n      image: a\n",
		"  spec:\n    dnsPolicy: a\n# comment\n    nodeName: b\n",
	} {
		if got := string(thinPods(splitItems([]byte(start+rest)), podShape())); got != start+rest {
			t.Errorf("%q became %q", rest, got)
		}
	}
}
