package protocol

import (
	"encoding/binary"
	"io"
)

// keptBuffer is the most that a Writer's buffers keep after a flush.
const keptBuffer = 16 << 20

// Writer gathers frames, and sends them in one write. Its zero value is ready
// for the handshake.
type Writer struct {
	// Framing may be changed while nothing is buffered.
	Framing Framing

	frames  []byte
	body    int // where the body of the open frame starts
	scratch []byte
}

// Begin opens a frame. The caller appends the body to the buffer returned, and
// hands that to End.
func (w *Writer) Begin(h Header) []byte {
	buf := appendHeader(w.frames, h)
	w.body = len(buf)
	return buf
}

// End closes the frame that Begin opened.
func (w *Writer) End(buf []byte) {
	c := w.Framing.Compression
	if c != "" && !w.Framing.Segmented && len(buf)-w.body >= leastCompressed {
		w.scratch = c.compress(w.scratch[:0], buf[w.body:])
		buf = append(buf[:w.body], w.scratch...)
		buf[w.body-headerSize+1] |= byte(flagCompressed)
	}
	binary.BigEndian.PutUint32(buf[w.body-4:], uint32(len(buf)-w.body))
	w.frames = buf
}

// Buffered returns the size of the frames that wait for Flush.
func (w *Writer) Buffered() int { return len(w.frames) }

// Flush writes the frames gathered, if there are any.
func (w *Writer) Flush(dst io.Writer) error {
	out := w.frames
	if len(out) == 0 {
		return nil
	}
	if w.Framing.Segmented {
		w.scratch = w.Framing.Compression.appendSegments(w.scratch[:0], out)
		out = w.scratch
	}
	_, err := dst.Write(out)
	w.frames = w.frames[:0]
	if cap(w.frames) > keptBuffer {
		w.frames, w.scratch = nil, nil
	}
	return err
}
