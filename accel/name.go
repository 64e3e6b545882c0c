package accel

import (
	"cmp"
	"strings"
	"unicode/utf8"
)

// A name is read by its parts: one stem, such as a100 or rtx-6000-ada, and words
// around it. Only whole words count, so A10 is not found in A100. Every word must
// be accounted for, so RTX-3090-Ti is not an RTX 3090.

const (
	maxName       = 128 // bytes; a label value has at most 63
	maxStemTokens = 4
)

// readName reads a name by its parts.
func (c *Catalog) readName(name string) reading {
	if len(name) > maxName {
		return reading{fit: fitNoStem}
	}
	words := tokens(name)
	out := reading{vendor: c.vendorOf(words)}
	from, to, rows := c.findStem(words)
	if rows == nil {
		for _, w := range words {
			if c.vendorWords[w] == "" && !isFiller(w) {
				out.fit = fitNoStem
			}
		}
		return out
	}
	out.vendor = cmp.Or(out.vendor, rows[0].Vendor)

	// Keep the rows that explain the other words best.
	best := contradicted
	for _, r := range rows {
		worst := own
		for i, w := range words {
			if i < from || i >= to {
				worst = max(worst, c.explain(r, w))
			}
		}
		if worst < best {
			best, out.rows = worst, nil
		}
		if worst == best {
			out.rows = append(out.rows, r)
		}
	}
	switch best {
	case contradicted:
		out.fit, out.rows = fitRuledOut, nil
	case unexplained:
		out.fit = fitVariant
	default:
		out.fit = fitParts
	}
	return out
}

// findStem returns the longest run of words that is a stem, and its rows.
func (c *Catalog) findStem(words []string) (from, to int, rows []*row) {
	for n := min(len(words), maxStemTokens); n > 0; n-- {
		for i := 0; i+n <= len(words); i++ {
			if rows := c.byStem[joinStem(words[i:i+n])]; rows != nil {
				return i, i + n, rows
			}
		}
	}
	return 0, 0, nil
}

// joinStem makes rtx-4090 and rtx4090 the same, but not a10-0 and a100.
func joinStem(words []string) string {
	stem := ""
	for _, w := range words {
		if stem != "" && isDigit(stem[len(stem)-1]) && isDigit(w[0]) {
			stem += "-"
		}
		stem += w
	}
	return stem
}

// An explanation says how a word next to a stem bears on a row, the best first.
type explanation int

const (
	own          explanation = iota // the word is true of the row, or says nothing
	implied                         // true, but not how it is named: the H100 NVL is a PCIe card
	unexplained                     // it may name a variant that has no row
	contradicted                    // another size, form factor or vendor
)

func (c *Catalog) explain(r *row, word string) explanation {
	if r.words[word] || isFiller(word) || word == r.Architecture || canonicalArchitecture(word) == r.Architecture {
		return own
	}
	holds := func(ok bool, how explanation) explanation {
		if ok {
			return how
		}
		return contradicted
	}
	if v, ok := c.vendorWords[word]; ok {
		return holds(v == r.Vendor, own)
	}
	switch word {
	case "sxm", "pcie", "oam", "apu", "superchip":
		return holds(word == r.FormFactor, implied)
	case "nvlink":
		return holds(r.FormFactor == "sxm", implied)
	}
	switch digits, unit := cutDigits(word); unit {
	case "g", "gb", "gi", "gib":
		return holds(number(digits) == r.MemoryGiB || r.words[digits+"gb"], own)
	case "":
		if number(digits) == r.MemoryGiB || r.words[digits+"gb"] {
			return own
		}
	}
	if strings.HasPrefix(word, "sxm") {
		return contradicted // a generation of the socket that the row does not list
	}
	return unexplained
}

// isFiller reports whether a word leaves the model as it is.
func isFiller(word string) bool {
	switch word {
	case "gpu", "gpus", "accelerator", "graphics", "tensor", "core", "node", "nodes", "pool",
		"hgx", "dgx", "vf", "vws", "gb", "gib", "true", "on", "yes", "enabled", "present",
		"spot", "ondemand", "preemptible", "dedicated", "worker", "inference", "training":
		return true
	}
	// A count of devices: 8, 8x or x8.
	n := strings.Trim(word, "x")
	return len(n) == 1 && isDigit(n[0])
}

// looksLikeModel reports whether a word is shaped like k80 or 3080.
func looksLikeModel(word string) bool {
	if digits, rest := cutDigits(word); digits != "" {
		return len(digits) == 4 && rest == ""
	}
	return strings.ContainsAny(word, "0123456789")
}

// tokens splits a name into lower-case words, at punctuation and where people run
// two together.
func tokens(name string) []string {
	name = strings.ToLower(name)
	words := make([]string, 0, 8)
	start := 0
	for i := 0; i <= len(name); i++ {
		switch {
		case i == len(name) || !isWordByte(name[i]):
			if i > start {
				words = append(words, name[start:i])
			}
			start = i + 1
		case i > start && endsWord(name[start:i], name[i:]):
			words = append(words, name[start:i])
			start = i
		}
	}
	return words
}

// endsWord reports whether word is complete, though rest follows with no break.
func endsWord(word, rest string) bool {
	switch {
	case word == "nvidia" || word == "tesla" || word == "pcie": // teslat4, pcie40gb
		return true
	case len(word) == 2 && isDigit(word[0]) && word[1] == 'x': // 8xh100
		return true
	case len(rest) == 2 && rest[0] == 'x' && isDigit(rest[1]): // h100x8; but in mi250x2 the x may be the model's
		return !strings.HasPrefix(word, "mi") && strings.ContainsAny(word, "0123456789")
	}
	return isDigit(word[len(word)-1]) && // a100sxm4
		(strings.HasPrefix(rest, "sxm") || strings.HasPrefix(rest, "pcie") || strings.HasPrefix(rest, "nvl"))
}

func isWordByte(c byte) bool { return isDigit(c) || 'a' <= c && c <= 'z' || c >= utf8.RuneSelf }

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// cutDigits splits 80gb into 80 and gb. Without a leading digit, rest is s.
func cutDigits(s string) (digits, rest string) {
	rest = strings.TrimLeft(s, "0123456789")
	return s[:len(s)-len(rest)], rest
}
