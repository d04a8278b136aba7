// Package binary finds and runs terraform or tofu, in an environment that
// cannot redirect the command.
package binary

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"tftriage/internal/base/environ"
	"tftriage/internal/base/usererr"
	"tftriage/internal/model"
)

// The tools that run a stack.
const (
	Terraform  = "terraform"
	Tofu       = "tofu"
	Terragrunt = "terragrunt"
)

// Binary is a terraform or tofu program.
type Binary struct {
	Path string
	env  environ.Env
}

// Find returns the first of the programs that exists. Each is a name on PATH, or a path.
func Find(env environ.Env, programs ...string) (*Binary, error) {
	for _, program := range programs {
		if path, err := env.LookPath(program); err == nil {
			return &Binary{Path: path, env: controlled(env)}, nil
		}
	}
	return nil, usererr.New("install it, or name it with --binary, then collect again",
		"%s was not found", strings.Join(programs, " or "))
}

// controlled drops what would add arguments, choose another workspace or data
// folder, or write a log beside the user's own.
func controlled(env environ.Env) environ.Env {
	return env.Without("TF_CLI_ARGS", "TF_WORKSPACE=", "TF_DATA_DIR=", "TF_LOG", "TF_TEMP_LOG_PATH=", "PWD=").
		With("TF_IN_AUTOMATION=1", "TF_INPUT=0", "CHECKPOINT_DISABLE=1", "GIT_TERMINAL_PROMPT=0")
}

// Tool returns Terraform or Tofu, by the program's name.
func (b *Binary) Tool() string {
	if strings.Contains(strings.ToLower(filepath.Base(b.Path)), Tofu) {
		return Tofu
	}
	return Terraform
}

// With returns the same program with variables added to its environment.
func (b *Binary) With(entries ...string) *Binary {
	return &Binary{Path: b.Path, env: b.env.With(entries...)}
}

// Version returns the version that runs in dir, where a version manager may choose it.
func (b *Binary) Version(ctx context.Context, dir string) (string, error) {
	out, err := b.Run(ctx, dir, "version", "-json")
	if err != nil {
		return "", err
	}
	_, object, _ := strings.Cut(string(out), "{")
	version := model.Value("{" + object).Get("terraform_version").Text()
	if version == "" {
		return "", usererr.New("name the real program with --binary", "%s did not print its version", b.Path)
	}
	return version, nil
}

// Run runs one command in dir and returns its standard output. A command that
// fails gives an *Error.
func (b *Binary) Run(ctx context.Context, dir string, args ...string) ([]byte, error) {
	cmd, err := b.env.Command(ctx, dir, b.Path, args...)
	if err != nil {
		return nil, err
	}
	if runtime.GOOS != "windows" {
		// An interrupt lets it stop its providers, which a kill would leave running.
		cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	}
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	name := b.Tool()
	for _, word := range args {
		if strings.HasPrefix(word, "-") {
			break
		}
		name += " " + word
	}
	if err := cmd.Run(); ctx.Err() != nil {
		return nil, fmt.Errorf("%s: %w", name, context.Cause(ctx))
	} else if err != nil {
		return nil, newError(name, err, stdout.Bytes(), stderr.Bytes())
	}
	return stdout.Bytes(), nil
}
