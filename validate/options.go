package validate

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/hwfit/hwfit/accel"
	"github.com/hwfit/hwfit/profile"
	"github.com/hwfit/hwfit/validate/internal/spelling"
	"github.com/hwfit/hwfit/validate/internal/state"
	"github.com/hwfit/hwfit/workload"
)

// IgnoreAnnotation lists, separated by commas, the rules that are not reported
// for the object or node that carries it.
const IgnoreAnnotation = state.IgnoreAnnotation

// Options configure a [Checker]. The zero value does the common thing.
type Options struct {
	// Namespace holds the objects that name none. Empty means "default".
	Namespace string
	// ProfileNamespaces hold the profiles that every namespace may use. Nil
	// means those of Open Data Hub, OpenShift AI and Alauda AI.
	ProfileNamespaces []string
	// Platform decides which tolerations admission adds. Empty means that it is
	// recognised from the labels of the nodes.
	Platform Platform
	// Catalog knows the accelerators. Nil means [accel.Default].
	Catalog *accel.Catalog
	// Builtins are added to [profile.Builtins].
	Builtins []profile.Builtin
	// Kinds are workload kinds of the caller's own.
	Kinds []workload.Kind
	// Rules run after the built-in ones.
	Rules []Rule
	// Severities changes the severity of rules, by id.
	Severities map[string]Severity
	// Ignore drops findings.
	Ignore []Ignore
}

// A Platform is a distribution of Kubernetes. All but [Kubernetes] give a pod a
// toleration for each extended resource that it requests.
type Platform string

// The platforms that differ in admission.
const (
	Kubernetes Platform = "kubernetes"
	GKE        Platform = "gke"
	EKS        Platform = "eks"
	AKS        Platform = "aks"
)

func (p Platform) check() error {
	if !slices.Contains([]Platform{"", Kubernetes, GKE, EKS, AKS}, p) {
		return fmt.Errorf("unknown platform %q: want kubernetes, gke, eks or aks", p)
	}
	return nil
}

// An Ignore drops the findings of a rule on some objects.
type Ignore struct {
	// Rule is the id of a rule. Empty or "*" means every rule.
	Rule string `json:"rule,omitempty"`
	// Object is a pattern for [Finding.Object], in which * stands for any run of
	// characters. Empty means every object.
	Object string `json:"object,omitempty"`
}

// rules returns the built-in rules and the caller's, with the severities set.
func (o *Options) rules() ([]Rule, error) {
	rules := Rules()
	for _, r := range o.Rules {
		switch {
		case r.ID == "" || strings.ContainsAny(r.ID, ",* \t\n"):
			return nil, fmt.Errorf("rule %q: an id must be words joined by dashes", r.ID)
		case r.Reason == "" || r.Check == nil:
			return nil, fmt.Errorf("rule %q needs a reason and a check", r.ID)
		case r.Severity != Error && r.Severity != Warning:
			return nil, fmt.Errorf("rule %q: unknown severity %q: want error or warning", r.ID, r.Severity)
		case slices.ContainsFunc(rules, func(other Rule) bool { return other.ID == r.ID }):
			return nil, fmt.Errorf("rule %q is defined twice", r.ID)
		}
		rules = append(rules, r)
	}
	for _, id := range slices.Sorted(maps.Keys(o.Severities)) {
		rule, err := findRule(rules, id)
		if err != nil {
			return nil, fmt.Errorf("severities: %w", err)
		}
		rule.Severity = o.Severities[id]
		if !slices.Contains([]Severity{Error, Warning, Off}, rule.Severity) {
			const want = "want error, warning or off"
			return nil, fmt.Errorf("severities: %s: unknown severity %q: %s", id, rule.Severity, want)
		}
	}
	return rules, nil
}

func findRule(rules []Rule, id string) (*Rule, error) {
	ids := make([]string, len(rules))
	for i := range rules {
		if rules[i].ID == id {
			return &rules[i], nil
		}
		ids[i] = rules[i].ID
	}
	if near := spelling.Closest(id, ids); near != "" {
		return nil, fmt.Errorf("unknown rule %q: did you mean %q?", id, near)
	}
	return nil, fmt.Errorf("unknown rule %q", id)
}

// An ignore is an [Ignore] with its pattern compiled.
type ignore struct {
	rule   string // empty for every rule
	object *regexp.Regexp
}

func (o *Options) ignores(rules []Rule) ([]ignore, error) {
	var ignores []ignore
	for _, in := range o.Ignore {
		if in == (Ignore{}) {
			return nil, errors.New("ignore: an entry needs a rule or an object")
		}
		if in.Rule == "*" {
			in.Rule = ""
		}
		if in.Rule != "" {
			if _, err := findRule(rules, in.Rule); err != nil {
				return nil, fmt.Errorf("ignore: %w", err)
			}
		}
		if in.Object == "" {
			in.Object = "*"
		}
		object, err := regexp.Compile("(?s)^" + strings.ReplaceAll(regexp.QuoteMeta(in.Object), `\*`, ".*") + "$")
		if err != nil {
			return nil, fmt.Errorf("ignore: object %q: %w", in.Object, err)
		}
		ignores = append(ignores, ignore{in.Rule, object})
	}
	return ignores, nil
}

// ignored reports whether the options, or the value of the object's
// [IgnoreAnnotation], drop f.
func ignored(f *Finding, ignores []ignore, annotation string) bool {
	for id := range strings.SplitSeq(annotation, ",") {
		if strings.TrimSpace(id) == f.Rule {
			return true
		}
	}
	return slices.ContainsFunc(ignores, func(in ignore) bool {
		return (in.rule == "" || in.rule == f.Rule) && in.object.MatchString(f.Object)
	})
}
