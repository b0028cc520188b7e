package server

import "sync"

// cache holds statements up to a total weight, and drops those not used lately.
// It has two generations: when the young one is full it becomes the old one,
// and a statement found there moves back. So the usual hit changes nothing, and
// needs only a read lock.
type cache[K comparable] struct {
	limit int // the weight of one generation

	mu         sync.RWMutex
	young, old map[K]*statement
	weight     int // of young
}

// get returns nil if there is no such statement.
func (c *cache[K]) get(key K) *statement {
	c.mu.RLock()
	s, young := c.young[key]
	if !young {
		s = c.old[key]
	}
	c.mu.RUnlock()
	if s != nil && !young {
		c.promote(key, s)
	}
	return s
}

func (c *cache[K]) promote(key K, s *statement) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.young[key] == nil {
		c.add(key, s)
	}
}

func (c *cache[K]) put(key K, s *statement) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.add(key, s)
}

func (c *cache[K]) add(key K, s *statement) {
	if replaced := c.young[key]; replaced != nil {
		c.weight -= replaced.weight()
		delete(c.young, key)
	}
	delete(c.old, key)
	if c.young == nil || c.weight+s.weight() > c.limit {
		c.young, c.old, c.weight = map[K]*statement{}, c.young, 0
	}
	c.young[key] = s
	c.weight += s.weight()
}

func (c *cache[K]) len() int {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return len(c.young) + len(c.old)
}

func (c *cache[K]) clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.young, c.old, c.weight = nil, nil, 0
}
