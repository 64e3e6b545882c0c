package placement

import (
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

func imagesOf(spec *corev1.PodSpec) []string {
	images := make([]string, 0, len(spec.InitContainers)+len(spec.Containers))
	for _, containers := range [...][]corev1.Container{spec.InitContainers, spec.Containers} {
		for i := range containers {
			images = append(images, containers[i].Image)
		}
	}
	for i := range spec.Volumes {
		if source := spec.Volumes[i].Image; source != nil {
			images = append(images, source.Reference)
		}
	}
	return images
}

// nodesWithImages returns the nodes that hold each of the pod's images. An
// image weighs its size times the share of nodes that have it, so that a rare
// one does not draw every pod to one node.
func (e *evaluation) nodesWithImages() (sets weightedSets) {
	if e.images.Len() == 0 {
		return nil
	}
	for _, name := range e.q.images {
		if strings.LastIndexByte(name, ':') <= strings.LastIndexByte(name, '/') {
			name += ":latest"
		}
		sizes := e.images.byKey.At(name)
		if sizes.Len() == 0 {
			continue
		}
		// Where nodes disagree on the size, the scheduler takes whichever it saw
		// first. The largest does not depend on history.
		nodes, size := e.newSet(), int64(0)
		for id := range sizes.All() {
			row := e.images.Row(id)
			row.Value.AddTo(nodes)
			reported, _ := strconv.ParseInt(row.Key.value, 10, 64)
			size = max(size, reported)
		}
		const mostSize = 1 << 53
		share := float64(nodes.Len()) / float64(e.all.Len())
		sets = append(sets, weightedSet{nodes, int64(float64(min(size, mostSize)) * share)})
	}
	return sets
}

// imageScore maps the weight of the images on a node to a score.
func imageScore(weight int64, images int) int64 {
	const least, mostPerImage = 23 << 20, 1000 << 20
	if weight <= least {
		return 0
	}
	most := mostPerImage * int64(images)
	return maxScore * (min(weight, most) - least) / (most - least)
}
