package rules

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hwfit/hwfit/internal/text"
	"github.com/hwfit/hwfit/internal/undeclared"
	"github.com/hwfit/hwfit/validate/internal/prepare"
	"github.com/hwfit/hwfit/validate/internal/spelling"
)

func checkMalformed(c *Context) {
	in, written := c.Object.Input, c.Object.Kind.Kind
	if in.Err != nil {
		c.report("", in.Err.Error(), "")
		return
	}
	kind, misnamed := c.meantKind()
	if !misnamed {
		return
	}
	path := "kind"
	if kind.Kind == written {
		path = "apiVersion"
	}
	apiVersion := in.ID.APIVersion
	if !isCustom(kind) {
		apiVersion = kind.WithVersion("v1").GroupVersion().String()
	}
	c.report(path, fmt.Sprintf("the API server has no kind %s in %s", written, in.ID.APIVersion),
		text.Lines("name the kind as the API server does", "apiVersion: "+apiVersion, "kind: "+kind.Kind))
}

func isCustom(kind schema.GroupKind) bool { return strings.Contains(kind.Group, ".") }

// meantKind finds a known kind under a wrong name, which would otherwise pass as some other object.
func (c *Context) meantKind() (schema.GroupKind, bool) {
	o := c.Object
	var kinds []schema.GroupKind
	switch {
	case o.Input.ID.Row != nil || o.Workload != nil || o.Input.Repeated:
	case o.Undeclared != nil:
		kinds = c.View.Reader.Kinds()
	case o.Kind.Group == "":
		kinds = []schema.GroupKind{{Kind: "ResourceQuota"}, {Kind: "LimitRange"}, {Kind: "Namespace"}}
	}
	for _, kind := range kinds {
		if mayMean(o.Kind, kind) {
			return kind, true
		}
	}
	return schema.GroupKind{}, false
}

// mayMean goes only by case for a custom kind, as its group may have others with names much like it.
func mayMean(written, known schema.GroupKind) bool {
	if isCustom(written) || isCustom(known) {
		return written != known && written.Group == known.Group && strings.EqualFold(written.Kind, known.Kind)
	}
	return written.Kind == known.Kind || spelling.IsNear(written.Kind, known.Kind)
}

func checkDuplicate(c *Context) {
	earlier := c.Object.Input.Earlier
	if earlier == nil {
		return
	}
	where := fmt.Sprintf("as document %d", earlier.Index+1)
	if d := earlier.Document; d.File != "" {
		where = fmt.Sprintf("at %s:%d", d.File, d.Line)
	}
	c.report("metadata.name",
		"the object is given twice, first "+where+"; it counts once, as this one replaces the other",
		"remove or rename one; if they are alternatives, check each object alone")
}

func checkUndeclared(c *Context) {
	o := c.Object
	if o.Undeclared == nil {
		return
	}
	if _, misnamed := c.meantKind(); !misnamed {
		const format = "%s %s, but is not a known kind of workload, so its pods were not checked"
		c.report(o.Undeclared.Path.String(), fmt.Sprintf(format, o.Kind, o.Undeclared.Says), declareKind)
	}
}

const declareKind = "declare the kind, with the path of its pods, among the kinds of the configuration"

// checkUndeclaredProfile passes over the kinds that make no pods, as kustomize and Helm may annotate all alike.
func checkUndeclaredProfile(c *Context) {
	o, id := c.Object, c.Object.Input.ID
	if id.Profile == "" || id.Row != nil || slices.Contains(c.View.Reader.Kinds(), o.Kind) {
		return
	}
	if o.Undeclared == nil && !undeclared.MayMakePods(o.Kind) {
		return
	}
	const format = "%s is not a known kind of workload, so it does not get the hardware profile %s"
	c.report(prepare.ProfilePath, fmt.Sprintf(format, o.Kind, id.Profile), declareKind)
}
