package kinds

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"path"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hwfit/hwfit/internal/decode"
)

// These annotations stand in for a controller's templates, which hold commands
// and environment values, and yet tell whether a manifest changes them. Snapshots
// store them, so a digest of another form needs another key.
const (
	TemplateDigest = "hwfit.io/template-digest"
	ClaimsDigest   = "hwfit.io/claim-templates-digest"
	RestartDigest  = "hwfit.io/restart-digest" // of the time of a restart by kubectl, which the first leaves out
)

// templates are the parts of a controller's spec that make other objects.
type templates struct {
	Pod    *corev1.PodTemplateSpec        `json:"template"`
	Claims []corev1.PersistentVolumeClaim `json:"volumeClaimTemplates"`
}

func templatesOf(object map[string]any) (t templates, err error) {
	if errs := decode.Value(object["spec"], &t, field.NewPath("spec")); len(errs) > 0 {
		return t, errs.ToAggregate()
	}
	return t, nil
}

// Digests returns those of a controller, whole or trimmed. It has none if its template is unknown.
func Digests(object map[string]any) (map[string]string, error) {
	known := (&unstructured.Unstructured{Object: object}).GetAnnotations()
	if known[TemplateDigest] != "" {
		keepPrefixed(known, []string{TemplateDigest, ClaimsDigest, RestartDigest})
		return known, nil
	}
	t, err := templatesOf(object)
	if err != nil || t.Pod == nil || len(t.Pod.Spec.Containers) == 0 {
		return nil, err
	}
	spec := &t.Pod.Spec
	if spec.RestartPolicy == corev1.RestartPolicyAlways {
		spec.RestartPolicy = "" // not among the defaults, as in an init container it makes a sidecar
	}
	if spec.ServiceAccountName == "" {
		spec.ServiceAccountName = spec.DeprecatedServiceAccount
	}
	dropDefaultPullPolicies(spec.InitContainers)
	dropDefaultPullPolicies(spec.Containers)
	digests := map[string]string{TemplateDigest: digest(t.Pod), ClaimsDigest: digest(t.Claims)}
	if at := t.Pod.Annotations[restartedAt]; at != "" {
		digests[RestartDigest] = shortDigest(at)
	}
	return digests, nil
}

func dropDefaultPullPolicies(containers []corev1.Container) {
	for i := range containers {
		c := &containers[i]
		name, _, isPinned := strings.Cut(path.Base(c.Image), "@")
		_, tag, _ := strings.Cut(name, ":")
		byDefault := corev1.PullIfNotPresent
		if tag == "latest" || tag == "" && !isPinned {
			byDefault = corev1.PullAlways
		}
		if c.ImagePullPolicy == byDefault {
			c.ImagePullPolicy = ""
		}
	}
}

func keepDigests(object map[string]any, kept *unstructured.Unstructured) error {
	digests, err := Digests(object)
	if digests != nil {
		kept.SetAnnotations(digests)
	}
	if HasAppliedReplicas(object) {
		put(kept.Object, []string{"metadata", "annotations", appliedReplicas}, "true")
	}
	// A Job's messages may quote its pods.
	conditions, _, _ := unstructured.NestedFieldNoCopy(kept.Object, "status", "conditions")
	if list, ok := conditions.([]any); ok {
		var plain []any
		for _, item := range list {
			c, _ := item.(map[string]any)
			plain = append(plain, map[string]any{"type": c["type"], "status": c["status"]})
		}
		put(kept.Object, []string{"status", "conditions"}, plain)
	}
	return err
}

// keepTemplate also keeps what a running pod keeps of the template, to place more such pods.
func keepTemplate(object map[string]any, kept *unstructured.Unstructured) error {
	t, err := templatesOf(object)
	if err != nil || t.Pod == nil {
		return err
	}
	trimmed := AsRunning(&corev1.Pod{Spec: t.Pod.Spec}).Spec
	trimmed.NodeName = ""
	spec, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&trimmed)
	if err != nil {
		return err
	}
	put(kept.Object, []string{"spec", "template", "spec"}, spec)
	if labels, _, _ := unstructured.NestedFieldNoCopy(object, "spec", "template", "metadata", "labels"); labels != nil {
		put(kept.Object, []string{"spec", "template", "metadata", "labels"}, labels)
	}
	return keepDigests(object, kept)
}

// digest is the same for a template as it is written and as the API server stores it.
func digest[T any](typed T) string {
	var value any
	text, _ := json.Marshal(typed) // it was decoded, and spells each quantity in one way
	_ = json.Unmarshal(text, &value)
	text, _ = json.Marshal(withoutDefaults(value))
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:12])
}

// defaults are what the API server fills in, by the name of the field.
var defaults = map[string]any{
	"terminationMessagePath": "/dev/termination-log", "terminationMessagePolicy": "File",
	"dnsPolicy": "ClusterFirst", "schedulerName": "default-scheduler", "terminationGracePeriodSeconds": 30.0,
	"timeoutSeconds": 1.0, "periodSeconds": 10.0, "successThreshold": 1.0, "failureThreshold": 3.0,
	"protocol": "TCP", "scheme": "HTTP", "path": "/", "service": "", "type": "", "divisor": "0",
	"defaultMode": 420.0, "expirationSeconds": 3600.0, "volumeMode": "Filesystem",
	"apiVersion": "v1", "kind": "PersistentVolumeClaim", "phase": "Pending",
}

// isAdded reports whether a field or a label may come from the cluster, with any value.
func isAdded(key string) bool {
	switch strings.TrimPrefix(key, "batch.kubernetes.io/") {
	case "pullPolicy", "serviceAccount", restartedAt, "pod-template-hash", "controller-uid", "job-name":
		return true
	}
	return false
}

// withoutDefaults returns nil for a value of which nothing is left.
func withoutDefaults(value any) any {
	switch v := value.(type) {
	case []any:
		for i := range v {
			v[i] = withoutDefaults(v[i])
		}
		if len(v) == 0 {
			return nil
		}
	case map[string]any:
		for key := range v {
			v[key] = withoutDefaults(v[key])
			if byDefault, ok := defaults[key]; v[key] == nil || ok && byDefault == v[key] || isAdded(key) {
				delete(v, key)
			}
		}
		if len(v) == 0 {
			return nil
		}
	}
	return value
}
