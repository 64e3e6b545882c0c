package devices

import (
	"maps"
	"sync"
)

// A cache drops an arbitrary entry when it is full.
type cache[V any] struct {
	mu     sync.Mutex
	values map[string]*V
}

func (c *cache[V]) get(name string) *V {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.values[name]
}

func (c *cache[V]) put(name string, value *V, limit int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.values) >= limit {
		for old := range c.values {
			delete(c.values, old)
			break
		}
	}
	put(&c.values, name, value)
}

func (c *cache[V]) keepOnly(value *V) {
	c.mu.Lock()
	defer c.mu.Unlock()
	maps.DeleteFunc(c.values, func(_ string, other *V) bool { return other != value })
}
