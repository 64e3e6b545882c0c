package workload

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/hwfit/hwfit/internal/decode"
)

type argoParameters struct {
	Parameters []struct {
		Name      string `json:"name"`
		Value     any    `json:"value"`
		Default   any    `json:"default"`
		ValueFrom any    `json:"valueFrom"`
	} `json:"parameters"`
}

// An argoScope fills in the expressions whose values are written in the workflow.
// In its maps of parameters, an empty value is one that is not known.
type argoScope struct {
	globals  map[string]string // by the whole expression
	expanded int               // the bytes that were filled in
}

// maxExpanded bounds what is filled in, as each call may double a parameter.
const maxExpanded = 8 << 20

var argoExpression = regexp.MustCompile(`(?s)\{\{.*?}}`)

func (s *argoScope) setGlobals(arguments argoParameters, namespace string) {
	globals := map[string]string{"workflow.namespace": namespace}
	for name, value := range s.values(arguments, nil) {
		globals["workflow.parameters."+name] = value
	}
	s.globals = globals
}

// values returns some parameters as they are written in a template with the given inputs.
func (s *argoScope) values(list argoParameters, inputs map[string]string) map[string]string {
	values := map[string]string{}
	for _, p := range list.Parameters {
		value := s.expand(cmp.Or(scalarText(p.Value), scalarText(p.Default)), inputs)
		if p.ValueFrom != nil || isExpression(value) {
			value = ""
		}
		values[p.Name] = value
	}
	return values
}

func scalarText(value any) string {
	switch value.(type) {
	case string, bool, int64, float64:
		return fmt.Sprint(value)
	}
	return ""
}

// inputs returns the inputs of a template that is called with some arguments.
func (s *argoScope) inputs(declared argoParameters, arguments map[string]string) map[string]string {
	inputs := s.values(declared, nil)
	for name := range inputs {
		if value, given := arguments[name]; given {
			inputs[name] = value
		}
	}
	return inputs
}

// expand fills in what is known, and leaves the other expressions as they are.
func (s *argoScope) expand(text string, inputs map[string]string) string {
	if !isExpression(text) {
		return text
	}
	return argoExpression.ReplaceAllStringFunc(text, func(expression string) string {
		name := strings.Trim(expression, "{} ")
		value := s.globals[name]
		if input, ok := strings.CutPrefix(name, "inputs.parameters."); ok {
			value = inputs[input]
		}
		s.expanded += len(value)
		if value == "" || s.expanded > maxExpanded {
			return expression
		}
		return value
	})
}

// mapStrings returns a copy of an unstructured value with its strings and keys changed.
func mapStrings(value any, change func(string) string) any {
	switch value := value.(type) {
	case string:
		return change(value)
	case []any:
		list := make([]any, len(value))
		for i, item := range value {
			list[i] = mapStrings(item, change)
		}
		return list
	case map[string]any:
		object := make(map[string]any, len(value))
		for key, item := range value {
			object[change(key)] = mapStrings(item, change)
		}
		return object
	}
	return value
}

// parseEmbedded reads the YAML or JSON of an object, in which each expression becomes a string.
func parseEmbedded(text string) (map[string]any, error) {
	const word = "hwfit-expression" // which needs no quotes, as braces would
	data, err := yaml.YAMLToJSON([]byte(argoExpression.ReplaceAllString(text, word)))
	if err != nil {
		return nil, errors.New("must be YAML or JSON") // the parser's message may quote a secret
	}
	object, err := decode.Object(data)
	if err != nil {
		return nil, errors.New("must hold an object")
	}
	restore := func(text string) string { return strings.ReplaceAll(text, word, "{{}}") }
	return mapStrings(object, restore).(map[string]any), nil
}

// dropUnknownAmounts removes the requests and limits that hold an expression,
// anywhere inside an unstructured value, and reports whether there were any.
func dropUnknownAmounts(value any, isAmounts bool) (dropped bool) {
	list, _ := value.([]any)
	for _, item := range list {
		dropped = dropUnknownAmounts(item, false) || dropped
	}
	object, _ := value.(map[string]any)
	for key, item := range object {
		text, _ := item.(string)
		holdsAmounts := key == "requests" || key == "limits"
		if (isAmounts || holdsAmounts) && (isExpression(key) || isExpression(text)) {
			delete(object, key)
			dropped = true
		} else {
			dropped = dropUnknownAmounts(item, holdsAmounts) || dropped
		}
	}
	return dropped
}
