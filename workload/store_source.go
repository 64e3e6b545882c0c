package workload

import (
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hwfit/hwfit/internal/decode"
)

var (
	workflowTemplate        = schema.GroupKind{Group: argoGroup, Kind: "WorkflowTemplate"}
	clusterWorkflowTemplate = schema.GroupKind{Group: argoGroup, Kind: "ClusterWorkflowTemplate"}
	podTemplate             = schema.GroupKind{Kind: "PodTemplate"}
)

// sourceKinds are those that Argo's workloads take their pods from.
var sourceKinds = map[schema.GroupKind]storedKind{
	workflowTemplate:                    {true, newSpec[workflowSpec]},
	clusterWorkflowTemplate:             {false, newSpec[workflowSpec]},
	podTemplate:                         {true, newSpec[rolloutSpec]},
	{Group: "apps", Kind: "Deployment"}: {true, newSpec[rolloutSpec]},
	{Group: "apps", Kind: "ReplicaSet"}: {true, newSpec[rolloutSpec]},
}

// SetSource keeps an object that Argo's workloads may take their pods from: a
// workflow template, or the Deployment, ReplicaSet or PodTemplate of a Rollout's
// workloadRef. It ignores any other, and one that cannot be read.
//
// Unlike a runtime, such an object is kept with its commands and environment.
// So give the few that are needed to a [Reader.Clone], and not a whole cluster's.
func (r *Reader) SetSource(obj runtime.Object) error {
	s, content, err := identify(obj, sourceKinds)
	if s == nil {
		return err
	}
	spec := content["spec"]
	if s.kind == podTemplate {
		spec = content
	}
	s.spec = sourceKinds[s.kind].newSpec()
	if errs := decode.Value(copier{}.value(spec, ""), s.spec, nil); len(errs) > 0 {
		return r.store(s.storeKey, nil)
	}
	return r.store(s.storeKey, s)
}
