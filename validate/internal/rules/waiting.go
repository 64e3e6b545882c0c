package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hwfit/hwfit/internal/text"
	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/validate/internal/live"
	"github.com/hwfit/hwfit/validate/internal/prepare"
	"github.com/hwfit/hwfit/validate/internal/spelling"
	"github.com/hwfit/hwfit/validate/internal/verdict"
)

// The rules of this file are about the cluster's own pods, and are quiet in a check of objects.

// StillWaiting is the rule for pods that do not run, though nothing that is modelled holds them.
const StillWaiting = "still-waiting"

// causes are the warnings that can say why pods do not run. The others are traps for pods that do.
var causes = []string{StillWaiting, "not-evaluated", "preempts-pods", "gpu-software-stuck", "waits-in-queue"}

// IsCause reports whether a rule is built in, and can say why pods do not run.
func IsCause(id string) bool {
	return slices.Contains(causes, id) ||
		slices.ContainsFunc(All, func(r Rule) bool { return r.ID == id && !r.Warning })
}

func checkStillWaiting(c *Context) {
	w := c.Object.Waiting
	switch {
	case w == nil:
	case w.Stage == live.Unstarted:
		c.reportUnstarted(w.Pods)
	case w.Stage == live.Reserved:
		checks := text.Pick(len(w.Checks), "the admission check ", "the admission checks ") + text.Names(w.Checks)
		describe := describeCommand("Workload", w.Workload.Namespace, w.Controller.GetName())
		c.report("", "the workload has its quota, and waits for "+checks,
			text.Lines("read the messages of its checks", describe))
	case !c.Trial.Ran() || c.Outcome.Sets[0].Verdict != verdict.Fits:
	case c.Trial.Queue != nil && c.View.IsSupposed:
	case c.Trial.Queue != nil && (w.Stage == live.Held || c.Object.PodsExist() || c.Object.Workload.Suspended):
		c.report("", text.Lines(
			"Kueue has not admitted the workload, though ClusterQueue "+c.Trial.Queue.ClusterQueue+" has room for it",
			"Kueue may be about to act, or may hold it back after an eviction"),
			text.Lines("read the conditions of its Workload", "kubectl describe workloads -n "+w.Workload.Namespace))
	case w.Stage == live.Held: // it wants no pod
	case w.Stage == live.Uncreated:
		missing := c.Trial.Uncreated()
		c.report("", text.Lines(
			text.Count(missing, "pod")+text.Pick(missing, " is", " are")+" not created yet, and would fit",
			"the controller may wait for an earlier pod, or a webhook may refuse them"),
			text.Lines("read its events", describeCommand(w.Controller.GetKind(), c.Object.Meta.Namespace,
				w.Controller.GetName())))
	case !c.View.IsSupposed && len(c.Trial.Plan.Victims) == 0:
		nodes := text.Distinct(slices.Clone(c.Trial.Placed(c.Object.Sets[0])[len(w.Siblings):]))
		c.report("", text.Lines(
			fmt.Sprintf("%s no node, and room on %s", thePodsHave(w.Pods), text.Names(nodes)),
			"the scheduler may be about to act, or may have rules of its own"),
			readEvents(w.Pods[0]))
	}
}

func thePodsHave(pods []placement.Pod) string {
	return text.Pick(len(pods), "the pod has", text.Count(len(pods), "pod")+" have")
}

func (c *Context) reportUnstarted(pods []placement.Pod) {
	each := text.Each(pods, func(pod placement.Pod) string {
		if c.View.Fleet.Node(pod.Node) == nil {
			return pod.Name + " on " + pod.Node + " (which the cluster lacks)"
		}
		return c.stuckText(pod, pod.Name)
	})
	headline := thePodsHave(pods) + " a node, where the kubelet has not started " + text.Pick(len(pods), "it", "them")
	c.report("", text.Lines(headline, text.Names(each)), readEvents(pods[0]))
}

func (c *Context) stuckText(pod placement.Pod, name string) string {
	if reason := c.View.Live.Reason(pod); reason != "" {
		return name + " on " + pod.Node + " (" + reason + ")"
	}
	return name + " on " + pod.Node
}

func readEvents(pod placement.Pod) string {
	return text.Lines("read its events", describeCommand("Pod", pod.Namespace, pod.Name))
}

func describeCommand(kind, namespace, name string) string {
	return fmt.Sprintf("kubectl describe %s -n %s %s", strings.ToLower(kind), namespace, name)
}

func checkMissingClaims(c *Context, s *prepare.Set) {
	for _, name := range s.MissingClaims {
		advice := "create the claim, or name one that exists"
		existing := slices.Sorted(c.View.Cluster.ClaimNames(c.Object.Meta.Namespace))
		if near := spelling.Respell(name, existing); near != "" {
			advice = "create the claim, or if " + near + " was meant, write that as claimName"
		}
		c.report(s.Path("spec.volumes"), c.pod(s, "mounts the volume claim %s, which does not exist", name), advice)
	}
}

func checkLost(c *Context) {
	if w := c.Object.Waiting; w != nil && w.Stage == live.Lost {
		c.report("metadata.ownerReferences", text.Lines(
			"the pod has no controller, so nothing replaces it when "+w.Pods[0].Node+" is drained",
			"kubectl drain stops at such a pod, unless it is given --force"),
			"let it finish first, or run it from a Deployment or a Job")
	}
}
