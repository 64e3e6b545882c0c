package workload_test

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/hwfit/hwfit/workload"
)

func location(t *testing.T, text string) (l workload.Location) {
	t.Helper()
	if err := l.UnmarshalText([]byte(text)); err != nil {
		t.Fatal(err)
	}
	return l
}

// For every kind: an edit reaches the pod, and taking it back leaves no trace.
func TestEditsReachThePodAndComeBackOut(t *testing.T) {
	for _, s := range scenarios(t) {
		w, err := s.reader.Read(&unstructured.Unstructured{Object: s.Object}, "")
		if err != nil || strings.Contains(s.Name, "nulls") {
			continue
		}
		for i, set := range w.PodSets {
			hasPlace := set.ReadOnly[workload.PartNodeSelector] == "" && set.ReadOnly[workload.PartResources] == ""
			if set.Auxiliary || set.Main < 0 || !hasPlace {
				continue
			}
			t.Run(s.Name+"/"+set.Name, func(t *testing.T) { editAndTakeBack(t, s, w, i) })
		}
	}
}

func editAndTakeBack(t *testing.T, s scenario, w *workload.Workload, i int) {
	set := &w.PodSets[i]
	object := runtime.DeepCopyJSON(s.Object)
	selector := set.Spec.Child("nodeSelector", "edited")
	limit := set.Resources.Child("limits", "example.com/edited")
	first, err := selector.Set(object, "yes")
	if err != nil {
		t.Fatal(err)
	}
	second, err := limit.Set(object, "7")
	if err != nil {
		t.Fatal(err)
	}

	edited, err := s.reader.Read(&unstructured.Unstructured{Object: object}, "")
	if err != nil {
		t.Fatal(err)
	}
	pod := edited.PodSets[i].Template.Spec
	expect(t, "sets", len(edited.PodSets), len(w.PodSets))
	expect(t, "containers", len(pod.Containers), len(set.Template.Spec.Containers))
	expect(t, "selector", pod.NodeSelector["edited"], "yes")
	limits := pod.Containers[edited.PodSets[i].Main].Resources.Limits
	expect(t, "limit", limits.Name("example.com/edited", "").Value(), 7)

	recorded, _ := limit.MarshalText()
	location(t, string(recorded)).Remove(object, second)
	selector.Remove(object, first)
	expect(t, "the object afterwards", object, s.Object)
}

const limitAt = `/spec/containers/name=main/resources/limits/a.io%2Fgpu`

func TestSetAndRemove(t *testing.T) {
	for _, test := range []struct {
		name, before, after string
		created             int
	}{
		{"nothing there", `{}`, `{spec: {containers: [{name: main, resources: {limits: {a.io/gpu: x}}}]}}`, 5},
		{
			"another container", `{spec: {containers: [{name: b, future: 1}]}}`,
			`{spec: {containers: [{name: b, future: 1}, {name: main, resources: {limits: {a.io/gpu: x}}}]}}`, 3,
		},
		{
			"the user's empty object stays", `{spec: {containers: [{name: main, resources: {}}]}}`,
			`{spec: {containers: [{name: main, resources: {limits: {a.io/gpu: x}}}]}}`, 1,
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			at, object := location(t, limitAt), parse(t, test.before).Object
			if created, err := at.Set(object, "x"); err != nil || created != test.created {
				t.Fatalf("created %d, %v; want %d", created, err, test.created)
			}
			expect(t, "after Set", object, parse(t, test.after).Object)
			at.Remove(object, test.created)
			expect(t, "after Remove", object, parse(t, test.before).Object)
		})
	}
}

func TestRemoveKeepsWhatTheUserAdded(t *testing.T) {
	object := parse(t, `{spec: {containers: [{name: b}, {name: main, image: mine, resources: {limits: {}}}]}}`).Object
	at := location(t, limitAt)
	expect(t, "path", at.Path(object).String(), "spec.containers[1].resources.limits[a.io/gpu]")
	at.Remove(object, 5)
	expect(t, "object", object, parse(t, `{spec: {containers: [{name: b}, {name: main, image: mine}]}}`).Object)
}

func TestLocationSurvivesReordering(t *testing.T) {
	at := mustRead(t, `{apiVersion: v1, kind: Pod, spec: {containers: [{name: main}, {name: b}]}}`).PodSets[0].Resources
	reordered := parse(t, `{spec: {containers: [{name: b}, {name: main}]}}`).Object
	expect(t, "path", at.Path(reordered).String(), "spec.containers[1].resources")
	expect(t, "location", at, location(t, `/spec/containers/name=main/resources`))
}

func TestSetRefusesAWrongType(t *testing.T) {
	for text, want := range map[string]string{
		`{spec: 1}`:                "spec: Invalid value: must be an object",
		`{spec: {containers: {}}}`: "spec.containers: Invalid value: must be a list",
	} {
		object := parse(t, text).Object
		if _, err := location(t, limitAt).Set(object, "x"); err == nil || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
		expect(t, "object", object, parse(t, text).Object)
	}
	if _, err := workload.At("a").Set(nil, 1); err == nil {
		t.Error("no error for a nil object")
	}
}

func FuzzLocation(f *testing.F) {
	for _, seed := range []string{
		limitAt, "/spec/containers/#0/name", `/spec/a:[{"b":1}]/c`, "/a%22%0A/é=%00@40",
		"/#0", "/a/#-1", "/a/b:null", "a", "//", "",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var at workload.Location
		if at.UnmarshalText([]byte(text)) != nil {
			return
		}
		if again, _ := at.MarshalText(); !location(t, string(again)).Equal(at) {
			t.Errorf("%s came back as %s", text, again)
		}
		object := parse(t, `{spec: {containers: [{name: main}]}}`).Object
		before := runtime.DeepCopyJSON(object)
		if _, err := at.Set(object, "x"); err != nil {
			expect(t, "the object after a failed Set", object, before)
		}
		at.Remove(object, 99)
	})
}
