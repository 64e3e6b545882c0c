package rules

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/internal/decode"
	"github.com/hwfit/hwfit/internal/resources"
	"github.com/hwfit/hwfit/validate/internal/podspec"
	"github.com/hwfit/hwfit/validate/internal/spelling"
)

func checkUnknownFields(c *Context) {
	for _, u := range c.Object.Faults.Unknown {
		path := u.Path.String()
		parent := strings.TrimSuffix(strings.TrimSuffix(path, u.Name), ".")
		if u.Name == decode.Hidden {
			c.report(parent, parent+" has an unknown field, which is not shown as it may be part of a variable's value",
				"put a space after each colon, and the value in quotes")
			continue
		}
		message := u.Name + " is not a field of " + cmp.Or(parent, "a "+c.Object.Kind.Kind)
		c.report(path, message, c.fieldFix(u.Name, scope{parent, u.In}))
	}
}

// A scope is a struct within an object.
type scope struct {
	path string
	t    reflect.Type
}

func (s scope) child(name string) string { return strings.TrimPrefix(s.path+"."+name, ".") }

func (s scope) fields() []string { return slices.Sorted(maps.Keys(decode.Fields(s.t))) }

// has leaves out the pod's own resources, which are seldom what was meant.
func (s scope) has(name string) bool {
	isPodLevel := name == "resources" && s.t == reflect.TypeFor[corev1.PodSpec]()
	return decode.Fields(s.t)[name] != nil && !isPodLevel
}

// fieldFix says how an unknown field is spelt, or where it belongs.
func (c *Context) fieldFix(name string, in scope) string {
	own := in.fields()
	if i := slices.IndexFunc(own, func(f string) bool { return spelling.Fold(f) == spelling.Fold(name) }); i >= 0 {
		return "change it to " + own[i]
	}
	scopes := append([]scope{in}, c.scopesAround(in.path)...)
	if move := cmp.Or(c.strayResourceFix(name, scopes), c.outdentFix(name, scopes)); move != "" {
		return move
	}
	near, home := spelling.Closest(name, own), findField(scopes, name)
	key, _, glued := strings.Cut(name, ":")
	switch wrongNumber := near == name+"s" || near+"s" == name; {
	case home != "" && !wrongNumber:
		return "move it to " + home
	case near != "":
		return "change it to " + near
	case glued && slices.Contains(own, key):
		return "put a space after the colon: " + strings.Replace(name, ":", ": ", 1)
	}
	return ""
}

// strayResourceFix is for the name of a resource that stands outside the requests and limits.
func (c *Context) strayResourceFix(field string, scopes []scope) string {
	name := corev1.ResourceName(field)
	inResources := scopes[0].t == reflect.TypeFor[corev1.ResourceRequirements]()
	isExtended := resources.IsExtended(name) && (inResources || c.View.Catalog.IsDevice(name))
	if name == corev1.ResourceCPU || podspec.IsBytes(name) || isExtended {
		if home := findField(scopes, "limits"); home != "" {
			return "move it under " + home
		}
	}
	if inResources && strings.Contains(spelling.Fold(field), "gpu") {
		return "move it under " + scopes[0].child("limits") + ", and " + c.resourceNameFix(field)
	}
	return ""
}

// outdentFix is for a field that belongs to a struct around its own.
func (c *Context) outdentFix(name string, scopes []scope) string {
	for _, s := range scopes[1:] {
		if s.has(name) {
			return "move it to " + s.child(name)
		}
	}
	ofControllers := []string{"replicas", "strategy", "parallelism", "completions", "backoffLimit"}
	isTooDeep := scopes[0].path != "spec" && !strings.Contains(scopes[0].path, "jobTemplate")
	if slices.Contains(ofControllers, name) && isTooDeep && c.Object.Kind.Kind != "Pod" {
		return "move it to spec." + name
	}
	return ""
}

// scopesAround returns the structs around a path, from the nearest up to the pod's spec.
func (c *Context) scopesAround(path string) []scope {
	pod := c.podPathNear(path)
	if pod == "" || pod == path {
		return nil
	}
	around := []scope{{pod, reflect.TypeFor[corev1.PodSpec]()}}
	if rest, inside := strings.CutPrefix(path, pod+"."); inside {
		parts := splitPath(rest)
		for _, part := range parts[:len(parts)-1] {
			outer := around[len(around)-1]
			name, _, _ := strings.Cut(part, "[")
			t := decode.Fields(outer.t)[name]
			if t == nil {
				break
			}
			if t.Kind() == reflect.Slice {
				t = t.Elem()
			}
			around = append(around, scope{outer.child(part), t})
		}
	}
	slices.Reverse(around)
	return around
}

// podPathNear returns the path of the pod spec that holds a path, or else of the first.
func (c *Context) podPathNear(path string) (pod string) {
	if c.Object.Workload == nil {
		return ""
	}
	for i := range c.Object.Workload.PodSets {
		own := c.Object.Workload.PodSets[i].FieldPath("spec")
		if pod == "" || strings.HasPrefix(path+".", own+".") && len(own) > len(pod) {
			pod = own
		}
	}
	return pod
}

// findField returns the path of the nearest field of a name below one of scopes, or "".
func findField(scopes []scope, name string) string {
	const maxDepth = 5
	for _, start := range scopes {
		level := []scope{start}
		for range maxDepth {
			var next []scope
			for _, s := range level {
				if s.has(name) {
					return s.child(name)
				}
				next = append(next, s.children()...)
			}
			level = next
		}
	}
	return ""
}

// children returns the structs within one, but for those where no stray field belongs.
func (s scope) children() (children []scope) {
	unlikely := []string{"status", "volumes", "volumeClaimTemplates", "ephemeralContainers", "env", "envFrom"}
	for _, name := range s.fields() {
		switch t := decode.Fields(s.t)[name]; {
		case !s.has(name) || slices.Contains(unlikely, name):
		case t.Kind() == reflect.Slice:
			children = append(children, scope{s.child(name) + "[]", t.Elem()})
		default:
			children = append(children, scope{s.child(name), t})
		}
	}
	return children
}

// splitPath cuts a field path into names, each with its subscripts.
func splitPath(path string) (parts []string) {
	depth, start := 0, 0
	for i, r := range path {
		switch {
		case r == '[':
			depth++
		case r == ']':
			depth--
		case r == '.' && depth <= 0:
			parts = append(parts, path[start:i])
			start = i + 1
		}
	}
	return append(parts, path[start:])
}
