package validate

import (
	"maps"
	"slices"

	"github.com/hwfit/hwfit/validate/internal/rules"
	"github.com/hwfit/hwfit/validate/internal/run"
	"github.com/hwfit/hwfit/validate/internal/state"
)

// An entry is what the rules made of one document.
type entry struct {
	findings   []Finding
	cluster    []clusterFinding
	placements []Placement
	isWorkload bool
	ignored    int
}

// A clusterFinding is reported once, however many objects it bears on.
type clusterFinding struct {
	rule   *Rule
	report rules.ClusterReport
	first  *state.Document // that it bears on
}

// collect runs the rules on each object that a run places, and gathers what they report.
func (c *Checker) collect(r *run.Run, place func(run.Judge)) Result {
	entries := make([]entry, len(r.Inputs))
	place(func(context *rules.Context, late bool) { c.judge(&entries[context.Object.Input.Index], context, late) })

	view := r.View
	out := Result{Coverage: coverageOf(view)}
	cluster := map[string]clusterFinding{}
	for i, e := range entries {
		out.Findings = append(out.Findings, e.findings...)
		out.Coverage.Ignored += e.ignored
		for _, f := range e.cluster {
			key := f.report.Object + "\x00" + f.report.Detail + "\x00" + f.rule.ID
			if _, seen := cluster[key]; !seen {
				cluster[key] = f
			}
		}
		if in := &r.Inputs[i]; in.Err != nil || in.Replaced {
			continue
		}
		out.Placements = append(out.Placements, e.placements...)
		out.Coverage.Objects++
		if e.isWorkload {
			out.Coverage.Workloads++
		}
	}
	for _, key := range slices.Sorted(maps.Keys(cluster)) {
		c.addClusterFinding(&out, view, cluster[key])
	}
	return out
}

func coverageOf(view *state.View) Coverage {
	return Coverage{
		Nodes: len(view.Fleet.List), Pools: view.Autoscalers.Described(), Pods: view.Cluster.PodCount(),
		Profiles: view.Profiles.Len(),
	}
}

// judge runs the late rules on an object, or all the others.
func (c *Checker) judge(e *entry, context *rules.Context, late bool) {
	o := context.Object
	pass := &Pass{Object: o.Name, Kind: o.Kind, Meta: o.Meta, context: context}
	if !late {
		*e = entry{isWorkload: o.Workload != nil, placements: placementsOf(context)}
		for i, s := range o.Sets {
			pass.PodSets = append(pass.PodSets, &PodSet{s.Source.Name, s.Pod, &e.placements[i], s})
		}
	}
	for i := range c.rules {
		rule := &c.rules[i]
		if rule.late != late || rule.Severity == Off || o.Input.Err != nil && rule.ID != rules.Malformed {
			continue
		}
		context.Reports, context.ClusterReports = nil, nil
		rule.Check(pass)
		for _, report := range context.Reports {
			c.addFinding(e, context, rule.finding(o.Name, report))
		}
		for _, report := range context.ClusterReports {
			e.cluster = append(e.cluster, clusterFinding{rule, report, o.Input.Document})
		}
	}
}

func placementsOf(context *rules.Context) []Placement {
	placements := make([]Placement, len(context.Outcome.Sets))
	for i, s := range context.Outcome.Sets {
		placements[i] = Placement{
			Object: context.Object.Name, PodSet: s.Name, Verdict: Verdict(s.Verdict),
			Wanted: s.Wanted, Placed: s.Placed, Nodes: s.Nodes, Zones: s.Zones, NotEvaluated: s.NotEvaluated,
			NewNodes:     newNodesOf(&s),
			ClusterQueue: s.ClusterQueue, Flavors: s.Flavors,
		}
	}
	return placements
}

func (r *Rule) finding(object string, report rules.Report) Finding {
	return Finding{
		Rule: r.ID, Severity: r.Severity, Object: object, Path: report.Path, Message: report.Message, Fix: report.Fix,
	}
}

func (c *Checker) addFinding(e *entry, context *rules.Context, f Finding) {
	in := context.Object.Input
	// Pod sets that share a template repeat each other, close together.
	recent := e.findings[max(len(e.findings)-8, 0):]
	isSame := func(old Finding) bool { return old.Rule == f.Rule && old.Path == f.Path && old.Message == f.Message }
	switch {
	case ignored(&f, c.ignores, in.ID.Ignore):
		e.ignored++
	case !slices.ContainsFunc(recent, isSame):
		f.locate(state.OriginOf(in.Document))
		e.findings = append(e.findings, f)
	}
}

func (c *Checker) addClusterFinding(out *Result, view *state.View, found clusterFinding) {
	f := found.rule.finding(found.report.Object, found.report.Report())
	if ignored(&f, c.ignores, found.report.Ignore) {
		out.Coverage.Ignored++
		return
	}
	from := view.Origin(f.Object)
	if from.File == "" && found.first.File != "" {
		from = state.OriginOf(found.first)
		from.Locate = nil // the path is not one of that object
	}
	f.locate(from)
	out.Findings = append(out.Findings, f)
}

// locate gives f the position of its path. A malformed document has no paths,
// and locates its fault under the empty one.
func (f *Finding) locate(from state.Origin) {
	f.File, f.Source, f.Line = from.File, from.Source, from.Line
	if from.Line > 0 {
		f.Column = 1
	}
	if from.Locate != nil && (f.Path != "" || f.Rule == rules.Malformed) {
		if line, column := from.Locate(f.Path); line > 0 {
			f.Line, f.Column = line, column
		}
	}
}
