package simulate

import "github.com/hwfit/hwfit/placement"

// withClaims returns a cluster that also has the claims which the workload's templates create.
func (t *Trial) withClaims(c *placement.Cluster) *placement.Cluster { return c }

// PodSets returns count pods of a part, from an ordinal on, as runs of pods that are alike.
func (t *Trial) PodSets(_ int, part Part, _, count int) []placement.PodSet {
	return []placement.PodSet{{Query: part.Query, Count: count}}
}
