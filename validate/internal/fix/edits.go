package fix

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/hwfit/hwfit/accel"
	"github.com/hwfit/hwfit/internal/resources"
	"github.com/hwfit/hwfit/internal/text"
	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/validate/internal/fleet"
	"github.com/hwfit/hwfit/validate/internal/podspec"
	"github.com/hwfit/hwfit/validate/internal/prepare"
	"github.com/hwfit/hwfit/validate/internal/simulate"
	"github.com/hwfit/hwfit/validate/internal/state"
)

// Replace puts another requirement in the place of one.
func Replace(r, by podspec.Requirement, cost int, sentence string) Edit {
	return Edit{Cost: cost, Text: sentence, Snippet: by.YAML(), Pod: func(pod *corev1.Pod) { r.ReplaceIn(pod, by) }}
}

// Remove takes a requirement out.
func Remove(r podspec.Requirement, cost int) Edit {
	return OfPod(cost, fmt.Sprintf("remove %s from the %s", r, r.Site), func(pod *corev1.Pod) { r.ReplaceIn(pod) })
}

// GiveUp takes out a requirement that no other stands in for.
func GiveUp(r podspec.Requirement) Edit {
	return Remove(r, Drastic).GivingUp("the pod then runs on nodes that do not meet it")
}

// RequireInstead puts other required terms in the place of some.
func RequireInstead(old, terms []corev1.NodeSelectorTerm, sentence string) Edit {
	var lines []string
	for _, term := range terms {
		lines = append(lines, "- matchExpressions:")
		for _, r := range podspec.InTerms([]corev1.NodeSelectorTerm{term}, nil) {
			lines = append(lines, "  "+r.YAML())
		}
	}
	return Edit{Cost: Correction, Text: sentence, Snippet: text.Lines(lines...), Pod: func(pod *corev1.Pod) {
		if own, _ := podspec.NodeAffinity(pod); equality.Semantic.DeepEqual(own, old) {
			pod.Spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms = terms
		}
	}}
}

// AddSelector adds an entry to the nodeSelector, unless that has the key.
func AddSelector(key, value, sentence string) Edit {
	return Edit{Cost: Modest, Text: sentence, Snippet: podspec.EntryYAML(key, value), Pod: func(pod *corev1.Pod) {
		pod.Spec.NodeSelector = labels.Merge(labels.Set{key: value}, pod.Spec.NodeSelector)
	}}
}

// SelectOnly returns the edit that selects wanted and not avoid, if a label does.
// The sentence speaks of a nodeSelector.
func SelectOnly(wanted, avoid fleet.Nodes, sentence string) []Edit {
	r, ok := fleet.Separator(wanted, avoid)
	switch {
	case !ok:
		return nil
	case r.Site == podspec.InSelector:
		return []Edit{AddSelector(r.Key, r.Values[0], sentence)}
	}
	sentence = strings.Replace(sentence, "nodeSelector", "required node affinity", 1)
	return []Edit{{Cost: Modest, Text: sentence, Snippet: r.YAML(), Pod: r.AddTo}}
}

// CompareInMiB turns a size that a requirement compares with into the unit of the label.
func CompareInMiB(catalog podspec.Catalog, r podspec.Requirement) []Edit {
	mib, ok := podspec.Mebibytes(r.Values[0])
	value := strconv.FormatInt(mib, 10)
	labelInMiB := catalog.Meaning(r).Role == accel.RoleMemory && !strings.HasSuffix(r.Key, "vram")
	if !ok || !labelInMiB || value == r.Values[0] {
		return nil
	}
	return []Edit{Replace(r, r.With(r.Key, value), Correction, "compare with a number of MiB")}
}

// Unpin leaves the choice of a node to the scheduler.
func Unpin() Edit {
	unpin := func(pod *corev1.Pod) { pod.Spec.NodeName = "" }
	return OfPod(Modest, "remove nodeName", unpin).GivingUp("the scheduler then chooses the node")
}

// Tolerate adds the tolerations for some taints.
func Tolerate(catalog podspec.Catalog, taints []corev1.Taint) Edit {
	tolerate := func(tolerations []corev1.Toleration) []corev1.Toleration {
		for _, t := range taints {
			if !placement.Tolerates(tolerations, t) {
				tolerations = append(tolerations, catalog.TolerationFor(t))
			}
		}
		return tolerations
	}
	items := text.Each(tolerate(nil), func(t corev1.Toleration) string { return "- " + podspec.TolerationYAML(t) })
	return Edit{
		Cost: Correction, Text: text.Pick(len(items), "add this toleration", "add these tolerations"),
		Snippet: text.Lines(items...),
		Pod:     func(pod *corev1.Pod) { pod.Spec.Tolerations = tolerate(pod.Spec.Tolerations) },
	}
}

// EachNode returns the change of a draft that sets edited copies of nodes.
func EachNode(nodes fleet.Nodes, change func(from *fleet.Node, to *corev1.Node)) func(*simulate.Draft) {
	return func(d *simulate.Draft) {
		for _, alike := range nodes {
			for _, n := range alike.List {
				edited := n.DeepCopy()
				change(n, edited)
				_ = d.Cluster.Set(edited) // a node that is refused leaves the pods unplaced
			}
		}
	}
}

// Label sets a label on nodes. To try that out, it is enough to label so many of them.
func Label(nodes fleet.Nodes, enough int, key, value string, cost int) Edit {
	argument := key + "=" + value
	if nodes.First().HasLabel(key) {
		argument += " --overwrite"
	}
	const cheap = 64 // so few nodes are all labelled
	tried := nodes
	if n := max(enough, cheap); n < nodes.Size() {
		tried = fleet.NodesOf(nodes.Head(n))
	}
	return Edit{
		Cost: cost, Text: fmt.Sprintf("label %s with %s=%s", nodes, key, value),
		Snippet: nodes.Command("label node", argument),
		Draft: EachNode(tried, func(_ *fleet.Node, n *corev1.Node) {
			metav1.SetMetaDataLabel(&n.ObjectMeta, key, value)
		}),
	}
}

// LabelToMeet gives nodes the label that a requirement asks for, unless it would lie about them.
func LabelToMeet(catalog podspec.Catalog, r podspec.Requirement, all fleet.Nodes, enough int) []Edit {
	meant, choosesHardware := catalog.Meaning(r), catalog.ChoosesHardware(r)
	setByHand := []accel.Role{accel.RoleModel, accel.RoleVendor, accel.RolePresent}
	isMeasured := meant.Known && !slices.Contains(setByHand, meant.Role)
	if !r.NeedsKey() || r.Compares() || podspec.IsPlatformKey(r.Key) || isMeasured {
		return nil
	}
	nodes := all.Where(func(n *fleet.Node) bool {
		mayHaveVendor := meant.Vendor == "" || n.IsGPU && (n.Device.Vendor == "" || n.Device.Vendor == meant.Vendor)
		mayHaveModel := !choosesHardware || n.MayBe(meant.Models) || n.Model() == ""
		return !n.HasLabel(r.Key) && mayHaveVendor && mayHaveModel
	})
	if len(nodes) == 0 {
		return nil
	}
	value := "true"
	if len(r.Values) > 0 {
		value = r.Values[0]
	}
	e, n := Label(nodes, enough, r.Key, value, Large), nodes.First()
	if meant.Vendor != "" && !n.MayBe(meant.Models) && (choosesHardware || len(n.GPUs) == 0) {
		e.Text = "if that is their hardware, " + e.Text
	}
	return []Edit{e}
}

// EachContainer returns the change of a pod that makes one to each container.
func EachContainer(change func(podspec.Container)) func(*corev1.Pod) {
	return func(pod *corev1.Pod) {
		for c := range podspec.Containers(pod) {
			change(c)
		}
	}
}

// DropResource removes a resource from every container.
func DropResource(name corev1.ResourceName) Edit {
	sentence := "remove " + string(name) + " from the requests and limits"
	return OfPod(Drastic, sentence, EachContainer(func(c podspec.Container) { c.Drop(name) }))
}

// RenameResource asks for as much of another resource. The note says what that gives up.
func RenameResource(from, to corev1.ResourceName, cost int, note string) Edit {
	e := OfPod(cost, fmt.Sprintf("ask for %s in place of %s", to, from), EachContainer(func(c podspec.Container) {
		if n := c.Request(from); n > 0 {
			c.Drop(from)
			c.SetRequest(to, resources.Quantity(to, n))
		}
	}))
	if note == "" {
		return e
	}
	return e.GivingUp(note)
}

// AskForOne lowers every request for a resource to 1.
func AskForOne(name corev1.ResourceName) Edit {
	return Edit{Text: "ask for 1", Snippet: podspec.EntryYAML(name, "1"), Pod: EachContainer(func(c podspec.Container) {
		if c.Request(name) > podspec.Unit {
			c.SetRequest(name, resource.MustParse("1"))
		}
	})}
}

// AskForGPU gives the main container of a set one of a vendor's GPUs.
func AskForGPU(view *state.View, s *prepare.Set, vendor accel.Vendor) Edit {
	name := cmp.Or(s.Request.Device, view.Catalog.DeviceOf(vendor))
	offered := view.Fleet.ResourceNames(func(other corev1.ResourceName) bool {
		r := view.Catalog.Resource(other)
		return r.IsDevice() && r.Vendor == vendor
	})
	if !view.Fleet.Offers(name) && len(offered) > 0 {
		name = corev1.ResourceName(offered[len(offered)-1])
	}
	main := max(s.Source.Main, 0)
	sentence := "ask for a GPU under the limits of container " + s.Written.Spec.Containers[main].Name
	if name == "" {
		return OfPod(Small, sentence+", by the name that its device plugin gives it", func(*corev1.Pod) {})
	}
	return Edit{
		Cost: Small, Text: sentence, Snippet: podspec.EntryYAML(name, "1"),
		Pod: func(pod *corev1.Pod) {
			podspec.Container{Container: &pod.Spec.Containers[main]}.SetRequest(name, resource.MustParse("1"))
		},
	}
}

// DeclineDefault keeps a LimitRange from giving a device to some containers.
func DeclineDefault(name corev1.ResourceName, containers []string, limitRange string) Edit {
	return Edit{
		Cost: Correction, Snippet: podspec.EntryYAML(name, "0"),
		Text: fmt.Sprintf("give container %s this limit (or make it the default and defaultRequest of %s)",
			text.Names(containers), limitRange),
		Pod: EachContainer(func(c podspec.Container) {
			if slices.Contains(containers, c.Name) {
				c.SetRequest(name, resource.MustParse("0"))
			}
		}),
	}
}
