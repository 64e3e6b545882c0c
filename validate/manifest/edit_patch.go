package manifest

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/hwfit/hwfit/internal/decode"
)

// A patcher makes the tree of a changed object from the tree that it was read from.
// The two share every node that is unchanged. Values are those of an unstructured object.
type patcher struct {
	reader  *jsonWriter
	origins map[*yaml.Node]*yaml.Node // of each collection that was copied to be changed
	anchors map[*yaml.Node]any        // the new values of the anchored nodes that have changed
}

func newPatcher(p *piece) *patcher {
	return &patcher{newJSONWriter(p), map[*yaml.Node]*yaml.Node{}, map[*yaml.Node]any{}}
}

// patch returns a node for want, given the one that stood for was. It goes
// through the document in order, so it meets each anchor before its aliases.
func (p *patcher) patch(n *yaml.Node, was, want any) *yaml.Node {
	if n.Anchor != "" && !decode.Equal(was, want) {
		p.anchors[n] = want
	}
	switch want := want.(type) {
	case map[string]any:
		if was, ok := was.(map[string]any); ok && n.Kind == yaml.MappingNode {
			return p.mapping(n, was, want)
		}
	case []any:
		if was, ok := was.([]any); ok && n.Kind == yaml.SequenceNode {
			return p.sequence(n, was, want)
		}
	}
	if now, changed := p.anchors[n.Alias]; changed {
		was = now
	}
	if decode.Equal(was, want) {
		return n
	}
	return p.replace(n, want)
}

// replace writes a value anew, under the anchor and the comments of n.
func (p *patcher) replace(n *yaml.Node, want any) *yaml.Node {
	out := p.build(want, n)
	out.Anchor, out.HeadComment, out.LineComment = n.Anchor, n.HeadComment, n.LineComment
	return out
}

// withContent returns n, or a copy of it if the content is another.
func (p *patcher) withContent(n *yaml.Node, content []*yaml.Node) *yaml.Node {
	if slices.Equal(n.Content, content) {
		return n
	}
	out := *n
	out.Content = content
	if len(n.Content) == 0 { // {} and [] show no taste for the flow style
		out.Style = 0
	}
	p.origins[&out] = n
	return &out
}

func (p *patcher) mapping(n *yaml.Node, was, want map[string]any) *yaml.Node {
	members, _ := p.reader.fields(n, 0) // the document has been read without a fault
	var content []*yaml.Node
	own := map[string]bool{}
	for i := 0; i < len(n.Content); i += 2 {
		key, value := n.Content[i], n.Content[i+1]
		name, _ := p.reader.keyName(resolved(key))
		if isMergeKey(key) {
			content = append(content, key, value)
		} else if wanted, kept := want[name]; kept {
			content = append(content, key, p.patch(value, was[name], wanted))
			own[name] = true
		}
	}
	merged := p.merged(n, members, was)
	for name := range merged {
		if _, kept := want[name]; !kept { // no key can take away what a merge brings in
			return p.replace(n, want)
		}
	}
	for _, name := range orderedKeys(want, members) {
		if value, isMerged := merged[name]; !own[name] && (!isMerged || !decode.Equal(value, want[name])) {
			content = append(content, stringNode(name), p.build(want[name], members.get(name)))
		}
	}
	return p.withContent(n, content)
}

func isMergeKey(key *yaml.Node) bool { return key.Tag == "!!merge" && key.Value == "<<" }

// merged returns what the merge keys of a mapping bring in, now that their anchors may have changed.
func (p *patcher) merged(n *yaml.Node, members fields, was map[string]any) map[string]any {
	values := map[string]any{}
	for _, m := range members {
		if m.written == nil {
			values[m.name] = was[m.name]
		}
	}
	for i := 0; i < len(n.Content); i += 2 {
		if !isMergeKey(n.Content[i]) {
			continue
		}
		for _, source := range slices.Backward(append([]*yaml.Node{n.Content[i+1]}, n.Content[i+1].Content...)) {
			if now, changed := p.anchors[source.Alias].(map[string]any); changed {
				before, _ := p.reader.fields(source.Alias, 0)
				for _, m := range before {
					delete(values, m.name)
				}
				maps.Copy(values, now)
			}
		}
	}
	return values
}

// sequence pairs the items in order. Where there are to be fewer, it drops the first that differ.
func (p *patcher) sequence(n *yaml.Node, was, want []any) *yaml.Node {
	var content []*yaml.Node
	surplus := len(was) - len(want)
	for i, item := range n.Content {
		next := len(content)
		if surplus > 0 && (next == len(want) || !decode.Equal(was[i], want[next])) {
			surplus--
			continue
		}
		content = append(content, p.patch(item, was[i], want[next]))
	}
	for _, item := range want[len(content):] {
		content = append(content, p.build(item, nil))
	}
	return p.withContent(n, content)
}

// build makes a new tree. Its keys are in the order of those of like, which may be nil.
func (p *patcher) build(value any, like *yaml.Node) *yaml.Node {
	like = resolved(cmp.Or(like, new(yaml.Node)))
	switch value := value.(type) {
	case map[string]any:
		n := &yaml.Node{Kind: yaml.MappingNode}
		if value["operator"] != nil && like.Kind == 0 { // a requirement or a toleration is best read on one line
			n.Style = yaml.FlowStyle
		}
		members, _ := p.reader.fields(like, 0)
		for _, name := range orderedKeys(value, members) {
			n.Content = append(n.Content, stringNode(name), p.build(value[name], members.get(name)))
		}
		return n
	case []any:
		n := &yaml.Node{Kind: yaml.SequenceNode}
		for i, item := range value {
			var itemLike *yaml.Node
			if like.Kind == yaml.SequenceNode && i < len(like.Content) {
				itemLike = like.Content[i]
			}
			n.Content = append(n.Content, p.build(item, itemLike))
		}
		return n
	case string:
		return stringNode(value)
	}
	text, _ := decode.Sparse(value) // a number, a boolean or null
	return &yaml.Node{Kind: yaml.ScalarNode, Value: string(text)}
}

// leadingKeys come before the other new ones, as people write them.
var leadingKeys = []string{"apiVersion", "kind", "name", "key", "operator", "value", "requests", "weight"}

// orderedKeys returns first the keys of an object that are written, in their order.
func orderedKeys(object map[string]any, written fields) []string {
	keys, rest := make([]string, 0, len(object)), maps.Clone(object)
	take := func(name string) {
		if _, ok := rest[name]; ok {
			keys = append(keys, name)
			delete(rest, name)
		}
	}
	for _, m := range written {
		take(m.name)
	}
	for _, name := range leadingKeys {
		take(name)
	}
	return append(keys, slices.Sorted(maps.Keys(rest))...)
}

// stringNode quotes what only YAML 1.1 would take for something else. The encoder sees to the rest.
func stringNode(text string) *yaml.Node {
	n := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
	_, isBoolean := boolean(text)
	isSexagesimal := strings.Contains(text, ":") && strings.Trim(text, "0123456789:._+-") == ""
	if isBoolean || isSexagesimal || text == "<<" {
		n.Style = yaml.DoubleQuotedStyle
	}
	return n
}
