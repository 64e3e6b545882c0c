package validate_test

import (
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/hwfit/hwfit/validate"
)

// why asks about all pods, after a change if the text has one.
func why(t *testing.T, checker *validate.Checker, change string) validate.Result {
	t.Helper()
	if change != "" {
		checker = whatIf(t, checker, change)
	}
	result, err := checker.Why("")
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func whatIf(t *testing.T, checker *validate.Checker, text string) *validate.Checker {
	t.Helper()
	var change validate.Change
	if err := yaml.UnmarshalStrict([]byte(text), &change); err != nil {
		t.Fatal(err)
	}
	supposing, err := checker.WhatIf(change)
	if err != nil {
		t.Fatal(err)
	}
	return supposing
}
