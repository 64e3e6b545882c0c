package rules

import (
	"fmt"
	"slices"

	"github.com/hwfit/hwfit/internal/text"
	"github.com/hwfit/hwfit/placement"
	"github.com/hwfit/hwfit/validate/internal/explain"
	"github.com/hwfit/hwfit/validate/internal/prepare"
)

// A sharedClaim is a claim for one node, with the nodes of the workload's pods that mount it.
type sharedClaim struct {
	placement.Claim
	set *prepare.Set // the first that mounts it
	own []string
}

func checkSingleNodeClaim(c *Context) {
	if !c.Trial.Ran() {
		return
	}
	var reported []string
	for _, stage := range c.Object.Workload.Stages {
		for _, claim := range c.singleNodeClaims(stage) {
			nodes := text.Distinct(slices.Concat(claim.own, claim.Nodes))
			if len(nodes) > 1 && !slices.Contains(reported, claim.Name) {
				reported = append(reported, claim.Name)
				c.reportSharing(claim, len(nodes))
			}
		}
	}
}

// singleNodeClaims returns those of some sets that run at the same time.
func (c *Context) singleNodeClaims(sets []int) (claims []*sharedClaim) {
	for _, index := range sets {
		s := c.Object.Sets[index]
		for _, claim := range c.Trial.Meets(s).Claims(s.Query) {
			placed := c.Trial.Placed(s)
			if !claim.Shared || !claim.SingleNode || len(placed) == 0 {
				continue
			}
			i := slices.IndexFunc(claims, func(other *sharedClaim) bool { return other.Name == claim.Name })
			if i < 0 {
				i = len(claims)
				claims = append(claims, &sharedClaim{Claim: claim, set: s})
			}
			claims[i].own = append(claims[i].own, placed...)
		}
	}
	return claims
}

func (c *Context) reportSharing(claim *sharedClaim, nodes int) {
	const format = "pods on %d nodes share the claim %s, which is ReadWriteOnce, so only those on one node start"
	where := "this workload's pods go to " + text.Names(text.Distinct(claim.own))
	if len(claim.Nodes) > 0 {
		where += ", and other pods mount it on " + text.Names(claim.Nodes)
	}
	advice := text.Lines("make the claim ReadWriteMany, with a class that offers that",
		"or give each pod a claim of its own, or keep the pods on one node with a required podAffinity")
	if len(claim.own) == 1 && len(c.Trial.Own) > 0 && c.Trial.Surges(claim.set) {
		where += "\nthe old pod keeps the volume until the new one runs, so the update stalls"
		advice = text.Lines("stop the old pod first", "strategy: {type: Recreate}")
	}
	message := text.Lines(fmt.Sprintf(format, nodes, claim.Name), where)
	c.report(explain.ClaimPath(claim.set, claim.Claim), message, advice)
}
