package cluster

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// A story draws the workloads and changes of one family of scenarios. Its comment
// says why no race decides the outcome.
type story struct {
	name string
	draw func(*drawing)
}

// stories has each one as often as it is to be drawn.
var stories = slices.Concat(
	slices.Repeat([]story{{"update", (*drawing).update}}, 8),
	slices.Repeat([]story{{"newcomer", (*drawing).newcomer}}, 3),
	slices.Repeat([]story{{"several", (*drawing).several}}, 4),
	slices.Repeat([]story{{"eviction", (*drawing).eviction}}, 2),
	slices.Repeat([]story{{"autoscaler", (*drawing).autoscaler}}, 1),
	slices.Repeat([]story{{"new volume", (*drawing).newVolume}}, 2),
	slices.Repeat([]story{{"bound volume", (*drawing).boundVolume}}, 1),
)

// update changes one running workload. No other has a Pending pod that could take
// the room which it frees on the way.
func (d *drawing) update() {
	kind := pick(d, "Deployment", "Deployment", "Deployment", "Deployment", "Deployment", "Deployment",
		"StatefulSet", "StatefulSet", "StatefulSet", "DaemonSet", "DaemonSet", "Job", "Pod")
	if kind != "DaemonSet" && kind != "Job" {
		d.runFirst()
	}
	w := d.run(kind)
	d.runOthers(d.IntN(3))
	switch roll := d.IntN(100); {
	case roll < 15 && scalable(w):
		d.overfill(w)
	case roll < 22 && kind != "Job":
		w = d.runOversize(kind)
	}
	// Which pod a Deployment stops first is a tie, and matters if one is on a closed node.
	rolls := kind == "Deployment" && w.strategy == ""
	d.restrict(d.oneNode() || !rolls)

	next := *w
	d.edit(&next)
	d.change(append(d.unchanged(w), next.object())...)
}

func (d *drawing) edit(w *workload) {
	switch roll := d.IntN(100); {
	case roll < 8: // unchanged
	case roll < 20 && scalable(w):
		w.count = max(0, w.count+pick(d, -2, -1, 1, 1, 2))
	case roll < 25 && !d.podsOnly:
		w.narrowSelector = true
	case roll < 28 && !d.podsOnly && w.kind == "StatefulSet":
		w.parallel = !w.parallel
	case w.kind == "Job" && (d.podsOnly || roll < 70): // applied again
	default:
		d.editTemplate(w)
	}
}

func (d *drawing) editTemplate(w *workload) {
	// A DaemonSet's pods have no choice of node, and Recreate leaves no old pod to fit around.
	anySize := d.oneNode() || w.kind == "DaemonSet" || w.strategy == "Recreate"
	switch roll := d.IntN(100); {
	case w.size == oversize:
		w.size = d.size()
	case roll < 55 && anySize:
		w.size = max(1, w.size+pick(d, -2, -1, -1, 1, 1, 2))
	case roll < 80:
		w.image++
	default:
		w.env++
	}
	if !scalable(w) {
		return
	}
	switch roll := d.IntN(100); {
	case roll < 15:
		// The pods of an ordered StatefulSet do not show how many more are to follow a Pending one.
		w.omitReplicas = !d.podsOnly || d.waiting == nil
	case roll < 25:
		w.count = max(1, w.count-1)
	case roll < 35 && (w.kind == "StatefulSet" || w.strategy == "Recreate"):
		w.count++ // a rolling Deployment would first add old pods, which race with the new
	}
}

// newcomer adds one workload. It frees nothing and nothing else moves, so its pods may have any size.
func (d *drawing) newcomer() {
	d.runFirst()
	d.runOthers(d.IntN(3))
	d.drawWaiting(15)
	d.restrict(true)

	w := d.workload(pick(d, "Deployment", "Deployment", "StatefulSet", "DaemonSet", "Job", "Job", "CronJob", "Pod"))
	w.size = pick(d, 1, 1, 1, 2, 2, 3)
	w.intolerant = d.chance(15)
	w.omitReplicas = d.chance(15)
	d.shareLabels(w)
	d.change(append(d.unchanged(), w.object())...)
}

// shareLabels may give a new workload the labels of another owner's pods.
func (d *drawing) shareLabels(w *workload) {
	if len(d.running) == 0 || !d.chance(30) {
		return
	}
	// A DaemonSet adopts the bare pods that it selects, which then have no other owner.
	other := pick(d, d.running...)
	kinds := []string{w.kind, other.kind}
	if !slices.Contains(kinds, "DaemonSet") || !slices.Contains(kinds, "Pod") {
		w.app = other.app
	}
}

// several changes many workloads, in the order that a verdict must survive: room
// is given up, the Pending pods take it, the others ask for theirs, and Jobs come
// last. None of them needs more room on the way than at the end.
func (d *drawing) several() {
	d.runFirst()
	d.runOthers(d.between(1, 3))
	d.drawWaiting(30)

	var changed []*workload
	var shrinking, growing, jobs []object
	for _, w := range d.running {
		next := *w
		switch roll := d.IntN(100); {
		case !scalable(w) || w == d.waiting:
			continue
		case roll < 50:
			next.count = d.IntN(w.count)
			shrinking = append(shrinking, next.object())
		case roll < 65:
			next.count++
			growing = append(growing, next.object())
		case w.strategy == "Recreate" && d.waiting == nil:
			next.size = d.size()
			next.image++
			growing = append(growing, next.object())
		default:
			continue
		}
		changed = append(changed, w)
	}
	d.restrict(d.oneNode() || len(shrinking) == 0)

	for range d.between(1, 2) {
		w := d.workload(pick(d, "Deployment", "Deployment", "StatefulSet", "Pod"))
		w.count = min(w.count, d.between(1, 2))
		d.shareLabels(w)
		growing = append(growing, w.object())
	}
	if d.chance(35) {
		jobs = append(jobs, d.workload(pick(d, "Job", "CronJob")).object())
	}
	d.contested = len(growing) > 1
	d.change(append(d.unchanged(changed...), shrinking...)...)
	d.change(growing...)
	d.change(jobs...)
}

// eviction adds a workload of high priority. Only one other has a lower, so the victim is certain.
func (d *drawing) eviction() {
	high := highPriority(d.name, "high", corev1.PreemptLowerPriority)
	polite := highPriority(d.name, "polite", corev1.PreemptNever)
	d.setUpWith(high, polite)
	d.runOthers(1)
	d.runOthers(d.IntN(3), func(w *workload) { w.priorityClass = high.Name })

	w := d.workload(pick(d, "Deployment", "Deployment", "StatefulSet", "Pod"))
	w.priorityClass = pick(d, high.Name, high.Name, high.Name, high.Name, high.Name, polite.Name, "absent")
	// The victim is applied first: a bare pod that was evicted before its turn would be made anew.
	d.change(append(d.unchanged(), w.object())...)
}

// autoscaler gives a workload, new or running, a least count. Its template stays.
func (d *drawing) autoscaler() {
	d.runFirst()
	kind := pick(d, "Deployment", "Deployment", "StatefulSet")
	w := d.workload(kind)
	isNew := d.chance(50)
	if !isNew {
		w = d.run(kind)
	}
	d.runOthers(d.IntN(2))
	d.restrict(true)

	next := *w
	next.omitReplicas = d.chance(60)
	autoscaler := w.autoscaler(d.between(1, 5))
	objects := append(d.unchanged(w), next.object())
	if isNew && d.chance(40) {
		d.setUpWith(autoscaler)
	} else {
		objects = append(objects, autoscaler)
	}
	d.change(objects...)
}
