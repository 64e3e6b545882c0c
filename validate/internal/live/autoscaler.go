package live

import (
	"cmp"
	"strconv"

	"github.com/hwfit/hwfit/internal/decode"
	"github.com/hwfit/hwfit/internal/kinds"
)

// An Autoscaler keeps the replicas of a workload within bounds.
type Autoscaler struct {
	Key, Target        Key
	Min, Max           int // Max is 0 if none is written
	MinField, MaxField string
}

// readAutoscaler reads a HorizontalPodAutoscaler of any version, or a KEDA ScaledObject.
func readAutoscaler(key Key, content map[string]any) (*Autoscaler, error) {
	var object struct {
		Metadata struct {
			Annotations map[string]string `json:"annotations"`
		} `json:"metadata"`
		Spec struct {
			Target struct {
				Kind string `json:"kind"`
				Name string `json:"name"`
			} `json:"scaleTargetRef"`
			MinReplicas     *int32 `json:"minReplicas"`
			MaxReplicas     int32  `json:"maxReplicas"`
			MinReplicaCount int32  `json:"minReplicaCount"`
			MaxReplicaCount int32  `json:"maxReplicaCount"`
		} `json:"spec"`
	}
	if errs := decode.Value(content, &object, nil); len(errs) > 0 {
		return nil, errs.ToAggregate()
	}
	spec := object.Spec
	a := &Autoscaler{Key: key, Target: Key{cmp.Or(spec.Target.Kind, "Deployment"), key.Namespace, spec.Target.Name}}
	if a.isKEDA() {
		a.Min, a.MinField = int(spec.MinReplicaCount), "minReplicaCount"
		a.Max, a.MaxField = int(spec.MaxReplicaCount), "maxReplicaCount"
	} else {
		a.Min, a.MinField = int(*cmp.Or(spec.MinReplicas, new(int32(1)))), "minReplicas"
		a.Max, a.MaxField = int(spec.MaxReplicas), "maxReplicas"
	}
	if held, err := strconv.ParseUint(object.Metadata.Annotations[kinds.PausedReplicas], 10, 31); err == nil {
		a.Min, a.MinField = int(held), kinds.PausedReplicas
		a.Max, a.MaxField = a.Min, a.MinField
	}
	return a, nil
}

func (a *Autoscaler) isKEDA() bool { return a.Key.Kind == "ScaledObject" }

// Bound returns the count at which a workload that is given some replicas comes to rest.
func (a *Autoscaler) Bound(replicas int) int {
	switch {
	case replicas == 0 && !a.isKEDA():
		return 0 // that turns a HorizontalPodAutoscaler off
	case a.Max > 0, a.MaxField == kinds.PausedReplicas:
		replicas = min(replicas, a.Max)
	}
	return max(replicas, a.Min)
}

// String names the autoscaler for a message.
func (a *Autoscaler) String() string { return a.Key.Kind + " " + a.Key.Name }
