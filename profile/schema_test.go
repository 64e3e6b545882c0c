package profile

import (
	"encoding/json"
	"flag"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

var rewrite = flag.Bool("update", false, "write the files in schema/ anew")

// A node is a schema, with the keywords that we use.
type node struct {
	Schema      string           `json:"$schema,omitempty"`
	Description string           `json:"description,omitempty"`
	Type        string           `json:"type,omitempty"`
	Enum        []string         `json:"enum,omitempty"`
	AnyOf       []node           `json:"anyOf,omitempty"`
	Pattern     string           `json:"pattern,omitempty"`
	Minimum     *int             `json:"minimum,omitempty"`
	MaxItems    int              `json:"maxItems,omitempty"`
	Items       *node            `json:"items,omitempty"`
	Required    []string         `json:"required,omitempty"`
	Properties  map[string]*node `json:"properties,omitempty"`
	Additional  any              `json:"additionalProperties,omitempty"` // false or a *node

	IntOrString bool      `json:"x-kubernetes-int-or-string,omitempty"`
	ListType    string    `json:"x-kubernetes-list-type,omitempty"`
	ListKeys    []string  `json:"x-kubernetes-list-map-keys,omitempty"`
	Validations []celRule `json:"x-kubernetes-validations,omitempty"`
}

type celRule struct {
	Rule    string `json:"rule"`
	Message string `json:"message"`
}

var enums = map[reflect.Type][]string{
	reflect.TypeFor[ResourceType](): each(resourceTypes(), func(t ResourceType) string { return string(t) }),

	reflect.TypeFor[SchedulingType]():              {string(ByNode), string(ByQueue)},
	reflect.TypeFor[corev1.TaintEffect]():          {"", "NoSchedule", "PreferNoSchedule", "NoExecute"},
	reflect.TypeFor[corev1.TolerationOperator]():   {"", "Equal", "Exists"},
	reflect.TypeFor[corev1.NodeSelectorOperator](): {"In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"},
}

// A generator turns Go types into a JSON Schema or, for a CRD, a structural one.
type generator struct {
	crd      bool
	comments map[string]string // by package.Type or package.Type.Field
}

func (g generator) of(t reflect.Type) *node {
	switch t {
	case reflect.TypeFor[metav1.ObjectMeta]():
		return &node{Type: "object"}
	case reflect.TypeFor[resource.Quantity]():
		return &node{
			AnyOf: []node{{Type: "integer"}, {Type: "string"}}, IntOrString: g.crd, Minimum: new(0),
			Pattern: `^\+?([0-9]{1,30}(\.[0-9]{0,30})?|\.[0-9]{1,30})([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,2})?$`,
		}
	}
	switch t.Kind() {
	case reflect.Pointer:
		return g.of(t.Elem())
	case reflect.String:
		return &node{Type: "string", Enum: enums[t]}
	case reflect.Bool:
		return &node{Type: "boolean"}
	case reflect.Int32, reflect.Int64:
		return &node{Type: "integer"}
	case reflect.Map:
		return &node{Type: "object", Additional: g.of(t.Elem())}
	case reflect.Slice:
		n := &node{Type: "array", Items: g.of(t.Elem())}
		if t.Elem() == reflect.TypeFor[Identifier]() {
			n.MaxItems = maxItems
			if g.crd {
				n.ListType, n.ListKeys = "map", []string{"identifier"}
			}
		}
		return n
	case reflect.Struct:
		return g.ofStruct(t)
	}
	panic("no schema for " + t.String())
}

func (g generator) ofStruct(t reflect.Type) *node {
	n := &node{Type: "object", Properties: map[string]*node{}}
	for f := range t.Fields() {
		name, options, _ := strings.Cut(f.Tag.Get("json"), ",")
		if name == "" {
			continue // TypeMeta
		}
		n.Properties[name] = g.of(f.Type)
		if comment := g.comments[t.String()+"."+f.Name]; comment != "" {
			if rest, ok := strings.CutPrefix(comment, f.Name+" "); ok {
				comment = name + " " + rest
			}
			n.Properties[name].Description = comment
		}
		if options != "omitempty" {
			n.Required = append(n.Required, name)
		}
	}
	if !g.crd {
		n.Additional = false
	} else if t == reflect.TypeFor[Scheduling]() {
		n.Validations = []celRule{{
			Rule:    "has(self.node) == (self.type == 'Node') && has(self.kueue) == (self.type == 'Queue')",
			Message: "type Node takes node, and type Queue takes kueue",
		}}
	}
	return n
}

func (g generator) root() *node {
	t := reflect.TypeFor[HardwareProfile]()
	n := g.of(t)
	n.Description = g.comments[t.String()]
	n.Properties["apiVersion"], n.Properties["kind"] = &node{Type: "string"}, &node{Type: "string"}
	if g.crd {
		n.Required = []string{"spec"}
		return n
	}
	n.Schema = "http://json-schema.org/draft-07/schema#"
	n.Properties["apiVersion"].Enum, n.Properties["kind"].Enum = []string{APIVersion}, []string{Kind}
	n.Required = append([]string{"apiVersion", "kind"}, n.Required...)
	return n
}

// readComments gathers the comments on the struct types of some folders.
func readComments(t *testing.T, folders ...string) map[string]string {
	comments := map[string]string{}
	for _, folder := range folders {
		files, _ := filepath.Glob(path.Join(folder, "*.go"))
		for _, name := range files {
			file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ParseComments)
			if err != nil {
				t.Fatal(err)
			}
			for n := range ast.Preorder(file) {
				if decl, ok := n.(*ast.GenDecl); ok && decl.Tok == token.TYPE {
					addComments(comments, file.Name.Name, decl)
				}
			}
		}
	}
	return comments
}

// addComments adds those on a type and on its fields.
func addComments(comments map[string]string, pkg string, decl *ast.GenDecl) {
	text := func(groups ...*ast.CommentGroup) string {
		words := strings.Fields(strings.Join(each(groups, (*ast.CommentGroup).Text), " "))
		withoutLinks := strings.NewReplacer("[", "", "]", "")
		return withoutLinks.Replace(strings.Join(words, " "))
	}
	spec := decl.Specs[0].(*ast.TypeSpec)
	typeName := pkg + "." + spec.Name.Name
	comments[typeName] = text(decl.Doc)
	if fields, ok := spec.Type.(*ast.StructType); ok {
		for _, f := range fields.Fields.List {
			for _, fieldName := range f.Names {
				comments[typeName+"."+fieldName.Name] = text(f.Doc, f.Comment)
			}
		}
	}
}

const crdHead = `# Generated from the Go type by "go generate ./profile". Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: hardwareprofiles.` + group + `
spec:
  group: ` + group + `
  scope: Namespaced
  names:
    kind: ` + Kind + `
    listKind: ` + Kind + `List
    plural: hardwareprofiles
    singular: hardwareprofile
    shortNames: [hwp]
  versions:
  - name: ` + version + `
    served: true
    storage: true
    additionalPrinterColumns:
    - {name: Display name, type: string, jsonPath: .spec.displayName}
    - {name: Enabled, type: boolean, jsonPath: .spec.enabled}
    - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
    schema:
      openAPIV3Schema:
`

func TestSchemaIsCurrent(t *testing.T) {
	comments := readComments(t, ".", "../accel")
	schema, err := json.MarshalIndent(generator{comments: comments}.root(), "", "  ")
	if err != nil {
		t.Fatal(err)
	}
	structural, err := yaml.Marshal(generator{crd: true, comments: comments}.root())
	if err != nil {
		t.Fatal(err)
	}
	definition := crdHead
	for line := range strings.Lines(string(structural)) {
		definition += "        " + line
	}

	for _, file := range []struct{ name, have, want string }{
		{"schema/hardwareprofile.schema.json", string(Schema()), string(schema) + "\n"},
		{"schema/hardwareprofile.crd.yaml", string(CRD()), definition},
	} {
		if *rewrite {
			if err := os.WriteFile(file.name, []byte(file.want), 0o644); err != nil {
				t.Fatal(err)
			}
		} else if diff := cmp.Diff(file.want, file.have); diff != "" {
			t.Errorf("%s is stale: run go generate ./profile (-want +have):\n%s", file.name, diff)
		}
	}
}
