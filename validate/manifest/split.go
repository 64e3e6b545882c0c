package manifest

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	longList = 256 << 10 // bytes past which a list is cut into its items

	// A file is read in chunks that grow between these sizes, or beyond for a longer piece.
	minChunk = 4 << 10
	maxChunk = 256 << 10

	maxSpare = 16 // chunks
)

// A splitter cuts a file into pieces that can be parsed on their own. It looks
// only for boundaries, and leaves all else to the parsers.
type splitter struct {
	file     string
	inFolder bool
	yield    func(*piece) bool
	stopped  bool

	*buffers
	r       io.Reader
	err     error    // what ended the reading
	at      position // of buf[0]
	lead    []byte   // of the next piece
	listCut int      // longList, but for tests
	reuses  bool     // nothing but pieces points into the chunk

	kubernetes bool  // the file has used the words of a manifest
	list       *list // the long list that is being cut
}

// buffers serve one file after another, so that small files share a chunk.
type buffers struct {
	raw       *bufio.Reader
	buf       []byte // read and not yet cut
	chunk     *chunk // that holds buf
	chunkSize int
	spare     chan *chunk
}

func newBuffers() *buffers {
	return &buffers{raw: bufio.NewReaderSize(nil, 32<<10), spare: make(chan *chunk, maxSpare)}
}

// splitter takes the buffers over from the last one, which may have stopped early.
func (b *buffers) splitter(file string, r io.Reader, inFolder bool, yield func(*piece) bool) *splitter {
	b.raw.Reset(r)
	b.buf = b.buf[len(b.buf):]
	return &splitter{
		file: file, inFolder: inFolder, yield: yield, at: position{1, 1}, listCut: longList,
		buffers: b, r: transform.NewReader(b.raw, unicode.BOMOverride(transform.Nop)),
	}
}

// run yields the pieces of the file, and reports whether yield wants more.
func (s *splitter) run() bool {
	if !s.has(s.space(0)) && errors.Is(s.err, io.EOF) {
		s.emit(&piece{file: s.file, form: emptyFile})
	}
	for !s.stopped && s.has(0) {
		if !s.cutJSON() {
			s.cutYAML()
		}
	}
	if bytes.Contains(s.lead, []byte("#")) {
		s.emit(s.cut(0, yamlText)) // no document, only the comments at the end
	}
	if s.err != nil && !errors.Is(s.err, io.EOF) {
		s.emit(unreadable(s.file, s.err))
	}
	return !s.stopped
}

// has reports whether there is a buf[i], reading as far as it takes.
func (s *splitter) has(i int) bool { return i < len(s.buf) || s.readTo(i) }

func (s *splitter) readTo(i int) bool {
	for i >= len(s.buf) && s.err == nil && !s.stopped {
		if len(s.buf) == cap(s.buf) {
			s.nextChunk()
		}
		var n int
		n, s.err = s.r.Read(s.buf[len(s.buf):cap(s.buf)])
		s.buf = s.buf[:len(s.buf)+n]
	}
	return i < len(s.buf)
}

// nextChunk moves what is not yet cut to a chunk with more room.
func (s *splitter) nextChunk() {
	s.chunkSize = min(max(4*s.chunkSize, minChunk), maxChunk)
	next := newChunk(max(s.chunkSize, 2*len(s.buf)), s.spare)
	s.buf = append(next.buf, s.buf...)
	if s.reuses {
		s.chunk.release()
	}
	s.chunk = next
}

// peek returns the next n bytes as a piece.
func (s *splitter) peek(n int, form form) *piece {
	text := s.buf[:n:n]
	s.kubernetes = s.kubernetes || bytes.Contains(text, []byte("apiVersion")) ||
		bytes.Contains(text, []byte("kind")) && bytes.Contains(text, []byte("metadata"))
	return &piece{
		file: s.file, start: s.at, text: text, chunk: s.chunk.hold(), form: form,
		foreign: s.inFolder && !s.kubernetes,
	}
}

// skip moves past the next n bytes.
func (s *splitter) skip(n int) {
	if s.list != nil && s.list.text != nil {
		s.remember(s.buf[:n])
	}
	s.at = s.at.after(s.buf[:n])
	s.buf = s.buf[n:]
}

// cut returns the next n bytes as a piece, and moves past them.
func (s *splitter) cut(n int, form form) *piece {
	p := s.peek(n, form)
	p.lead, s.lead = s.lead, nil
	s.skip(n)
	return p
}

// passOver moves past n bytes that are in no document, and keeps them for the next piece unless they are too many.
func (s *splitter) passOver(n int) {
	if len(s.lead)+n <= maxSize {
		s.lead = append(s.lead, s.buf[:n]...)
	}
	s.skip(n)
}

func (s *splitter) emit(p *piece) {
	if l := s.list; l != nil {
		p.list = l.TypeMeta
		if l.untyped || l.text != nil {
			l.held = append(l.held, p)
			return
		}
	}
	s.stopped = s.stopped || !s.yield(p)
}

// abandon gives up on the file where there is no telling where the next
// document starts.
func (s *splitter) abandon(err error) {
	p := s.peek(len(s.buf), yamlText)
	s.list = nil
	s.emit(decided(p.malformed(&fault{s.at, fmt.Errorf("%w; the rest of the file was not read", err)})))
	s.buf = nil
	s.err = cmp.Or(s.err, io.EOF)
}
