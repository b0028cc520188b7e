// Package club is the generated code of the model that the benchmark of entities uses.
package club

//go:generate go run github.com/partita-db/partita/cmd/partita gen club.cql --out .
