package protocol

import (
	"encoding/binary"
	"io"
)

const (
	// keptBuffer is the most that a Writer's buffers keep after a flush.
	keptBuffer = 1 << 20
	// streamChunk is how much of a frame Stream sends at a time.
	streamChunk = 2 * maxPayload
)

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
	if w.Framing.CompressesBodies() && len(buf)-w.body >= leastCompressed {
		w.scratch = w.Framing.Compression.compress(w.scratch[:0], buf[w.body:])
		buf = append(buf[:w.body], w.scratch...)
		buf[w.body-headerSize+1] |= byte(flagCompressed)
	}
	binary.BigEndian.PutUint32(buf[w.body-4:], uint32(len(buf)-w.body))
	w.frames = buf
}

// Stream stands for End and Flush when the body goes on in rest, and is too large
// to copy whole. Only segments are then compressed.
func (w *Writer) Stream(dst io.Writer, buf []byte, rest [][]byte) error {
	length := len(buf) - w.body
	for _, piece := range rest {
		length += len(piece)
	}
	binary.BigEndian.PutUint32(buf[w.body-4:], uint32(length))
	start := w.body - headerSize
	w.frames = buf[:start]
	if err := w.Flush(dst); err != nil {
		return err
	}
	chunk := buf[:copy(buf, buf[start:])]
	for i, piece := range rest {
		chunk = append(chunk, piece...)
		n := len(chunk)
		if i < len(rest)-1 {
			n -= n % streamChunk
		}
		if n == 0 {
			continue
		}
		out := chunk[:n]
		if w.Framing.Segmented {
			w.scratch = w.Framing.Compression.appendParts(w.scratch[:0], out)
			out = w.scratch
		}
		if _, err := dst.Write(out); err != nil {
			return err
		}
		chunk = chunk[:copy(chunk, chunk[n:])]
	}
	w.keep(chunk)
	return nil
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
	w.keep(w.frames)
	return err
}

// keep takes a buffer that has been sent for the next frames, unless it is large.
func (w *Writer) keep(buf []byte) {
	if w.frames = buf[:0]; cap(buf) > keptBuffer {
		w.frames, w.scratch = nil, nil
	}
}
