package validate

import (
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/hwfit/hwfit/profile"
	"github.com/hwfit/hwfit/validate/internal/kueue"
	"github.com/hwfit/hwfit/validate/internal/rules"
	"github.com/hwfit/hwfit/validate/internal/run"
	"github.com/hwfit/hwfit/validate/internal/simulate"
	"github.com/hwfit/hwfit/validate/internal/state"
	"github.com/hwfit/hwfit/validate/internal/verdict"
)

// A Capacity says how many pods of one pod set can run, on today's nodes and those that would be started.
type Capacity struct {
	Object string `json:"object"`
	PodSet string `json:"podSet"`
	// Pods is the most in all, the workload's running ones included. The other
	// sets keep their counts, but those of one group grow together.
	Pods int `json:"pods"`
	// LimitedBy is what runs out first: a resource, a resource claim, a label or taint key, or an entry of a quota.
	LimitedBy string `json:"limitedBy"`
	// Verdict is that of [Checker.Check], for the count that the object asks for.
	Verdict Verdict `json:"verdict"`
	// Reason says why no pod fits, or what was not evaluated or was assumed.
	Reason string `json:"reason,omitempty"`
}

// Capacity says how many pods of each of a workload's pod sets can run, with its
// profile applied and after admission and quotas. The error is for an object that
// is no workload or is refused; [Checker.Check] says how to mend one.
func (c *Checker) Capacity(obj runtime.Object) ([]Capacity, error) {
	return capacity(c.store.View(), obj)
}

// ProfileCapacity says how many pods with a profile's default resources can run in
// a namespace. With an empty one, no namespace's quotas or limits apply, and a
// profile's queue or claim template is that of its own namespace, or else of the first that has one.
func (c *Checker) ProfileCapacity(p *profile.Profile, namespace string) (Capacity, error) {
	if p == nil {
		return Capacity{}, errors.New("the profile is nil")
	}
	view, pod := c.store.View(), p.Pod()
	if namespace == "" {
		namespace = likelyNamespace(view, p)
		view.Policies = view.Policies.OnlyDevices()
	}
	if namespace == "" && p.Queue() == "" {
		view.Queues = new(kueue.Store).Queues() // no default queue takes the pod
	}
	pod.Namespace, pod.GenerateName, pod.Name = namespace, pod.Name, "" // so that it replaces no pod
	sets, err := capacity(view, pod)
	if err != nil {
		return Capacity{}, fmt.Errorf("profile %s: %w", p, err)
	}
	sets[0].Object = profile.Kind + "/" + p.String()
	return sets[0], nil
}

// likelyNamespace returns one that has a profile's queue, or else its claim template: its own, or the first.
func likelyNamespace(view *state.View, p *profile.Profile) string {
	all := view.Queues.NamespacesWith(p.Queue())
	if claims := p.Pod().Spec.ResourceClaims; len(all) == 0 && len(claims) > 0 {
		_, template := state.ClaimSource(claims[0])
		all = view.Policies.ClaimTemplateNamespaces(template)
	}
	if len(all) == 0 {
		return ""
	}
	return all[max(slices.Index(all, p.Namespace()), 0)]
}

func capacity(view *state.View, obj runtime.Object) ([]Capacity, error) {
	r := run.New(view, []Document{{Object: obj}})
	o := r.Prepare(0)
	if err := o.Err(); err != nil {
		return nil, err
	}
	return capacityOf(r.Try(o, simulate.Start(view))), nil
}

func capacityOf(c *rules.Context) []Capacity {
	t := c.Trial
	isQueued := t.Queue != nil && (t.Queue.Obstacle == nil || t.Queue.State == simulate.Refused)
	sets := make([]Capacity, len(c.Object.Sets))
	for i, s := range c.Object.Sets {
		out, outcome := &sets[i], c.Outcome.Sets[i]
		out.Object, out.PodSet, out.Verdict = c.Object.Name, outcome.Name, Verdict(outcome.Verdict)
		if isQueued {
			out.Pods, out.LimitedBy = t.QueueCapacity(i)
		} else {
			out.Pods, out.LimitedBy = t.Capacity(s)
		}
		switch {
		case outcome.Verdict == verdict.Unknown:
			out.Reason = "not evaluated: " + outcome.NotEvaluated[0]
		case c.AssumesDevicesFree():
			out.Reason = rules.DevicesAssumedFree
		case out.Pods > 0:
		case isQueued && t.Queue.State != simulate.Admitted && len(t.Failures) == 0:
			out.Reason = c.Explainer.QueueSummary()
		case t.Ran():
			out.Reason = c.Explainer.Summary(s)
		}
	}
	return sets
}
