package podspec

import (
	"regexp"
	"slices"
	"strings"
)

// These functions edit a device selector as text, so that the rest of it stays as its author
// wrote it. An edit is only a proposal: the result is compiled and tried like any other.

var literal = regexp.MustCompile(`'[^'\\]*'|"[^"\\]*"`)

// Literals returns the strings that a CEL expression quotes, each once, but for those with escapes.
func Literals(expression string) (values []string) {
	for _, quoted := range literal.FindAllString(expression, -1) {
		if value := quoted[1 : len(quoted)-1]; !slices.Contains(values, value) {
			values = append(values, value)
		}
	}
	return values
}

// ReplaceLiteral quotes another string wherever an expression quotes one.
func ReplaceLiteral(expression, from, to string) string {
	return literal.ReplaceAllStringFunc(expression, func(quoted string) string {
		quote := quoted[:1]
		if quoted != quote+from+quote {
			return quoted
		}
		return quote + to + quote
	})
}

// ReplaceName has an expression read another attribute or capacity in place of one. Both names have a domain.
func ReplaceName(expression, from, to string) string {
	oldDomain, oldName, _ := strings.Cut(from, "/")
	domain, name, _ := strings.Cut(to, "/")
	quoted := func(word string) string { return `\[\s*['"]` + regexp.QuoteMeta(word) + `['"]\s*\]` }
	field := `(\.\??)` + regexp.QuoteMeta(oldName) + `\b`
	inFull := regexp.MustCompile(quoted(oldDomain)+field).ReplaceAllString(expression, "['"+domain+"']${1}"+name)
	inFull = regexp.MustCompile(quoted(oldDomain)+quoted(oldName)).ReplaceAllString(inFull, "['"+domain+"']."+name)
	if inFull != expression || domain != oldDomain {
		return inFull
	}
	return regexp.MustCompile(field).ReplaceAllString(expression, "${1}"+name) // the domain is bound to a variable
}

// Guard makes an expression false for the devices that lack an entry of "attributes" or "capacity".
func Guard(expression, entries, qualifiedName string) string {
	domain, name, _ := strings.Cut(qualifiedName, "/")
	expression = strings.TrimSpace(expression)
	if strings.Contains(expression, "||") || strings.Contains(expression, " ? ") {
		expression = "(" + expression + ")"
	}
	return "has(device." + entries + "['" + domain + "']." + name + ") && " + expression
}
