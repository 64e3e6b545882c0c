package manifest

import (
	"io/fs"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
)

func repository() fs.FS {
	fsys := fstest.MapFS{
		"links/loop":     {Mode: fs.ModeSymlink, Data: []byte("../base")},
		"links/pod.yaml": {Mode: fs.ModeSymlink, Data: []byte("../base/pod.yaml")},
	}
	for name, content := range map[string]string{
		".git/x.yaml":                           pod("git"),
		"README.md":                             "# text",
		"base/remove.yaml":                      "$patch: delete\n" + pod("old"),
		"base/pod.yaml":                         pod("base"),
		"base/UPPER.YML":                        pod("upper"),
		"base/broken.yaml":                      pod("broken") + "a: \"\n",
		"base/shared-patch.yaml":                pod("base"),
		"chart/Chart.yaml":                      "apiVersion: v2\nname: chart\n",
		"chart/crds/crd.json":                   jsonPod("crd"),
		"chart/templates/tests/test.yaml":       "{{ if }}",
		"chart/charts/sub/Chart.yaml":           "apiVersion: v2\nname: sub\n",
		"chart/charts/sub/templates/plain.yaml": pod("plain"),
		"chart/values.yaml":                     "apiVersion: apps/v1\nkind: Deployment\n",
		"prod/a-patch.yaml":                     pod("base"),
		"prod/extra.yaml":                       pod("extra"),
		"prod/kustomization.yaml": "commonLabels: {a: b}\nresources: [../base, extra.yaml]\npatches:\n" +
			"- path: ./a-patch.yaml\n- patch: inline\npatchesStrategicMerge: [../base/shared-patch.yaml]\n",
		"prod/more.yaml": pod("old") +
			"$patch: delete\n---\n{apiVersion: apps/v1, kind: Deployment}\n---\n" +
			"{apiVersion: apps/v1, kind: Deployment, spec: {selector: {matchLabels: {a: b}}}}",
		"templates/pod.yaml": pod("no-chart"),
		"tsconfig.json":      "{\n  // a comment\n  \"a\": [1,\n}",
	} {
		fsys[name] = &fstest.MapFile{Data: []byte(content)}
	}
	return fsys
}

func TestPath(t *testing.T) {
	const helm = ":0 skipped: a Helm template; render it with: helm template "
	const kustomize = "; render it with: kubectl kustomize prod"
	for name, want := range map[string][]string{
		".": {
			"base/UPPER.YML:1 Pod/upper",
			"base/broken.yaml:4 error: invalid YAML: found unexpected end of stream",
			"base/pod.yaml:1 Pod/base",
			"base/remove.yaml:1 skipped: a Kustomize patch; render it with: kubectl kustomize OVERLAY",
			"base/shared-patch.yaml:0 skipped: a Kustomize patch" + kustomize,
			"chart/Chart.yaml:1 skipped: not a Kubernetes object",
			"chart/charts/sub/Chart.yaml:1 skipped: not a Kubernetes object",
			"chart/charts/sub/templates/plain.yaml" + helm + "chart/charts/sub",
			"chart/crds/crd.json:1 Pod/crd",
			"chart/templates/tests/test.yaml" + helm + "chart",
			"chart/values.yaml:0 skipped: not a Kubernetes object",
			"links/loop:0 skipped: a link to a folder; name it to have it read",
			"links/pod.yaml:1 Pod/base",
			"prod/a-patch.yaml:0 skipped: a Kustomize patch" + kustomize,
			"prod/extra.yaml:1 Pod/extra",
			"prod/kustomization.yaml:0 skipped: a kustomization; render its folder with: kubectl kustomize",
			"prod/more.yaml:1 skipped: a Kustomize patch" + kustomize,
			"prod/more.yaml:6 skipped: a workload that gets its selector from Kustomize" + kustomize,
			"prod/more.yaml:8 Deployment/",
			"templates/pod.yaml:1 Pod/no-chart",
			"tsconfig.json:3 skipped: not a Kubernetes object",
		},
		"chart/templates/tests": {"chart/templates/tests/test.yaml" + helm + "chart"},
		"prod/a-patch.yaml":     {"prod/a-patch.yaml:1 Pod/base"},
		"tsconfig.json": {
			"tsconfig.json:3 error: invalid YAML: did not find expected ',' or '}'; a comment starts with #, not //",
		},
	} {
		var got []string
		for d := range Read(Path(repository(), name)) {
			got = append(got, d.File+":"+describe(d))
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}
