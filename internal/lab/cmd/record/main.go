// Command record plays the scenarios with real Terraform and writes each as a case folder under
// internal/demo/incidents. With names as arguments it records only those.
package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"tftriage/internal/lab/rig"
	"tftriage/internal/lab/scenario"
	"tftriage/internal/lab/standin"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "record:", err)
		os.Exit(1)
	}
}

func run(names []string) error {
	root, err := rig.ModuleRoot()
	if err != nil {
		return err
	}
	chosen := slices.DeleteFunc(scenario.All(), func(sc scenario.Scenario) bool {
		return len(names) > 0 && !slices.Contains(names, sc.Name)
	})
	if len(chosen) < len(names) {
		return errors.New("a name is not that of a scenario: see internal/lab/scenario/catalogue.go")
	}
	// An apply is mostly waiting, so many run side by side.
	var group errgroup.Group
	group.SetLimit(10)
	failures := make([]error, len(chosen))
	for i, sc := range chosen {
		group.Go(func() error {
			if err := record(sc, filepath.Join(root, "testdata", "incidents", sc.Name)); err != nil {
				failures[i] = fmt.Errorf("%s: %w", sc.Name, err)
			} else {
				fmt.Println("recorded", sc.Name)
			}
			return nil
		})
	}
	return errors.Join(group.Wait(), errors.Join(failures...))
}

func record(sc scenario.Scenario, dir string) error {
	l, err := standin.Start()
	if err != nil {
		return err
	}
	defer l.Close()
	work, err := os.MkdirTemp("", "tftriage-record-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)
	stack, err := rig.NewStack(l, work, sc.Spec())
	if err != nil {
		return err
	}
	defer stack.Close()
	incident, err := sc.Play(stack)
	if err != nil {
		return err
	}
	return incident.Record(dir)
}
