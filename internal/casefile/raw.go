package casefile

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"tftriage/internal/base/textio"
	"tftriage/internal/base/usererr"
	"tftriage/internal/model"
	"tftriage/internal/terraform/applylog"
	"tftriage/internal/terraform/config"
	"tftriage/internal/terraform/plan"
)

// ReadPlan reads one plan, saved or as JSON, and links it to the configuration that a saved one holds.
func ReadPlan(path string) (*model.Plan, error) {
	data, err := readPath(path)
	var p *model.Plan
	if err == nil {
		p, err = ParsePlan(data)
	}
	if err != nil {
		return nil, unreadablePlan(path, err)
	}
	return p, nil
}

func unreadablePlan(path string, err error) error {
	hint := cmp.Or(usererr.Hint(err), "give the file that `plan -out` saved, or the output of `show -json` for it")
	return usererr.New(hint, "cannot read the plan %s: %w", path, err)
}

// ParsePlan is ReadPlan for a plan's content.
func ParsePlan(data []byte) (*model.Plan, error) {
	c := content{kind: kindPlan}
	if applylog.IsZip(data) {
		err := c.parseSavedPlan(data)
		if err == nil {
			link(c.planConfig, c.plan)
		}
		return c.plan, err
	}
	doc, err := textio.JSON(data)
	if err != nil {
		return nil, err
	}
	return plan.ParseJSON(doc)
}

// readPath reads a file that the user named, which may be a pipe such as <(terraform show -json tfplan).
func readPath(path string) ([]byte, error) {
	if info, err := os.Stat(path); err != nil || info.Mode()&fs.ModeNamedPipe == 0 {
		return readUnpacked(os.DirFS(filepath.Dir(path)), filepath.Base(path))
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, withoutPath(err)
	}
	defer f.Close()
	data, err := textio.ReadAll(f, MaxDocument)
	return data, withoutPath(err)
}

// RawState returns the state that a loaded case uses, as clean JSON. It is empty where no state exists.
func RawState(dir string, c *model.Case) ([]byte, error) {
	name, ok := Find(c, RoleState)
	if !ok {
		return nil, usererr.New("collect again, or add the output of `terraform state pull` as "+StateFile, "the case has no state")
	}
	data, err := readUnpacked(os.DirFS(dir), name)
	if err == nil && c.State.Missing {
		return []byte{}, nil
	}
	var doc string
	if err == nil {
		doc, err = textio.JSON(data)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", name, err)
	}
	return []byte(doc), nil
}

// RefreshedState returns the state as the fresh plan's refresh left it, or nil. Only a plan
// that collect made counts, since a person may have made theirs with -refresh=false.
func RefreshedState(dir string, c *model.Case) []byte {
	name, ok := Find(c, RoleReplan)
	if !ok || !inRound(name) {
		return nil
	}
	saved, err := readFile(os.DirFS(dir), name)
	if err != nil {
		return nil
	}
	state, _ := plan.RefreshedState(saved) // a plan's JSON has none
	return state
}

// link is for a plan read on its own. The links only add detail, so a configuration that does not parse costs nothing else.
func link(fsys fs.FS, p *model.Plan) {
	if tree, err := config.Load(fsys); err == nil {
		tree.Link(p)
	}
}
