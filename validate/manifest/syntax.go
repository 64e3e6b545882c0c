package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	yamlv2 "go.yaml.in/yaml/v2"
)

var (
	yamlError    = regexp.MustCompile(`(?s)^(?:yaml: (?:line (\d+): )?)?(.*)`) // matches any text
	badAlias     = regexp.MustCompile(`^unknown anchor '(.*)' referenced`)
	badGrammar   = regexp.MustCompile(`^did not find expected (key|node content|'-' indicator|',' or|<document start>)`)
	badSeparator = regexp.MustCompile(`^(\s+---|--|-{4,}|[^#]*[^-\s]---)\s*$`)
	jsonStart    = regexp.MustCompile(`^\s*\{\s*"`)
)

var mayHoldSecrets = regexp.MustCompile(`(?i)secret|stringData|\bdata\b|env`)

// syntaxFault finds the line that a YAML error is about, which the parser gives
// only in its text, and not always, and adds the likely cause.
func (p *piece) syntaxFault(text []byte, err error) *fault {
	if jsonStart.Match(text) {
		if _, err := p.parseJSON(); err != nil {
			return err
		}
	}
	line, problem := splitYAMLError(err)
	at := position{max(line, 1), 1}
	switch name := badAlias.FindStringSubmatch(problem); {
	case name != nil:
		at = at.after(text[:max(bytes.Index(text, []byte("*"+name[1])), 0)])
		if mayHoldSecrets.Match(text) { // the name may be a password that starts with a star
			problem = "unknown anchor; if a value starts with *, put it in quotes"
		}
		if p.form != yamlText {
			problem += fmt.Sprintf("; items that share anchors must lie within about %d MiB of each other", maxRun>>20)
		}
	case strings.HasPrefix(problem, "exceeded max depth"):
		return &fault{p.start.plus(at), errTooDeep}
	case strings.HasPrefix(problem, "control characters"):
		i := max(bytes.IndexFunc(text, func(r rune) bool { return unicode.IsControl(r) && !unicode.IsSpace(r) }), 0)
		at = at.after(text[:i])
		if text[i] == 0 {
			problem += "; if the file is UTF-16, save it with a byte-order mark, or as UTF-8"
		}
	case badGrammar.MatchString(problem):
		// This version names the start of the enclosing block. The older one
		// names the line at fault, counting from 0.
		if line, same := splitYAMLError(olderParserError(text)); same == problem {
			at.line = line + 1
		}
	}
	cause := likelyCause(text, at.line)
	if cause == "" {
		cause = likelyCause(text, 1) // what is wrong at the top may show only further down
	}
	return &fault{p.start.plus(at), errors.New("invalid YAML: " + problem + cause)}
}

func olderParserError(text []byte) error {
	for decoder := yamlv2.NewDecoder(bytes.NewReader(text)); ; {
		if err := decoder.Decode(&struct{}{}); err != nil {
			return err
		}
	}
}

func splitYAMLError(err error) (line int, problem string) {
	match := yamlError.FindStringSubmatch(err.Error())
	line, _ = strconv.Atoi(match[1]) // 0 if there is none
	return line, match[2]
}

const (
	templateHint  = "; if this is a template, render it first"
	separatorHint = "; a separator is --- alone on its line, with no indentation"
)

// likelyCause names what people most often do wrong on a line or next to it.
func likelyCause(text []byte, line int) string {
	for l := range bytes.Lines(text) {
		line--
		if line > 1 {
			continue
		}
		switch indent := l[:len(l)-len(bytes.TrimLeft(l, " \t"))]; {
		case line < -1:
			return ""
		case bytes.Contains(l, []byte("{{")):
			return templateHint
		case bytes.ContainsRune(indent, '\t'):
			return "; indent with spaces, not tabs"
		case bytes.ContainsRune(l, '\u00a0'):
			return "; there is a no-break space in place of a space"
		case bytes.HasPrefix(l[len(indent):], []byte("//")):
			return "; a comment starts with #, not //"
		case badSeparator.Match(l):
			return separatorHint
		case bytes.HasPrefix(l, []byte("```")):
			return "; remove the Markdown fence"
		case bytes.HasPrefix(l, []byte("<<<<<<<")), bytes.HasPrefix(l, []byte("=======")):
			return "; resolve the merge conflict"
		}
	}
	return ""
}
