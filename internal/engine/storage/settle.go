package storage

// A session that has written waits for a sync. So does one that may have read a
// commit which is not yet durable, but other readers need not: a writer counts
// itself into DB.unsynced for each group before its commit is visible, and out
// again once that is durable.

// owe counts the session in for the groups that it is about to commit.
func (s *Session) owe() {
	if !s.db.settles {
		return
	}
	for g := range s.touched.all() {
		if !s.owed.has(g) {
			s.owed.add(g)
			s.db.unsynced[g].Add(1)
		}
	}
}

// saw notes a read of a group, from a snapshot that has been taken.
func (s *Session) saw(g group) { s.mustSettle = s.mustSettle || s.db.unsynced[g].Load() > 0 }

// Settle waits until all that the session has written or seen is durable, unless
// the database syncs on a timer or is in memory. It fails once the database has stopped.
func (s *Session) Settle() error {
	if !s.mustSettle || !s.db.settles {
		return s.db.health.stopped()
	}
	if err := s.db.Settle(); err != nil {
		return err
	}
	for g := range s.owed.all() {
		s.db.unsynced[g].Add(-1)
	}
	s.owed, s.mustSettle = groupSet{}, false
	return nil
}
