package launch

import (
	"path"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// unknown stands in a word for text that is only known when the container runs.
const unknown = "\uFFFD"

// A command is the words that start one program, with the variables that it sees.
type command struct {
	words []string
	env   environment
	// mayNotRun says that it lies in a branch, a loop or a function.
	mayNotRun bool
}

// An environment has the variables that a container or its script sets.
type environment map[string]string

// get takes a variable that is not set for unknown, as the image may have it.
func (e environment) get(name string) string {
	if value, ok := e[name]; ok {
		return value
	}
	return unknown
}

var reference = regexp.MustCompile(`\$\$|\$\([A-Za-z_][-.\w]*\)`)

// expand replaces $(NAME), as the kubelet does. What is left of that form is for a shell to run.
func (e environment) expand(text string) string {
	if !strings.Contains(text, "$") {
		return text
	}
	return reference.ReplaceAllStringFunc(text, func(ref string) string {
		if ref == "$$" {
			return "$"
		}
		return e.get(ref[2 : len(ref)-1])
	})
}

// commandsOf returns what a container runs: one command, or those of its script.
func commandsOf(c *corev1.Container) []command {
	env := environment{}
	for _, v := range c.Env {
		value := unknown
		if v.ValueFrom == nil {
			value = env.expand(v.Value)
		}
		env[v.Name] = value
	}
	words := slices.Concat(c.Command, c.Args)
	for i, word := range words {
		words[i] = env.expand(word)
	}
	if script, ok := scriptOf(words); ok {
		return parseScript(script, env)
	}
	return []command{{words: words, env: env}}
}

var runsString = regexp.MustCompile(`^-[a-z]*c[a-z]*$`)

// scriptOf returns the word that a shell is told to run.
func scriptOf(words []string) (string, bool) {
	isShell := func(word string) bool { return slices.Contains([]string{"sh", "bash", "dash", "zsh"}, path.Base(word)) }
	shell, flag := slices.IndexFunc(words, isShell), slices.IndexFunc(words, runsString.MatchString)
	if shell < 0 || flag < shell {
		return "", false
	}
	for _, word := range words[flag:] {
		if !strings.HasPrefix(word, "-") {
			return word, true
		}
	}
	return "", false
}

// parseScript returns the commands of a script, or none if it is malformed.
func parseScript(script string, env environment) (commands []command) {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return nil
	}
	var calls []*syntax.CallExpr
	var branchEnd uint // of the outermost branch so far
	inBranch := map[*syntax.CallExpr]bool{}
	for node := range syntax.Preorder(file) {
		switch node := node.(type) {
		case *syntax.Assign:
			if node.Name != nil {
				env[node.Name.Value] = unknown
			}
		case *syntax.WordIter:
			env[node.Name.Value] = unknown
		case *syntax.IfClause, *syntax.CaseClause, *syntax.ForClause, *syntax.WhileClause, *syntax.FuncDecl:
			branchEnd = max(branchEnd, node.End().Offset())
		case *syntax.CallExpr:
			calls = append(calls, node)
			inBranch[node] = node.Pos().Offset() < branchEnd
		}
	}
	for _, call := range calls {
		commands = append(commands, command{expandWords(call.Args, env), env, inBranch[call]})
	}
	return commands
}

// expandWords runs nothing, and reads no file.
func expandWords(written []*syntax.Word, env environment) (words []string) {
	config := &expand.Config{Env: expand.FuncEnviron(func(name string) string {
		if name == "IFS" {
			return " \t\n"
		}
		return env.get(name)
	})}
	for _, word := range written {
		fields := []string{unknown}
		if isPlain(word) {
			fields, _ = expand.Fields(config, word) // a plain word has nothing that can fail
		}
		words = append(words, fields...)
	}
	return words
}

// isPlain reports whether a word is made of text and simple variables.
func isPlain(word *syntax.Word) bool {
	for node := range syntax.Preorder(word) {
		switch node := node.(type) {
		case *syntax.Word, *syntax.SglQuoted, *syntax.DblQuoted:
		case *syntax.Lit:
			if strings.HasPrefix(node.Value, "~") || strings.Contains(node.Value, "{") { // a user's home, or a range
				return false
			}
		case *syntax.ParamExp:
			hasDefault := node.Exp != nil && node.Exp.Op == syntax.DefaultUnsetOrNull
			if node.Length || node.Excl || node.Slice != nil || node.Repl != nil || node.Exp != nil && !hasDefault {
				return false
			}
		default:
			return false
		}
	}
	return true
}
