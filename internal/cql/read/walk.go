package read

import (
	"bytes"
	"errors"
	"slices"

	"github.com/partita-db/partita/internal/cql/rowkey"
)

// scan reads every partition in a range, in one forward pass.
func (r *Reader) scan(keys rowkey.Range) error {
	r.cursor.Bound(keys)
	for r.at = r.cursor.SeekGE(keys.Lo); r.at != nil; r.skipTo(rowkey.WholePartition.Hi) {
		if err := r.moveTo(r.at); err != nil {
			return err
		}
		err := r.enter(r.stmt.readsStatics && r.at[len(r.partition)] == rowkey.StaticMark)
		if err == nil {
			err = r.forward()
		}
		if err := r.leave(err); err != nil {
			return err
		}
	}
	return nil
}

// suffix returns the suffix under the cursor, or nil once that has left the
// partition.
func (r *Reader) suffix() []byte {
	if !bytes.HasPrefix(r.at, r.partition) {
		return nil
	}
	return r.at[len(r.partition):]
}

// skipTo moves the cursor forward to a suffix, unless it is there or beyond. A
// step is far cheaper than a seek, and often enough.
func (r *Reader) skipTo(target []byte) {
	for stepped := false; ; stepped = true {
		if suffix := r.suffix(); suffix == nil || bytes.Compare(suffix, target) >= 0 {
			return
		}
		if stepped {
			r.at = r.cursor.SeekGE(r.key(target...))
			return
		}
		r.at = r.cursor.Next()
	}
}

// unread returns the part of a slice that earlier pages have not covered.
func (r *Reader) unread(slice rowkey.Range) rowkey.Range {
	switch {
	case r.after == nil:
		return slice
	case r.stmt.plan.Reversed:
		return slice.Intersect(rowkey.Range{Hi: r.after})
	}
	return slice.Intersect(rowkey.Range{Lo: r.out.resume.next, Hi: rowkey.AllRows.Hi})
}

// forward reads the partition's slices, from where the cursor is.
func (r *Reader) forward() error {
	for _, slice := range r.target.Slices {
		if slice = r.unread(slice); r.after != nil && slice.Empty() {
			continue
		}
		r.skipTo(slice.Lo)
		for {
			suffix := r.suffix()
			if suffix == nil {
				return nil
			}
			if bytes.Compare(suffix, slice.Hi) >= 0 {
				break
			}
			if err := r.visit(suffix); err != nil {
				return err
			}
			r.at = r.cursor.Next()
		}
	}
	return nil
}

// backward reads the partition's slices from the last row to the first.
func (r *Reader) backward() error {
	for _, slice := range slices.Backward(r.target.Slices) {
		if slice = r.unread(slice); slice.Empty() {
			continue
		}
		keys := r.keys(slice)
		r.cursor.Bound(keys)
		for key := r.cursor.SeekLT(keys.Hi); key != nil; key = r.cursor.Prev() {
			if err := r.visit(key[len(r.partition):]); err != nil {
				return err
			}
		}
	}
	return nil
}

// keys returns the whole keys of a slice, good until the next call of it or key.
func (r *Reader) keys(slice rowkey.Range) rowkey.Range {
	r.hi = append(append(r.hi[:0], r.partition...), slice.Hi...)
	return rowkey.Range{Lo: r.key(slice.Lo...), Hi: r.hi}
}

// exact looks up each row that the statement names.
func (r *Reader) exact() error {
	rows := r.target.Slices
	for i := range rows {
		row := rows[i]
		if r.stmt.plan.Reversed {
			row = rows[len(rows)-1-i]
		}
		if err := r.find(row.Lo); err != nil {
			return err
		}
	}
	return nil
}

// find reads one row of the partition, if it exists and is still unread.
func (r *Reader) find(suffix []byte) error {
	if r.after != nil && !r.unread(rowkey.AllRows).Contains(suffix) || !r.cursor.Find(r.key(suffix...)) {
		return nil
	}
	return r.visit(suffix)
}

func (r *Reader) enterByKey() error {
	return r.enter(r.stmt.readsStatics && r.cursor.Find(r.key(rowkey.StaticMark)))
}

// named reads one partition, wherever the cursor is.
func (r *Reader) named() error {
	if err := r.enterByKey(); err != nil {
		return r.leave(err)
	}
	switch plan := r.stmt.plan; {
	case plan.Where.Exact():
		return r.leave(r.exact())
	case plan.Reversed:
		return r.leave(r.backward())
	}
	span := r.unread(rowkey.Range{Lo: r.target.Slices[0].Lo, Hi: r.target.Slices[len(r.target.Slices)-1].Hi})
	if span.Empty() {
		return nil
	}
	keys := r.keys(span)
	if r.index != nil && !r.index[0].OnPartition() {
		if candidates := r.cursor.Candidates(r.index, keys); candidates != nil {
			for key := range candidates {
				if err := r.candidate(key); err != nil {
					return r.leave(err)
				}
			}
			return nil
		}
	}
	r.cursor.Bound(keys)
	r.at = r.cursor.SeekGE(keys.Lo)
	return r.leave(r.forward())
}

// candidate reads a row of the partition that an index has suggested.
func (r *Reader) candidate(key []byte) error {
	suffix := key[len(r.partition):]
	i, found := slices.BinarySearchFunc(r.target.Slices, suffix, func(slice rowkey.Range, suffix []byte) int {
		return bytes.Compare(slice.Lo, suffix)
	})
	if found || i > 0 && r.target.Slices[i-1].Contains(suffix) {
		return r.find(suffix)
	}
	return nil
}

// byIndex reads a range of partitions through an index, if there is one worth
// using.
func (r *Reader) byIndex(keys rowkey.Range) (used bool, err error) {
	if r.index == nil {
		return false, nil
	}
	if resume := r.out.resume; resume.partition != nil && !r.index[0].OnPartition() {
		keys = keys.Intersect(rowkey.Range{Lo: slices.Concat(resume.partition, resume.next), Hi: keys.Hi})
	}
	candidates := r.cursor.Candidates(r.index, keys)
	if candidates == nil {
		return false, nil
	}
	for key := range candidates {
		if len(r.partition) == 0 || !bytes.HasPrefix(key, r.partition) {
			if err = r.moveTo(key); err != nil {
				break
			}
			if r.index[0].OnPartition() {
				err = r.named()
			} else {
				err = r.enterByKey()
			}
		}
		if err == nil && !r.index[0].OnPartition() {
			err = r.candidate(key)
		}
		if err != nil && !errors.Is(err, errPartitionDone) {
			return true, err
		}
	}
	if errors.Is(err, errPartitionDone) {
		err = nil
	}
	return true, err
}
