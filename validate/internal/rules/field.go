package rules

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hwfit/hwfit/internal/admission"
	"github.com/hwfit/hwfit/internal/decode"
	"github.com/hwfit/hwfit/internal/labelsyntax"
	"github.com/hwfit/hwfit/internal/quantity"
	"github.com/hwfit/hwfit/internal/resources"
	"github.com/hwfit/hwfit/internal/text"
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

var predicates = map[field.ErrorType]string{
	field.ErrorTypeRequired:     " is missing",
	field.ErrorTypeForbidden:    " is not allowed",
	field.ErrorTypeDuplicate:    " is given twice",
	field.ErrorTypeNotSupported: " is not supported",
	field.ErrorTypeNotFound:     " was not found",
}

// errorText writes a field error as a sentence that begins with the end of its path.
func errorText(e *field.Error) string {
	parts := splitPath(e.Field)
	subject := strings.Join(parts[max(len(parts)-2, 0):], ".")
	switch value := e.BadValue.(type) {
	case string:
		if q, err := quantity.Parse(value); err == nil && e.Origin == admission.OriginFractional {
			subject += fmt.Sprintf(" %v", float64(podspec.Milli(q))/podspec.Unit) // as it was written, not 500m
		} else if value != "" && !strings.HasSuffix(subject, "["+value+"]") {
			subject += " " + strconv.Quote(value)
		}
	case bool, int, int32, int64, float64:
		subject += fmt.Sprintf(" %v", value)
	}
	predicate := predicates[e.Type]
	startsWithVerb := strings.HasPrefix(e.Detail, "must ") || strings.HasPrefix(e.Detail, "is ")
	switch {
	case subject == "" || e.Field == "<nil>":
		return cmp.Or(e.Detail, e.Type.String())
	case e.Detail == "":
		return subject + cmp.Or(predicate, " is not valid")
	case predicate == "" && startsWithVerb:
		return subject + " " + e.Detail
	}
	return subject + predicate + ": " + e.Detail
}

func checkTypes(c *Context) {
	for _, e := range c.Object.Faults.Errors {
		if e.Type != field.ErrorTypeTypeInvalid {
			continue
		}
		message := errorText(e)
		if want, _ := decode.Mismatch(e); want == decode.AString && e.BadValue == true {
			message += "\nwithout quotes, YAML reads true, yes and on as a boolean"
		} else if want == decode.AString && e.BadValue == false {
			message += "\nwithout quotes, YAML reads false, no and off as a boolean"
		}
		c.report(e.Field, message, typeFix(e))
	}
}

func typeFix(e *field.Error) string {
	want, got := decode.Mismatch(e)
	unquoted := want == decode.AString && (got == decode.ABoolean || got == decode.ANumber)
	switch {
	case unquoted && e.BadValue == field.OmitValueType{}:
		return "put it in quotes"
	case unquoted:
		return fmt.Sprintf(`put it in quotes: "%v"`, e.BadValue)
	case want == decode.AList:
		return `begin each item with "- "`
	case got == decode.AList:
		return `remove the "- " or the brackets`
	case got == decode.AString && want == decode.AnObject:
		return `write each entry on a line of its own as "key: value", with a space after the colon`
	case got == decode.AString:
		return "remove the quotes"
	}
	return ""
}

func isResourceError(e *field.Error) bool {
	switch e.Origin {
	case admission.OriginResourceName, admission.OriginQuantity, admission.OriginFractional,
		admission.OriginUnequal, admission.OriginAboveLimit, admission.OriginPodResources:
		return true
	}
	isAmount := strings.Contains(e.Field, ".requests[") || strings.Contains(e.Field, ".limits[")
	return isAmount && e.Type != field.ErrorTypeTypeInvalid
}

func checkResources(c *Context) {
	for _, e := range c.Object.Faults.Errors {
		if isResourceError(e) {
			c.report(e.Field, errorText(e), c.resourceFix(e))
		}
	}
}

// lastKey returns the subscript that a field path ends in.
func lastKey(path string) string {
	return strings.TrimSuffix(path[strings.LastIndex(path, "[")+1:], "]")
}

var sizePattern = regexp.MustCompile(`(?i)^([0-9.]+) *([kmgt])i?b?$`)

func (c *Context) resourceFix(e *field.Error) string {
	catalog := c.View.Catalog
	name := corev1.ResourceName(lastKey(e.Field))
	whole := "ask for a whole number of " + string(name)
	switch size := sizePattern.FindStringSubmatch(fmt.Sprint(e.BadValue)); {
	case e.Origin == admission.OriginResourceName:
		return c.resourceNameFix(string(name))
	case e.Origin == admission.OriginUnequal:
		return fmt.Sprintf("write %s under limits alone, or with the same amount under both", name)
	case e.Origin == admission.OriginAboveLimit:
		return "lower the request, or raise the limit"
	case e.Origin == admission.OriginFractional:
		if parts := c.View.Fleet.ResourceNames(catalog.IsSlice); len(parts) > 0 {
			return whole + ", or for a part of a GPU that the nodes offer: " + text.Few(parts, 5)
		}
		if catalog.IsDevice(name) {
			return whole + "; to share a GPU, set up time-slicing or MIG on the node and ask for 1"
		}
		return whole
	case e.Origin == admission.OriginPodResources && catalog.IsAccelerator(name):
		return "indent resources under the container that uses the GPU"
	case catalog.IsDevice(name):
		return whole + ", such as 1"
	case e.Origin == "" && size != nil:
		return "write it as " + podspec.EntryYAML(name, size[1]+strings.ToUpper(size[2])+"i")
	}
	return ""
}

var resourceSynonyms = map[string]string{
	"cpus": "cpu", "mem": "memory", "ram": "memory", "storage": "ephemeral-storage", "disk": "ephemeral-storage",
}

func (c *Context) resourceNameFix(name string) string {
	common := []string{"cpu", "memory", "ephemeral-storage", "nvidia.com/gpu", "amd.com/gpu"}
	known := slices.Concat(common, c.View.Fleet.ResourceNames(resources.IsExtended))
	folded := spelling.Fold(name)
	if meant := cmp.Or(spelling.Closest(name, known), resourceSynonyms[folded]); meant != "" {
		return "change it to " + meant
	}
	if strings.Contains(folded, "gpu") || strings.Contains(folded, "nvidia") || strings.HasPrefix(folded, "mig") {
		if devices := c.View.Fleet.ResourceNames(c.View.Catalog.IsDevice); len(devices) > 0 {
			return "write the name that the nodes offer: " + text.Few(devices, 5)
		}
		return "write the name with its vendor's domain: nvidia.com/gpu or amd.com/gpu"
	}
	return ""
}

func checkValues(c *Context) {
	for _, e := range c.Object.Faults.Errors {
		if e.Type != field.ErrorTypeTypeInvalid && !isResourceError(e) {
			c.report(e.Field, errorText(e), c.valueFix(e))
		}
	}
}

func (c *Context) valueFix(e *field.Error) string {
	value, _ := e.BadValue.(string)
	selects := e.Origin == admission.OriginSelector || e.Origin == admission.OriginAffinity
	switch {
	case e.Type == field.ErrorTypeNotSupported:
		_, supported, _ := strings.Cut(e.Detail, ": ") // apimachinery keeps them nowhere else
		if near := spelling.Closest(value, strings.Split(strings.ReplaceAll(supported, `"`, ""), ", ")); near != "" {
			return "change it to " + near
		}
	case e.Origin == admission.OriginValueWithExists:
		return "remove the value, or write operator: Equal"
	case e.Origin == admission.OriginToleration && strings.ContainsAny(value, "=:"):
		return "split the taint key=value:Effect into the fields key, value and effect"
	case selects && !labelsyntax.IsValue(value):
		for other := range c.View.Fleet.Values(lastKey(e.Field)) {
			if spelling.Fold(other) == spelling.Fold(value) {
				return "write the value as the nodes have it: " + other
			}
		}
		if strings.ContainsAny(value, ",|") {
			return "to allow several values, list them in a node affinity with operator: In"
		}
	}
	return ""
}
