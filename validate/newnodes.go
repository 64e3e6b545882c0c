package validate

import (
	"fmt"

	"github.com/hwfit/hwfit/internal/text"
	"github.com/hwfit/hwfit/validate/internal/verdict"
)

// NewNodes are nodes of one kind that an autoscaler will be asked for. The type and the count are
// no forecast: the cloud chooses by price and stock, and neither they nor its quotas are known.
type NewNodes struct {
	Pool string `json:"pool"`
	// Kind is that of the object which describes the pool, such as NodePool, or Node for a written
	// pool. It is "node group" for one in the cluster autoscaler's status.
	Kind         string `json:"kind"`
	InstanceType string `json:"instanceType,omitempty"` // the smallest that will do, if it is known
	Count        int    `json:"count"`
	// InstanceTypes are all in the catalog that would do, sorted.
	InstanceTypes []string `json:"instanceTypes,omitempty"`
}

// String describes the nodes, as in "about 2 new g6.xlarge nodes of NodePool gpu".
func (n NewNodes) String() string {
	noun, kind := "node", n.Kind
	if n.InstanceType != "" {
		noun = n.InstanceType + " node"
	}
	if kind == "Node" {
		kind = "the written pool"
	}
	return fmt.Sprintf("about %d new %s of %s %s", n.Count, text.Plural(n.Count, noun), kind, n.Pool)
}

func newNodesOf(s *verdict.Set) (all []NewNodes) {
	for _, n := range s.NewNodes {
		all = append(all, NewNodes(n))
	}
	return all
}
