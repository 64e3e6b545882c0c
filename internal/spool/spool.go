// Package spool holds text in memory until it is needed again, compressed.
// Manifests repeat themselves, so they take a small part of their size.
package spool

import (
	"bytes"
	"compress/flate"
	"io"
)

// A Buffer is written in full, and then read any number of times. The zero value is empty.
type Buffer struct {
	compressed bytes.Buffer
	w          *flate.Writer
}

// Write never fails. It must not be called after [Buffer.Reader].
func (b *Buffer) Write(text []byte) (int, error) { return b.writer().Write(text) }

// Reader returns all that was written.
func (b *Buffer) Reader() io.Reader {
	_ = b.writer().Close() // it writes to memory, and may be closed again
	return flate.NewReader(bytes.NewReader(b.compressed.Bytes()))
}

func (b *Buffer) writer() *flate.Writer {
	if b.w == nil {
		b.w, _ = flate.NewWriter(&b.compressed, flate.BestSpeed) // the level is valid
	}
	return b.w
}
