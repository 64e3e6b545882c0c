package admission

import (
	"math"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hwfit/hwfit/internal/quantity"
	"github.com/hwfit/hwfit/internal/resources"
)

func quotaSource(q *corev1.ResourceQuota) Source {
	return Source{"ResourceQuota", orDefault(q.Namespace), q.Name}
}

func checkQuota(q *corev1.ResourceQuota) error {
	for _, name := range sortedNames(q.Spec.Hard) {
		if hard := q.Spec.Hard[name]; hard.Sign() < 0 {
			at := specPath.Child("hard").Key(string(name))
			return field.Invalid(at, quantity.Describe(hard), "must not be negative")
		}
	}
	return nil
}

// capped returns the thousandths of an amount in a quota, where a huge one is a
// way to write "no limit".
func capped(q resource.Quantity) int64 {
	milli, err := quantity.Milli(q)
	if err != nil && q.Sign() > 0 {
		return math.MaxInt64
	}
	return milli
}

// IgnoredLimits returns the entries of a quota that look as if they limited a
// device or huge pages, but that the API server never counts, sorted.
func IgnoredLimits(q *corev1.ResourceQuota) (ignored []corev1.ResourceName) {
	for _, entry := range sortedNames(q.Spec.Hard) {
		text, isLimit := strings.CutPrefix(string(entry), "limits.")
		name := corev1.ResourceName(text)
		// Other entries with a slash count objects, storage or device classes.
		other := strings.HasPrefix(text, "count/") ||
			strings.Contains(text, ".k8s.io/") || strings.Contains(text, "openshift.io/")
		if resources.IsExtended(name) && !other || isLimit && resources.IsHugePages(name) {
			ignored = append(ignored, entry)
		}
	}
	return ignored
}

// computeEntries are those for which a quota makes every container state an amount.
var computeEntries = []corev1.ResourceName{
	"cpu", "limits.cpu", "limits.memory", "memory", "requests.cpu", "requests.memory",
}

// checkQuotaFields refuses a container that leaves out CPU or memory that a
// quota counts.
func (a *admitter) checkQuotaFields(quotas []*corev1.ResourceQuota) {
	if hasPodLevel(a.spec) {
		return
	}
	for _, q := range quotas {
		for _, entry := range computeEntries {
			if _, counted := q.Spec.Hard[entry]; counted && counts(q, a.spec) {
				a.requireEntry(quotaSource(q), entry)
			}
		}
	}
}

func (a *admitter) requireEntry(quota Source, entry corev1.ResourceName) {
	name, isLimit := parseEntry(entry)
	side := "request"
	if isLimit {
		side = "limit"
	}
	for c, at := range allContainers(a.spec) {
		_, limited := c.Resources.Limits[name]
		_, requested := c.Resources.Requests[name]
		if limited || requested && !isLimit {
			continue
		}
		at := at.Child("resources", side+"s").Key(string(name))
		a.refuse(quota, at.String(), "counts %s, so container %s must have a %s %s", entry, c.Name, name, side)
	}
}
