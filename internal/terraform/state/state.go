// Package state reads Terraform and OpenTofu states and their locks.
package state

import (
	"strings"

	"tftriage/internal/base/usererr"
	"tftriage/internal/model"
	"tftriage/internal/terraform/jsonwalk"
)

const fetchAgain = "download the state's blob again, or save the output of `terraform state pull`"

// Parse reads a raw state, the output of `show -json`, or the envelope of
// OpenTofu's encrypted state. Blank text is a state that does not exist. The
// result holds substrings of text.
func Parse(text string) (*model.State, error) {
	if strings.TrimSpace(text) == "" {
		return &model.State{Missing: true}, nil
	}
	r := reader{c: jsonwalk.New(text), state: &model.State{}}
	r.document()
	if err := r.c.Err(); err != nil {
		return nil, usererr.New(fetchAgain, "not a whole Terraform state: %w", err)
	}
	if err := r.checkKind(); err != nil {
		return nil, err
	}
	return r.state, nil
}

// ParseStamp reads the lineage and serial from the start of a raw state, where
// Terraform writes them. It reports whether head held both.
func ParseStamp(head string) (stamp model.Stamp, ok bool) {
	c, found := jsonwalk.New(head), 0
	for key := range c.Object {
		switch key {
		case "lineage":
			stamp.Lineage = strings.Clone(c.Text())
			found++
		case "serial":
			stamp.Serial = c.Int()
			found++
		}
		if found == 2 {
			break
		}
	}
	return stamp, found == 2 && c.Err() == nil
}

type reader struct {
	c     *jsonwalk.Cursor
	state *model.State
	// dependencies lets the instances of a block share one list.
	dependencies map[model.Value][]model.Address

	version                             int64
	shown, plan, backend, listed, blank bool
}

func (r *reader) document() {
	c, s := r.c, r.state
	for key := range c.Object {
		switch key {
		case "version":
			r.version = c.Int()
		case "format_version":
			r.shown = true
		case "terraform_version":
			s.TerraformVersion = c.Text()
		case "serial":
			s.Serial = c.Int()
		case "lineage":
			s.Lineage = c.Text()
		case "outputs":
			s.Outputs = c.Value()
		case "resources":
			r.listed = true
			for range c.Array {
				r.resource()
			}
		case "values":
			s.Outputs = WalkShown(c, func(shown Shown) { r.add(r.fromShown(shown)) })
		case "encrypted_data":
			s.Encrypted = true
		case "backend":
			r.backend = true
		case "planned_values", "resource_changes", "configuration":
			r.plan = true
		}
	}
}

func (r *reader) checkKind() error {
	switch {
	case r.plan:
		return usererr.New(fetchAgain, "this is a plan, not a state")
	case r.backend:
		return usererr.New(fetchAgain, "this is .terraform/terraform.tfstate, which holds the backend's settings, not the state")
	case r.state.Encrypted && r.state.Lineage == "":
		return usererr.New(fetchAgain, "this looks like an encrypted OpenTofu plan, not a state: it has no lineage")
	case r.blank:
		return usererr.New(fetchAgain, "a resource in the state has no type or no name")
	case r.state.Encrypted, r.shown, r.version == 4 && (r.listed || r.state.Lineage != ""):
		return nil
	case r.version > 4:
		return usererr.New("upgrade tftriage, or give the output of `terraform show -json`",
			"state format %d is newer than this tftriage reads", r.version)
	case r.version > 0 && r.version < 4:
		return usererr.New("give the output of `terraform state pull`, which converts it",
			"state format %d is from Terraform 0.11 or older", r.version)
	}
	return usererr.New(fetchAgain, "not a Terraform state: it has no version, lineage or resources")
}

func (r *reader) add(o model.Object) {
	r.blank = r.blank || o.Address == ""
	if o.Address.IsData() {
		r.state.DataSources = append(r.state.DataSources, o)
	} else {
		r.state.Objects = jsonwalk.Append(r.state.Objects, o)
	}
}

func (r *reader) blocks(list model.Value) []model.Address {
	if list.IsEmpty() {
		return nil
	}
	blocks, ok := r.dependencies[list]
	if !ok {
		for _, address := range list.Members {
			blocks = append(blocks, model.Address(address.Text()).Block())
		}
		if r.dependencies == nil {
			r.dependencies = map[model.Value][]model.Address{}
		}
		r.dependencies[list] = blocks
	}
	return blocks
}
