package validate_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/hwfit/hwfit/validate"
	"github.com/hwfit/hwfit/validate/manifest"
)

const (
	queuedJob = `
apiVersion: batch/v1
kind: Job
metadata: {name: app, labels: {kueue.x-k8s.io/queue-name: gpus}}
spec:
  template:
    spec:
      restartPolicy: Never
      containers: [{name: main, image: app, resources: {limits: {nvidia.com/gpu: 2}}}]
`
	queuedProfile = `
apiVersion: hwfit.io/v1alpha1
kind: HardwareProfile
metadata: {name: queued}
spec:
  identifiers: [{identifier: nvidia.com/gpu, displayName: GPU, minCount: 1, defaultCount: 2, maxCount: 4}]
  scheduling: {type: Queue, kueue: {localQueueName: gpus}}
`
)

func queueCluster(t *testing.T) string { return readFile(t, "testdata/clusters/queues.yaml") }

// holder returns a Workload that holds GPUs of a flavor.
func holder(name, flavor string, gpus int) string {
	return fmt.Sprintf(`
apiVersion: kueue.x-k8s.io/v1beta2
kind: Workload
metadata: {name: %s, namespace: default}
spec: {queueName: gpus}
status:
  admission:
    clusterQueue: research
    podSetAssignments: [{count: 1, flavors: {nvidia.com/gpu: %s}, resourceUsage: {nvidia.com/gpu: %d}}]
`, name, flavor, gpus)
}

func TestQueueFollowsWorkloads(t *testing.T) {
	checker := newChecker(t, validate.Options{}, queueCluster(t))
	for _, step := range []struct {
		set, remove string
		want        string
	}{
		{want: "fits map[l4:1]"},
		{set: holder("a", "l4", 1), want: "fits map[h100:1]"},
		{set: holder("b", "h100", 7), want: "queued map[l4:1]"},
		{set: holder("b", "h100", 6), want: "fits map[h100:1]"},
		{set: holder("a", "retired", 1), want: "fits map[l4:1]"},
		{set: holder("c", "l4", 2), want: "fits map[h100:1]"},
		{remove: holder("c", "l4", 2), want: "fits map[l4:1]"},
	} {
		if step.set != "" {
			must(t, checker.Set(objectOf(t, step.set)))
		}
		if step.remove != "" {
			must(t, checker.Delete(objectOf(t, step.remove)))
		}
		p := checker.CheckAll(documents("app.yaml", queuedJob)...).Placements[0]
		if got := fmt.Sprint(p.Verdict, " ", p.Flavors); got != step.want || p.ClusterQueue != "research" {
			t.Errorf("after %s: %s in %q, want %s", step.set+step.remove, got, p.ClusterQueue, step.want)
		}
	}
}

func TestQueueCapacity(t *testing.T) {
	const quota = "nvidia.com/gpu of ClusterQueue research"
	for name, test := range map[string]struct {
		held         string
		job, profile int // a Job has one flavor, and a profile's pods may have any
		verdict      validate.Verdict
	}{
		"empty":   {job: 4, profile: 5, verdict: validate.Fits},
		"in use":  {held: holder("a", "h100", 3), job: 2, profile: 3, verdict: validate.Fits},
		"used up": {held: holder("a", "h100", 8) + "---" + holder("b", "l4", 1), verdict: validate.Queued},
	} {
		t.Run(name, func(t *testing.T) {
			checker := newChecker(t, validate.Options{}, queueCluster(t), queuedProfile, test.held)
			all, _ := checker.CapacityEach(documents("app.yaml", queuedJob)...)
			if got := all[0]; got.Pods != test.job || got.Verdict != test.verdict || got.LimitedBy != quota {
				t.Errorf("the Job: %+v, want %d pods", got, test.job)
			}
			got, err := checker.ProfileCapacity(checker.Profiles()[0], "")
			if err != nil || got.Pods != test.profile || got.Verdict != test.verdict || got.LimitedBy != quota {
				t.Errorf("the profile: %+v and %v, want %d pods", got, err, test.profile)
			}
		})
	}
}

func TestQueueCapacityOfWhatIsScaledToZero(t *testing.T) {
	idle := strings.Replace(queuedJob, "spec:\n  template:", "spec:\n  parallelism: 0\n  template:", 1)
	all, _ := newChecker(t, validate.Options{}, queueCluster(t)).CapacityEach(documents("app.yaml", idle)...)
	if got := all[0]; got.Pods != 4 || got.Verdict != validate.Fits {
		t.Errorf("got %+v, want the 4 pods of the flavor h100", got)
	}
}

func TestQueueCapacityInWholeJobs(t *testing.T) {
	const scaled = `
apiVersion: keda.sh/v1alpha1
kind: ScaledJob
metadata: {name: app, labels: {kueue.x-k8s.io/queue-name: gpus}}
spec:
  minReplicaCount: 2
  jobTargetRef:
    parallelism: 3
    template: {spec: {containers: [{name: main, image: app, resources: {limits: {nvidia.com/gpu: 2}}}]}}
`
	all, _ := newChecker(t, validate.Options{}, queueCluster(t)).CapacityEach(documents("app.yaml", scaled)...)
	if got := all[0]; got.Pods != 3 || got.LimitedBy != "nvidia.com/gpu of ClusterQueue research" {
		t.Errorf("got %+v, want the 3 pods of one Job, limited by the quota", got)
	}
}

func TestQueueInLongCycleOfCohorts(t *testing.T) {
	const cohorts = 5000
	const format = "{apiVersion: kueue.x-k8s.io/v1beta2, kind: Cohort, metadata: {name: c%d}, spec: {parentName: c%d}}"
	var cycle []string
	for i := range cohorts {
		cycle = append(cycle, fmt.Sprintf(format, i, (i+1)%cohorts))
	}
	cluster := strings.Replace(queueCluster(t), "namespaceSelector: {}", "namespaceSelector: {}\n  cohortName: c7", 1)
	checker := newChecker(t, validate.Options{}, cluster, strings.Join(cycle, "\n---\n"))
	result := checker.CheckAll(documents("app.yaml", queuedJob)...)
	if len(result.Findings) != 1 || !strings.Contains(result.Findings[0].Message, "the cohorts form a cycle") {
		t.Errorf("got %v, want one finding about the cycle", result.Findings)
	}
}

func TestQueueScenariosSurviveSnapshots(t *testing.T) {
	paths, _ := filepath.Glob("testdata/scenarios/*.txt") // the pattern is valid
	var queued []scenario
	for _, path := range paths {
		queued = append(queued, slices.DeleteFunc(readScenarios(t, path), func(s scenario) bool {
			return len(s.on) != 1 || !strings.HasPrefix(s.on[0], "queues")
		})...)
	}
	if len(queued) == 0 {
		t.Fatal("no scenario has a queue")
	}
	for _, s := range queued {
		t.Run(s.title, func(t *testing.T) {
			want := s.run(t)
			dump := readFile(t, filepath.Join("testdata", "clusters", s.on[0])) + "\n---\n" + s.sections["cluster"]
			var snapshot strings.Builder
			input := manifest.Stream("cluster.yaml", strings.NewReader(dump))
			must(t, manifest.WriteSnapshot(&snapshot, manifest.SnapshotOptions{}, input))
			s.on, s.sections["cluster"] = nil, snapshot.String()
			if diff := cmp.Diff(want, s.run(t), cmpopts.IgnoreFields(validate.Finding{}, "Line")); diff != "" {
				t.Errorf("-dump +snapshot:\n%s", diff)
			}
		})
	}
}
