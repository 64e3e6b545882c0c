package manifest

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
)

func snapshot(t *testing.T, options SnapshotOptions, input Input) string {
	t.Helper()
	var out strings.Builder
	if err := WriteSnapshot(&out, options, input); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func readTestdata(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// TestFrozenSnapshots holds files that users may have committed. They must
// never be regenerated: a later format gets files of its own beside them.
func TestFrozenSnapshots(t *testing.T) {
	for name, options := range map[string]SnapshotOptions{
		"snapshot-2.yaml":        {},
		"snapshot-2.json":        {JSON: true},
		"snapshot-2-stable.yaml": {Stable: true},
	} {
		frozen := readTestdata(t, name)
		if diff := cmp.Diff(frozen, snapshot(t, options, text(frozen))); diff != "" {
			t.Errorf("%s does not open whole (-stored +read):\n%s", name, diff)
		}
		if diff := cmp.Diff(frozen, snapshot(t, options, text(readTestdata(t, "dump.yaml")))); diff != "" {
			t.Errorf("%s (-stored +written):\n%s", name, diff)
		}
		if strings.Contains(frozen, "SECRET") {
			t.Errorf("%s holds a secret", name)
		}
	}
}

func TestSnapshotsOfFormat1OpenWhole(t *testing.T) {
	for name, options := range map[string]SnapshotOptions{
		"snapshot-1.yaml":        {},
		"snapshot-1.json":        {JSON: true},
		"snapshot-1-stable.yaml": {Stable: true},
	} {
		frozen := readTestdata(t, name)
		stored := objectsIn(t, frozen)
		for i := range stored {
			stored[i] = strings.Replace(stored[i], `"model":{"name":"model",`, `"model":{`, 1) // it was never read
		}
		if diff := cmp.Diff(stored, objectsIn(t, snapshot(t, options, text(frozen)))); diff != "" {
			t.Errorf("%s (-stored +read):\n%s", name, diff)
		}
	}
}

// objectsIn returns the objects of a snapshot, but for its record.
func objectsIn(t *testing.T, snapshot string) (objects []string) {
	t.Helper()
	for d := range Read(text(snapshot)) {
		if d.Err != nil {
			t.Fatal(d.Err)
		}
		if d.Kind != "Snapshot" {
			objects = append(objects, string(d.JSON))
		}
	}
	return objects
}

func TestSnapshotKeepsEmptySelectors(t *testing.T) {
	for d := range ReadCluster(text(snapshot(t, SnapshotOptions{}, text(readTestdata(t, "dump.yaml"))))) {
		if pod, ok := d.Object.(*corev1.Pod); ok && pod.Name == "server-0" {
			term := pod.Spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution[0]
			if term.LabelSelector == nil || term.NamespaceSelector == nil || pod.Spec.Priority == nil {
				t.Errorf("what was written as empty is now missing: %v", pod)
			}
			return
		}
	}
	t.Error("the pod is missing")
}

func TestStableSnapshotIgnoresChurn(t *testing.T) {
	dump := readTestdata(t, "dump.yaml")
	later := strings.NewReplacer("x7k2p", "b9q4z", "5c9d", "77aa", "4711", "9999",
		"server-0", "server-1", "9000000000", "1",
		`used: {requests.nvidia.com/gpu: "2"}`, "used: {}").Replace(dump)
	var reversed []Input
	for _, d := range slices.Backward(slices.Collect(Read(text(later)))) {
		reversed = append(reversed, text(string(d.JSON)))
	}
	var got strings.Builder
	if err := WriteSnapshot(&got, SnapshotOptions{Stable: true}, reversed...); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(snapshot(t, SnapshotOptions{Stable: true}, text(dump)), got.String()); diff != "" {
		t.Error(diff)
	}
}

func TestSnapshotWritesNothingOnError(t *testing.T) {
	for file, want := range map[string]string{
		pod("a") + "---\n" + pod("b") + "kind: Job\n":                           `f:8: the key "kind" is written twice`,
		pod("a") + "---\napiVersion: v1\nkind: Service\nspec:\n  selector: 1\n": "f:8: spec.selector",
		"apiVersion: v2\nkind: Pod\n":                                           "holds no node",
		"apiVersion: v1\nkind: Secret\n":                                        "holds no node",
	} {
		var out strings.Builder
		err := WriteSnapshot(&out, SnapshotOptions{}, text(file))
		if err == nil || !strings.Contains(err.Error(), want) || out.Len() > 0 {
			t.Errorf("error %v and output %q, want only an error with %q", err, &out, want)
		}
	}
}
