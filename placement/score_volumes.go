package placement

import "math"

// volumeScores groups the nodes by how much of their free volumes the pod's
// claims would leave unused, as a mean over the classes.
func (e *evaluation) volumeScores() (sets weightedSets) {
	if len(e.offers) == 0 {
		return nil
	}
	type usage struct{ requested, capacity float64 }
	used := map[nodeID]map[string]usage{} // by node, then class
	for _, o := range e.offers {
		for n := range o.nodes.All() {
			if used[n] == nil {
				used[n] = map[string]usage{}
			}
			sum := used[n][o.volume.class]
			used[n][o.volume.class] = usage{sum.requested + float64(o.to.size), sum.capacity + float64(o.volume.size)}
		}
	}
	var byScore [maxScore + 1]nodeBits
	for n, classes := range used {
		var unused float64
		for _, u := range classes {
			unused += maxScore - math.Floor(u.requested*maxScore/max(u.capacity, 1))
		}
		score := int64(math.Round(unused / float64(len(classes))))
		if byScore[score] == nil {
			byScore[score] = e.newSet()
			sets = append(sets, weightedSet{byScore[score], score})
		}
		byScore[score].Add(n)
	}
	return sets
}
