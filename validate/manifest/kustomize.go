package manifest

import (
	"bytes"
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/hwfit/hwfit/internal/decode"
)

// A repository has hundreds of kustomizations, so they share one reason.
const aKustomization = "a kustomization; render its folder with: kubectl kustomize"

// A kustomization has the fields of one that say which objects are not whole as written.
type kustomization struct {
	dir string // empty for a folder that has none

	Patches         []patch           `json:"patches"`
	PatchesJSON6902 []patch           `json:"patchesJson6902"`
	StrategicMerge  []string          `json:"patchesStrategicMerge"`
	Transformers    []string          `json:"transformers"`
	Generators      []string          `json:"generators"`
	CommonLabels    map[string]string `json:"commonLabels"`
	Labels          []labels          `json:"labels"`
}

type patch struct {
	Path string `json:"path"`
}

type labels struct {
	IncludeSelectors bool `json:"includeSelectors"`
}

func isKustomization(name string) bool {
	return name == "kustomization.yaml" || name == "kustomization.yml" || name == "Kustomization"
}

// addKustomization notes a kustomization file, and the patches that it names.
func (f *folder) addKustomization(name string) {
	k := &kustomization{dir: path.Dir(name)}
	instead := skipped(name, aKustomization)
	splitFile(f.fsys, name, f.buffers, false, func(p *piece) bool {
		for _, d := range p.documents() {
			if d.Err != nil {
				instead = decided(d)
			}
			_ = decode.JSON(d.JSON, k) // Kustomize judges its own file; what can be read of it is enough here
		}
		return true
	})
	f.add(name, instead)
	f.kustomized[k.dir] = k

	patches := slices.Concat(k.StrategicMerge, k.Transformers, k.Generators)
	for _, p := range slices.Concat(k.Patches, k.PatchesJSON6902) {
		patches = append(patches, p.Path)
	}
	for _, p := range patches {
		if file := path.Join(k.dir, p); file != k.dir {
			f.instead[file] = skipped(file, k.reason("a Kustomize patch"))
		}
	}
}

func (k *kustomization) reason(what string) string {
	return what + "; render it with: kubectl kustomize " + cmp.Or(k.dir, "OVERLAY")
}

// unrendered returns why an object in k's folder is skipped, if it is a patch that k
// does not name, or a workload that leaves its selector to k. k is nil outside a folder.
func (k *kustomization) unrendered(d Document) string {
	if k == nil {
		return ""
	}
	addsSelector := len(k.CommonLabels) > 0 || slices.Contains(k.Labels, labels{IncludeSelectors: true})
	if !addsSelector && !bytes.Contains(d.JSON, []byte(`"$patch"`)) {
		return ""
	}
	var object struct {
		Patch string `json:"$patch"`
		Spec  struct {
			Selector *struct{} `json:"selector"`
		} `json:"spec"`
	}
	if decode.JSON(d.JSON, &object) != nil {
		return ""
	}
	switch {
	case object.Patch != "":
		return k.reason("a Kustomize patch")
	case addsSelector && strings.HasPrefix(d.APIVersion, "apps/") && object.Spec.Selector == nil:
		return k.reason("a workload that gets its selector from Kustomize")
	}
	return ""
}
