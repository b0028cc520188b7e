package schema

import "sync"

// Watchers is a list of those who want to hear of changes of schema. The zero
// value is ready, and its methods may be called concurrently.
type Watchers struct {
	mu       sync.Mutex
	watchers map[*func(Change)]struct{}
}

// Watch has notify called with each change until stop returns. Notify must not
// block, nor call back into w.
func (w *Watchers) Watch(notify func(Change)) (stop func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.watchers == nil {
		w.watchers = map[*func(Change)]struct{}{}
	}
	w.watchers[&notify] = struct{}{}
	return func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		delete(w.watchers, &notify)
	}
}

// Notify tells every watcher of the changes, in order.
func (w *Watchers) Notify(changes ...Change) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for notify := range w.watchers {
		for _, change := range changes {
			(*notify)(change)
		}
	}
}
