package validate

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/yaml"

	"github.com/hwfit/hwfit/internal/labelsyntax"
)

// pick returns the form of a word that agrees with n.
func pick(n int, one, many string) string {
	if n == 1 {
		return one
	}
	return many
}

// few writes the first most of items, and counts the rest: "a, b, +2".
func few(items []string, most int) string { return abridged(items, len(items), most) }

// abridged is few for n items, of which it needs only the first most+1.
func abridged(first []string, n, most int) string {
	if n <= most+1 {
		return strings.Join(first, ", ")
	}
	return fmt.Sprintf("%s, +%d", strings.Join(first[:most], ", "), n-most)
}

const fewNames = 3

// names writes the first few of a sorted list of names.
func names(items []string) string { return few(items, fewNames) }

// distinct sorts items in place and drops repeats.
func distinct(items []string) []string {
	slices.Sort(items)
	return slices.Compact(items)
}

// lines joins the parts that are not empty.
func lines(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), "\n")
}

// scalar writes s as a YAML string that can stand inside braces.
func scalar(s string) string {
	if len(s) > len("false") && unicode.IsLetter(rune(s[0])) && labelsyntax.IsKey(s) {
		return s // too long for a word that YAML reserves
	}
	plain, err := yaml.Marshal(s)
	if err != nil || string(plain) != s+"\n" || strings.ContainsAny(s, ",[]{}") {
		return strconv.Quote(s)
	}
	return s
}

// pair writes one entry of a YAML map of strings.
func pair(key, value string) string { return scalar(key) + ": " + scalar(value) }

// command writes a kubectl command for some nodes, or nothing for many.
func command(verb string, nodes pools, argument string) string {
	const most = 4
	if nodes.size() > most {
		return ""
	}
	return strings.TrimSpace(verb + " " + strings.Join(nodeNames(nodes.head(most)), " ") + " " + argument)
}

// pathText is the text of a path that may be nil.
func pathText(path *field.Path, otherwise string) string {
	if path == nil {
		return otherwise
	}
	return cmp.Or(path.String(), otherwise)
}

// domainOf returns what comes before the slash of a label key or a resource name.
func domainOf(name string) string {
	domain, _, _ := strings.Cut(name, "/")
	return domain
}
