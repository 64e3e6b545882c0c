package validate

import (
	"k8s.io/apimachinery/pkg/types"

	"github.com/hwfit/hwfit/internal/kinds"
)

// ConfigMaps names the ConfigMaps that [Checker.Set] reads, such as Kueue's configuration.
// Their kind is not among [Checker.Kinds]: watch each by its name, as the others may hold anything.
func (c *Checker) ConfigMaps() []types.NamespacedName {
	var names []types.NamespacedName
	for _, row := range kinds.ConfigMaps {
		names = append(names, types.NamespacedName{Namespace: row.Namespace, Name: row.Name})
	}
	return names
}
