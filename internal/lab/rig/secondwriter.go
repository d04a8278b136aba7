package rig

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclwrite"

	"tftriage/internal/lab/standin"
)

// SecondWriter applies another branch to the same state, as who: it adds a route
// table to a group that exists.
func (s *Stack) SecondWriter(who standin.Identity, group string) error {
	dir := s.Outside("other-branch")
	defer os.RemoveAll(dir)
	hotfix := fmt.Sprintf(`resource "azurerm_route_table" "hotfix" {
  name                = "rt-hotfix"
  location            = "westeurope"
  resource_group_name = %q
}
`, group)
	err := InTurn(
		func() error { return CopyTree(s.Dir, dir) },
		func() error {
			files, err := filepath.Glob(filepath.Join(dir, "*.tf"))
			for _, file := range files {
				err = errors.Join(err, dropMoves(file))
			}
			return err
		},
		func() error { return writeFile(filepath.Join(dir, "hotfix.tf"), hotfix, 0o644) },
	)
	if err != nil {
		return err
	}
	cmd := s.Command(who, s.Tool, "apply", "-no-color", "-auto-approve", "-target=azurerm_route_table.hotfix")
	cmd.Dir = dir
	return s.Launch(cmd).Wait().Err()
}

// dropMoves removes a file's moved blocks. Terraform refuses a -target that leaves out a move
// which the state does not have yet.
func dropMoves(path string) error {
	source, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	file, problems := hclwrite.ParseConfig(source, path, hcl.InitialPos)
	if problems.HasErrors() {
		return problems
	}
	for _, block := range file.Body().Blocks() {
		if block.Type() == "moved" {
			file.Body().RemoveBlock(block)
		}
	}
	return writeFile(path, string(file.Bytes()), 0o644)
}
