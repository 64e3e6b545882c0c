package manifest

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hwfit/hwfit/internal/decode"
	"github.com/hwfit/hwfit/internal/kinds"
	"github.com/hwfit/hwfit/internal/nodepool"
)

// CountAnnotation makes one Node stand for a pool of that many, such as one
// that scales from zero and so is missing from a dump. The nodes of a pool
// named gpu are gpu-1, gpu-2 and so on, each with its own host name label.
const CountAnnotation = nodepool.CountAnnotation

// nodeFields says where the fields that decide placement belong.
var nodeFields = []string{
	"metadata.labels", "metadata.annotations", "spec", "spec.taints", "spec.unschedulable",
	"status", "status.allocatable", "status.capacity",
}

func decodeNode(data []byte) (runtime.Object, error) {
	node := new(corev1.Node)
	if !decode.Exact(data, node) {
		node = new(corev1.Node)
		if err := decodeOddNode(data, node); err != nil {
			return nil, err
		}
	}
	if node.Name == "" {
		return nil, field.Required(field.NewPath("metadata", "name"), "")
	}
	if _, err := nodepool.Size(node, nodepool.MaxNodes); err != nil {
		return nil, err
	}
	mendEffects(node.Spec.Taints)
	nodepool.SetDefaults(node)
	// Other annotations can be large, and some distributions put the kubelet's environment there.
	maps.DeleteFunc(node.Annotations, func(key, _ string) bool {
		return !strings.HasPrefix(key, "hwfit.io/") && key != "hami.io/node-nvidia-register"
	})
	return kinds.Trim(node), nil
}

// mendEffects corrects the case of each effect. One that is wrong otherwise is left for a
// check to report, since a snapshot may hold it and must still open.
func mendEffects(taints []corev1.Taint) {
	for i, t := range taints {
		for _, effect := range kinds.TaintEffects {
			if strings.EqualFold(string(effect), string(t.Effect)) {
				taints[i].Effect = effect
			}
		}
	}
}

// decodeOddNode decodes a node that was written by hand with a slip, or printed
// by a later Kubernetes. The slip must not pass for a new field: a node that
// silently loses its taints makes every answer wrong.
func decodeOddNode(data []byte, node *corev1.Node) error {
	object, err := decode.Object(data)
	if err != nil {
		return err
	}
	metadata, _ := object["metadata"].(map[string]any)
	annotations, _ := metadata["annotations"].(map[string]any)
	if count, ok := annotations[CountAnnotation].(int64); ok {
		annotations[CountAnnotation] = strconv.FormatInt(count, 10) // ours, so it needs no quotes
	}
	unknown, errs := decode.Strict(object, node, nil)
	for _, u := range unknown {
		if hint := misplaced(u); hint != "" {
			errs = append(errs, field.Forbidden(u.Path, "a Node has no such field; "+hint))
		}
	}
	return errs.ToAggregate()
}

// misplaced returns what an unknown field was meant to be, or "".
func misplaced(u decode.Unknown) string {
	name := strings.ToLower(u.Name)
	i := slices.IndexFunc(nodeFields, func(path string) bool {
		known := path[strings.IndexByte(path, '.')+1:]
		return len(name) <= len(known)+1 && levenshtein.ComputeDistance(name, known) <= 1+len(known)/8
	})
	switch {
	case i >= 0:
		return "did you mean " + nodeFields[i] + "?"
	case name == "count" || name == "replicas":
		return "the size of a pool is the annotation " + CountAnnotation
	case strings.Contains(name, "/") || name == "cpu" || name == "memory" || name == "pods":
		return "check its indentation"
	case strings.HasPrefix(u.Path.String(), "spec.taints["):
		return "a taint has a key, a value and an effect"
	}
	return ""
}

// expandPool yields d, or each node of the pool that it stands for, which it
// takes from the number that pools have room for.
func expandPool(d Document, room *int, yield func(Document) bool) bool {
	pool, ok := d.Object.(*corev1.Node)
	if !ok {
		return yield(d)
	}
	size, err := nodepool.Size(pool, *room)
	switch {
	case err != nil:
		return yield(d.refused(err))
	case size == 0:
		return yield(d)
	}
	*room -= size
	for i := range size {
		d.Object = nodepool.Member(pool, i)
		if !yield(d) {
			return false
		}
	}
	return true
}
