package decode

import (
	"errors"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Messages end up in the logs of CI jobs, so they must not quote what may be a secret.

// Hidden is the name of an [Unknown] field whose own name may be part of a secret.
const Hidden = "(hidden)"

var (
	envPath     = regexp.MustCompile(`(^|\.)env(From)?($|\[\d+\])`)
	plainName   = regexp.MustCompile(`^[\w./-]+$`)
	quotedInput = regexp.MustCompile("^(invalid (?:character|escape sequence|surrogate pair)) ('.+?'|`.*`|\".*\") ")
)

// IsName reports whether a key looks like a name, and not like a stray part of a value.
func IsName(key string) bool { return plainName.MatchString(key) }

func isInEnv(path string) bool { return envPath.MatchString(path) }

// mayBeEnvValue reports whether an unknown field may be made of the value of an environment
// variable, as it is by a comma in {value: a,b}, or by a missing space in {value:a}.
func mayBeEnvValue(parent *field.Path, name string, value any) bool {
	if strings.HasPrefix(name, "env:") || strings.HasPrefix(name, "value:") || strings.Contains(name, "=") {
		return true
	}
	return isInEnv(parent.String()) && (value == nil || !IsName(name))
}

// withoutInput returns an error of JSON syntax that quotes no input but JSON's own punctuation.
func withoutInput(err error) error {
	if err == nil {
		return nil
	}
	match := quotedInput.FindStringSubmatch(err.Error())
	if match == nil || len(match[2]) == len("'x'") && strings.ContainsAny(match[2], `{}[],:"`) {
		return err
	}
	return errors.New(match[1] + " " + strings.TrimPrefix(err.Error(), match[0]))
}
