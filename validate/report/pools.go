package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/hwfit/hwfit/accel"
	"github.com/hwfit/hwfit/internal/quantity"
	"github.com/hwfit/hwfit/internal/text"
)

// A pool is the nodes that are alike to a pod that wants accelerators.
type pool struct {
	poolKey
	nodes   []string
	stocks  []stock // summed
	largest []int64 // for each stock, the most that is free on one node
}

type poolKey struct{ name, model, candidates, unit, taints, resources string }

// WriteText writes a line for each pool and accelerator resource. A pool is the
// nodes that agree in model, sharing, taints, resource names and the platform's
// pool label. BLOCK is the most that is free on one node, and so the most that one
// pod can get. STRANDED is there only if some devices are.
func (f *Fleet) WriteText(w io.Writer, s Style) error {
	b := new(strings.Builder)
	t := newTable("POOL", "MODEL", "UNIT", "NODES", "RESOURCE", "USAGE", "USED", "FREE", "STRANDED", "BLOCK", "TAINTS")
	for _, p := range f.pools() {
		name := cmp.Or(p.name, text.AtMost(p.nodes, len(p.nodes), 1))
		about, taints := []cell{word(name), word(p.model), word(p.unit), number(len(p.nodes))}, word(p.taints)
		if len(p.stocks) == 0 {
			t = append(t, append(about, word(""), cell{}, cell{}, cell{}, cell{}, cell{}, taints))
		}
		for i, st := range p.stocks {
			amounts := []cell{number(st.Used), number(st.Free), number(st.Stranded), number(p.largest[i])}
			t = append(t, slices.Concat(about, []cell{word(string(st.Name)), bar(st)}, amounts, []cell{taints}))
			about, taints = make([]cell, len(about)), cell{}
		}
	}
	for _, st := range deviceStocks(f.attachedDevices()) {
		about := []cell{word("(attached)"), word(""), word(""), {}, word(string(st.Name)), bar(st)}
		t = append(t, append(about, number(st.Used), number(st.Free), number(st.Stranded), number(st.Free), word("")))
	}
	hasStranded := slices.ContainsFunc(f.nodes, func(n fleetNode) bool { return n.StrandedBy != "" })
	if !hasStranded {
		t.drop("STRANDED")
	}
	if len(f.nodes) > 0 {
		t.write(b, s)
		b.WriteByte('\n')
	}
	f.writeNotes(b, s)

	equipped := 0
	for i := range f.nodes {
		if f.nodes[i].Status != accel.None {
			equipped++
		}
	}
	fmt.Fprintf(b, "%s, %d with accelerators; ", text.Count(len(f.nodes), "node"), equipped)
	switch {
	case f.pods > 0:
		b.WriteString(text.Count(f.pods, "running pod") + ".\n")
	case slices.ContainsFunc(f.nodes, func(n fleetNode) bool { return len(n.Devices) > 0 }):
		b.WriteString("no running pods.\n")
	case hasStranded:
		b.WriteString("no running pods, so none is shown as used.\n")
	default:
		b.WriteString("no running pods, so all are shown as free.\n")
	}
	b.WriteString(f.claimsText())
	return flush(w, b)
}

// pools returns the pools by model, and those without accelerators last.
func (f *Fleet) pools() []*pool {
	var pools []*pool
	byKey := map[poolKey]*pool{}
	for i := range f.nodes {
		n := &f.nodes[i]
		key := poolKey{name: n.Pool, model: modelText(&n.Device), unit: unitText(&n.Device), taints: taintsText(n)}
		key.candidates = strings.Join(n.Candidates, " ")
		for _, st := range n.Resources {
			key.resources += string(st.Name) + " "
		}
		p := byKey[key]
		if p == nil {
			p = &pool{poolKey: key, stocks: make([]stock, len(n.Resources)), largest: make([]int64, len(n.Resources))}
			byKey[key] = p
			pools = append(pools, p)
		}
		p.nodes = append(p.nodes, n.Name)
		for j, st := range n.Resources {
			sum := &p.stocks[j]
			sum.Name, sum.Used, sum.Free = st.Name, quantity.Add(sum.Used, st.Used), quantity.Add(sum.Free, st.Free)
			sum.Stranded = quantity.Add(sum.Stranded, st.Stranded)
			p.largest[j] = max(p.largest[j], st.Free)
		}
	}
	slices.SortStableFunc(pools, func(a, b *pool) int {
		if a.model == "" || b.model == "" {
			return len(b.model) - len(a.model)
		}
		return strings.Compare(a.model, b.model)
	})
	return pools
}

func modelText(d *accel.Device) string {
	what := d.Model
	switch d.Status {
	case accel.None:
		return ""
	case accel.Conflicting:
		what = "(conflicting labels)"
	case accel.Ambiguous, accel.Unknown:
		what = "(" + cmp.Or(d.Product, "no model label") + ")"
	}
	return strings.TrimSpace(string(d.Vendor) + " " + what)
}

// unitText says what a pod gets for each unit that it requests.
func unitText(d *accel.Device) string {
	var parts []string
	if d.Sharing != accel.Whole && d.Sharing != "" {
		parts = append(parts, string(d.Sharing))
	}
	switch {
	case len(d.Slices) == 1:
		parts = append(parts, d.Slices[0])
	case len(d.Slices) == 0 && d.MemoryMiB > 0:
		parts = append(parts, fmt.Sprintf("%dGi", (d.MemoryMiB+512)/1024))
	}
	if d.Replicas > 1 {
		parts = append(parts, fmt.Sprintf("x%d", d.Replicas))
	}
	return strings.Join(parts, " ")
}

func taintsText(n *fleetNode) string {
	taints := n.Taints
	if cordon := corev1.TaintNodeUnschedulable + ":NoSchedule"; n.Unschedulable && !slices.Contains(taints, cordon) {
		taints = append(slices.Clip(taints), cordon)
		slices.Sort(taints)
	}
	return strings.Join(taints, ",")
}

// bar draws the share that is used or stranded. It is empty or full only when the pool is.
func bar(st stock) cell {
	const size = 10
	if st.Free == 0 {
		return cell{text: strings.Repeat("█", size), color: red}
	}
	filled := 0
	if taken := float64(st.Used) + float64(st.Stranded); taken > 0 {
		filled = min(max(int(size*taken/(taken+float64(st.Free))+0.5), 1), size-1)
	}
	return cell{text: strings.Repeat("█", filled) + strings.Repeat("░", size-filled), color: green}
}

// writeNotes says once, for all the nodes concerned, what is wrong with them and
// then what their labels leave open. Only the first few lines are shown.
func (f *Fleet) writeNotes(b *strings.Builder, s Style) {
	var notes grouping
	for i := range f.nodes {
		n := &f.nodes[i]
		if n.StrandedBy != "" {
			notes.add("unused devices are stranded, as "+n.StrandedBy, n.Name)
		}
		for _, note := range n.Notes {
			notes.add(note, n.Name)
		}
		if n.Product != "" && n.Sharing == accel.Whole && len(n.Resources) == 0 {
			notes.add("the labels name an accelerator, but none is allocatable", n.Name)
		}
	}
	for i := range f.nodes {
		switch n := &f.nodes[i]; {
		case n.Status == accel.Ambiguous:
			notes.add("the labels fit "+strings.Join(n.Candidates, ", "), n.Name)
		case n.Status == accel.Unknown && n.Product != "":
			notes.add(n.Product+" names no model in the catalog", n.Name)
		}
	}
	notes.write(b, s, "note:", false)
}
