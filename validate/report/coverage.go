package report

import (
	"strings"

	"github.com/hwfit/hwfit/internal/plural"
	"github.com/hwfit/hwfit/validate"
)

// tally returns the sentence that counts the findings.
func (c Check) tally() (color, string) {
	errors, warnings := c.Result.Count(validate.Error), c.Result.Count(validate.Warning)
	switch {
	case errors > 0 && warnings > 0:
		return red, plural.Count(errors, "error") + ", " + plural.Count(warnings, "warning") + "."
	case errors > 0:
		return red, plural.Count(errors, "error") + "."
	case warnings > 0:
		return yellow, "No errors, " + plural.Count(warnings, "warning") + "."
	}
	return green, "No errors."
}

// coverage returns the sentence that says what was checked, and against what, so
// that a run with no nodes or no pods does not read like a full one.
func (c Check) coverage() string {
	cov := c.Result.Coverage
	text := "Checked " + plural.Count(cov.Objects, "object")
	if cov.Nodes == 0 {
		text += " with no cluster, so placement was not checked"
	} else {
		text += " " + against(cov.Nodes, cov.Pods)
	}

	var foreign, others []Skipped
	for _, skip := range c.Skipped {
		if skip.Reason == notKubernetes {
			foreign = append(foreign, skip)
		} else {
			others = append(others, skip)
		}
	}
	var skipped []string
	switch {
	case len(foreign) == 1:
		skipped = append(skipped, countSkipped(foreign)+" that is "+notKubernetes)
	case len(foreign) > 1:
		skipped = append(skipped, countSkipped(foreign)+" that are not Kubernetes objects")
	}
	if len(others) > 0 {
		skipped = append(skipped, countSkipped(others)+" that cannot be checked as written")
	}
	if len(skipped) > 0 {
		text += "; skipped " + strings.Join(skipped, " and ")
	}
	if cov.Ignored > 0 {
		text += "; ignored " + plural.Count(cov.Ignored, "finding")
	}
	return text + "."
}

func against(nodes, pods int) string {
	if pods == 0 {
		return "against " + plural.Count(nodes, "node") + " and no running pods, so the nodes were taken as empty"
	}
	return "against " + plural.Count(nodes, "node") + " and " + plural.Count(pods, "running pod")
}

func countSkipped(skipped []Skipped) string {
	for _, skip := range skipped {
		if skip.Line > 0 {
			return plural.Count(len(skipped), "document")
		}
	}
	return plural.Count(len(skipped), "file")
}
