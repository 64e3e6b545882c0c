package workload

import (
	"bytes"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// FindContainers returns the path of a list of containers inside obj, or nil.
// It tells a kind that may need declaring from one that makes no pods, so it
// passes over runtimes, templates and definitions of custom resources.
func FindContainers(obj runtime.Object) *field.Path {
	src, err := open(obj)
	if _, referenced := referenceKinds[src.kind]; err != nil || referenced {
		return nil
	}
	switch src.kind.Group {
	case "apiextensions.k8s.io", "admissionregistration.k8s.io", "metrics.k8s.io", "kyverno.io":
		return nil
	case "":
		if src.kind.Kind == "PodTemplate" {
			return nil
		}
	}
	if src.json != nil && !bytes.Contains(src.json, []byte(`"containers"`)) {
		return nil
	}
	content, _ := src.content() // an object that cannot be read holds none that we can name
	return findContainers(content, nil)
}

// findContainers returns the first by path, so that every run gives the same.
func findContainers(value any, path *field.Path) *field.Path {
	switch value := value.(type) {
	case map[string]any:
		if firstContainerAt.object(value) != nil {
			return path.Child("containers")
		}
		for _, name := range slices.Sorted(maps.Keys(value)) {
			if path == nil && (name == "metadata" || name == "status") {
				continue
			}
			if found := findContainers(value[name], path.Child(name)); found != nil {
				return found
			}
		}
	case []any:
		for i, item := range value {
			if found := findContainers(item, path.Index(i)); found != nil {
				return found
			}
		}
	}
	return nil
}
