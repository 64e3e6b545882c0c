// Package live knows the workloads that a cluster runs now: their controllers and
// autoscalers, what their pods show of them, and the pods that still wait.
package live

import (
	"math"
	"sync"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/hwfit/hwfit/internal/kinds"
)

// A Key names an object of a built-in kind, or the target of an autoscaler.
type Key struct{ Kind, Namespace, Name string }

// An Index is safe for concurrent use.
type Index struct {
	mu          sync.RWMutex
	objects     map[Key]bool // all but nodes and pods
	controllers map[Key]*Controller
	autoscalers map[Key]*Autoscaler
	byTarget    map[Key]map[Key]*Autoscaler

	pods    map[podName]podEntry
	owners  map[Key]*owner
	runs    map[Key]map[string]int // by CronJob, the pods of each Job
	pending map[podName]*Pending
	daemons map[Key]*Daemon // from their templates

	lowestPriority int32 // of any pod so far

	queue      []*Pending // pending in order; nil when stale
	allDaemons []*Daemon  // likewise, with those that only pods show
}

// NewIndex returns an empty index.
func NewIndex() *Index {
	return &Index{
		objects: map[Key]bool{}, controllers: map[Key]*Controller{},
		autoscalers: map[Key]*Autoscaler{}, byTarget: map[Key]map[Key]*Autoscaler{},
		pods: map[podName]podEntry{}, owners: map[Key]*owner{}, runs: map[Key]map[string]int{},
		pending: map[podName]*Pending{}, daemons: map[Key]*Daemon{},
		lowestPriority: math.MaxInt32,
	}
}

// Set adds or replaces an object that is neither a node nor a pod.
func (x *Index) Set(key Key, role kinds.Role, obj runtime.Object) error {
	var controller *Controller
	var autoscaler *Autoscaler
	if role == kinds.Controller || role == kinds.Autoscaler {
		content, err := Content(obj)
		if err == nil && role == kinds.Controller {
			controller, err = readLiveController(kinds.Of(obj), content)
		} else if err == nil {
			autoscaler, err = readAutoscaler(key, content)
		}
		if err != nil {
			return err
		}
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	x.remove(key)
	x.objects[key] = true
	switch {
	case controller != nil:
		x.controllers[key] = controller
		x.setDaemon(key, obj)
	case autoscaler != nil:
		x.autoscalers[key] = autoscaler
		if x.byTarget[autoscaler.Target] == nil {
			x.byTarget[autoscaler.Target] = map[Key]*Autoscaler{}
		}
		x.byTarget[autoscaler.Target][key] = autoscaler
	}
	return nil
}

// Delete forgets what [Index.Set] added.
func (x *Index) Delete(key Key) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.remove(key)
}

func (x *Index) remove(key Key) {
	if a := x.autoscalers[key]; a != nil {
		delete(x.byTarget[a.Target], key)
		if len(x.byTarget[a.Target]) == 0 {
			delete(x.byTarget, a.Target)
		}
	}
	if x.daemons[key] != nil {
		x.allDaemons = nil
	}
	delete(x.objects, key)
	delete(x.controllers, key)
	delete(x.autoscalers, key)
	delete(x.daemons, key)
}

// Has reports whether the cluster has an object, or pods that show it.
func (x *Index) Has(key Key) bool {
	x.mu.RLock()
	defer x.mu.RUnlock()
	if key.Kind == "Pod" {
		_, ok := x.pods[podName{key.Namespace, key.Name}]
		return ok
	}
	return x.objects[key] || x.owners[key] != nil
}

// Controller returns a workload as it runs, or nil.
func (x *Index) Controller(key Key) *Controller {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return x.controllers[key]
}

// Autoscaler returns that of a workload, or nil. A ScaledObject wins over the
// HorizontalPodAutoscaler that KEDA makes of it.
func (x *Index) Autoscaler(target Key) (found *Autoscaler) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	for _, a := range x.byTarget[target] {
		if found == nil || a.String() > found.String() {
			found = a
		}
	}
	return found
}

// AutoscalerNamed returns one by its own name, or nil.
func (x *Index) AutoscalerNamed(key Key) *Autoscaler {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return x.autoscalers[key]
}
