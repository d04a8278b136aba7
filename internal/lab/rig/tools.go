// Package rig runs real Terraform, OpenTofu and tftriage against the stand-in. The end-to-end
// tests, the recorder and the sweep share it.
package rig

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Toolset is one of the folders that .ci/install-tools fills.
type Toolset struct {
	// Name is the folder; Azurerm is the version of the provider in its mirror.
	Name, Azurerm string
}

// Current has the newest Terraform, OpenTofu, Terragrunt and azurerm.
func Current() Toolset { return Toolset{"current", "4.74.0"} }

// Azuread is the version of that provider in the current toolset's mirror.
const Azuread = "3.8.0"

// Legacy has Terraform 1.5.7 and azurerm 3.
func Legacy() Toolset { return Toolset{"legacy", "3.62.1"} }

// Oldest has Terraform 1.3, the oldest that is supported, and azurerm 3.
func Oldest() Toolset { return Toolset{"oldest", Legacy().Azurerm} }

// ToolsRoot is where .ci/install-tools puts everything.
func ToolsRoot() string {
	if root := os.Getenv("TFTRIAGE_TOOLS"); root != "" {
		return root
	}
	home, _ := os.UserHomeDir() // without one, the tools are reported as missing
	return filepath.Join(home, ".cache", "tftriage-tools")
}

// Bin is the folder of the toolset's programs.
func (t Toolset) Bin() string { return filepath.Join(ToolsRoot(), t.Name, "bin") }

// Mirror is the toolset's filesystem mirror of providers.
func (t Toolset) Mirror() string { return filepath.Join(ToolsRoot(), t.Name, "plugins") }

// MissingError means that a tool is not installed.
type MissingError struct{ Name string }

func (e *MissingError) Error() string { return e.Name + " is not installed: run .ci/install-tools" }

// Find returns the path of a program: the toolset's own, one that was installed beside the
// toolsets, or, for the current toolset, the one on PATH.
func (t Toolset) Find(name string) (string, error) {
	candidates := []string{filepath.Join(t.Bin(), name)}
	if t == Current() {
		candidates = append(candidates, filepath.Join(ToolsRoot(), "extra", "bin", name), name)
	}
	for _, candidate := range candidates {
		if path, err := exec.LookPath(candidate); err == nil {
			return path, nil
		}
	}
	return "", &MissingError{name}
}

// BuildProduct compiles tftriage into dir and returns its path. flags go to go build.
func BuildProduct(dir string, flags ...string) (string, error) {
	binary := filepath.Join(dir, "tftriage")
	args := append(append([]string{"build", "-o", binary}, flags...), "tftriage/cmd/tftriage")
	if out, err := exec.Command("go", args...).CombinedOutput(); err != nil {
		return "", fmt.Errorf("building tftriage: %w\n%s", err, out)
	}
	return binary, nil
}

// ModuleRoot is the folder of this project's go.mod.
func ModuleRoot() (string, error) {
	out, err := exec.Command("go", "env", "GOMOD").Output()
	return filepath.Dir(strings.TrimSpace(string(out))), err
}
