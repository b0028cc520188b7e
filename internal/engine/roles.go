package engine

import "cmp"

// Roles returns what SetRoles last stored in the data folder, or nil.
func (e *Engine) Roles() ([]byte, error) {
	s := e.begin()
	if s.err != nil {
		return nil, s.err
	}
	encoded, err := e.db.Roles()
	return encoded, cmp.Or(e.db.Explain(err), s.End())
}

// SetRoles keeps a description of who may use the database, which the engine does
// not read. A database in memory is never opened again, so it keeps none.
func (e *Engine) SetRoles(encoded []byte) error {
	s := e.begin()
	if s.err != nil || !e.lasting {
		return s.End()
	}
	return cmp.Or(e.db.SetRoles(encoded), s.End())
}
