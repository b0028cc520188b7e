// Package shop is the generated code of the likes shop.
package shop

//go:generate go run github.com/partita-db/partita/cmd/partita gen ../likes.cql --out .
