package main

import (
	"fmt"
	"strings"
	"testing"
)

func TestNoMessageQuotesASecret(t *testing.T) {
	const (
		secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\n%s\n"
		pod    = "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\n" +
			"spec:\n  containers:\n  - name: c\n    image: x\n    %s\n"
		inJSON = `{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "a"}, "stringData": {"a": %s}`

		runtime = "apiVersion: serving.kserve.io/v1beta1\nkind: InferenceService\nmetadata: {name: a}\n" +
			"spec:\n  predictor:\n   model:\n    %s\n"
	)
	var files []string
	for _, value := range []string{
		"*Zq9", "\"Zq9\xe4\"", "!!int Zq9", "!!binary Zq9!", "7319", "7319.5", "[Zq9]", "{Zq9: 1}", "@Zq9", `"Zq9\Z"`,
		"Zq9: b", "{{Zq9}}", "&Zq9 [*Zq9]", "{Zq9=: 1, Zq9=: 2}",
	} {
		files = append(files, fmt.Sprintf(secret, "stringData:\n  a: "+value))
		for _, form := range []string{pod, runtime} {
			files = append(files, fmt.Sprintf(form, "env:\n    - name: A\n      value: "+value))
		}
	}
	for _, env := range []string{
		"env: A=Zq9", "env: [A=Zq9]", "env: {A: Zq9}", "env: [{A: Zq9}]", "env: [{name: A, value: a,Zq9}]",
		"env: [{name: A, value:Zq9}]", "env: [{name: A, valueFrom: Zq9}]", "env: [{A=Zq9: b}]",
		"env: [{name: A, value: a, b Zq9: c}]", "env: [{name: A, value: Zq9, value: b}]", "envFrom: [A=Zq9]",
	} {
		files = append(files, fmt.Sprintf(pod, env), fmt.Sprintf(runtime, env))
	}
	files = append(files, fmt.Sprintf(pod, "env:A=Zq9: b"),
		fmt.Sprintf(secret, "stringData: Zq9"), fmt.Sprintf(secret, "stringData: {a: Zq9, a: b}"),
		fmt.Sprintf(inJSON, "Zq9"), fmt.Sprintf(inJSON, `"\Zq9"`), fmt.Sprintf(inJSON, `"\uZq9a"`))

	profiles := fileOf(t, "{apiVersion: hwfit.io/v1alpha1, kind: HardwareProfile, metadata: {name: p}, spec: {}}")
	for _, file := range files {
		checked := execute(file, "check", "-")
		if checked.status == exitOK {
			t.Errorf("no error in:\n%s", file)
		}
		messages := checked.stdout + execute(file, "check", "-o", "sarif", "-").stdout +
			execute(file, "apply", "--profiles", profiles, "--profile", "p", "-").stderr +
			execute(file, "snapshot", "-").stderr + execute(file, "nodes", "--cluster", "-").stderr
		for line := range strings.Lines(messages) {
			line = strings.ReplaceAll(line, profiles, "")
			if strings.Contains(line, "Zq") || strings.Contains(line, "'Z'") || strings.Contains(line, "7319") {
				t.Errorf("%s\nis said of:\n%s", line, file)
			}
		}
	}
}
