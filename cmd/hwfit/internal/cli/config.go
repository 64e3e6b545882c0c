package cli

import (
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v5"

	"github.com/hwfit/hwfit/internal/decode"
	"github.com/hwfit/hwfit/profile"
	"github.com/hwfit/hwfit/validate"
	"github.com/hwfit/hwfit/validate/manifest"
	"github.com/hwfit/hwfit/workload"
)

//go:embed config.schema.json
var configSchema string

// Schema returns the JSON Schema of a "profile", or else of the config file.
func Schema(of string) string {
	if of == "profile" {
		return string(profile.Schema())
	}
	return configSchema
}

// configNames are the files that are looked for in the working directory.
var configNames = []string{".hwfit.yaml", ".hwfit.yml"}

// Config holds the settings that a config file or flags can give.
type Config struct {
	Cluster           Paths               `json:"cluster"`
	Profiles          Paths               `json:"profiles"`
	Namespace         string              `json:"namespace"`
	ProfileNamespaces []string            `json:"profileNamespaces"`
	Platform          validate.Platform   `json:"platform"`
	Kinds             []workload.Kind     `json:"kinds"`
	Severities        map[string]severity `json:"severities"`
	Ignore            []validate.Ignore   `json:"ignore"`
}

// Paths are files or folders. A config file may give one without a list.
type Paths []string

// UnmarshalJSON reads a list of strings, or one.
func (p *Paths) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		data = slices.Concat([]byte("["), data, []byte("]"))
	}
	return json.Unmarshal(data, (*[]string)(p))
}

// severity also reads false, which is what YAML makes of an unquoted off.
type severity validate.Severity

func (s *severity) UnmarshalJSON(data []byte) error {
	if string(data) == "false" {
		*s = severity(validate.Off)
		return nil
	}
	return json.Unmarshal(data, (*string)(s))
}

// LoadConfig reads a config file. With no name, it reads the one in the working
// directory, if there is one.
func LoadConfig(name string) (Config, error) {
	if name == "" {
		i := slices.IndexFunc(configNames, func(name string) bool {
			_, err := os.Lstat(name)
			return !errors.Is(err, fs.ErrNotExist)
		})
		if i < 0 {
			return Config{}, nil
		}
		name = configNames[i]
	}
	f, err := os.Open(name)
	if err != nil {
		return Config{}, err
	}
	defer f.Close()

	var config Config
	for i, d := range slices.Collect(manifest.Read(manifest.Stream(name, f))) {
		switch {
		case unreadable(&d) != nil:
			return Config{}, d.Err
		case d.Err != nil:
			return Config{}, fmt.Errorf("%s: %w", locate(&d, ""), d.Err)
		case i > 0 || d.JSON == nil:
			return Config{}, fmt.Errorf("%s: a config file holds one document of settings", locate(&d, ""))
		}
		config, err = decodeConfig(&d)
		if err != nil {
			return Config{}, err
		}
	}
	for _, paths := range []Paths{config.Cluster, config.Profiles} {
		for i, path := range paths {
			if path != "-" && !filepath.IsAbs(path) {
				paths[i] = filepath.Join(filepath.Dir(name), path)
			}
		}
	}
	return config, nil
}

func decodeConfig(d *manifest.Document) (config Config, err error) {
	settings, err := decode.Object(d.JSON)
	if err != nil {
		return config, fmt.Errorf("%s: a config file must be a mapping of settings", locate(d, ""))
	}
	// A setting whose entries are all commented out is as good as left out.
	maps.DeleteFunc(settings, func(_ string, value any) bool { return value == nil })
	err = jsonschema.MustCompileString("urn:hwfit:config", configSchema).Validate(settings)
	if invalid, ok := errors.AsType[*jsonschema.ValidationError](err); ok {
		problems := schemaProblems(d, invalid)
		slices.Sort(problems) // the library goes through fields in any order
		return config, errors.New(strings.Join(problems, "\n"))
	}
	if err == nil {
		err = json.Unmarshal(d.JSON, &config)
	}
	if err == nil {
		_, err = config.newChecker() // it knows the rules and the paths of kinds
	}
	if err != nil {
		return config, fmt.Errorf("%s: %w", locate(d, decode.FirstPath(err)), err)
	}
	return config, nil
}

// schemaProblems returns a line for each innermost cause of an error.
func schemaProblems(d *manifest.Document, err *jsonschema.ValidationError) (problems []string) {
	for _, cause := range err.Causes {
		problems = append(problems, schemaProblems(d, cause)...)
	}
	if problems != nil {
		return problems
	}
	var path string
	for _, step := range strings.Split(err.InstanceLocation, "/")[1:] {
		path += "[" + strings.NewReplacer("~1", "/", "~0", "~").Replace(step) + "]"
	}
	at, message := path, err.Message
	if names, ok := strings.CutPrefix(message, "additionalProperties "); ok {
		unknown := strings.Split(strings.TrimSuffix(names, " not allowed"), ", ")
		slices.Sort(unknown)
		at, message = path+"["+strings.Trim(unknown[0], "'")+"]", "unknown setting "+strings.Join(unknown, ", ")
	}
	if path != "" {
		message = strings.Replace(path[1:], "]", "", 1) + ": " + message
	}
	return []string{locate(d, at) + ": " + message}
}

func (c *Config) newChecker() (*validate.Checker, error) {
	severities := make(map[string]validate.Severity, len(c.Severities))
	for rule, s := range c.Severities {
		severities[rule] = validate.Severity(s)
	}
	return validate.New(validate.Options{
		Namespace: c.Namespace, ProfileNamespaces: c.ProfileNamespaces, Platform: c.Platform,
		Kinds: c.Kinds, Severities: severities, Ignore: c.Ignore,
	})
}
