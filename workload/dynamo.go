package workload

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

const dynamoGraphLabel = "nvidia.com/dynamo-graph-deployment-name"

// dynamoHelpers are the types, and the usual names, of the components that run no model.
var dynamoHelpers = []string{"frontend", "planner", "epp", "router", "processor", "main"}

type dynamoGraphSpec struct {
	Services   map[string]any    `json:"services"`   // v1alpha1
	Components []dynamoComponent `json:"components"` // v1beta1
}

type dynamoComponent struct {
	Name      string `json:"name"`
	Replicas  *int32 `json:"replicas"`
	MultiNode *struct {
		Nodes *int32 `json:"nodeCount"`
	} `json:"multinode"`

	// Of v1beta1:
	Type             string                  `json:"type"`
	Template         *corev1.PodTemplateSpec `json:"podTemplate"`
	SharedMemorySize *resource.Quantity      `json:"sharedMemorySize"`

	// Of v1alpha1:
	ComponentType string `json:"componentType"`
	Resources     struct {
		Requests map[string]any         `json:"requests"` // see readAmounts
		Limits   map[string]any         `json:"limits"`
		Claims   []corev1.ResourceClaim `json:"claims"`
	} `json:"resources"`
	Extra struct {
		corev1.PodSpec
		Main corev1.Container `json:"mainContainer"`
	} `json:"extraPodSpec"`
	SharedMemory struct {
		Disabled bool `json:"disabled"`
	} `json:"sharedMemory"`
}

func readDynamoGraph(b *builder, spec *dynamoGraphSpec) {
	var helpers []*PodSet
	add := func(name string, c *dynamoComponent, at Location) {
		s := b.dynamoComponent(name, c, at)
		s.label(dynamoGraphLabel, b.name, "nvidia.com/dynamo-component", name)
		if hasWord(cmp.Or(c.Type, c.ComponentType, s.Name), dynamoHelpers) {
			helpers = append(helpers, s)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(spec.Services)) {
		c, at := new(dynamoComponent), specAt.Child("services", name)
		b.decode(at, c)
		add(name, c, at)
	}
	nameOf := func(c *dynamoComponent) string { return c.Name }
	for i, at := range itemsAt(specAt.Child("components"), "name", spec.Components, nameOf) {
		c := &spec.Components[i]
		c.Template = cmp.Or(c.Template, &corev1.PodTemplateSpec{})
		add(c.Name, c, at)
	}
	if len(b.sets) == 0 {
		b.caveat(specAt, "there are no services or components")
	}
	b.markHelpers(helpers...)
	b.selectBy(dynamoGraphLabel, b.name)
}

func readDynamoComponent(b *builder, c *dynamoComponent) {
	const label = "nvidia.com/selector"
	if b.object["apiVersion"] != "nvidia.com/v1alpha1" {
		c.Template = cmp.Or(c.Template, &corev1.PodTemplateSpec{})
	}
	b.dynamoComponent(mainSet, c, specAt).label(label, b.name)
	b.selectBy(label, b.name)
}

func (b *builder) dynamoComponent(name string, c *dynamoComponent, at Location) (s *PodSet) {
	name = strings.ToLower(name)
	if c.Template != nil {
		s = b.addTemplate(name, c.Template, at.Child("podTemplate"))
		s.needMain("main")
	} else {
		s = b.dynamoService(name, c, at)
	}
	if !c.SharedMemory.Disabled && (c.SharedMemorySize == nil || !c.SharedMemorySize.IsZero()) {
		s.addSharedMemory()
	}

	size := 1
	if c.MultiNode != nil {
		size = max(b.count(c.MultiNode.Nodes, 2, at, "multinode", "nodeCount"), 1)
	}
	replicas := b.count(c.Replicas, 1, at, "replicas")
	b.scale(s, times(replicas, size), at.Child("replicas"))
	b.groupLast(replicas, size, "")
	return s
}

// dynamoService adds the pod of v1alpha1. It is edited in extraPodSpec, which has Kubernetes' shape.
func (b *builder) dynamoService(name string, c *dynamoComponent, at Location) *PodSet {
	main := c.Extra.Main
	main.Name = "main"
	main.Resources.Requests, main.Resources.Limits = cloned(main.Resources.Requests), cloned(main.Resources.Limits)
	main.Resources.Claims = append(main.Resources.Claims, c.Resources.Claims...)
	pod := &c.Extra.PodSpec
	pod.Containers = with(pod.Containers, main)

	s := b.add(name, pod, at.Child("extraPodSpec"))
	s.merged = true
	s.setMain(len(pod.Containers) - 1)
	s.Resources = s.Spec.Child("mainContainer", "resources")
	b.readMetadata(s, at.Child("extraPodMetadata"))
	b.readAmounts(s, main.Resources.Requests, at.Child("resources", "requests"))
	b.readAmounts(s, main.Resources.Limits, at.Child("resources", "limits"))
	return s
}

// readAmounts puts the requests or limits at the location into the list of the set's main container.
func (b *builder) readAmounts(s *PodSet, list corev1.ResourceList, at Location) {
	read := func(name corev1.ResourceName, amountAt Location) {
		if value, ok := amountAt.Get(b.object); ok && value != "" {
			var q resource.Quantity
			b.decode(amountAt, &q)
			list[name] = q
			s.comesFrom(amountAt, s.mainResources()+"."+at.last.field+"["+string(name)+"]")
		}
	}
	var gpu corev1.ResourceName
	b.decode(at.Child("gpuType"), &gpu)
	read(corev1.ResourceCPU, at.Child("cpu"))
	read(corev1.ResourceMemory, at.Child("memory"))
	read(cmp.Or(gpu, nvidiaGPU), at.Child("gpu"))
	for _, name := range slices.Sorted(maps.Keys(at.Child("custom").object(b.object))) {
		read(corev1.ResourceName(name), at.Child("custom", name))
	}
	for _, name := range slices.Sorted(maps.Keys(at.object(b.object))) {
		if strings.Contains(name, "/") {
			const detail = "Dynamo takes a GPU as gpu, and other resources under custom"
			b.refuse(field.Forbidden(b.path(at.Child(name)), detail))
		}
	}
}
