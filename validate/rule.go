package validate

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hwfit/hwfit/validate/internal/prepare"
	"github.com/hwfit/hwfit/validate/internal/rules"
)

// A Rule finds one kind of fault.
type Rule struct {
	ID       string   // lower-case words joined by dashes
	Severity Severity // of its findings, unless [Options.Severities] has another
	Reason   string   // one line: why the fault matters

	// Check reports the faults of one object. It is called for several objects
	// at once, and must not change or keep the pass.
	Check func(*Pass)

	late bool
}

// Rules returns the built-in rules, in the order in which they run.
func Rules() []Rule {
	all := make([]Rule, len(rules.All))
	for i, r := range rules.All {
		all[i] = Rule{ID: r.ID, Severity: Error, Reason: r.Reason, late: r.Late}
		all[i].Check = func(p *Pass) { r.Check(p.context) }
		if r.Warning {
			all[i].Severity = Warning
		}
	}
	return all
}

// A Pass is one object under check, as a [Rule] sees it.
type Pass struct {
	Object  string // as in [Finding.Object]
	Kind    schema.GroupKind
	Meta    *metav1.ObjectMeta // only the name and namespace, unless the object is a workload
	PodSets []*PodSet          // none if the object makes no pods, or is malformed

	context *rules.Context
}

// Report records a finding of the running rule. The rule gives Path, Message
// and Fix, and the rest is filled in.
func (p *Pass) Report(f Finding) {
	p.context.Reports = append(p.context.Reports, rules.Report{Path: f.Path, Message: f.Message, Fix: f.Fix})
}

// A PodSet is some pods of an object that are alike.
type PodSet struct {
	Name string
	// Pod has its profile applied and has passed admission, as far as they
	// accepted it.
	Pod       *corev1.Pod
	Placement *Placement

	set *prepare.Set
}

// Path turns the path of a field of Pod, such as "spec.tolerations", into its
// path in the object.
func (s *PodSet) Path(podField string) string { return s.set.Path(podField) }
