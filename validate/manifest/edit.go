package manifest

import (
	"bytes"
	"io"
	"iter"
	"slices"
	"sync"

	"github.com/hwfit/hwfit/internal/spool"
)

// Files holds the text of some inputs, compressed, for a program that reads them
// more than once and writes them out again. It is not safe for concurrent use.
type Files struct {
	pieces []heldPiece
	text   spool.Buffer // of all the pieces, in order
}

// A heldPiece is a piece without its text.
type heldPiece struct {
	*piece
	size  int
	input int
	trail []byte // the comments that end its file
}

// Hold reads the inputs to their end, and parses nothing yet.
func Hold(inputs ...Input) *Files {
	f := new(Files)
	for i, input := range inputs {
		if input.pieces == nil {
			continue
		}
		for p := range input.pieces {
			last := len(f.pieces) - 1
			if isTrail := len(p.text) == 0 && p.lead != nil; isTrail && last >= 0 && f.pieces[last].file == p.file {
				f.pieces[last].trail = p.lead
				continue
			}
			_, _ = f.text.Write(p.text)
			f.pieces = append(f.pieces, heldPiece{piece: p.copyWith(nil), size: len(p.text), input: i})
		}
	}
	return f
}

// copyWith returns a copy of p that has another text, and shares no buffer with the splitter.
func (p *piece) copyWith(text []byte) *piece {
	out := p.withText(text)
	out.lead, out.irregular, out.deep, out.outcome = p.lead, p.irregular, p.deep, p.outcome
	return out
}

// input returns the pieces again, in order.
func (f *Files) input() []Input {
	return []Input{{func(yield func(*piece) bool) {
		r := f.text.Reader()
		for _, held := range f.pieces {
			text := make([]byte, held.size)
			_, _ = io.ReadFull(r, text) // it is what Hold wrote
			if !yield(held.copyWith(text)) {
				return
			}
		}
	}}}
}

// Mentioning returns the documents that may be of some kinds, and the errors of files that
// could not be read. It parses only the text in which one of the kinds' names occurs.
func (f *Files) Mentioning(kinds ...string) iter.Seq[Document] {
	return inParallel(f.input(), func(p *piece) []Document {
		isMentioned := func(kind string) bool {
			return itemType(p.list).Kind == kind || bytes.Contains(p.text, []byte(kind))
		}
		if p.outcome == nil && !slices.ContainsFunc(kinds, isMentioned) {
			return nil
		}
		return p.documents()
	})
}

// An Editable is a document that can be written out again as it was written.
type Editable struct {
	Document
	Input int // the index of its input among those given to [Hold]

	piece       *piece
	entry       func() entry
	lead, trail []byte
}

// Map returns what f makes of each document that [Read] would give, in order. It
// calls f on all processors, and an Editable is valid only during the call.
func Map[T any](files *Files, f func(*Editable) T) iter.Seq[T] {
	return inParallel(files.input(), func(p *piece) (results []T) {
		held, entries := files.pieces[p.number], sync.OnceValue(p.entries)
		var documents []Document
		if p.outcome != nil || p.form.isJSON() {
			documents = p.documents() // which seldom takes a tree
		} else {
			documents = p.documentsOf(entries())
		}
		for i, d := range documents {
			e := &Editable{Document: d, Input: held.input, piece: p, entry: func() entry { return entries()[i] }}
			if i == 0 {
				e.lead = p.lead
			}
			if i == len(documents)-1 {
				e.trail = held.trail
			}
			if d.Skipped != anEmptyList {
				results = append(results, f(e))
			}
		}
		return results
	})
}
