package protocol

import (
	"io"

	"github.com/partita-db/partita/internal/cql/diag"
)

const (
	// A read buffer starts small, so that idle connections are cheap, and
	// doubles while reads fill it.
	firstBuffer = 4 << 10
	// usualBuffer is as far as it doubles, and about the most that is
	// decompressed between two calls of Fill. A frame past it is a large one.
	usualBuffer = 256 << 10
	// earnest is how much of a large frame must have come before room is made for
	// it, so that a header alone costs nothing.
	earnest = usualBuffer / 2
)

// window is a buffer whose bytes before start have been consumed.
type window struct {
	buf   []byte
	start int
}

func (w *window) unread() []byte { return w.buf[w.start:] }

// compact moves the unread bytes to the front.
func (w *window) compact() {
	if w.start > 0 {
		w.buf, w.start = append(w.buf[:0], w.unread()...), 0
	}
}

// resize moves the unread bytes to a new buffer with at least the given room.
func (w *window) resize(room int) {
	w.buf, w.start = append(make([]byte, 0, room), w.unread()...), 0
}

// Memory lends a Reader the room for one large frame at a time.
type Memory interface {
	// Take may wait. If it fails, the frame is refused with its error.
	Take(bytes int) error
	// Release hands back what Take gave.
	Release()
}

// Reader cuts a stream into frames. Fill waits for bytes, and Next then gives
// every frame that has arrived whole, so a caller can handle them together.
type Reader struct {
	// Framing and Limit may be changed between frames.
	Framing Framing
	// Limit is the largest body, before or after decompression.
	Limit int
	// Memory, if set, is asked before each large frame, and no room is kept after
	// one.
	Memory Memory

	src     io.Reader
	raw     window // as it came from src
	decoded window // segments' payloads, or decompressed bodies
	skip    int    // what is still to come of a frame that was refused
	filled  bool   // the last read took all the room
	paused  bool   // Next stopped to bound memory, and not for want of bytes

	awaitsLarge, gaveLarge bool // a large frame has its room
}

// NewReader returns a reader that refuses bodies of more than limit bytes.
func NewReader(src io.Reader, limit int) *Reader {
	return &Reader{src: src, Limit: limit, raw: window{buf: make([]byte, 0, firstBuffer)}}
}

// Fill waits until Next may have more to give. It voids the bodies of all the
// frames given so far.
func (r *Reader) Fill() error {
	if r.gaveLarge {
		r.leaveLarge()
	}
	r.decoded.compact()
	if r.paused {
		r.paused = false
		return nil
	}
	r.raw.compact()
	if room := cap(r.raw.buf); len(r.raw.buf) == room || r.filled && room < usualBuffer {
		r.raw.resize(2 * room)
	}
	buf := r.raw.buf
	n, err := r.src.Read(buf[len(buf):cap(buf)])
	r.raw.buf = buf[:len(buf)+n]
	r.filled = len(r.raw.buf) == cap(buf)
	if n > 0 {
		return nil
	}
	return err
}

// leaveLarge gives up the room that a large frame took. Without a Memory it
// keeps enough for the pages of a scan.
func (r *Reader) leaveLarge() {
	r.gaveLarge = false
	kept := 8 * usualBuffer
	if r.Memory != nil {
		kept = usualBuffer
		defer r.Memory.Release()
	}
	for _, w := range []*window{&r.raw, &r.decoded} {
		if cap(w.buf) > kept {
			w.resize(firstBuffer)
		}
	}
}

// Next sets f to the next frame, or reports false if Fill must come first. The
// body is borrowed until Fill. After an error the stream cannot be followed,
// and f's header is the one under which to say so.
func (r *Reader) Next(f *Frame) (bool, error) {
	if r.paused = r.gaveLarge || r.decoded.start > usualBuffer; r.paused {
		return false, nil
	}
	if !r.Framing.Segmented {
		ok, err := r.cut(&r.raw, f)
		if ok && f.Flags&flagCompressed != 0 && f.Err == nil {
			r.decoded.buf, f.Err = r.Framing.Compression.decompress(r.decoded.buf, f.Body)
			f.Body, r.decoded.start = r.decoded.unread(), len(r.decoded.buf)
		}
		return ok, err
	}
	for {
		if ok, err := r.cut(&r.decoded, f); ok || err != nil {
			return ok, err
		}
		if r.paused = r.decoded.start > usualBuffer; r.paused { // a refused frame is being dropped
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

// cut takes a frame from the front of w. One that is refused is given at once,
// without its body, which is dropped as it arrives.
func (r *Reader) cut(w *window, f *Frame) (bool, error) {
	if r.skip > 0 {
		n := min(r.skip, len(w.unread()))
		w.start += n
		r.skip -= n
	}
	header, length, ok, err := parseHeader(w.unread())
	if f.Header, f.Body, f.Err = header, nil, nil; !ok {
		return false, err
	}
	end := headerSize + length
	if length > r.Limit {
		f.Err = tooBig(length, r.Limit)
	} else if (end > usualBuffer || f.Flags&flagCompressed != 0) && !r.awaitsLarge {
		f.Err = r.makeRoom(w, f.Flags, end)
	}
	b := w.unread()
	switch {
	case f.Err != nil:
		r.skip = end
	case len(b) < end:
		return false, nil
	default:
		f.Body = b[headerSize:end:end]
		w.start += end
		r.awaitsLarge, r.gaveLarge = false, r.awaitsLarge
	}
	return true, nil
}

// makeRoom readies w for the frame at its front, which is large or may be so once
// it is decompressed.
func (r *Reader) makeRoom(w *window, flags Flags, end int) error {
	b := w.unread()
	if len(b) < min(end, earnest) {
		return nil
	}
	var expanded int
	if flags&flagCompressed != 0 && !r.Framing.Segmented {
		expanded = r.Framing.Compression.declaredSize(b[headerSize:min(end, len(b))])
	}
	switch {
	case expanded > r.Limit:
		return tooBig(expanded, r.Limit)
	case max(end, expanded) <= usualBuffer:
		return nil
	case r.Memory != nil:
		if err := r.Memory.Take(end + expanded); err != nil {
			return err
		}
	}
	r.awaitsLarge = true
	// The frame's last segment may hold what follows it too.
	if room := end + maxPayload; len(b) < end && cap(w.buf) < room {
		w.resize(room)
	}
	return nil
}

func tooBig(length, limit int) error {
	return diag.Invalidf("Request is too big: length %d exceeds maximum allowed length %d", length, limit).
		Hintf("Split large values or batches over several requests")
}
