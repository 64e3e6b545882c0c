package report

import (
	"io"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hwfit/hwfit/validate"
)

const homepage = "https://github.com/hwfit/hwfit"

// The part of SARIF 2.1.0 that we write.
type (
	sarifLog struct {
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver sarifDriver `json:"driver"`
		} `json:"tool"`
		Invocations []sarifInvocation `json:"invocations"`
		ColumnKind  string            `json:"columnKind"`
		Results     []sarifResult     `json:"results"`
	}
	sarifDriver struct {
		Name           string      `json:"name"`
		Version        string      `json:"version,omitempty"`
		InformationURI string      `json:"informationUri"`
		Rules          []sarifRule `json:"rules"`
	}
	sarifRule struct {
		ID               string    `json:"id"`
		ShortDescription sarifText `json:"shortDescription"`
		FullDescription  sarifText `json:"fullDescription"`
		Help             sarifText `json:"help"`
		HelpURI          string    `json:"helpUri,omitempty"`
		Default          struct {
			Level string `json:"level"`
		} `json:"defaultConfiguration"`
	}
	sarifInvocation struct {
		Successful    bool          `json:"executionSuccessful"`
		Notifications []sarifResult `json:"toolExecutionNotifications"`
	}
	// A sarifResult without a rule also serves as a notification.
	sarifResult struct {
		RuleID    string          `json:"ruleId,omitempty"`
		Level     string          `json:"level"`
		Message   sarifText       `json:"message"`
		Locations []sarifLocation `json:"locations,omitempty"`
	}
	sarifText struct {
		Text string `json:"text"`
	}
	sarifLocation struct {
		Physical struct {
			Artifact struct {
				URI string `json:"uri"`
			} `json:"artifactLocation"`
			Region struct {
				StartLine   int `json:"startLine"`
				StartColumn int `json:"startColumn,omitempty"`
			} `json:"region,omitzero"`
		} `json:"physicalLocation,omitzero"`
		Logical []sarifName `json:"logicalLocations,omitempty"`
	}
	sarifName struct {
		Name string `json:"fullyQualifiedName"`
	}
)

// WriteSARIF writes a SARIF 2.1.0 log, as code scanning services take it. What
// was covered and skipped is in the notifications of its invocation. File names
// become URIs, so give them relative to the root of the repository. A finding in
// the file "-" is put on the template that it was rendered from, or else on "stdin".
func (c Check) WriteSARIF(w io.Writer) error {
	run := sarifRun{ColumnKind: "unicodeCodePoints", Results: make([]sarifResult, 0, len(c.Result.Findings))}
	driver := &run.Tool.Driver
	*driver = sarifDriver{Name: "hwfit", Version: c.Version, InformationURI: homepage, Rules: []sarifRule{}}

	described := map[string]bool{}
	describe := func(id, reason string, severity validate.Severity) {
		if !described[id] {
			described[id] = true
			driver.Rules = append(driver.Rules, sarifRuleOf(id, reason, severity))
		}
	}
	for _, r := range c.Rules {
		describe(r.ID, r.Reason, r.Severity)
	}
	for _, f := range c.Result.Findings {
		describe(f.Rule, "The rule "+f.Rule+" of hwfit.", f.Severity)
		text := about(f.Object, f.Message)
		if f.Source != "" {
			text += "\nsource: " + f.Source
		}
		if f.Fix != "" {
			text += "\nfix: " + f.Fix
		}
		if f.File == standardInput && f.Source != "" { // the lines are those of what was rendered
			f.File, f.Line, f.Column = f.Source, 1, 0
		}
		run.Results = append(run.Results, sarifResult{
			RuleID:    f.Rule,
			Level:     sarifLevel(f.Severity),
			Message:   sarifMessage(text),
			Locations: sarifLocations(f.File, f.Line, f.Column, strings.TrimSpace(f.Object+" "+f.Path)),
		})
	}

	notes := []sarifResult{{Level: "note", Message: sarifMessage(c.coverage())}}
	for _, skip := range c.Skipped {
		notes = append(notes, sarifResult{
			Level:     "note",
			Message:   sarifMessage("Skipped: " + skip.Reason),
			Locations: sarifLocations(skip.File, skip.Line, 0, ""),
		})
	}
	run.Invocations = []sarifInvocation{{Successful: true, Notifications: notes}}

	return writeJSON(w, sarifLog{
		Schema:  "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json",
		Version: "2.1.0",
		Runs:    []sarifRun{run},
	})
}

// sarifRuleOf fills in the three texts that GitHub requires.
func sarifRuleOf(id, reason string, severity validate.Severity) sarifRule {
	help := reason + " Each finding says what to change. To accept one, give its object the annotation " +
		validate.IgnoreAnnotation + ": " + id + "."
	rule := sarifRule{ID: id, ShortDescription: sarifText{reason}, FullDescription: sarifText{reason}}
	rule.Help = sarifText{help}
	rule.Default.Level = sarifLevel(severity)
	if slices.ContainsFunc(validate.Rules(), func(r validate.Rule) bool { return r.ID == id }) {
		rule.HelpURI = homepage + "/blob/main/docs/rules.md#" + id
	}
	return rule
}

func sarifLevel(s validate.Severity) string {
	if s == validate.Error || s == validate.Warning {
		return string(s)
	}
	return "none"
}

// sarifMessage keeps text as text: in SARIF, [words](target) is a link.
func sarifMessage(text string) sarifText {
	return sarifText{strings.ReplaceAll(EscapeLines(text), "](", `\](`)}
}

func sarifLocations(file string, line, column int, name string) []sarifLocation {
	if file == "" && name == "" {
		return nil
	}
	var l sarifLocation
	if file != "" {
		l.Physical.Artifact.URI = fileURI(file)
		if line > 0 {
			l.Physical.Region.StartLine, l.Physical.Region.StartColumn = line, max(column, 0)
		}
	}
	if name != "" {
		l.Logical = []sarifName{{name}}
	}
	return []sarifLocation{l}
}

// standardInput is how the command names it. GitHub wants a file for every result, and "-" is none.
const standardInput = "-"

func fileURI(file string) string {
	if file == standardInput {
		return "stdin"
	}
	u := url.URL{Path: filepath.ToSlash(filepath.Clean(file))}
	if filepath.IsAbs(file) {
		u.Scheme, u.Path = "file", "/"+strings.TrimPrefix(u.Path, "/")
	}
	return u.String()
}
