package plan_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"tftriage/internal/model"
	"tftriage/internal/terraform/config"
	"tftriage/internal/terraform/plan"
	"tftriage/internal/terraform/state"
)

// eachTool runs a test on what each real binary made of the constructed stack.
func eachTool(t *testing.T, test func(t *testing.T, tool string)) {
	t.Helper()
	for _, tool := range []string{"terraform-1.5", "terraform-1.15", "tofu-1.11"} {
		t.Run(tool, func(t *testing.T) { test(t, tool) })
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func recorded(tool, name string) []byte {
	return must(os.ReadFile(filepath.Join("../testdata", tool, name)))
}

func readSaved(t *testing.T, tool, name string) (*model.Plan, *config.Tree) {
	t.Helper()
	p, files, err := plan.ParseSaved(recorded(tool, name+".tfplan"))
	if err != nil {
		t.Fatal(err)
	}
	return p, must(config.Load(files))
}

func readJSON(tool, name string) *model.Plan {
	return must(plan.ParseJSON(string(recorded(tool, name+".json"))))
}

func changeAt(t *testing.T, p *model.Plan, address model.Address) model.Change {
	t.Helper()
	i := slices.IndexFunc(p.Changes, func(ch model.Change) bool { return ch.Address == address })
	if i < 0 {
		t.Fatalf("no change at %s", address)
	}
	return p.Changes[i]
}

func TestASavedPlanGivesWhatItsJSONDoes(t *testing.T) {
	eachTool(t, func(t *testing.T, tool string) {
		saved, _ := readSaved(t, tool, "full")
		shown := readJSON(tool, "full")
		if len(saved.Changes) != len(shown.Changes) || saved.TerraformVersion != shown.TerraformVersion ||
			saved.Timestamp.IsZero() || !saved.Timestamp.Equal(shown.Timestamp) || saved.Variables.Get("token") != shown.Variables.Get("token") ||
			!slices.Equal(saved.SensitiveVariables, []string{"token"}) || !slices.Equal(shown.SensitiveVariables, []string{"token"}) {
			t.Fatalf("saved %+v\nJSON %+v", saved, shown)
		}
		for _, a := range saved.Changes {
			b := changeAt(t, shown, a.Address)
			if a.Action != b.Action || a.Reason != b.Reason || a.MovedFrom != b.MovedFrom || a.ImportID != b.ImportID || a.Importing != b.Importing ||
				!a.Before.Same(b.Before) || !a.After.Same(b.After) || a.AfterUnknown != b.AfterUnknown || !slices.Equal(a.ReplacePaths, b.ReplacePaths) {
				t.Errorf("saved %+v\nJSON  %+v", a, b)
			}
		}
		for address, want := range map[model.Address]model.Action{
			"terraform_data.kept": model.NoOp, "terraform_data.updated": model.Update, "terraform_data.one": model.Create,
			"terraform_data.replaced": model.Replace, "terraform_data.swapped": model.ReplaceCreateFirst, `terraform_data.deleted["a.b"]`: model.Delete,
		} {
			if got := changeAt(t, saved, address).Action; got != want {
				t.Errorf("%s: %s, want %s", address, got, want)
			}
		}
		if changeAt(t, saved, "terraform_data.new_name").MovedFrom != "terraform_data.old_name" ||
			changeAt(t, saved, "terraform_data.imported").ImportID != "constructed-id" ||
			changeAt(t, saved, "terraform_data.tainted").Reason != "replace_because_tainted" ||
			!changeAt(t, saved, "terraform_data.updated").AfterSensitive.At("input.1").IsTrue() {
			t.Errorf("a move, an import, a reason or a mark is lost: %+v", saved.Changes)
		}
	})
}

func TestWhatOnlyASavedPlanTells(t *testing.T) {
	eachTool(t, func(t *testing.T, tool string) {
		p, tree := readSaved(t, tool, "full")
		s, stamp := p.Saved, must(state.Parse(string(recorded(tool, "state.json")))).Stamp
		if s.Stamp != stamp || s.Workspace != "default" || s.Backend != (model.Backend{Type: "local", Key: "fixture.tfstate"}) ||
			s.ProviderLockHash == "" || !slices.Equal(s.Protected, []model.Address{"terraform_data.kept"}) {
			t.Errorf("%+v, want the stamp %v", s, stamp)
		}
		// One module lies outside the root, and so at another path in the plan's copy.
		checkout := must(config.Load(config.Dir("../testdata/stack/after"))).Digests()
		for name, digest := range checkout {
			if s.ConfigFiles[name] != digest {
				t.Errorf("%s differs from the checkout's", name)
			}
		}
		if len(checkout) != 3 || tree.Model().Incomplete {
			t.Errorf("the checkout has %v; incomplete is %v", checkout, tree.Model().Incomplete)
		}
	})
}

func TestModes(t *testing.T) {
	eachTool(t, func(t *testing.T, tool string) {
		for _, name := range []string{"full", "target", "refresh"} {
			saved, _ := readSaved(t, tool, name)
			for _, p := range []*model.Plan{saved, readJSON(tool, name), must(plan.Merge(saved, readJSON(tool, name)))} {
				if p.Partial != (name == "target") || p.RefreshOnly != (name == "refresh") || p.Errored {
					t.Errorf("%s (saved: %v): partial %v, refresh-only %v", name, p.Saved != nil, p.Partial, p.RefreshOnly)
				}
			}
		}
	})
}

func TestMergeRefusesAnotherPlan(t *testing.T) {
	for want, edit := range map[string]func(*model.Plan){
		"different times":     func(p *model.Plan) { p.Timestamp = p.Timestamp.AddDate(0, 0, 1) },
		"only the saved plan": func(p *model.Plan) { p.Changes = nil },
		"only the JSON":       func(p *model.Plan) { p.Changes[0].Deposed = "00000001" },
		"different actions":   func(p *model.Plan) { p.Changes[0].Action = model.Forget },
		"different values": func(p *model.Plan) {
			for i := range p.Changes {
				p.Changes[i].After = model.Value(strings.Replace(string(p.Changes[i].After), `"two"`, `"three"`, 1))
			}
		},
	} {
		saved, _ := readSaved(t, "terraform-1.15", "full")
		shown := readJSON("terraform-1.15", "full")
		edit(shown)
		if _, err := plan.Merge(saved, shown); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v, want %q", err, want)
		}
	}
}

// The judge is Terraform: each link, filled in from the state after the apply, must spell what was applied.
func TestLinksSpellWhatTerraformApplied(t *testing.T) {
	eachTool(t, func(t *testing.T, tool string) {
		p, tree := readSaved(t, tool, "full")
		tree.Link(p)
		applied := map[model.Address]model.Value{}
		for _, o := range must(state.Parse(string(recorded(tool, "state-after.json")))).Objects {
			applied[o.Address] = o.Attrs
		}
		links := 0
		for _, ch := range p.Changes {
			input := applied[ch.Address].Get("input")
			for path, link := range ch.Links {
				var got strings.Builder
				for _, part := range link {
					got.WriteString(part.Text + applied[part.From].At(part.Attr).Text())
				}
				if want := input.Get(strings.Split(path, ".")[1:]...).Text(); got.String() != want {
					t.Errorf("%s %s: %v spells %q, want %q", ch.Address, path, link, got.String(), want)
				}
				links++
			}
			for path, unknown := range ch.AfterUnknown.Leaves {
				wanted := unknown.IsTrue() && strings.HasPrefix(path, "input") && ch.Address != "terraform_data.opaque"
				if wanted != (ch.Links[path] != nil) {
					t.Errorf("%s %s: link %v, wanted %v", ch.Address, path, ch.Links[path], wanted)
				}
			}
		}
		if links < 20 {
			t.Errorf("only %d links", links)
		}
		const subnet = `module.net["x"].terraform_data.subnet`
		if got := changeAt(t, p, subnet).DependsOn; !slices.Contains(got, "terraform_data.one") {
			t.Errorf("%s depends on %v", subnet, got)
		}
	})
}
