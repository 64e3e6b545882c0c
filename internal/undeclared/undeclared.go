// Package undeclared tells, of an object whose kind is not known, whether it may run on accelerators.
package undeclared

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hwfit/hwfit/accel"
	"github.com/hwfit/hwfit/internal/accelname"
	"github.com/hwfit/hwfit/internal/decode"
	"github.com/hwfit/hwfit/workload"
)

// A Sign is what suggests that an object makes pods.
type Sign struct {
	Path *field.Path
	Says string // of the object, such as "holds containers"
}

// Find returns the plainest sign in an object of an undeclared kind, or nil.
func Find(obj runtime.Object, kind schema.GroupKind) *Sign {
	if path := workload.FindContainers(obj); path != nil {
		return &Sign{path, "holds containers"}
	}
	if !MayMakePods(kind) {
		return nil
	}
	content := contentOf(obj)
	for _, name := range slices.Sorted(maps.Keys(content)) {
		if name == "metadata" || name == "status" {
			continue
		}
		if sign := find(name, content[name], field.NewPath(name)); sign != nil {
			return sign
		}
	}
	if runsModels(kind) {
		return &Sign{field.NewPath("kind"), "belongs to a project that serves or trains models"}
	}
	return nil
}

// contentOf returns nil for an object that cannot be read, which holds nothing that we can name.
func contentOf(obj runtime.Object) (content map[string]any) {
	if raw, ok := obj.(*runtime.Unknown); ok {
		content, _ = decode.Object(raw.Raw)
	} else {
		content, _ = runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
	}
	return content
}

// find returns the first sign by path, so that every run gives the same.
func find(name string, value any, path *field.Path) *Sign {
	if says := signOf(name, value); says != "" {
		return &Sign{path, says}
	}
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if sign := find(key, value[key], child(path, key)); sign != nil {
				return sign
			}
		}
	case []any:
		for i, item := range value {
			if sign := find(name, item, path.Index(i)); sign != nil {
				return sign
			}
		}
	}
	return nil
}

func child(path *field.Path, key string) *field.Path {
	if strings.ContainsAny(key, "./") {
		return path.Key(key)
	}
	return path.Child(key)
}

var (
	gpuField      = regexp.MustCompile(`(?i)^(num|requests?|limits?)?_?(gpu|accelerator)s?_?` + gpuDetail + `$`)
	claimField    = regexp.MustCompile(`^(resourceClaim(s|Name|TemplateName)|draResources|deviceClassName)$`)
	instanceField = regexp.MustCompile(`(?i)(instance|machine)[-_]?types?$|^vm_?size$`)
	// A chart's values or a patch may be one string of YAML or JSON.
	requestInText = regexp.MustCompile(`\.(com|ai)(/|~1)(gpu|mig-[\w.]+)\\?["']?\s*[:=]\s*\\?["']?[1-9]`)
)

const gpuDetail = `(count|num|number|request|limit|type|model|name|per_?[a-z]+)?`

// signOf says what one field shows, or returns "".
func signOf(name string, value any) string {
	switch text, isText := value.(string); {
	case !isSet(value):
		return ""
	case isAccelerator(corev1.ResourceName(name)) && isAmount(value), gpuField.MatchString(name):
		return "asks for accelerators"
	case isText && requestInText.MatchString(text):
		return "asks for accelerators"
	case claimField.MatchString(name):
		return "claims devices"
	case isText && instanceField.MatchString(name) && hasAccelerators(text):
		return "names an instance type with accelerators"
	case isContainer(name, value):
		return "holds a container"
	}
	return ""
}

// isSet reports whether a value is more than a way to say "none".
func isSet(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		return value["enabled"] != false && slices.ContainsFunc(slices.Collect(maps.Values(value)), isSet)
	case []any:
		return len(value) > 0
	}
	return !slices.Contains([]any{nil, false, int64(0), 0, 0.0, "", "0", "false", "none"}, value)
}

func isAmount(value any) bool {
	switch value := value.(type) {
	case string:
		_, err := strconv.ParseFloat(value, 64)
		return err == nil
	case int, int64, float64:
		return true
	}
	return false
}

func isAccelerator(resource corev1.ResourceName) bool {
	return strings.Contains(string(resource), "/") &&
		(accel.Default().Resource(resource).IsDevice() || accelname.Guess(resource) == accel.Accelerator)
}

// hasAccelerators also knows SageMaker's names, which are EC2's after "ml.".
func hasAccelerators(instanceType string) bool {
	return acceleratedTypes()[strings.ToLower(strings.TrimPrefix(instanceType, "ml."))]
}

var acceleratedTypes = sync.OnceValue(func() map[string]bool {
	types := map[string]bool{}
	for _, cloud := range []accel.Cloud{accel.AWS, accel.Azure, accel.GCP} {
		for _, t := range accel.Default().InstanceTypes(cloud) {
			others := slices.Collect(maps.Keys(t.Resources))
			types[strings.ToLower(t.Name)] = t.Model != "" || slices.ContainsFunc(others, isAccelerator)
		}
	}
	return types
})

// isContainer knows one that stands alone, or in a list of another name.
func isContainer(name string, value any) bool {
	fields, _ := value.(map[string]any)
	_, hasImage := fields["image"].(string)
	runs := fields["command"] != nil || fields["args"] != nil || fields["script"] != nil
	return hasImage && (runs || strings.HasSuffix(strings.ToLower(name), "container"))
}
