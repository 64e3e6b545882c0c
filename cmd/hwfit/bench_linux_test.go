package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	kubejson "sigs.k8s.io/json"
)

// These benchmarks time whole processes, both sides in turn within one run:
//
//	KUBECONFORM=kubeconform KUBECONFORM_SCHEMAS=dir go test ./cmd/hwfit -run '^$' -bench . -benchtime 3x
//
// The folder of schemas holds the standalone, strict deployment-apps-v1.json.

// A cost is what some runs of a process took.
type cost struct {
	wall, cpu time.Duration
	peakMB    float64
}

// ends keeps the start and the end of an output. A child's peak memory counts
// from its parent's, which must therefore stay small.
type ends struct{ start, end []byte }

func (e *ends) Write(p []byte) (int, error) {
	const keep = 4 << 10
	n := min(len(p), keep-len(e.start))
	e.start, e.end = append(e.start, p[:n]...), append(e.end, p[n:]...)
	e.end = e.end[:copy(e.end, e.end[max(len(e.end)-keep, 0):])]
	return len(p), nil
}

func (e *ends) String() string { return string(e.start) + string(e.end) }

// add runs a process, which must be able to run, and print want at its start or end.
func (c *cost) add(b *testing.B, cmd *exec.Cmd, want string) {
	b.Helper()
	start := time.Now()
	var out ends
	cmd.Stdout, cmd.Stderr = &out, &out
	err := cmd.Run()
	c.wall += time.Since(start)
	status := cmd.ProcessState.ExitCode()
	if status != exitOK && status != exitFound || !strings.Contains(out.String(), want) {
		b.Fatalf("%s: %v, and want %q in:\n%s", cmd, err, want, &out)
	}
	c.cpu += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	c.peakMB = max(c.peakMB, float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)*1024/1e6)
}

func (c *cost) report(b *testing.B, name string) {
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(c.wall.Seconds()*1000/float64(b.N), name+"-ms")
	b.ReportMetric(c.cpu.Seconds()*1000/float64(b.N), name+"-cpu-ms")
}

func (c *cost) compare(b *testing.B, name string, peer cost) {
	c.report(b, "hwfit")
	peer.report(b, name)
	b.ReportMetric(peer.wall.Seconds()/c.wall.Seconds(), "times-faster")
	b.ReportMetric(peer.cpu.Seconds()/c.cpu.Seconds(), "times-less-cpu")
}

func build(b testing.TB) string {
	b.Helper()
	binary := filepath.Join(b.TempDir(), "hwfit")
	if out, err := exec.Command("go", "build", "-o", binary, ".").CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
	return binary
}

func BenchmarkCheckBesideKubeconform(b *testing.B) {
	kubeconform, schemas := os.Getenv("KUBECONFORM"), os.Getenv("KUBECONFORM_SCHEMAS")
	if kubeconform == "" || schemas == "" {
		b.Skip("set KUBECONFORM and KUBECONFORM_SCHEMAS")
	}
	location := schemas + "/{{.ResourceKind}}{{.KindSuffix}}.json"
	binary, cluster := build(b), dump(b, "json", 100, 0)
	const n = 10_000
	for _, input := range []struct {
		name string
		make func(testing.TB, int) string
	}{{"files", deploymentFiles}, {"one-file", deployments}} {
		b.Run(input.name, func(b *testing.B) {
			path := input.make(b, n)
			var ours, theirs cost
			for b.Loop() {
				ours.add(b, exec.Command(binary, "check", "--each", "--cluster", cluster, path),
					fmt.Sprintf("No errors. Checked %d objects against 100 nodes", n))
				theirs.add(b, exec.Command(kubeconform, "-strict", "-summary", "-schema-location", location, path),
					fmt.Sprintf("Valid: %d,", n))
			}
			ours.compare(b, "kubeconform", theirs)
			b.ReportMetric(ours.peakMB, "hwfit-MB")
		})
	}
}

const dumpNodes, dumpPods = 5000, 150_000

func BenchmarkLoadDump(b *testing.B) {
	binary, file := build(b), deployments(b, 1)
	for _, format := range []string{"json", "yaml"} {
		b.Run(format, func(b *testing.B) {
			cluster := dump(b, format, dumpNodes, dumpPods)
			var ours, theirs cost
			for b.Loop() {
				ours.add(b, exec.Command(binary, "check", "--cluster", cluster, file),
					fmt.Sprintf("%d nodes and %d running pods", dumpNodes, dumpPods))
				if format == "json" {
					peer := exec.Command(os.Args[0])
					peer.Env = append(os.Environ(), typedDecodeVariable+"="+cluster)
					theirs.add(b, peer, fmt.Sprint(dumpNodes+dumpPods))
				}
			}
			ours.report(b, "hwfit")
			b.ReportMetric(ours.peakMB, "hwfit-MB")
			if format == "json" {
				ours.compare(b, "typed", theirs)
				b.ReportMetric(theirs.peakMB, "typed-MB")
			}
		})
	}
}

// typedDecodeVariable turns the test binary into the peer of BenchmarkLoadDump.
const typedDecodeVariable = "HWFIT_BENCH_TYPED_DECODE"

func TestMain(m *testing.M) {
	name := os.Getenv(typedDecodeVariable)
	if name == "" {
		os.Exit(m.Run())
	}
	// One typed decode, which takes the nodes for pods and so does less than it should.
	var list corev1.PodList
	data, err := os.ReadFile(name)
	if err == nil {
		err = kubejson.UnmarshalCaseSensitivePreserveInts(data, &list)
	}
	fmt.Println(len(list.Items), err)
}

func BenchmarkSmallFile(b *testing.B) {
	binary, cluster, file := build(b), dump(b, "yaml", 4, 0), deployments(b, 1)
	var check, startUp cost
	for b.Loop() {
		check.add(b, exec.Command(binary, "check", "--cluster", cluster, file), "No errors.")
		startUp.add(b, exec.Command(binary, "--version"), "hwfit version")
	}
	check.report(b, "check")
	startUp.report(b, "start-up")
	b.ReportMetric(check.wall.Seconds()/startUp.wall.Seconds(), "times-start-up")
}
