package explain

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hwfit/hwfit/validate/internal/fix"
	"github.com/hwfit/hwfit/validate/internal/fleet"
	"github.com/hwfit/hwfit/validate/internal/podspec"
)

// An operator keeps pods off a node while it upgrades the driver or splits the GPUs. To
// get round that would break its work, so the only remedy is for the work to finish.

// maintenanceAmong returns a label that shows an operator at work on one of the first few nodes, or "".
func maintenanceAmong(nodes fleet.Nodes) string {
	for _, n := range nodes.Head(8) {
		for _, key := range slices.Sorted(maps.Keys(n.Labels)) {
			value := n.Labels[key]
			upgrading := strings.HasSuffix(key, "driver-upgrade-state") && value != "" && value != "upgrade-done"
			if upgrading || podspec.IsPaused(value) {
				return key + "=" + value
			}
		}
	}
	return ""
}

func awaitText(nodes fleet.Nodes, label string) string {
	return fmt.Sprintf("let the operator finish its work on %s (%s; if it is stuck, its log says why)", nodes, label)
}

// resume returns the edit for nodes that fail a requirement because an operator has paused its label.
func resume(r podspec.Requirement, nodes fleet.Nodes) (fix.Edit, bool) {
	paused := nodes.WhereLabel(r.Key, podspec.IsPaused)
	if len(paused) == 0 || !r.IsIn() {
		return fix.Edit{}, false
	}
	e := fix.Label(paused, paused.Size(), r.Key, r.Values[0], fix.Small)
	e.Text, e.Snippet = awaitText(paused, r.Key+"="+paused.First().Labels[r.Key]), ""
	return e, true
}

// isSwitchedOff reports whether a node says no to a label that a requirement needs it to say yes to.
func isSwitchedOff(r podspec.Requirement, n *fleet.Node) bool {
	return r.IsIn() && podspec.IsYes(r.Values[0]) && n.HasLabel(r.Key) && !podspec.IsYes(n.Labels[r.Key])
}
