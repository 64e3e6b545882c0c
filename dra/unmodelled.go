package dra

import (
	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
)

var (
	urlType    = cel.ObjectType("kubernetes.URL")
	formatType = cel.ObjectType("kubernetes.NamedFormat")
)

// unknown is a value that hwfit does not compute. CEL carries it to the result, unless that is the same whatever the
// value is, as in `false && x`.
func unknown() ref.Val { return types.NewUnknown(0, nil) }

// unmodelledFunctions declares the functions for URLs and named formats, so that a selector that calls them compiles.
// Those of the authorizer are left out: a selector has no value to call them on.
func unmodelledFunctions() []cel.EnvOption {
	text, texts := cel.StringType, cel.ListType(cel.StringType)
	notComputed := cel.FunctionBinding(func(...ref.Val) ref.Val { return unknown() })
	functions := []cel.EnvOption{
		function("url", signature{text, urlType}, notComputed),
		function("isURL", signature{text, cel.BoolType}, notComputed),
		method("getQuery", signature{urlType, cel.MapType(text, texts)}, notComputed),
		function("format.named", signature{text, cel.OptionalType(formatType)}, notComputed),
		method("validate", signature{formatType, text, cel.OptionalType(texts)}, notComputed),
	}
	for _, part := range []string{"Scheme", "Host", "Hostname", "Port", "EscapedPath"} {
		functions = append(functions, method("get"+part, signature{urlType, text}, notComputed))
	}
	formats := []string{
		"byte", "date", "datetime", "labelValue", "qualifiedName", "uri", "uuid",
		"dns1035Label", "dns1123Label", "dns1123Subdomain",
		"dns1035LabelPrefix", "dns1123LabelPrefix", "dns1123SubdomainPrefix",
	}
	for _, name := range formats {
		functions = append(functions, function("format."+name, signature{formatType}, notComputed))
	}
	return functions
}
