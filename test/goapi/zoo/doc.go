// Package zoo is generated code for the tests of the Go API, and the golden output of
// partita gen.
package zoo

//go:generate go run github.com/partita-db/partita/cmd/partita gen zoo.cql --out .
