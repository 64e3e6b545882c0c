package placement

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/hwfit/hwfit/internal/cow"
	"github.com/hwfit/hwfit/internal/devices"
	"github.com/hwfit/hwfit/internal/nilness"
)

// ErrUnsupported is the error for an object of a kind that a [Cluster] does not read.
var ErrUnsupported = errors.New("type has no bearing on placement")

// A Cluster is an index of nodes, the pods on them, and the other objects that
// the scheduler reads. It is safe for concurrent use: each question is answered
// from the cluster as it stood when asked, and never holds up a writer. It keeps
// no pointer into the objects given to it.
//
// The zero value is an empty cluster.
type Cluster struct {
	// The state is either frozen, and shared with readers and forks, or live,
	// and changed in place. One reader at a time may borrow the live state.
	frozen atomic.Pointer[state]
	mu     sync.Mutex
	live   *state
	lent   atomic.Pointer[state]
}

// NewCluster returns a cluster of the objects, each given to [Cluster.Set] in turn.
func NewCluster(objects ...runtime.Object) (*Cluster, error) {
	c := new(Cluster)
	for _, obj := range objects {
		if err := c.Set(obj); err != nil {
			return nil, err
		}
	}
	return c, nil
}

// A state is a cluster at one moment. Its containers are copied on write.
type state struct {
	owner *cow.Owner
	nodeIndex
	columns
	podIndex
	objectIndex
	storageIndex
	deviceIndex

	departed    *podIndex  // in a vacated cluster, the pods that left
	evaluations *sync.Pool // of *evaluation, shared with forks
}

func newState() *state {
	s := &state{owner: new(cow.Owner), evaluations: new(sync.Pool)}
	s.nodes, s.compiler = new(nodeTable), new(devices.Compiler)
	return s
}

// fork returns a copy for writing. s must not be written to again.
func (s *state) fork() *state {
	f := *s
	f.owner = new(cow.Owner)
	return &f
}

func (s *state) cluster() *Cluster {
	c := new(Cluster)
	c.frozen.Store(s)
	return c
}

// read returns the present state, which will never change.
func (c *Cluster) read() *state {
	if s := c.frozen.Load(); s != nil {
		return s
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.freeze()
}

// borrow returns the present state, which will not change before giveBack. If no
// write comes in between, the next one need copy nothing.
func (c *Cluster) borrow() *state {
	if s := c.frozen.Load(); s != nil {
		return s
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.live == nil || c.isLent() { // readers that overlap had better share it without a lock
		return c.freeze()
	}
	c.live.refreshDevices()
	c.lent.Store(c.live)
	return c.live
}

func (c *Cluster) giveBack(s *state) {
	if c.lent.Load() == s { // a swap alone would make the readers of a frozen state contend
		c.lent.CompareAndSwap(s, nil)
	}
}

func (c *Cluster) isLent() bool { return c.live != nil && c.lent.Load() == c.live }

func (c *Cluster) freeze() *state {
	if c.frozen.Load() == nil {
		if c.live == nil {
			c.live = newState()
		}
		c.live.refreshDevices()
		c.frozen.Store(c.live)
		c.live = nil
	}
	return c.frozen.Load()
}

// write runs change on the live state. If change fails it must have changed nothing.
func (c *Cluster) write(change func(*state) error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return change(c.thaw())
}

// thaw returns a live state that no reader has.
func (c *Cluster) thaw() *state {
	if c.live == nil || c.isLent() {
		c.live = c.freeze().fork()
		c.frozen.Store(nil)
	}
	return c.live
}

// Fork returns a private copy of the cluster, in constant time.
func (c *Cluster) Fork() *Cluster { return c.read().cluster() }

// Set adds an object, or replaces the one of the same kind and name. Objects
// may come in any order, such as a pod before its node.
//
// It reads Node, Pod, Namespace, Service, ReplicationController, ReplicaSet,
// StatefulSet, PersistentVolume, PersistentVolumeClaim, StorageClass,
// ResourceSlice, DeviceClass, DeviceTaintRule, ResourceClaim and
// ResourceClaimTemplate, typed or unstructured, and lists of them. Any other
// kind gives [ErrUnsupported].
//
// An object gets the API server's defaults, and "default" for an empty namespace.
// One that gives an error leaves the cluster as it was; the other items of its
// list are still read.
func (c *Cluster) Set(obj runtime.Object) error { return c.update(obj, true) }

// Delete removes the object of the same kind and name, if there is one. The
// pods of a deleted node count again if the node comes back.
func (c *Cluster) Delete(obj runtime.Object) error { return c.update(obj, false) }

// update sets obj if it exists and else deletes it, or does so to each item of a list.
func (c *Cluster) update(obj runtime.Object, exists bool) error {
	if nilness.IsNil(obj) {
		return errors.New("object is nil")
	}
	if isList(obj) {
		var errs []error
		err := meta.EachListItem(obj, func(item runtime.Object) error {
			errs = append(errs, c.update(item, exists))
			return nil
		})
		return errors.Join(append(errs, err)...)
	}
	o, ok := obj.(object)
	if !ok {
		return fmt.Errorf("%T: %w", obj, ErrUnsupported)
	}
	read, err := readable(o, exists)
	if err != nil {
		return describe(o, err)
	}
	o = read
	if exists && o.GetName() == "" {
		return describe(o, field.Required(field.NewPath("metadata", "name"), ""))
	}
	return describe(o, c.write(func(s *state) error { return s.setObject(o, exists) }))
}
