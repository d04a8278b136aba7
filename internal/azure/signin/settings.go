// Package signin finds the cloud and the credential that Terraform's own
// settings name: a provider or backend block, and the ARM_* variables.
package signin

import (
	"os"
	"strings"

	"tftriage/internal/base/environ"
	"tftriage/internal/base/usererr"
)

// Settings are the arguments that the azurerm provider and backend share.
type Settings struct {
	// Block holds the arguments that are set in the configuration. They outrank Env.
	Block map[string]string
	Env   environ.Env
}

// Get returns an argument such as client_id: from the block, else from its
// variable (ARM_CLIENT_ID), else from the other variables given.
func (s Settings) Get(argument string, variables ...string) string {
	if value := s.Block[argument]; value != "" {
		return value
	}
	return s.Env.Get(append([]string{"ARM_" + strings.ToUpper(argument)}, variables...)...)
}

// On reports whether a switch such as use_msi is true.
func (s Settings) On(argument string, variables ...string) bool {
	return environ.IsTrue(s.Get(argument, variables...))
}

// valueOrFile returns an argument that may also be given as ARGUMENT_file_path.
func (s Settings) valueOrFile(argument string, fileVariables ...string) (string, error) {
	path := s.Get(argument+"_file_path", fileVariables...)
	if value := s.Get(argument); value != "" || path == "" {
		return value, nil
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return "", usererr.New("correct or unset ARM_"+strings.ToUpper(argument)+"_FILE_PATH", "reading the %s: %w", argument, err)
	}
	return strings.TrimSpace(string(data)), nil
}
