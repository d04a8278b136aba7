// Package binary finds and runs terraform or tofu, in an environment that
// cannot redirect the command.
package binary

import (
	"bytes"
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"tftriage/internal/base/environ"
	"tftriage/internal/base/janitor"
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
			// The setup-terraform and setup-opentofu actions rename the program to NAME-bin,
			// and put a wrapper in its place that copies all output into the job's outputs.
			if unwrapped, err := env.LookPath(strings.TrimSuffix(path, ".exe") + "-bin"); err == nil {
				path = unwrapped
			}
			return &Binary{Path: path, env: controlled(env)}, nil
		}
	}
	return nil, usererr.New("install it, or name it with --binary, then collect again",
		"%s was not found", strings.Join(programs, " or "))
}

// controlled drops what would add arguments, choose another workspace or data
// folder, write a log beside the user's own, or hand output to the CI job.
func controlled(env environ.Env) environ.Env {
	return env.Without("TF_CLI_ARGS", "TF_WORKSPACE=", "TF_DATA_DIR=", "TF_LOG", "TF_TEMP_LOG_PATH=", "PWD=").
		Without("GITHUB_OUTPUT=", "GITHUB_ENV=", "GITHUB_PATH=", "GITHUB_STATE=", "GITHUB_STEP_SUMMARY=", "GITLAB_ENV=", "BUILDKITE_ENV_FILE=").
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
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	name := b.Tool()
	for _, word := range args {
		if strings.HasPrefix(word, "-") {
			break
		}
		name += " " + word
	}
	if err := janitor.Run(cmd); ctx.Err() != nil {
		return nil, fmt.Errorf("%s: %w", name, context.Cause(ctx))
	} else if err != nil {
		return nil, newError(name, err, stdout.Bytes(), stderr.Bytes())
	}
	return stdout.Bytes(), nil
}
