package triage_test

import (
	"tftriage/internal/model"
)

func theCodeMustBeTheRuns() []verdictCase {
	withFile := func(name string, declared ...thing) builder {
		b := conflict()
		b.Plan.Saved.ConfigFiles = map[string]string{"main.tf": "a"}
		b.Config = &model.Config{Files: map[string]string{"main.tf": "a", name: "b"}, Resources: map[model.Address]model.Block{}}
		for _, t := range declared {
			b.Config.Resources[t.address] = model.Block{File: name}
		}
		return b
	}
	ranWith := func(version string) builder {
		b := conflict()
		b.Plan.TerraformVersion, b.Context.TerraformVersion = "1.15.5", version
		return b
	}
	return []verdictCase{
		{"a new file with a resource", withFile("extra.tf", disk), rerun, false, vnet, model.ClassPending, steps(model.StepFixContext)},
		{"a new file with none", withFile("imports.tf"), rerun, true, vnet, model.ClassPending, nil},
		{"another version", ranWith("1.9.8"), rerun, false, vnet, model.ClassPending, steps(model.StepFixContext)},
		{"a version that only begins alike", ranWith("1.1"), rerun, false, vnet, model.ClassPending, nil},
		{"the version, spelled otherwise", ranWith("v1.15.5"), rerun, true, vnet, model.ClassPending, nil},
		{"the minor version alone", ranWith("1.15"), rerun, true, vnet, model.ClassPending, nil},
		{"a constraint in its place", ranWith("~> 1.9"), rerun, true, vnet, model.ClassPending, nil},
	}
}
