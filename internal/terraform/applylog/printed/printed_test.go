package printed_test

import (
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"tftriage/internal/model"
	"tftriage/internal/terraform/applylog"
	"tftriage/internal/terraform/plan"
)

// The files in testdata are real output, made by record.sh.
func recorded(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func planIn(t *testing.T, text string) *model.Plan {
	t.Helper()
	log, err := applylog.Read(strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return log.Plan
}

func savedChanges(t *testing.T, tool string) []model.Change {
	t.Helper()
	saved, err := plan.ParseJSON(recorded(t, tool+".json"))
	if err != nil {
		t.Fatal(err)
	}
	return slices.DeleteFunc(saved.Changes, func(c model.Change) bool { return c.Action == model.NoOp && c.MovedFrom == "" && !c.Importing })
}

func changeAt(t *testing.T, p *model.Plan, slot model.Slot) model.Change {
	t.Helper()
	if p == nil {
		t.Fatal("the log gave no plan")
	}
	at := slices.IndexFunc(p.Changes, func(c model.Change) bool { return c.Slot == slot })
	if at < 0 {
		t.Fatalf("the printed plan lacks %s", slot.Label())
	}
	return p.Changes[at]
}

func under(path string, places ...[]string) bool {
	return slices.ContainsFunc(slices.Concat(places...), func(place string) bool { return strings.HasPrefix(path+".", place+".") })
}

func leaves(v model.Value) map[string]model.Value {
	all := map[string]model.Value{}
	for path, leaf := range v.Leaves {
		if !leaf.IsNull() && leaf != "false" {
			all[path] = model.Value(leaf.Text())
		}
	}
	return all
}

// compareValues holds a printed change to its promise: what it gives is true, and it names each change that it does not give.
func compareValues(t *testing.T, got, want model.Change) {
	t.Helper()
	for _, pair := range [][2]model.Value{{got.Before, want.Before}, {got.After, want.After}, {got.AfterUnknown, want.AfterUnknown}} {
		saved := leaves(pair[1])
		for path, leaf := range leaves(pair[0]) {
			if !under(path, got.Abridged) && saved[path] != leaf {
				t.Errorf("%s: %s is %s, and %s in the saved plan", got.Label(), path, leaf, saved[path])
			}
		}
	}
	before, printed := leaves(want.Before), leaves(got.After)
	for path, leaf := range leaves(want.After) {
		if before[path] != leaf && printed[path] != leaf && !under(path, got.Unread, got.Abridged) {
			t.Errorf("%s: the change of %s is lost", got.Label(), path)
		}
	}
}

func TestTextAgreesWithTheSavedPlan(t *testing.T) {
	for _, tool := range []string{"terraform", "tofu"} {
		printed, saved := planIn(t, recorded(t, tool+".txt")), savedChanges(t, tool)
		for _, want := range saved {
			got := changeAt(t, printed, want.Slot)
			if got.Action != want.Action || got.MovedFrom != want.MovedFrom || got.ImportID != want.ImportID ||
				got.Reason != want.Reason && want.Action != model.Forget {
				t.Errorf("%s: got %+v, want %+v", tool, got, want)
			}
			compareValues(t, got, want)
		}
		if len(printed.Changes) != len(saved) || len(printed.NotUnderstood) > 0 {
			t.Errorf("%s: %d changes, want %d; not understood: %v", tool, len(printed.Changes), len(saved), printed.NotUnderstood)
		}
		updated := changeAt(t, printed, model.Slot{Address: "terraform_data.updated"})
		if want := []string{"input.policy", "input.script", "input.secret", "output.policy", "output.script"}; !slices.Equal(updated.Unread, want) ||
			!slices.Equal(updated.Abridged, []string{"input.list"}) || !updated.AfterSensitive.At("input.secret").IsTrue() {
			t.Errorf("%s: unread %v, abridged %v, sensitive %s", tool, updated.Unread, updated.Abridged, updated.AfterSensitive)
		}
	}
}

func TestJSONAgreesWithTheSavedPlan(t *testing.T) {
	for _, name := range []string{"terraform.jsonl", "tofu.jsonl", "terraform-apply.jsonl"} {
		printed := planIn(t, recorded(t, name))
		for _, want := range savedChanges(t, "terraform") {
			// The apply of a saved plan lists only what it writes.
			if want.Deposed != "" || want.Action == model.NoOp && strings.Contains(name, "apply") {
				continue
			}
			got := changeAt(t, printed, want.Slot)
			if want.Action.Replaces() {
				want.Action = model.Replace
			}
			if got.Action != want.Action || got.Reason != want.Reason || got.MovedFrom != want.MovedFrom {
				t.Errorf("%s: got %+v, want %+v", name, got, want)
			}
		}
		approved := slices.ContainsFunc(printed.Changes, func(c model.Change) bool { return c.Address == "terraform_data.deposed" })
		if approved || len(printed.NotUnderstood) != 1 {
			t.Errorf("%s: a deposed object's delete passes as the current one's: %v", name, printed.NotUnderstood)
		}
	}
}

func TestAPlanThatIsNotWholeIsNoPlan(t *testing.T) {
	text := ansi.Strip(recorded(t, "terraform.txt"))
	first, second := strings.Index(text, "  # terraform_data.created"), strings.Index(text, "  # terraform_data.deposed")
	lines := recorded(t, "terraform.jsonl")
	for name, harmed := range map[string]string{
		"cut":            strings.Split(text, "Plan: ")[0],
		"a change lost":  text[:first] + text[second:],
		"a stray line":   text[:first+100] + "\nJob's log exceeded limit of 4194304 bytes.\n" + text[first+100:],
		"masked address": strings.ReplaceAll(text, `["c will`, `["*** will`),
		"JSON cut":       lines[:strings.LastIndex(lines, `"planned_change"`)],
		"JSON line lost": strings.Replace(lines, `"action":"create"},"type":"planned_change"`, `"action":"create"}`, 1),
	} {
		if p := planIn(t, harmed); p != nil {
			t.Errorf("%s: got a plan of %d changes", name, len(p.Changes))
		}
	}
}

const withBlocks = `Terraform will perform the following actions:

  # data.azurerm_subnet.a will be read during apply
  # (config refers to values not yet known)
 <= data "azurerm_subnet" "a" {
      + id = (known after apply)
    }

  # module.web["eu"].azurerm_linux_web_app.a must be replaced
-/+ resource "azurerm_linux_web_app" "a" {
      ~ location = "westeurope" -> "northeurope" # forces replacement
      + note     = "key=***"
      - enabled  = true -> null
        # (9 unchanged attributes hidden)

      ~ auth (known after apply)
      - auth {
          - on = true -> null
        }

      ~ connection_string {
          # At least one attribute in this block is (or was) sensitive,
          # so its contents will not be displayed.
        }

      - rule { # forces replacement
          - port = 1 -> null
        }
      + rule { # forces replacement
          + port = 2
        }

      + timeouts {
          + create = "5m"
        }

        # (1 unchanged block hidden)
    }

    # Actions to be invoked after this change in order:
    action "azurerm_virtual_machine_power" "restart" {
        config {
            power_action = "restart"
        }
    }

Plan: 1 to add, 0 to change, 1 to destroy. Actions: 1 to invoke.
`

func TestBlocksAndActions(t *testing.T) {
	const address = `module.web["eu"].azurerm_linux_web_app.a`
	p := planIn(t, withBlocks)
	c := changeAt(t, p, model.Slot{Address: address})
	got := []string{string(c.Before), string(c.After), strings.Join(c.ReplacePaths, " "), strings.Join(c.Unread, " "), strings.Join(c.Abridged, " ")}
	want := []string{
		`{"location":"westeurope","note":null,"enabled":true,"auth":[{"on":true}],"connection_string":[null],"rule":[{"port":1}],"timeouts":null}`,
		`{"location":"northeurope","enabled":null,"connection_string":[null],"rule":[{"port":2}],"timeouts":{"create":"5m"}}`,
		"location rule.0", "connection_string.0 note", "auth connection_string rule",
	}
	if !slices.Equal(got, want) || !c.AfterUnknown.Get("auth").IsTrue() || !c.AfterSensitive.At("connection_string.0").IsTrue() {
		t.Errorf("got\n%s\nwant\n%s\n%+v", strings.Join(got, "\n"), strings.Join(want, "\n"), c)
	}
	call := model.Invocation{Action: `module.web["eu"].action.azurerm_virtual_machine_power.restart`, Trigger: address, Event: "after_create"}
	if !slices.Equal(p.Invocations, []model.Invocation{call}) || len(p.Changes) != 1 || len(p.NotUnderstood) > 0 {
		t.Errorf("got %+v", p)
	}
}

func TestHowALogWasSavedChangesNothing(t *testing.T) {
	text := recorded(t, "terraform.txt")
	want := planIn(t, text)
	for name, saved := range map[string]string{
		"CRLF":     strings.ReplaceAll(text, "\n", "\r\n"),
		"padded":   strings.ReplaceAll(ansi.Strip(text), "\n", "   \n"),
		"stamped":  strings.ReplaceAll(text, "\n", "\n2030-01-02T03:04:05.0000000Z "),
		"Atlantis": regexp.MustCompile(`(?m)^( +)([-+~]) `).ReplaceAllString(ansi.Strip(text), "$2$1 "),
	} {
		if got := planIn(t, saved); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}
