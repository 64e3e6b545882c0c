package manifest

import "sync/atomic"

// A chunk is a buffer that a file is read into. A dump is many times larger than the cluster
// that it describes, so reading into the same few buffers halves the work of the collector.
// One that any piece does not release is left to the collector.
type chunk struct {
	buf   []byte
	users atomic.Int32 // the splitter, and the pieces that point into buf
	spare chan *chunk  // where it goes when the last is done
}

// newChunk returns an empty chunk with one user.
func newChunk(size int, spare chan *chunk) *chunk {
	var c *chunk
	select {
	case c = <-spare:
	default:
	}
	if c == nil || cap(c.buf) < size {
		c = &chunk{buf: make([]byte, 0, size), spare: spare}
	}
	return c.hold()
}

func (c *chunk) hold() *chunk {
	if c != nil {
		c.users.Add(1)
	}
	return c
}

func (c *chunk) release() {
	if c == nil || c.users.Add(-1) > 0 {
		return
	}
	select {
	case c.spare <- c:
	default:
	}
}
