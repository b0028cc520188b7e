package protocol

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/types"
)

type message interface {
	Append(dst []byte, v Version) []byte
	Decode(d *Decoder)
}

// FuzzFrames reads its input as a stream, whole and in dribs, and as a body of
// every kind. No fuzzer finds a checksum, so it is also tried inside a segment.
func FuzzFrames(f *testing.F) {
	params := Params{Values: [][]byte{{2}, nil}, Names: []string{"a", "b"}, PageSize: 1, PagingState: []byte{1}, Keyspace: "k"}
	columns := []schema.ColumnSpec{{Name: "c", Type: types.MapOf(types.Text, types.VectorOf(types.TupleOf(types.Int), 2))}}
	for _, m := range []message{
		&Query{Text: []byte("text"), Params: params}, &Execute{ID: []byte{1}, Params: params}, &Prepare{Keyspace: "k"},
		&Batch{Entries: []BatchEntry{{ID: []byte{1}, Values: params.Values}}}, &Failure{Error: diag.Invalidf("no")},
		&Result{Kind: backend.Rows, Columns: columns}, &Prepared{Params: columns},
	} {
		for i, framing := range framings {
			f.Add(m.Append(nil, V3+Version(i%3)), uint8(i))
			f.Add(encode(framing, m.Append(nil, V5), make([]byte, 300)), uint8(i))
		}
	}
	f.Fuzz(func(t *testing.T, input []byte, choice uint8) {
		framing := framings[int(choice)%len(framings)]
		checkStream(t, framing, input)
		if framing.Segmented {
			checkStream(t, framing, framing.Compression.appendParts(nil, input))
		}
		for _, m := range []message{new(Query), new(Execute), new(Batch), new(Prepare), new(Result), new(Prepared), new(Failure)} {
			checkBody(t, m, input, V3+Version(choice%3))
		}
	})
}

func checkStream(t *testing.T, framing Framing, stream []byte) {
	const limit = 1 << 16
	read := func(src io.Reader) []Frame {
		r := NewReader(src, limit)
		r.Framing = framing
		frames, err := readAll(r)
		if !errors.Is(err, io.EOF) {
			checkRefusal(t, err)
		}
		for _, frame := range frames {
			if checkRefusal(t, frame.Err); len(frame.Body) > limit {
				t.Errorf("a body has %d bytes", len(frame.Body))
			}
		}
		return frames
	}
	same := func(a, b Frame) bool {
		return a.Header == b.Header && bytes.Equal(a.Body, b.Body) && reflect.DeepEqual(a.Err, b.Err)
	}
	if !slices.EqualFunc(read(bytes.NewReader(stream)), read(trickle{bytes.NewReader(stream), rand.New(rand.NewPCG(1, 1))}), same) {
		t.Error("the frames depend on how the bytes arrive")
	}
}

// checkBody holds that a request which decodes comes through another encoding
// unchanged.
func checkBody(t *testing.T, m message, body []byte, v Version) {
	d := Decoder{rest: body, version: v}
	m.Decode(&d)
	if _, isRequest := m.(Request); d.err != nil || !isRequest {
		checkRefusal(t, d.err)
		return
	}
	first := m.Append(nil, v)
	d = Decoder{rest: first, version: v}
	if m.Decode(&d); d.err != nil || len(d.rest) > 0 || !bytes.Equal(m.Append(nil, v), first) {
		t.Errorf("%T: %x came back as %x, %v", m, first, m.Append(nil, v), d.err)
	}
}

func checkRefusal(t *testing.T, err error) {
	if e, ok := errors.AsType[*diag.Error](err); err != nil && (!ok || e.Code != diag.Protocol && e.Code != diag.Invalid) {
		t.Errorf("%v is not a refusal", err)
	}
}
