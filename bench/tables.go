package main

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/internal/server/client"
	"github.com/partita-db/partita/internal/server/protocol"
)

func execAll(conn *client.Conn, statements ...string) error {
	for _, statement := range statements {
		if _, err := conn.Exec(statement); err != nil {
			return fmt.Errorf("%s: %w", statement, err)
		}
	}
	return nil
}

// fill runs a write n times, a window of them at once.
func fill(conn *client.Conn, text string, n int, values func(i int) [][]byte) error {
	const window = 256
	statement, err := conn.Prepare(text)
	var reply client.Reply
	for from := 0; from < n && err == nil; from += window {
		count := min(window, n-from)
		for i := range count {
			conn.Send(int16(i), &protocol.Execute{
				ID: statement.ID, ResultID: statement.ResultID, Consistency: backend.One, Values: values(from + i),
			})
		}
		for ; count > 0 && err == nil; count-- {
			err = conn.Receive(&reply)
		}
	}
	return err
}

// create runs DDL and then, unless n is zero, fills a table.
func create(conn *client.Conn, ddl []string, insert string, n int, values func(i int) [][]byte) error {
	if err := execAll(conn, ddl...); err != nil || n == 0 {
		return err
	}
	return fill(conn, insert, n, values)
}

// eachFeatureKey stands for the dataset's number of feature keys.
const eachFeatureKey = -1

// creates returns a setup that calls create.
func creates(ddl []string, insert string, n int, values func(i int) [][]byte) func(*client.Conn, *dataset) error {
	return func(conn *client.Conn, d *dataset) error {
		if n == eachFeatureKey {
			return create(conn, ddl, insert, d.featureKeys(), values)
		}
		return create(conn, ddl, insert, n, values)
	}
}

// totals returns an audit that a query's one number equals the work done.
func totals(query string) func(*client.Conn, int) error {
	return func(conn *client.Conn, work int) error {
		_, err := counts(query, work)(conn)
		return err
	}
}

func ints(numbers ...int) [][]byte {
	values := make([][]byte, len(numbers))
	for i, n := range numbers {
		values[i] = types.Int32(int32(n))
	}
	return values
}

func expectCells(got [][]byte, want ...[]byte) error {
	if !slices.EqualFunc(got, want, bytes.Equal) {
		return fmt.Errorf("got %.200x, and not %.200x", got, want)
	}
	return nil
}

// gives returns a check that a reply has just these cells.
func gives(want ...[]byte) func([][]byte) error {
	return func(cells [][]byte) error { return expectCells(cells, want...) }
}
