package protocol

import (
	"io"

	"github.com/partita-db/partita/internal/cql/diag"
)

const (
	// A read buffer starts small, so that idle connections are cheap, and
	// doubles while reads fill it.
	firstBuffer = 4 << 10
	// usualBuffer is the most that a buffer keeps between frames, and about the
	// most that is decompressed between two calls of Fill.
	usualBuffer = 512 << 10
)

// window is a buffer whose bytes before start have been consumed.
type window struct {
	buf   []byte
	start int
}

func (w *window) unread() []byte { return w.buf[w.start:] }

// compact moves the unread bytes to the front, and gives up the room that a
// large frame took.
func (w *window) compact() {
	if w.start == 0 {
		return
	}
	rest := w.unread()
	if cap(w.buf) > 2*usualBuffer && len(rest) < usualBuffer/2 {
		w.buf = make([]byte, 0, usualBuffer)
	}
	w.buf, w.start = append(w.buf[:0], rest...), 0
}

// Reader cuts a stream into frames. Fill waits for bytes, and Next then gives
// every frame that has arrived whole, so a caller can handle them together.
type Reader struct {
	// Framing may be changed between frames.
	Framing Framing

	src     io.Reader
	limit   int
	raw     window // as it came from src
	decoded window // segments' payloads, or decompressed bodies
	skip    int    // what is still to come of a frame that is too large
	filled  bool   // the last read took all the room
	paused  bool   // Next stopped to bound decoded, and not for want of bytes
}

// NewReader returns a reader that refuses bodies of more than limit bytes.
func NewReader(src io.Reader, limit int) *Reader {
	return &Reader{src: src, limit: limit, raw: window{buf: make([]byte, 0, firstBuffer)}}
}

// Fill waits until Next may have more to give. It voids the bodies of all the
// frames given so far.
func (r *Reader) Fill() error {
	r.decoded.compact()
	if r.paused {
		r.paused = false
		return nil
	}
	r.raw.compact()
	buf := r.raw.buf
	if len(buf) == cap(buf) || r.filled && cap(buf) < usualBuffer {
		buf = append(make([]byte, 0, 2*cap(buf)), buf...)
	}
	n, err := r.src.Read(buf[len(buf):cap(buf)])
	r.raw.buf = buf[:len(buf)+n]
	r.filled = len(r.raw.buf) == cap(buf)
	if n > 0 {
		return nil
	}
	return err
}

// Next sets f to the next frame, or reports false if Fill must come first. The
// body is borrowed until Fill. After an error the stream cannot be followed,
// and f's header is the one under which to say so.
func (r *Reader) Next(f *Frame) (bool, error) {
	if r.Framing.Segmented {
		return r.nextInSegments(f)
	}
	if r.decoded.start > usualBuffer {
		r.paused = true
		return false, nil
	}
	ok, err := r.cut(&r.raw, f)
	if ok && f.Flags&flagCompressed != 0 && f.Err == nil {
		r.decoded.buf, f.Err = r.Framing.Compression.decompress(r.decoded.buf, f.Body, r.limit)
		f.Body, r.decoded.start = r.decoded.unread(), len(r.decoded.buf)
	}
	return ok, err
}

func (r *Reader) nextInSegments(f *Frame) (bool, error) {
	for {
		if ok, err := r.cut(&r.decoded, f); ok || err != nil {
			return ok, err
		}
		if r.decoded.start > usualBuffer {
			r.paused = true
			return false, nil
		}
		out, used, err := r.Framing.Compression.unwrapSegment(r.decoded.buf, r.raw.unread())
		if used == 0 || err != nil {
			f.Header = Header{Version: V5}
			return false, err
		}
		r.decoded.buf = out
		r.raw.start += used
	}
}

// cut takes a frame from the front of w. One that is too large is given at
// once, without its body, which is dropped as it arrives.
func (r *Reader) cut(w *window, f *Frame) (bool, error) {
	if r.skip > 0 {
		n := min(r.skip, len(w.unread()))
		w.start += n
		r.skip -= n
	}
	b := w.unread()
	header, length, ok, err := parseHeader(b)
	f.Header = header
	switch end := headerSize + length; {
	case !ok:
		return false, err
	case length > r.limit:
		f.Body, f.Err, r.skip = nil, tooBig(length, r.limit), end
	case len(b) < end:
		return false, nil
	default:
		f.Body, f.Err = b[headerSize:end:end], nil
		w.start += end
	}
	return true, nil
}

func tooBig(length, limit int) error {
	return diag.Invalidf("Request is too big: length %d exceeds maximum allowed length %d", length, limit).
		Hintf("Split large values or batches over several requests")
}
