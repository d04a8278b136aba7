// Package backend finds where a stack's state lives, and reads it and its lock
// without writing. Terraform's own commands cannot be trusted with that: on a
// wrong key or workspace, several backends answer a read by creating a state.
package backend

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"tftriage/internal/base/environ"
	"tftriage/internal/base/textio"
	"tftriage/internal/base/usererr"
	"tftriage/internal/model"
	"tftriage/internal/terraform/source"
)

// DefaultWorkspace is the workspace of a stack that selects none.
const DefaultWorkspace = "default"

// The types whose state or lock is read directly.
const (
	AzureRM  = "azurerm"
	Local    = "local"
	Postgres = "pg"
)

// Config is a stack's backend.
type Config struct {
	Type string
	// Settings holds the arguments that are set, by dotted path. Some are credentials.
	Settings map[string]string
	// Record is the file that init wrote, or "" where the folder has none.
	Record model.Value
}

// DataDir returns the folder that init fills for the stack in dir.
func DataDir(dir string, env environ.Env) string {
	return source.Within(dir, cmp.Or(env.Get("TF_DATA_DIR"), ".terraform"))
}

// Selected returns the workspace that a command in dir would use, and where that choice comes from. Both are empty if the
// folder was never initialised.
func Selected(dir string, env environ.Env) (workspace, origin string) {
	if name := env.Get("TF_WORKSPACE"); name != "" {
		return name, "TF_WORKSPACE"
	}
	data, _ := os.ReadFile(filepath.Join(DataDir(dir, env), "environment")) // the default workspace has no file
	if name := strings.TrimSpace(textio.Decode(data)); name != "" {
		return name, "the workspace selected in the folder"
	}
	if _, err := os.Stat(DataDir(dir, env)); err == nil {
		return DefaultWorkspace, "the workspace selected in the folder"
	}
	return "", ""
}

// Detect returns the backend of the stack in dir: as init recorded it, or else
// as the configuration declares it. Each override is a file or KEY=value.
func Detect(dir string, env environ.Env, overrides []string) (Config, error) {
	c, err := recorded(filepath.Join(DataDir(dir, env), "terraform.tfstate"))
	if err != nil {
		return c, err
	}
	if declared := declared(dir); c.Type != declared.Type && (c.Type == "" || declared.Type != Local) {
		c = declared
	}
	for _, override := range overrides {
		settings, err := readOverride(override)
		if err != nil {
			return c, err
		}
		maps.Copy(c.Settings, settings)
	}
	return c, nil
}

func recorded(path string) (Config, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return Config{}, nil
	}
	var text string
	if err == nil {
		text, err = textio.JSON(data)
	}
	if err != nil {
		return Config{}, usererr.New("move that file away, and give the backend's settings with --backend-config", "reading the backend's settings in %s: %w", path, err)
	}
	record := model.Value(text)
	c := NewConfig(record.At("backend.type").Text(), record.At("backend.config"))
	c.Record = record
	return c, nil
}

// NewConfig returns a backend whose arguments are given as a JSON object.
func NewConfig(backendType string, arguments model.Value) Config {
	c := Config{Type: backendType, Settings: map[string]string{}}
	for key, leaf := range arguments.Leaves {
		if leaf.Text() != "" {
			c.Settings[strings.Replace(key, "workspaces.0.", "workspaces.", 1)] = leaf.Text()
		}
	}
	return c
}

func declared(dir string) Config {
	c := Config{Type: Local, Settings: map[string]string{}}
	for _, block := range source.Backends(dir) {
		c = Config{Type: block.Type, Settings: source.Literals(block.Body)}
		if len(block.Labels) > 0 {
			c.Type = block.Labels[0]
		}
		for _, nested := range source.Blocks(block.Body, hcl.BlockHeaderSchema{Type: "workspaces"}) {
			for key, value := range source.Literals(nested.Body) {
				c.Settings["workspaces."+key] = value
			}
		}
	}
	return c
}

func readOverride(override string) (map[string]string, error) {
	if key, value, ok := strings.Cut(override, "="); ok {
		return map[string]string{key: value}, nil
	}
	body, err := source.Parse(override)
	if err != nil {
		return nil, usererr.New("give a file of settings, or KEY=value", "--backend-config: %w", err)
	}
	return source.Literals(body), nil
}

// Model returns where the state lives, without any credential.
func (c Config) Model() model.Backend {
	return model.NewBackend(c.Type, func(name string) string { return c.Settings[name] })
}

// Complete fills the location that a partial azurerm configuration leaves out.
func (c *Config) Complete(from model.Backend) {
	if c.Type != AzureRM {
		return
	}
	for key, value := range map[string]string{"storage_account_name": from.Account, "container_name": from.Container, "key": from.Key} {
		if c.Settings[key] == "" && value != "" {
			c.Settings[key] = value
		}
	}
}
