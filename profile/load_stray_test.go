package profile_test

import (
	"strings"
	"testing"

	"github.com/hwfit/hwfit/profile"
)

func TestStrayAndUnlikelyFields(t *testing.T) {
	const (
		current     = "infrastructure.opendatahub.io/v1, kind: HardwareProfile"
		accelerator = "dashboard.opendatahub.io/v1, kind: AcceleratorProfile"
		identifier  = "identifier: cpu, minCount: 1, defaultCount: 2"
	)
	for name, c := range map[string]struct{ kind, spec, root, warning, refusal string }{
		"decides nothing": {kind: current, spec: `visibility: [workbench]`, warning: "spec.visibility"},
		"in an identifier": {
			kind: current, spec: `identifiers: [{` + identifier + `, unit: cores}]`, warning: "identifiers[0].unit",
		},
		"an empty leftover": {kind: current, spec: `tolerations: []`, warning: "spec.tolerations"},
		"beside its successor": {
			kind: current, spec: `nodeSelector: {a: b}, scheduling: {type: Node, node: {}}`, warning: "left over",
		},
		"in a legacy profile": {
			kind: accelerator, spec: `identifier: a.io/gpu, nodeSelector: {}`, warning: "spec.nodeSelector",
		},
		"a misplaced selector": {
			kind: current, spec: `nodeSelector: {a: b}`, refusal: "belongs in spec.scheduling.node",
		},
		"a misspelt maximum": {
			kind: current, spec: `identifiers: [{` + identifier + `, max: 4}]`, refusal: "identifiers[0].max",
		},
		"a misspelt toleration": {
			kind: current, spec: `scheduling: {type: Node, node: {toleration: [{key: a}]}}`, refusal: "node.toleration",
		},
		"a resource claim in a legacy profile": {
			kind: accelerator, spec: `identifier: a.io/gpu, dra: {resourceClaimTemplateName: gpu}`,
			refusal: "no resource claims",
		},
		"a misspelt claim template": {
			kind: current, spec: `dra: {resourceClaimTemplate: gpu}`, refusal: "dra.resourceClaimTemplateName",
		},
		"beside spec": {kind: current, root: `scheduling: {type: Node}`, refusal: "scheduling: Forbidden"},
		"harmless beside spec": {
			kind: current, root: `description: text, status: {}`, warning: "description is ignored",
		},
		"beside our own spec": {
			kind: "hwfit.io/v1alpha1, kind: HardwareProfile", root: `enabled: false`, refusal: "belongs in spec",
		},
		"thousandths of a byte": {
			kind: current, spec: `identifiers: [{identifier: memory, minCount: 1m, defaultCount: 512m}]`,
			warning: "such as 512Mi",
		},
		"no queue's name": {
			kind: current, spec: `scheduling: {type: Queue, kueue: {localQueueName: My_Queue}}`,
			refusal: "localQueueName",
		},
		"a slice of a whole device": {kind: "hwfit.io/v1alpha1, kind: HardwareProfile", warning: "whole devices",
			spec: `accelerator: {models: [H100]},
				identifiers: [{identifier: nvidia.com/mig-1g.10gb, minCount: 1, defaultCount: 1}]`},
		"in our own format": {
			kind: "hwfit.io/v1alpha1, kind: HardwareProfile", spec: `visibility: []`, refusal: "spec.visibility",
		},
	} {
		t.Run(name, func(t *testing.T) {
			text := `{apiVersion: ` + c.kind + `, metadata: {name: p}, spec: {` + c.spec + `}, ` + c.root + `}`
			p, err := profile.Load(parse(t, text))
			switch {
			case (err != nil) != (c.refusal != ""):
				t.Fatalf("got the error %v, want one with %q", err, c.refusal)
			case err != nil:
				wantWords(t, err.Error(), c.refusal)
			default:
				wantWords(t, strings.Join(p.Warnings(), "\n"), c.warning)
			}
		})
	}
}
