package main

import (
	"bufio"
	"cmp"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/hwfit/hwfit/profile"
)

const (
	manyProfiles = `apiVersion: hwfit.io/v1alpha1
kind: HardwareProfile
metadata: {name: profile-XIDX}
spec: {identifiers: [{identifier: cpu, minCount: 1, defaultCount: 1}]}
---
`
	pendingPods = `apiVersion: v1
kind: Pod
metadata: {name: waits-XIDX, namespace: team-XTEAMX}
spec: {containers: [{name: main, image: i, resources: {limits: {cpu: XCPUX, nvidia.com/gpu: 1}}}]}
---
`
)

// scaleInputs returns, by name, what makes the inputs of BenchmarkSubcommands
// for a size: that many nodes and pods, or documents, or a fifth as many that are hard to answer.
func scaleInputs(b *testing.B, binary string, n int) map[string]func() string {
	const profiles = "testdata/repository/profiles"
	deployment := readFile(b, "testdata/bench/deployment.yaml")
	stamped := func(count int, template string) func() string {
		return func() string {
			return generate(b, "stamped.yaml", func(w *bufio.Writer) { stamp(w, template, "", count, 0) })
		}
	}
	variant := func(count int, old, text string) func() string {
		return stamped(count, strings.Replace(deployment, old, text, 1))
	}
	return map[string]func() string{
		"PROFILES": func() string { return profiles },
		"NODES":    func() string { return dump(b, "json", n, n) },
		"100":      func() string { return dump(b, "json", 100, 0) },
		"1000":     func() string { return dump(b, "json", 1000, 0) },
		"FEW":      variant(50, "key: nvidia.com/gpu", "key: team-XTEAMX"),
		"ONE":      variant(1, "", ""),
		"MANY":     variant(n, "", ""),
		"SOME":     variant(n/5, "", ""),
		"REPLICAS": variant(1, "XREPLICASX", fmt.Sprint(n/5)),
		"FAILING":  variant(n/5, "key: nvidia.com/gpu", "key: team-XTEAMX"),
		"UNKNOWN":  variant(n/5, "  labels:", "  annotations: {"+profile.NameAnnotation+": gone-XIDX}\n  labels:"),
		"CATALOG":  stamped(n/5, manyProfiles),
		"PENDING":  stamped(n/5, pendingPods),
		"APPLIED": func() string {
			return generate(b, "applied.yaml", func(w *bufio.Writer) {
				cmd := exec.Command(binary, "apply", "--profiles", profiles, "--profile", "any-gpu", "-")
				cmd.Stdin = strings.NewReader(strings.NewReplacer("XREPLICASX", "1", "XCPUX", "1").Replace(deployment))
				applied, err := cmd.Output()
				if err != nil {
					b.Fatal(err)
				}
				stamp(w, string(applied), "---\n", n, 0)
			})
		},
	}
}

// A size holds the inputs of one size, each made when it is first needed.
type size struct {
	inputs map[string]func() string
	made   map[string]string
}

func newSize(b *testing.B, binary string, n int) size {
	return size{scaleInputs(b, binary, n), map[string]string{}}
}

// arguments splits a command line, and puts its file in place of the name of each input.
func (s size) arguments(line string) []string {
	args := strings.Fields(line)
	for i, name := range args {
		if s.inputs[name] != nil && s.made[name] == "" {
			s.made[name] = s.inputs[name]()
		}
		args[i] = cmp.Or(s.made[name], name)
	}
	return args
}

// BenchmarkSubcommands times every subcommand on an input and on one ten times as large, so
// the growth must not be much above 10. Each case grows either the cluster or the workloads: placing
// a workload looks at the nodes that may take it, so the two multiply.
//
//	go test ./cmd/hwfit -run '^$' -bench Subcommands -benchtime 1x
func BenchmarkSubcommands(b *testing.B) {
	commands := []struct{ name, line, want string }{
		{"check-nodes", "check --cluster NODES ONE", "No errors."},
		{"check-together", "check --cluster 1000 SOME", "No errors."},
		{"check-replicas", "check --cluster NODES REPLICAS", "No errors."},
		{"check-failing", "check --cluster 1000 FAILING", " errors. Checked"},
		{"check-failing-nodes", "check --cluster NODES FEW", "50 errors. Checked"},
		{"check-crowded", "check --cluster 100 SOME", "Checked"},
		{"check-documents", "check MANY", "No errors."},
		{"each-documents", "check --each --cluster 100 MANY", "No errors."},
		{"each-failing", "check --each --cluster 100 -o sarif FAILING", "never-fits"},
		{"check-missing-profile", "check --profiles CATALOG UNKNOWN", " errors. Checked"},
		{"why", "why --cluster 1000 --cluster PENDING", " errors. Explained"},
		{"why-drain", "why --cluster NODES --drain node-000000 --add node-000001=10", "running pods."},
		{"capacity", "capacity --cluster 1000 SOME", "Counted the pods"},
		{"capacity-nodes", "capacity --cluster NODES ONE", "Counted the pods"},
		{"apply", "apply --profiles PROFILES --profile any-gpu MANY", "hwfit.io/injected"},
		{"apply-remove", "apply --remove -o json MANY", `"List"`},
		{"drift", "profiles drift --profiles PROFILES APPLIED", " current."},
		{"nodes", "nodes --cluster NODES", "h100-sxm"},
		{"profiles", "profiles --profiles PROFILES --cluster NODES", "any-gpu"},
		{"snapshot", "snapshot -o json NODES", `"List"`},
	}
	binary := build(b)
	small, large := newSize(b, binary, 1000), newSize(b, binary, 10_000)
	for _, c := range commands {
		b.Run(c.name, func(b *testing.B) {
			few, many := small.arguments(c.line), large.arguments(c.line)
			var before, after cost
			for b.Loop() {
				before.add(b, exec.Command(binary, few...), c.want)
				after.add(b, exec.Command(binary, many...), c.want)
			}
			before.report(b, "small")
			after.report(b, "large")
			b.ReportMetric(after.peakMB, "large-MB")
			b.ReportMetric(after.cpu.Seconds()/before.cpu.Seconds(), "cpu-growth")
		})
	}
}
