// Package nodepool knows pools of nodes: the labels by which platforms name
// them, and the pools that people write as one Node.
package nodepool

import (
	"fmt"
	"maps"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Keys are the labels by which platforms name a node's pool, the most specific first.
var Keys = []string{
	"cloud.google.com/gke-nodepool", "cloud.google.com/compute-class",
	"eks.amazonaws.com/nodegroup", "alpha.eksctl.io/nodegroup-name",
	"karpenter.sh/nodepool", "karpenter.sh/provisioner-name",
	"kubernetes.azure.com/agentpool", "agentpool",
	"doks.digitalocean.com/node-pool", "kops.k8s.io/instancegroup",
}

// Label returns the label that names a node's pool, or two empty strings.
func Label(node *corev1.Node) (key, name string) {
	for _, key := range Keys {
		if name := node.Labels[key]; name != "" {
			return key, name
		}
	}
	return "", ""
}

// MachineAnnotations are those by which a node names its machine, in OpenShift and in Cluster API.
var MachineAnnotations = []string{"machine.openshift.io/machine", "cluster.x-k8s.io/machine"}

// CountAnnotation makes one Node stand for a pool of that many.
const CountAnnotation = "hwfit.io/count"

// MemberAnnotation names the written pool that a node was made of.
const MemberAnnotation = "hwfit.io/pool"

// MaxNodes bounds the nodes of all written pools together.
const MaxNodes = 50_000

// Size returns how many nodes a written pool has, or 0 if the node is no pool.
// Room is what the other pools have left of [MaxNodes].
func Size(node *corev1.Node, room int) (int, error) {
	text, ok := node.Annotations[CountAnnotation]
	if !ok {
		return 0, nil
	}
	path := field.NewPath("metadata", "annotations").Key(CountAnnotation)
	size, err := strconv.Atoi(strings.TrimSpace(text))
	switch {
	case err != nil || size < 1 || size > MaxNodes:
		detail := fmt.Sprintf("must be the most nodes that the pool may have, from 1 to %d", MaxNodes)
		return 0, field.Invalid(path, text, detail)
	case size > room:
		return 0, field.Invalid(path, size, fmt.Sprintf("pools must have at most %d nodes together", MaxNodes))
	}
	return size, nil
}

// memberName returns the name of a written pool's node, counting from 0.
func memberName(pool string, index int) string { return pool + "-" + strconv.Itoa(index+1) }

// Member returns a node of a written pool, which is not itself a pool.
func Member(pool *corev1.Node, index int) *corev1.Node {
	node := pool.DeepCopy()
	node.Name = memberName(pool.Name, index)
	metav1.SetMetaDataLabel(&node.ObjectMeta, corev1.LabelHostname, node.Name)
	delete(node.Annotations, CountAnnotation)
	metav1.SetMetaDataAnnotation(&node.ObjectMeta, MemberAnnotation, pool.Name)
	SetDefaults(node)
	return node
}

// SetDefaults fills in what a node that is written by hand may leave out.
func SetDefaults(node *corev1.Node) {
	const kubeletMaxPods = 110
	status := &node.Status
	if status.Allocatable == nil {
		status.Allocatable = corev1.ResourceList{}
		maps.Copy(status.Allocatable, status.Capacity) // as the API server does
	}
	if _, ok := status.Allocatable[corev1.ResourcePods]; !ok {
		status.Allocatable[corev1.ResourcePods] = *resource.NewQuantity(kubeletMaxPods, resource.DecimalSI)
	}
}
