package protocol

import (
	"bytes"
	"io"
	"math/rand/v2"
	"net/netip"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/types"
)

var framings = []Framing{{}, {false, LZ4}, {false, Snappy}, {true, ""}, {true, LZ4}}

// trickle gives its bytes in reads of random sizes.
type trickle struct {
	io.Reader
	random *rand.Rand
}

func (t trickle) Read(p []byte) (int, error) {
	return t.Reader.Read(p[:min(len(p), 1+t.random.IntN(1<<t.random.IntN(20)))])
}

func encode(framing Framing, bodies ...[]byte) []byte {
	var stream bytes.Buffer
	w := Writer{Framing: framing}
	for i, body := range bodies {
		w.End(append(w.Begin(Header{Version: V5, Stream: int16(i), Opcode: OpQuery}), body...))
	}
	_ = w.Flush(&stream)
	return stream.Bytes()
}

// readAll copies bodies only just before each Fill, as late as is allowed.
func readAll(r *Reader) (frames []Frame, err error) {
	for kept := 0; err == nil; {
		var f Frame
		var ok bool
		if ok, err = r.Next(&f); ok {
			frames = append(frames, f)
		} else if err == nil {
			for ; kept < len(frames); kept++ {
				frames[kept].Body = bytes.Clone(frames[kept].Body)
			}
			err = r.Fill()
		}
	}
	return frames, err
}

// lender is a Memory that refuses every loan if it has an error.
type lender struct {
	lent, loans int
	err         error
}

func (l *lender) Take(bytes int) error {
	if l.lent > 0 {
		panic("two loans at once")
	}
	if l.err == nil {
		l.lent, l.loans = bytes, l.loans+1
	}
	return l.err
}

func (l *lender) Release() { l.lent = 0 }

func TestLargeFrameWithoutMemoryIsRefusedAndPassedOver(t *testing.T) {
	for _, framing := range framings {
		r := NewReader(bytes.NewReader(encode(framing, make([]byte, 4<<20), []byte("next"))), 16<<20)
		r.Framing, r.Memory = framing, &lender{err: io.ErrShortBuffer}
		frames, _ := readAll(r)
		if len(frames) != 2 || frames[0].Err == nil || string(frames[1].Body) != "next" || cap(r.raw.buf)+cap(r.decoded.buf) > 4*usualBuffer {
			t.Errorf("%v: got %d frames, with buffers of %d and %d", framing, len(frames), cap(r.raw.buf), cap(r.decoded.buf))
		}
	}
}

func TestStreamedFrameReadsLikeAWholeOne(t *testing.T) {
	body := make([]byte, 3*streamChunk+17)
	_, _ = rand.NewChaCha8([32]byte{}).Read(body[:streamChunk])
	for _, framing := range framings {
		var stream bytes.Buffer
		w, header := Writer{Framing: framing}, Header{Version: V5, Opcode: OpResult}
		w.End(append(w.Begin(header), "before"...))
		_ = w.Stream(&stream, append(w.Begin(header), body[:5]...), slices.Collect(slices.Chunk(body[5:], 50_000)))
		w.End(append(w.Begin(header), "after"...))
		_ = w.Flush(&stream)
		r := NewReader(&stream, len(body))
		r.Framing = framing
		frames, err := readAll(r)
		if len(frames) != 3 || string(frames[0].Body) != "before" || !bytes.Equal(frames[1].Body, body) || string(frames[2].Body) != "after" {
			t.Errorf("%v: got %d frames, then %v", framing, len(frames), err)
		}
	}
}

func TestFramesSurviveAnyFramingAndAnyReads(t *testing.T) {
	const limit = 1 << 20
	random := rand.New(rand.NewPCG(1, 1))
	sizes := []int{0, maxPayload - headerSize, maxPayload - headerSize + 1, 2*maxPayload - headerSize, limit * 3 / 4, limit + 1}
	for range 200 {
		sizes = append(sizes, random.IntN(1<<random.IntN(18)))
	}
	random.Shuffle(len(sizes), func(i, j int) { sizes[i], sizes[j] = sizes[j], sizes[i] })
	var bodies [][]byte
	for i, size := range sizes {
		body := make([]byte, size)
		_, _ = rand.NewChaCha8([32]byte{byte(i)}).Read(body[:size*(i%3)/2]) // none, half or all will not compress
		bodies = append(bodies, body)
	}
	for _, framing := range framings {
		r := NewReader(trickle{bytes.NewReader(encode(framing, bodies...)), random}, limit)
		memory := new(lender)
		r.Framing, r.Memory = framing, memory
		frames, err := readAll(r)
		if len(frames) != len(bodies) || memory.lent != 0 || memory.loans == 0 {
			t.Fatalf("%v: got %d frames, then %v, with %+v", framing, len(frames), err, memory)
		}
		for i, f := range frames {
			tooBig := len(bodies[i]) > limit
			if int(f.Stream) != i || tooBig != (f.Err != nil) || !tooBig && !bytes.Equal(f.Body, bodies[i]) {
				t.Errorf("%v: frame %d, of %d bytes, differs: %v", framing, i, len(bodies[i]), f.Err)
			}
		}
	}
}

func TestDamagedSegmentsAreNoticed(t *testing.T) {
	for _, framing := range framings[3:] {
		stream := encode(framing, bytes.Repeat([]byte("abc"), 100))
		for i := range stream {
			damaged := bytes.Clone(stream)
			damaged[i] ^= 0x10
			r := NewReader(bytes.NewReader(damaged), 1000)
			r.Framing = framing
			if frames, err := readAll(r); len(frames) > 0 || !strings.Contains(err.Error(), "CRC mismatch") {
				t.Errorf("%v, byte %d: got %d frames, then %v", framing, i, len(frames), err)
			}
		}
	}
}

func TestDecompressionIsBoundedBetweenFills(t *testing.T) {
	for _, framing := range []Framing{{false, LZ4}, {true, LZ4}} {
		var bodies [][]byte
		for range 200 {
			bodies = append(bodies, make([]byte, 100_000))
		}
		r := NewReader(bytes.NewReader(encode(framing, bodies...)), 1<<20)
		r.Framing = framing
		if frames, _ := readAll(r); len(frames) != len(bodies) || cap(r.decoded.buf) > 3*usualBuffer {
			t.Errorf("%v: %d frames took a buffer of %d bytes", framing, len(frames), cap(r.decoded.buf))
		}
	}
}

func TestParamsRoundTrip(t *testing.T) {
	sent := Query{
		Text:   []byte("text"),
		Values: [][]byte{nil, {}, {1}, types.Unset}, Names: []string{"a", "b", "c", "d"},
		Consistency: backend.Quorum, SerialConsistency: backend.LocalSerial, SkipMetadata: true,
		PageSize: 7, PagingState: []byte{9}, Timestamp: backend.Some(-1), Keyspace: "k", NowSeconds: backend.Some(1 << 31),
	}
	d := Decoder{rest: sent.Append(nil, V5), version: V5}
	var got Query
	if got.Decode(&d); d.err != nil || !reflect.DeepEqual(got, sent) || !types.IsUnset(got.Values[3]) || types.IsUnset(got.Values[1]) {
		t.Errorf("got %+v, %v", got, d.err)
	}
}

func TestTypesRoundTrip(t *testing.T) {
	pair := &types.Type{
		Kind: types.KindUser, Keyspace: "k", Name: "pair",
		Fields: []string{"a", "é, b"}, Elems: []*types.Type{types.Date, types.ListOf(types.Text).Freeze()},
	}
	all := []*types.Type{pair, types.MapOf(types.Text, pair.Freeze()), types.SetOf(types.Time), types.TupleOf(types.Int, types.Duration)}
	for _, n := range natives[1:] {
		all = append(all, n.typ)
	}
	for _, elem := range all {
		for _, sent := range []*types.Type{elem, types.VectorOf(elem.Freeze(), 3)} {
			for v := V3; v <= V5; v++ {
				d := Decoder{rest: appendType(nil, sent, v)}
				if got := d.typ(0); d.err != nil || got.String() != sent.String() {
					t.Errorf("v%d: %s came back as %s, %v", v, sent, got, d.err)
				}
			}
		}
	}
}

func TestErrorBodies(t *testing.T) {
	const replies = "\x00\x04" + "\x00\x00\x00\x00" + "\x00\x00\x00\x01"
	for _, c := range []struct {
		code    diag.Code
		version Version
		want    string // after the code's first two bytes
	}{
		{diag.Invalid, V4, "\x22\x00\x00\x01m"},
		{diag.Unavailable, V4, "\x10\x00\x00\x01m\x00\x04\x00\x00\x00\x01\x00\x00\x00\x00"},
		{diag.WriteTimeout, V4, "\x11\x00\x00\x01m" + replies + "\x00\x06SIMPLE"},
		{diag.ReadFailure, V3, "\x12\x00\x00\x01m" + replies + "\x00"},
		{diag.ReadFailure, V4, "\x13\x00\x00\x01m" + replies + "\x00\x00\x00\x01\x00"},
		{diag.ReadFailure, V5, "\x13\x00\x00\x01m" + replies + "\x00\x00\x00\x01\x04\x7f\x00\x00\x01\x00\x01\x00"},
		{diag.WriteFailure, V4, "\x15\x00\x00\x01m" + replies + "\x00\x00\x00\x01\x00\x06SIMPLE"},
		{diag.FunctionFailure, V3, "\x22\x00\x00\x01m"},
		{diag.FunctionFailure, V4, "\x14\x00\x00\x01m\x00\x01k\x00\x01n\x00\x01\x00\x03int"},
		{diag.AlreadyExists, V4, "\x24\x00\x00\x01m\x00\x01k\x00\x01n"},
		{diag.Unprepared, V4, "\x25\x00\x00\x01m\x00\x02id"},
	} {
		f := Failure{
			Error:       &diag.Error{Code: c.code, Message: "m", Keyspace: "k", Name: "n", ArgTypes: []string{"int"}},
			Consistency: backend.Quorum, ID: []byte("id"), Node: netip.MustParseAddr("127.0.0.1"),
		}
		if got := string(f.Append(nil, c.version)[2:]); got != c.want {
			t.Errorf("%s in v%d: got %q, want %q", c.code, c.version, got, c.want)
		}
	}
}

func TestAnyMessageBecomesAValidString(t *testing.T) {
	sent := Failure{Error: diag.Invalidf("%s", "\xff!"+strings.Repeat("é", 50_000))}
	d := Decoder{rest: sent.Append(nil, V4)}
	var got Failure
	if got.Decode(&d); d.err != nil || !utf8.ValidString(got.Message) || len(got.Message) < 65_000 {
		t.Errorf("got %d bytes, %v", len(got.Message), d.err)
	}
}
