// Package partita runs the code that `partita gen` writes, on an embedded
// database or on a Cassandra or ScyllaDB cluster.
//
// A generated package holds a [Model]. [Open] deploys it on a [Target] and
// returns a [DB], which the package's New wraps in a typed method for each
// statement:
//
//	db, err := partita.Open(ctx, embedded.Folder{Path: "data"}, shop.Model, nil)
//	...
//	defer db.Close()
//	user, err := shop.New(db).GetUser(ctx, id)
//
// The targets are in packages embedded and cluster; tests use partitatest. A
// query for many rows gives a [List]. A column that may be null is a [Null], and
// what an update does to one is a [Change].
//
// # Traps
//
// Insert and Update both create a row that is missing and change one that is
// there, as in CQL. To insist on either, declare a query with IF NOT EXISTS or
// IF EXISTS, and look for [ErrConditionFailed].
//
// A write that fails with [ErrOutcomeUnknown] may have happened, or may still.
// Repeat it only if doing it twice is harmless: adding to a number, appending to
// a list and inserting under a generated key are not.
//
// Writes to two rows are not atomic together, and a List is not a snapshot: a
// row that changes while it is read may show twice or not at all.
//
// Without a CREATE KEYSPACE, a model's keyspace is its file's name. Rename the
// file, and the program starts on an empty keyspace.
//
// A timestamp keeps milliseconds and comes back in UTC. A collection that is not
// frozen comes back nil once it is empty.
package partita
