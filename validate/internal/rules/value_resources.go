package rules

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hwfit/hwfit/internal/admission"
	"github.com/hwfit/hwfit/internal/resources"
	"github.com/hwfit/hwfit/internal/text"
	"github.com/hwfit/hwfit/validate/internal/podspec"
	"github.com/hwfit/hwfit/validate/internal/spelling"
)

func isResourceError(e *field.Error) bool {
	if strings.Contains(e.Field, "spec.devices.") {
		return false // a claim has requests too
	}
	switch e.Origin {
	case admission.OriginResourceName, admission.OriginQuantity, admission.OriginFractional,
		admission.OriginUnequal, admission.OriginAboveLimit, admission.OriginPodResources:
		return true
	}
	isAmount := strings.Contains(e.Field, ".requests[") || strings.Contains(e.Field, ".limits[")
	return isAmount && e.Type != field.ErrorTypeTypeInvalid
}

func checkResources(c *Context) {
	for _, e := range c.Object.Faults.Errors {
		if isResourceError(e) {
			c.report(e.Field, errorText(e), c.resourceFix(e))
		}
	}
}

// lastKey returns the subscript that a field path ends in.
func lastKey(path string) string {
	return strings.TrimSuffix(path[strings.LastIndex(path, "[")+1:], "]")
}

var sizePattern = regexp.MustCompile(`(?i)^([0-9.]+) *([kmgt])i?b?$`)

func (c *Context) resourceFix(e *field.Error) string {
	catalog := c.View.Catalog
	name := corev1.ResourceName(lastKey(e.Field))
	whole := "ask for a whole number of " + string(name)
	switch size := sizePattern.FindStringSubmatch(fmt.Sprint(e.BadValue)); {
	case e.Origin == admission.OriginResourceName:
		return c.resourceNameFix(string(name))
	case e.Origin == admission.OriginUnequal:
		return fmt.Sprintf("write %s under limits alone, or with the same amount under both", name)
	case e.Origin == admission.OriginAboveLimit:
		return "lower the request, or raise the limit"
	case e.Origin == admission.OriginFractional:
		if parts := c.View.Fleet.ResourceNames(catalog.IsSlice); len(parts) > 0 {
			return whole + ", or for a part of a GPU that the nodes offer: " + text.Few(parts, 5)
		}
		if catalog.IsDevice(name) {
			return whole + "; to share a GPU, set up time-slicing or MIG on the node and ask for 1"
		}
		return whole
	case e.Origin == admission.OriginPodResources && catalog.IsAccelerator(name):
		return "indent resources under the container that uses the GPU"
	case catalog.IsDevice(name):
		return whole + ", such as 1"
	case e.Origin == "" && size != nil:
		return "write it as " + podspec.EntryYAML(name, size[1]+strings.ToUpper(size[2])+"i")
	}
	return ""
}

var resourceSynonyms = map[string]string{
	"cpus": "cpu", "mem": "memory", "ram": "memory", "storage": "ephemeral-storage", "disk": "ephemeral-storage",
}

func (c *Context) resourceNameFix(name string) string {
	common := []string{"cpu", "memory", "ephemeral-storage", "nvidia.com/gpu", "amd.com/gpu"}
	known := slices.Concat(common, c.View.Fleet.ResourceNames(resources.IsExtended))
	folded := spelling.Fold(name)
	if meant := cmp.Or(spelling.Closest(name, known), resourceSynonyms[folded]); meant != "" {
		return "change it to " + meant
	}
	if strings.Contains(folded, "gpu") || strings.Contains(folded, "nvidia") || strings.HasPrefix(folded, "mig") {
		if devices := c.View.Fleet.ResourceNames(c.View.Catalog.IsDevice); len(devices) > 0 {
			return "write the name that the nodes offer: " + text.Few(devices, 5)
		}
		return "write the name with its vendor's domain: nvidia.com/gpu or amd.com/gpu"
	}
	return ""
}
