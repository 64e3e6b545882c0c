package main

import (
	"bufio"
	"cmp"
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"
)

// scaleInputs returns, by name, what makes the inputs of BenchmarkSubcommands
// for n nodes. There are as many pods, twice as many documents, and a fifth as
// many replicas and failing workloads.
func scaleInputs(b *testing.B, binary string, n int) map[string]func() string {
	const profiles = "testdata/repository/profiles"
	deployment := readFile(b, "testdata/bench/deployment.yaml")
	variant := func(count int, old, text string) func() string {
		return func() string {
			return generate(b, "variant.yaml", func(w *bufio.Writer) {
				stamp(w, strings.Replace(deployment, old, text, 1), "", count, 0)
			})
		}
	}
	return map[string]func() string{
		"PROFILES": func() string { return profiles },
		"NODES":    func() string { return dump(b, "json", n, n) },
		"100":      func() string { return dump(b, "json", 100, 0) },
		"5000":     func() string { return dump(b, "json", 5000, 0) },
		"FEW":      variant(50, "key: nvidia.com/gpu", "key: team-XTEAMX"),
		"ONE":      variant(1, "", ""),
		"MANY":     variant(2*n, "", ""),
		"SOME":     variant(n/5, "", ""),
		"REPLICAS": variant(1, "XREPLICASX", fmt.Sprint(n/5)),
		"FAILING":  variant(n/5, "key: nvidia.com/gpu", "key: team-XTEAMX"),
		"APPLIED": func() string {
			return generate(b, "applied.yaml", func(w *bufio.Writer) {
				cmd := exec.Command(binary, "apply", "--profiles", profiles, "--profile", "any-gpu", "-")
				cmd.Stdin = strings.NewReader(strings.NewReplacer("XREPLICASX", "1", "XCPUX", "1").Replace(deployment))
				applied, err := cmd.Output()
				if err != nil {
					b.Fatal(err)
				}
				stamp(w, string(applied), "---\n", n/5, 0)
			})
		},
	}
}

// arguments splits a command line, and puts its file in place of the name of each
// input. made holds the files so far.
func arguments(line string, inputs map[string]func() string, made map[string]string) []string {
	args := strings.Fields(line)
	for i, name := range args {
		if inputs[name] != nil && made[name] == "" {
			made[name] = inputs[name]()
		}
		args[i] = cmp.Or(made[name], name)
	}
	return args
}

// BenchmarkSubcommands times every subcommand on a small input, a large one and
// one ten times as large. Growth is the last over the one before, so it must not
// be much above 10. Each case grows either the cluster or the workloads: placing
// a workload looks at the nodes that may take it, so the two multiply.
//
//	go test ./cmd/hwfit -run '^$' -bench Subcommands -benchtime 1x
func BenchmarkSubcommands(b *testing.B) {
	commands := []struct{ name, line, want string }{
		{"check-nodes", "check --cluster NODES ONE", "No errors."},
		{"check-together", "check --cluster 5000 SOME", "No errors."},
		{"check-replicas", "check --cluster NODES REPLICAS", "No errors."},
		{"check-failing", "check --cluster 5000 FAILING", " errors. Checked"},
		{"check-failing-nodes", "check --cluster NODES FEW", "50 errors. Checked"},
		{"check-crowded", "check --cluster 100 SOME", "Checked"},
		{"check-documents", "check MANY", "No errors."},
		{"each-documents", "check --each --cluster 100 MANY", "No errors."},
		{"each-failing", "check --each --cluster 100 -o sarif FAILING", "never-fits"},
		{"apply", "apply --profiles PROFILES --profile any-gpu SOME", "hwfit.io/injected"},
		{"apply-remove", "apply --remove -o json MANY", `"List"`},
		{"drift", "profiles drift --profiles PROFILES APPLIED", " current."},
		{"nodes", "nodes --cluster NODES", "h100-sxm"},
		{"profiles", "profiles --profiles PROFILES --cluster NODES", "any-gpu"},
		{"snapshot", "snapshot -o json NODES", `"List"`},
		{"models", "models", "H100"},
	}
	binary, before := build(b), map[string]cost{}
	for _, n := range []int{10, 5000, 50_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			inputs, made := scaleInputs(b, binary, n), map[string]string{}
			for _, c := range commands {
				b.Run(c.name, func(b *testing.B) {
					args := arguments(c.line, inputs, made)
					var ours cost
					for b.Loop() {
						ours.add(b, exec.Command(binary, args...), c.want)
					}
					ours.report(b, "hwfit")
					b.ReportMetric(ours.peakMB, "MB")
					ours.cpu /= time.Duration(b.N)
					if last, ok := before[c.name]; ok && n == 50_000 {
						b.ReportMetric(ours.cpu.Seconds()/last.cpu.Seconds(), "cpu-growth")
						b.ReportMetric(ours.peakMB/last.peakMB, "MB-growth")
					}
					before[c.name] = ours
				})
			}
		})
	}
}
