// Package lru is a cache bounded by the cost of what it holds.
package lru

import (
	"container/list"
	"sync"
)

// Cache drops the least recently used values first. It is safe for concurrent use.
type Cache[K comparable, V any] struct {
	mu    sync.Mutex
	room  int
	items map[K]*list.Element
	order list.List
}

type item[K, V any] struct {
	key   K
	value V
	cost  int
}

// New returns a cache whose values cost at most capacity in all.
func New[K comparable, V any](capacity int) *Cache[K, V] {
	return &Cache[K, V]{room: capacity, items: map[K]*list.Element{}}
}

// Get returns the value of key.
func (c *Cache[K, V]) Get(key K) (value V, ok bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	element, ok := c.items[key]
	if !ok {
		return value, false
	}
	c.order.MoveToFront(element)
	return element.Value.(item[K, V]).value, true
}

// Put stores a value unless key has one.
func (c *Cache[K, V]) Put(key K, value V, cost int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, ok := c.items[key]; ok {
		return
	}
	c.items[key] = c.order.PushFront(item[K, V]{key, value, cost})
	for c.room -= cost; c.room < 0; {
		oldest := c.order.Remove(c.order.Back()).(item[K, V])
		delete(c.items, oldest.key)
		c.room += oldest.cost
	}
}
