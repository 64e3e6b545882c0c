package fleet

import (
	"slices"
	"strings"

	"github.com/hwfit/hwfit/internal/text"
)

// A Group is some nodes that are alike in one respect.
type Group struct {
	Key   string
	Nodes Nodes
}

// GroupBy splits nodes by a key that their shape decides, leaving out those whose
// key is empty. Larger groups come first.
func (ns Nodes) GroupBy(key func(*Node) string) []Group {
	var groups []Group
	for _, nodes := range split(ns, func(alike Alike) string { return key(alike.Sample()) }) {
		if k := key(nodes[0].Sample()); k != "" {
			groups = append(groups, Group{k, nodes})
		}
	}
	slices.SortStableFunc(groups, func(a, b Group) int { return b.Nodes.Size() - a.Nodes.Size() })
	return groups
}

// GroupByLabel returns nodes by their value of a label, leaving out those without one.
func (ns Nodes) GroupByLabel(key string) []Group {
	return ns.SplitBy(key).GroupBy(func(n *Node) string {
		if value, ok := n.Labels[key]; !ok || value != "" {
			return value
		}
		return `""`
	})
}

// GroupsText writes groups as "a (n-1, n-2), b (n-3)".
func GroupsText(groups []Group) string {
	const most = 6
	texts := text.Each(groups[:min(len(groups), most+1)], func(g Group) string {
		if g.Key == g.Nodes.First().Name {
			return g.Key
		}
		return g.Key + " (" + g.Nodes.abridged(2) + ")"
	})
	return text.Abridge(texts, len(groups), most)
}

// String writes the names of the first few nodes.
func (ns Nodes) String() string { return ns.abridged(text.FewNames) }

func (ns Nodes) abridged(most int) string {
	return text.Abridge(text.Each(ns.Head(most+1), (*Node).GetName), ns.Size(), most)
}

// Subject names the nodes, followed by the form of a verb that agrees with them.
func (ns Nodes) Subject(one, many string) string {
	return ns.String() + " " + text.Pick(ns.Size(), one, many)
}

// Have names the nodes, followed by "has" or "have".
func (ns Nodes) Have() string { return ns.Subject("has", "have") }

// Command writes a kubectl command for a few nodes, or nothing for many.
func (ns Nodes) Command(verb, argument string) string {
	const most = 4
	if ns.Size() > most {
		return ""
	}
	names := text.Each(ns.Head(most), (*Node).GetName)
	return strings.TrimSpace("kubectl " + verb + " " + strings.Join(names, " ") + " " + argument)
}
