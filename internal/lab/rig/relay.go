package rig

import (
	"os/exec"
	"path/filepath"

	"tftriage/internal/lab/relay"
	"tftriage/internal/lab/standin"
)

// KeepProvider makes the stack's later commands share one provider process, which is signed in
// as the pipeline. The stack may have one configuration of azurerm
// for each of the stand-in's subscriptions. It does nothing where the mirror is not unpacked.
func (s *Stack) KeepProvider(schemas *relay.Schemas) (err error) {
	pattern := filepath.Join(s.Toolset.Mirror(), "registry.terraform.io/hashicorp/azurerm", s.Toolset.Azurerm, "*", "terraform-provider-*")
	binaries, err := filepath.Glob(pattern)
	if len(binaries) == 0 {
		return err
	}
	s.provider, err = relay.Start(func() *exec.Cmd {
		cmd := s.Command(standin.Pipeline, binaries[0])
		cmd.Dir, cmd.Env = s.Root, append(cmd.Env, "GOGC=200")
		return cmd
	}, schemas, standin.SecondSubscription)
	return err
}

// NewProvider replaces a kept provider, as the start of another job does.
func (s *Stack) NewProvider() {
	if s.provider != nil {
		s.provider.Reset()
	}
}
