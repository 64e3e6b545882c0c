package simulate

import "github.com/hwfit/hwfit/validate/internal/prepare"

// Instance returns the trial of a workload that is made from the object, which is a blueprint.
func (t *Trial) Instance() *Trial {
	o := *t.Object
	o.Sets = make([]*prepare.Set, len(t.Object.Sets))
	for i, s := range t.Object.Sets {
		running := *s
		running.Count = s.Source.Count
		o.Sets[i] = &running
	}
	instance := &Trial{View: t.View, Object: &o, Before: t.Before}
	instance.placeAll()
	return instance
}
