package cluster

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"

	"sigs.k8s.io/yaml"

	"github.com/hwfit/hwfit/validate"
	"github.com/hwfit/hwfit/validate/manifest"
)

// A question is the two files that hwfit is given.
type question struct{ cluster, changes []byte }

func questionOf(dump, changes []object) (q question, err error) {
	list := struct {
		APIVersion string   `json:"apiVersion"`
		Kind       string   `json:"kind"`
		Items      []object `json:"items"`
	}{"v1", "List", dump}
	q.cluster, err = json.MarshalIndent(list, "", "  ")
	if err != nil {
		return q, err
	}
	for _, obj := range changes {
		document, err := yaml.Marshal(manifestOf(obj))
		if err != nil {
			return q, err
		}
		q.changes = fmt.Appendf(q.changes, "---\n%s", document)
	}
	return q, nil
}

func (q question) write(dir string) error {
	return errors.Join(
		os.MkdirAll(dir, 0o755),
		os.WriteFile(filepath.Join(dir, "cluster.json"), q.cluster, 0o644),
		os.WriteFile(filepath.Join(dir, "changes.yaml"), q.changes, 0o644),
	)
}

func (q question) askLibrary() (_ validate.Result, err error) {
	defer func() { // a panic that ends the test would leave the control plane running
		if cause := recover(); cause != nil {
			err = fmt.Errorf("hwfit panicked: %v\n%s", cause, debug.Stack())
		}
	}()
	checker, err := validate.New(validate.Options{})
	if err != nil {
		return validate.Result{}, err
	}
	dump, err := manifest.Objects(manifest.ReadCluster(manifest.Stream("cluster.json", bytes.NewReader(q.cluster))))
	if err != nil {
		return validate.Result{}, err
	}
	for _, obj := range dump {
		if err := checker.Set(obj); err != nil {
			return validate.Result{}, err
		}
	}
	return checker.CheckAll(manifest.ReadAll(manifest.Stream("changes.yaml", bytes.NewReader(q.changes)))...), nil
}

// askCommand runs an hwfit binary in a folder, to which it writes the files.
func (q question) askCommand(ctx context.Context, binary, dir string) (result validate.Result, err error) {
	if err := q.write(dir); err != nil {
		return result, err
	}
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, binary, "check", "-o", "json", "--cluster", "cluster.json", "changes.yaml")
	cmd.Dir = dir
	cmd.Stderr = &stderr
	out, runErr := cmd.Output()
	err = json.Unmarshal(out, &result)
	if err != nil || cmd.ProcessState.ExitCode() != min(1, result.Count(validate.Error)) {
		return result, fmt.Errorf("%s: %w: %s", binary, errors.Join(runErr, err), &stderr)
	}
	return result, nil
}

// An answer is what hwfit says of one object.
type answer struct {
	verdict validate.Verdict // empty if the object has no pod set
	errors  []string         // rules
}

func answerOn(result validate.Result, id string) (a answer) {
	for _, p := range result.Placements {
		if p.Object == id {
			a.verdict = p.Verdict
		}
	}
	for _, f := range result.Findings {
		if f.Object == id && f.Severity == validate.Error {
			a.errors = append(a.errors, f.Rule)
		}
	}
	return a
}

func (a answer) passes() bool {
	return a.verdict == validate.Fits || a.verdict == "queued" || a.verdict == "" && len(a.errors) == 0
}

func (a answer) alarms() bool {
	return a.verdict == validate.Busy || a.verdict == validate.Never || len(a.errors) > 0
}
