package simulate

import (
	"regexp"
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"

	"github.com/hwfit/hwfit/internal/admission"
	"github.com/hwfit/hwfit/validate/internal/prepare"
)

// Waves are how the pods of a Job run when not all fit at once.
type Waves struct {
	Size  int
	Quota []admission.Shortfall // if that limits them
}

// findWaves takes back the failure of a Job that gets through its work a few pods at a time.
// No quota that counts finished pods is got round in that way.
func (t *Trial) findWaves() {
	if !t.isJob() {
		return
	}
	s := t.Object.Sets[0]
	size := len(t.Placed(s))
	fitsInPart := t.View.HasNodes() && size > 0 && size < t.Wanted(s)
	isQueued := t.Object.Workload.Queue != "" // a queue admits a Job whole
	if fitsInPart && !isQueued && !mustMeet(s) && !slices.ContainsFunc(t.Quota[0].Shortfalls, countsFinished) {
		t.Waves = &Waves{size, t.Quota[0].Shortfalls}
		t.Failures, t.Quota[0].Shortfalls = nil, nil
	}
	t.checkCompletions()
}

// rendezvous matches the variables and flags by which the ranks of a distributed program find each other.
var rendezvous = regexp.MustCompile(`(?i)\b((PET_)?(MASTER_ADDR|NNODES)|WORLD_SIZE|TF_CONFIG|JAX_COORDINATOR_ADDRESS|` +
	`TPU_WORKER_HOSTNAMES|rdzv[-_]endpoint|master-addr|node[-_]rank|machine_rank|coordinator[-_]address)\b`)

// alone matches those by which all ranks are in one pod.
var alone = regexp.MustCompile(`(?i)--standalone\b|(NNODES|num_machines)[= ]1(\s|$)|WORLD_SIZE=1(\s|$)|` +
	`(master[-_]addr|rdzv[-_]endpoint)[= ](localhost|127\.0\.0\.1)\b`)

// mustMeet reports whether the pods of a Job show that none finishes until all run.
func mustMeet(s *prepare.Set) bool {
	pod := s.Written
	isIndexed := slices.Contains(s.Source.Varying, batchv1.JobCompletionIndexAnnotation)
	if isIndexed && pod.Spec.Subdomain != "" { // each has a name by which the others reach it
		return true
	}
	if pod.Annotations["scheduling.k8s.io/group-name"] != "" || pod.Labels["scheduling.x-k8s.io/pod-group"] != "" {
		return true
	}
	for _, c := range pod.Spec.Containers {
		words := slices.Concat(c.Command, c.Args)
		for _, env := range c.Env {
			words = append(words, env.Name+"="+env.Value)
		}
		program := strings.Join(words, " ")
		if rendezvous.MatchString(program) && !alone.MatchString(program) {
			return true
		}
	}
	return false
}
