package storage

// rolesKey stands beside manifestKey.
var rolesKey = []byte{0, 0, 0, 0, 'a'}

// Roles returns what SetRoles last stored, or nil.
func (db *DB) Roles() ([]byte, error) { return db.get(rolesKey) }

// SetRoles stores a description of who may use the database. It syncs even a
// database that does so on a timer, or a crash could bring back an old password.
func (db *DB) SetRoles(encoded []byte) error {
	batch := db.pebble.NewBatch()
	defer batch.Close()
	if err := batch.Set(rolesKey, encoded, nil); err != nil {
		return err
	}
	if err := db.commit(batch); err != nil {
		return err
	}
	return db.sync()
}
