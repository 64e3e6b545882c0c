package autoscale

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/hwfit/hwfit/internal/nodepool"
	"github.com/hwfit/hwfit/validate/internal/fleet"
	"github.com/hwfit/hwfit/validate/internal/podspec"
)

// A status is what the cluster autoscaler says of its groups in its ConfigMap.
type status struct {
	NodeGroups []nodeGroup `json:"nodeGroups"`
}

type nodeGroup struct {
	Name   string `json:"name"`
	Health struct {
		MaxSize int32 `json:"maxSize"`
		Target  int32 `json:"cloudProviderTarget"`
	} `json:"health"`
	ScaleUp struct {
		Status string `json:"status"`
	} `json:"scaleUp"`
}

// statusPools returns the groups that nothing else describes.
func (b *builder) statusPools() (pools []*Pool) {
	for _, s := range b.statuses.sorted() {
		for _, g := range s.NodeGroups {
			isWritten := slices.ContainsFunc(b.fleet.Written, g.isNamedAfter)
			if b.groups[g.Name] == nil && !isWritten {
				pools = append(pools, b.statusPool(g))
			}
		}
	}
	return pools
}

func (b *builder) statusPool(g nodeGroup) *Pool {
	p := newPool("node group", path.Base(g.Name))
	nodes := b.liveNodes(g.owns)
	size := limit{
		limitID{p.String(), nodeCount, "the maximum size"},
		int64(g.Health.MaxSize) * podspec.Unit, max(int64(g.Health.Target), int64(len(nodes))) * podspec.Unit,
	}
	p.limits = []limit{size}
	switch {
	case !p.copyNode(nodes):
		p.opaque, p.hint = true, writeThePool
		p.doubt = "the cluster autoscaler, which may add a node that no object describes to its " + p.String()
		if size.used >= size.most {
			p.closed = "is at its maximum size"
		}
	case g.ScaleUp.Status == "Backoff":
		p.doubt = "whether the cloud lets " + p.String() + " grow, as it has just refused"
	}
	return p
}

// eksGroup matches the name of the Auto Scaling group behind a managed node group.
var eksGroup = regexp.MustCompile(`^eks-(.+)-[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)

// owns goes by how the clouds name groups and their nodes.
func (g nodeGroup) owns(n *fleet.Node) bool {
	name := path.Base(g.Name)
	if stem, ok := strings.CutSuffix(name, "grp"); ok {
		return strings.HasPrefix(n.Name, stem)
	}
	if strings.HasSuffix(name, "-vmss") {
		return strings.HasPrefix(n.Name, name)
	}
	if match := eksGroup.FindStringSubmatch(name); match != nil {
		name = match[1]
	}
	_, pool := nodepool.Label(n.Node)
	return pool == name
}

// isNamedAfter reports whether a written pool stands for the group.
func (g nodeGroup) isNamedAfter(written *fleet.Node) bool {
	_, pool := nodepool.Label(written.Node)
	return strings.Contains("-"+path.Base(g.Name)+"-", "-"+cmp.Or(pool, written.WrittenPool())+"-")
}
