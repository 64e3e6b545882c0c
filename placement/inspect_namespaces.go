package placement

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hwfit/hwfit/internal/selector"
)

// PodsInAnyNamespace is [Cluster.Pods] for all namespaces.
func (c *Cluster) PodsInAnyNamespace(ls *metav1.LabelSelector) ([]Pod, error) {
	sel, err := selector.Parse(ls)
	if err != nil {
		return nil, selector.Within(err, "selector")
	}
	s := c.read()
	var pods []*pod
	s.selectCohorts(nil, sel, func(_ cohort, found countable) {
		for n := range found.nodes.All() {
			pods = append(pods, s.podsWhere(n, func(p *pod) bool { return p.cohort == found.id })...)
		}
	})
	s.sortPods(pods)
	return s.describePods(pods), nil
}
