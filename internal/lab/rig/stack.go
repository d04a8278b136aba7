package rig

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"tftriage/internal/lab/relay"
	"tftriage/internal/lab/standin"
)

// Spec describes a stack.
type Spec struct {
	// Files maps a path in the checkout to its content. Without a versions.tf, one is added
	// that requires and configures azurerm, with the state in the stand-in's blob storage.
	Files map[string]string
	// Key names the state blob. The default is app.tfstate.
	Key string
	// Tool is terraform (the default), tofu or terragrunt.
	Tool string
	// Toolset defaults to Current.
	Toolset Toolset
	// Product is the path of the tftriage binary, if one is to be run.
	Product string
	// Env adds to the environment of every command, and overrides it.
	Env []string
}

// Stack is a checkout whose commands can reach only a stand-in.
type Stack struct {
	Spec
	Lab *standin.Lab
	// Root holds Dir, the checkout, beside the home folder and anything that must stay out of it.
	Root, Dir string
	// Patience, if it is set, kills any command that takes longer.
	Patience time.Duration
	// CPU is the processor time of all its commands, once it is closed.
	CPU time.Duration

	provider  *relay.Relay
	mu        sync.Mutex
	processes []*Process
	aborted   bool
}

// NewStack lays a stack out in the empty folder root. It runs nothing.
func NewStack(l *standin.Lab, root string, spec Spec) (*Stack, error) {
	spec.Key, spec.Tool = cmp.Or(spec.Key, "app.tfstate"), cmp.Or(spec.Tool, "terraform")
	spec.Toolset = cmp.Or(spec.Toolset, Current())
	if _, err := spec.Toolset.Find(spec.Tool); err != nil {
		return nil, err
	}
	if _, err := os.Stat(spec.Toolset.Mirror()); err != nil {
		return nil, &MissingError{"the mirror of providers"}
	}
	s := &Stack{Spec: spec, Lab: l, Root: root, Dir: filepath.Join(root, "checkout")}
	err := errors.Join(
		writeFile(s.Outside("home/ca.pem"), string(l.CA()), 0o644),
		writeFile(s.Outside("home/cli.tfrc"), fmt.Sprintf("provider_installation {\n  filesystem_mirror {\n    path = %q\n  }\n}\n", spec.Toolset.Mirror()), 0o644),
		writeFile(s.Outside("bin/az"), standin.AzScript, 0o755),
		s.Write("versions.tf", Versions(spec.Toolset, AzureBackend(spec.Key))),
		s.Write(".gitignore", ".terraform/\n*tfplan\n*.log\n*.jsonl\n*.tfstate\nplan.json\n"),
	)
	return s, errors.Join(err, s.WriteAll(spec.Files))
}

// AzureBackend is a backend block for a blob in the stand-in.
func AzureBackend(key string) string {
	return fmt.Sprintf(`  backend "azurerm" {
    resource_group_name  = %q
    storage_account_name = %q
    container_name       = %q
    key                  = %q
  }
`, standin.StateGroup, standin.StateAccount, standin.StateContainer, key)
}

// Versions is a versions.tf. inside goes into its terraform block: a backend, or nothing.
func Versions(t Toolset, inside string) string {
	settings := "  features {\n    storage {\n      data_plane_available = false\n    }\n  }\n\n  resource_provider_registrations = \"none\""
	if t != Current() {
		settings = "  features {}\n\n  skip_provider_registration = true"
	}
	// The source is written in full so that OpenTofu finds it in the same mirror.
	return fmt.Sprintf(`terraform {
  required_providers {
    azurerm = {
      source  = "registry.terraform.io/hashicorp/azurerm"
      version = %q
    }
  }

%s}

provider "azurerm" {
%s
}
`, t.Azurerm, inside, settings)
}

func writeFile(path, content string, mode os.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(content), mode)
}

// Path is the path of a file in the checkout.
func (s *Stack) Path(name string) string { return filepath.Join(s.Dir, name) }

// Outside is a path beside the checkout.
func (s *Stack) Outside(name string) string { return filepath.Join(s.Root, name) }

// Write puts a file in the checkout.
func (s *Stack) Write(name, content string) error { return writeFile(s.Path(name), content, 0o644) }

// Environ is the whole environment of a command that runs as who. Only PATH is inherited.
func (s *Stack) Environ(who standin.Identity) []string {
	path := []string{s.Outside("bin"), s.Toolset.Bin(), Current().Bin(), filepath.Join(ToolsRoot(), "extra", "bin"), os.Getenv("PATH")}
	if s.Product != "" {
		path = slices.Insert(path, 1, filepath.Dir(s.Product))
	}
	env := append(s.Lab.Env(who, s.Outside("home/ca.pem")),
		"PATH="+strings.Join(path, string(os.PathListSeparator)), "HOME="+s.Outside("home"),
		"TF_CLI_CONFIG_FILE="+s.Outside("home/cli.tfrc"), "CHECKPOINT_DISABLE=1", "TF_IN_AUTOMATION=1", "TF_INPUT=0",
		// These processes are short: collecting their garbage would be a third of their time.
		"GOGC=off", "GOMEMLIMIT=600MiB",
		"GIT_AUTHOR_NAME=pipeline", "GIT_AUTHOR_EMAIL=pipeline@example.com",
		"GIT_COMMITTER_NAME=pipeline", "GIT_COMMITTER_EMAIL=pipeline@example.com",
	)
	if s.Tool == "tofu" || s.Toolset != Current() {
		// These backends sign in at the public cloud whatever the metadata says. A key needs no token.
		env = append(env, "ARM_USE_AZUREAD=false", "ARM_ACCESS_KEY="+standin.AccessKey)
	}
	if s.Toolset != Current() {
		// Without a name, this backend ignores the metadata.
		env = append(env, "ARM_ENVIRONMENT=LabCloud")
	}
	if s.provider != nil {
		env = append(env, s.provider.Env())
	}
	return append(env, s.Env...)
}

// Command prepares a program to run in the checkout as who.
func (s *Stack) Command(who standin.Identity, program string, args ...string) *exec.Cmd {
	if path, err := s.Toolset.Find(program); err == nil {
		program = path
	}
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = s.Dir, s.Environ(who)
	return cmd
}

// Launch starts a command that Close will kill if it is still running.
func (s *Stack) Launch(cmd *exec.Cmd) *Process {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := Launch(cmd)
	if s.aborted {
		p.Kill()
	}
	if s.Patience > 0 {
		time.AfterFunc(s.Patience, p.Kill)
	}
	s.processes = append(s.processes, p)
	return p
}

// Cancel asks every running command to stop, as a job's time limit does.
func (s *Stack) Cancel() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range s.processes {
		p.Interrupt()
	}
}

// Abort kills every command, running or yet to come, so that whoever drives the stack soon returns.
// Commands have their own process groups, and so do not get the terminal's Ctrl-C.
func (s *Stack) Abort() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.aborted = true
	for _, p := range s.processes {
		p.Kill()
	}
}

// Close kills what is still running, and adds up CPU.
func (s *Stack) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range s.processes {
		p.Kill()
		s.CPU += p.Wait().CPU
	}
	if s.provider != nil {
		s.CPU += s.provider.Close()
	}
	s.processes, s.provider = nil, nil
}

// Start starts the stack's tool as the pipeline.
func (s *Stack) Start(args ...string) *Process {
	return s.Launch(s.Command(standin.Pipeline, s.Tool, args...))
}

// Terraform runs the stack's tool as the pipeline.
func (s *Stack) Terraform(args ...string) Result { return s.Start(args...).Wait() }

// Tftriage runs the product as the responder.
func (s *Stack) Tftriage(args ...string) Result {
	return s.Launch(s.Command(standin.Responder, s.Product, args...)).Wait()
}

// Shell runs a line as a person would paste it: with the pipeline's rights, and with the stack's
// tool, tftriage and the az stand-in on PATH.
func (s *Stack) Shell(line string) Result {
	return s.Launch(s.Command(standin.Pipeline, "sh", "-c", line)).Wait()
}

// Commit commits the whole checkout, making it a repository first, and returns the commit's hash.
func (s *Stack) Commit(message string) (string, error) {
	const script = `git init -q -b main 2>/dev/null; git add -A && git commit -q --allow-empty -m "$1" && git rev-parse HEAD`
	r := s.Launch(s.Command(standin.Pipeline, "sh", "-c", script, "sh", message)).Wait()
	return strings.TrimSpace(r.Stdout), r.Err()
}

// BlobName names the state blob of the selected workspace.
func (s *Stack) BlobName() string {
	selected, _ := os.ReadFile(s.Path(".terraform/environment")) // no file means the default
	if workspace := strings.TrimSpace(string(selected)); workspace != "" && workspace != "default" {
		return s.Key + "env:" + workspace
	}
	return s.Key
}

// State is the state blob of the selected workspace; the zero Blob if there is none.
func (s *Stack) State() standin.Blob {
	b, _ := s.Lab.Blob(s.BlobName())
	return b
}
