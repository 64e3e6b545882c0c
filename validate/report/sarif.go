package report

import (
	"io"
	"net/url"
	"path/filepath"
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
		ShortDescription sarifText `json:"shortDescription,omitzero"`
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
// become URIs, so give them relative to the root of the repository.
func (c Check) WriteSARIF(w io.Writer) error {
	run := sarifRun{ColumnKind: "unicodeCodePoints", Results: make([]sarifResult, 0, len(c.Result.Findings))}
	driver := &run.Tool.Driver
	*driver = sarifDriver{Name: "hwfit", Version: c.Version, InformationURI: homepage, Rules: []sarifRule{}}

	described := map[string]bool{}
	describe := func(id, reason string, severity validate.Severity) {
		if !described[id] {
			described[id] = true
			rule := sarifRule{ID: id, ShortDescription: sarifText{reason}}
			rule.Default.Level = sarifLevel(severity)
			driver.Rules = append(driver.Rules, rule)
		}
	}
	for _, r := range c.Rules {
		describe(r.ID, r.Reason, r.Severity)
	}
	for _, f := range c.Result.Findings {
		describe(f.Rule, "", f.Severity)
		text := about(f.Object, f.Message)
		if f.Source != "" {
			text += "\nsource: " + f.Source
		}
		if f.Fix != "" {
			text += "\nfix: " + f.Fix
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

func fileURI(file string) string {
	u := url.URL{Path: filepath.ToSlash(filepath.Clean(file))}
	if filepath.IsAbs(file) {
		u.Scheme, u.Path = "file", "/"+strings.TrimPrefix(u.Path, "/")
	}
	return u.String()
}
