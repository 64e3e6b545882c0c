package kueue

import (
	"fmt"
	"strconv"
)

func refusedAnnotation(key, why string) string {
	return fmt.Sprintf("its webhook refuses the annotation %s, which %s", key, why)
}

// refused is for an annotation of a pod template.
func refused(key, why string) *Obstacle {
	return &Obstacle{Message: refusedAnnotation(key, why), Field: annotationPath(key)}
}

// MinCount returns the fewest pods that a Job of some annotations can do with, or 0 if it needs them all.
func MinCount(annotations map[string]string) int {
	least, _ := strconv.Atoi(annotations[minParallelism]) // see RefusesMinCount
	return least
}

// RefusesMinCount returns why Kueue's webhook refuses a Job of so many pods, or nil.
func RefusesMinCount(annotations map[string]string, pods int) *Obstacle {
	_, isSet := annotations[minParallelism]
	if least := MinCount(annotations); !isSet || least > 0 && least < pods {
		return nil
	}
	why := fmt.Sprintf("must be a number above 0 and below the Job's count of pods, %d", pods)
	return &Obstacle{Message: refusedAnnotation(minParallelism, why), Annotation: minParallelism}
}

// RefusesTopology returns why Kueue's webhook refuses what the pod sets of a request ask for together, or nil.
func (r *Request) RefusesTopology() (set int, _ *Obstacle) {
	for i, s := range r.Sets {
		if layers := s.topology.layers; len(layers) > 0 && layers[0].Size > s.Count && s.Count > 0 {
			key := sliceLayers
			if s.pod.Annotations[sliceLayers] == "" {
				key = sliceSize
			}
			return i, refused(key, fmt.Sprintf("asks for slices of %d pods from a set of %d", layers[0].Size, s.Count))
		}
		if why := r.groupFault(i); why != "" {
			return i, refused(groupName, why)
		}
	}
	return 0, nil
}

func (r *Request) groupFault(first int) string {
	members := r.groupLedBy(first)
	if r.Sets[first].topology.group == "" || len(members) == 0 {
		return ""
	}
	if len(members) != 2 {
		return "must be the same on exactly two pod sets"
	}
	a, b := r.Sets[members[0]], r.Sets[members[1]]
	switch {
	case a.Count != 1 && b.Count != 1:
		return "needs one of its two pod sets to be a leader, with one pod"
	case a.topology.annotation != b.topology.annotation || a.topology.level != b.topology.level:
		return "needs its two pod sets to ask for the same topology"
	}
	return ""
}
