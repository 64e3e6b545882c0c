package workload_test

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/hwfit/hwfit/internal/decode"
	"github.com/hwfit/hwfit/internal/proptest"
	"github.com/hwfit/hwfit/internal/resources"
	"github.com/hwfit/hwfit/workload"
)

func TestMain(m *testing.M) {
	proptest.Seed()
	os.Exit(m.Run())
}

func parse(t testing.TB, text string) *unstructured.Unstructured {
	t.Helper()
	data, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	object, err := decode.Object(data)
	if err != nil {
		t.Fatal(err)
	}
	return &unstructured.Unstructured{Object: object}
}

func mustRead(t testing.TB, text string) *workload.Workload {
	t.Helper()
	w, err := new(workload.Reader).Read(parse(t, text), "")
	if err != nil {
		t.Fatal(err)
	}
	return w
}

// A scenario is one case of a file in testdata: an object and its summary.
type scenario struct {
	Name   string         `json:"name"`
	Object map[string]any `json:"object"`
	Want   string         `json:"want"`

	reader *workload.Reader
}

// scenarios reads every file. Each has a list of objects that all its cases may
// refer to.
func scenarios(t testing.TB) (all []scenario) {
	t.Helper()
	files, err := os.ReadDir("testdata")
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range files {
		if file.IsDir() {
			continue
		}
		text, err := os.ReadFile("testdata/" + file.Name())
		if err != nil {
			t.Fatal(err)
		}
		var content struct {
			Kinds []workload.Kind  `json:"kinds"`
			Given []map[string]any `json:"given"`
			Cases []scenario       `json:"cases"`
		}
		if unknown, errs := decode.Strict(parse(t, string(text)).Object, &content, nil); unknown != nil || errs != nil {
			t.Fatal(file.Name(), unknown, errs)
		}
		reader, err := workload.NewReader(content.Kinds...)
		if err != nil {
			t.Fatal(err)
		}
		for _, object := range content.Given {
			given := &unstructured.Unstructured{Object: object}
			if err := errors.Join(reader.Set(given), reader.SetSource(given)); err != nil {
				t.Fatal(err)
			}
		}
		for _, s := range content.Cases {
			s.Name, s.reader = strings.TrimSuffix(file.Name(), ".yaml")+"/"+s.Name, reader
			all = append(all, s)
		}
	}
	return all
}

// summary gives one line to each pod set, with what it requests in all and where
// its main container's resources are written, and one to each other fact.
func summary(w *workload.Workload, err error) string {
	var text strings.Builder
	line := func(words ...any) { fmt.Fprintln(&text, words...) }
	if invalid, ok := errors.AsType[*workload.InvalidError](err); ok {
		for _, e := range invalid.Errors {
			line("invalid", e.Field)
		}
		return text.String()
	} else if err != nil {
		return err.Error() + "\n"
	}

	for _, s := range w.PodSets {
		words := []any{s.Count, s.Name}
		if s.Auxiliary {
			words = append(words, "auxiliary")
		}
		line(append(words, needs(&s.Template.Spec), s.Resources)...)
	}
	for _, g := range w.Groups {
		line(strings.TrimSpace(fmt.Sprint("groups ", g.Replicas, g.Members, " ", g.Topology)))
		for _, part := range g.Subgroups {
			line("subgroups", part.Replicas, part.Members, part.Topology)
		}
	}
	if len(w.Stages) > 1 {
		line("stages", w.Stages)
	}
	if w.Suspended {
		line("suspended")
	}
	if w.Queue != "" {
		line("queue", w.Queue)
	}
	for _, ref := range w.Missing {
		line("missing", ref, "at", ref.Path)
	}
	for _, c := range w.Caveats {
		line("caveat", c.Path)
	}
	for _, e := range w.Refusals {
		line("refused", e.Field)
	}
	for _, u := range w.UnknownFields {
		line("unknown", u.Path)
	}
	return text.String()
}

// needs lists what a pod requests in all, its selector and its tolerations.
func needs(pod *corev1.PodSpec) []string {
	var all []string
	requests, _ := resources.Requests(pod)
	for name, q := range requests.ResourceList() {
		all = append(all, string(name)+"="+q.String())
	}
	for key, value := range pod.NodeSelector {
		all = append(all, key+":"+value)
	}
	for _, toleration := range pod.Tolerations {
		all = append(all, "~"+toleration.Key)
	}
	slices.Sort(all)
	return all
}

func expect[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}
