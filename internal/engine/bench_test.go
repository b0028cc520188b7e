package engine

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"testing"

	"github.com/partita-db/partita/internal/backend"
)

const (
	benchPartitions = 20_000
	benchRows       = 20 // in each partition
	benchInFlight   = 64
)

// drive runs b.N requests, in slices as the server passes them, each with random
// values for the first keys markers.
func drive(b *testing.B, f fixture, text string, keys int, rest ...[]byte) {
	stmt, r := f.prepare(text), rand.New(rand.NewPCG(1, 1))
	requests := make([]backend.Request, benchInFlight)
	for i := range requests {
		requests[i] = request(stmt, append([][]byte{make([]byte, 4), make([]byte, 4)}[:keys], rest...)...)
	}
	b.ReportAllocs()
	b.ResetTimer()
	for done := 0; done < b.N; done += len(requests) {
		for _, req := range requests {
			for k, v := range req.Values[:keys] {
				binary.BigEndian.PutUint32(v, r.Uint32N([]uint32{benchPartitions, benchRows}[k]))
			}
		}
		if f.Run(b.Context(), requests[:min(len(requests), b.N-done)]); requests[0].Err != nil {
			b.Fatal(requests[0].Err)
		}
	}
}

func BenchmarkEngine(b *testing.B) {
	const insert = "INSERT INTO t (p, c, n, v) VALUES (?, ?, 7, ?)"
	f := open(b, Options{Dir: b.TempDir(), Sync: SyncPeriodic}, "CREATE TABLE t (p int, c int, n bigint, v blob, PRIMARY KEY (p, c))")
	payload, stmt := bytes.Repeat([]byte("x"), 84), f.prepare(insert)
	f.runAll(benchPartitions*benchRows, func(i int) backend.Request {
		return request(stmt, binary.BigEndian.AppendUint32(nil, uint32(i/benchRows)), binary.BigEndian.AppendUint32(nil, uint32(i%benchRows)), payload)
	})
	if err := f.Flush(); err != nil {
		b.Fatal(err)
	}
	b.Run("point", func(b *testing.B) { drive(b, f, "SELECT * FROM t WHERE p = ? AND c = ?", 2) })
	b.Run("slice", func(b *testing.B) { drive(b, f, "SELECT * FROM t WHERE p = ?", 1) })
	b.Run("scan400k", func(b *testing.B) { drive(b, f, "SELECT * FROM t", 0) })
	b.Run("write", func(b *testing.B) { drive(b, f, insert, 2, payload) })
	b.Run("conditional", func(b *testing.B) { drive(b, f, "UPDATE t SET n = 7 WHERE p = ? AND c = ? IF n = 7", 2) })
}
