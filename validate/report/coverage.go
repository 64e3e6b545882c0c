package report

import (
	"strings"

	"github.com/hwfit/hwfit/internal/text"
	"github.com/hwfit/hwfit/validate"
)

// tally returns the sentence that counts the findings.
func (c Check) tally() (color, string) {
	errors, warnings := c.Result.Count(validate.Error), c.Result.Count(validate.Warning)
	switch {
	case errors > 0 && warnings > 0:
		return red, text.Count(errors, "error") + ", " + text.Count(warnings, "warning") + "."
	case errors > 0:
		return red, text.Count(errors, "error") + "."
	case warnings > 0:
		return yellow, "No errors, " + text.Count(warnings, "warning") + "."
	}
	return green, "No errors."
}

// coverage returns the sentence that says what was checked, and against what, so
// that a run with no nodes or no pods does not read like a full one.
func (c Check) coverage() string {
	cov := c.Result.Coverage
	line := "Checked " + text.Count(cov.Objects, "object")
	if cov.Nodes == 0 {
		line += " with no cluster, so placement was not checked"
	} else {
		line += " " + against(cov.Nodes, cov.Pods)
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
		line += "; skipped " + strings.Join(skipped, " and ")
	}
	if cov.Ignored > 0 {
		line += "; ignored " + text.Count(cov.Ignored, "finding")
	}
	return line + "."
}

func against(nodes, pods int) string {
	if pods == 0 {
		return "against " + text.Count(nodes, "node") + " and no running pods, so the nodes were taken as empty"
	}
	return "against " + text.Count(nodes, "node") + " and " + text.Count(pods, "running pod")
}

func countSkipped(skipped []Skipped) string {
	for _, skip := range skipped {
		if skip.Line > 0 {
			return text.Count(len(skipped), "document")
		}
	}
	return text.Count(len(skipped), "file")
}
