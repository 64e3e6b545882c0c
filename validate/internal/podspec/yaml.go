package podspec

import (
	"strconv"
	"strings"
	"unicode"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/hwfit/hwfit/internal/labelsyntax"
	"github.com/hwfit/hwfit/internal/text"
)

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

// EntryYAML writes one entry of a map of strings.
func EntryYAML[K ~string](key K, value string) string {
	return scalar(string(key)) + ": " + scalar(value)
}

// TolerationYAML writes a toleration as it stands in a manifest.
func TolerationYAML(t corev1.Toleration) string {
	var fields []string
	add := func(name, value string) {
		if value != "" {
			fields = append(fields, EntryYAML(name, value))
		}
	}
	add("key", t.Key)
	add("operator", string(t.Operator))
	add("value", t.Value)
	add("effect", string(t.Effect))
	return "{" + strings.Join(fields, ", ") + "}"
}

// YAML writes the requirement as it stands in a manifest.
func (r Requirement) YAML() string {
	if r.Site == InSelector {
		return EntryYAML(r.Key, r.Values[0])
	}
	fields := EntryYAML("key", r.Key) + ", operator: " + string(r.Operator)
	if len(r.Values) > 0 {
		fields += ", values: [" + strings.Join(text.Each(r.Values, scalar), ", ") + "]"
	}
	return "- {" + fields + "}"
}
