package rig

import (
	"errors"
	"strings"

	"github.com/rogpeppe/go-internal/txtar"
)

// Layers is a stack in two commits: Base is deployed already, and may be empty; Change is laid
// over it by the run that fails.
type Layers struct{ Base, Change map[string]string }

// ParseLayers reads a txtar archive whose files lie under base/ and change/.
func ParseLayers(archive []byte) Layers {
	layers := Layers{map[string]string{}, map[string]string{}}
	for _, f := range txtar.Parse(archive).Files {
		if name, isBase := strings.CutPrefix(f.Name, "base/"); isBase {
			layers.Base[name] = string(f.Data)
		} else {
			layers.Change[strings.TrimPrefix(f.Name, "change/")] = string(f.Data)
		}
	}
	return layers
}

// WriteAll puts files in the checkout.
func (s *Stack) WriteAll(files map[string]string) (err error) {
	for name, content := range files {
		err = errors.Join(err, s.Write(name, content))
	}
	return err
}

// Deploy applies the base as an old run, in each of the workspaces if any are named, and leaves
// the change in the checkout, initialised.
func (s *Stack) Deploy(layers Layers, workspaces ...string) error {
	steps := []func() error{func() error { return s.WriteAll(layers.Base) }, s.Init}
	baseline := func() error { return s.Baseline() }
	for _, name := range workspaces {
		steps = append(steps, func() error { return s.Terraform("workspace", "new", name).Err() }, baseline)
	}
	if len(workspaces) == 0 && len(layers.Base) > 0 {
		steps = append(steps, baseline)
	}
	steps = append(steps, func() error { return s.WriteAll(layers.Change) }, func() error { return s.Terraform("get").Err() })
	return InTurn(steps...)
}

// InTurn runs steps until one fails.
func InTurn(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}
