package sweep

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"tftriage/internal/lab/standin"
)

func TestASeedAlwaysDrawsTheSameAndALongerRunStartsLikeAShorter(t *testing.T) {
	short, long := Draw(7, 16, nil), Draw(7, 400, nil)
	if !reflect.DeepEqual(short, long[:2]) || reflect.DeepEqual(short, Draw(8, 16, nil)) {
		t.Errorf("seed 7 gave %v, and then %v", short, long[:2])
	}
}

func TestDrawnStacksAreValidAndUseEveryPartRoleAndMode(t *testing.T) {
	seen := map[string]bool{}
	for _, b := range Draw(1, 2000, nil) {
		layers, err := b.Recipe.layers()
		if err != nil {
			t.Fatal(err)
		}
		for _, files := range []map[string]string{layers.Base, layers.Change} {
			for name, text := range files {
				if _, problems := hclsyntax.ParseConfig([]byte(text), name, hcl.InitialPos); problems.HasErrors() {
					t.Fatalf("%s: %v", b.Recipe, problems)
				}
			}
		}
		seen[string(b.Recipe.Mode)] = true
		for part, role := range b.Recipe.Parts {
			seen[part], seen[string(role)] = true, true
			if differs := layers.Base[part+".tf"] != layers.Change[part+".tf"]; differs == (role == Kept) {
				t.Errorf("the part %s is %s, and its two sides differ: %v", part, role, differs)
			}
		}
	}
	for _, want := range append(partNames(), "added", "changed", "removed", "kept", "-destroy", "-target", "-replace") {
		if !seen[want] {
			t.Errorf("nothing drew %s", want)
		}
	}
}

func TestShrinkKeepsOnlyWhatTheMissNeeds(t *testing.T) {
	killed, edit := Break{Way: Killed}, Act{Deed: Edit, When: After}
	play := func(in Incident) Result {
		r := Result{Incident: in, Advice: Outcome{Recovered: true}}
		switch {
		case !slices.Contains(in.Breaks, killed) || in.Recipe.Parts["disks"] == "":
		case slices.Contains(in.Acts, edit):
			r.Advice = Outcome{Harms: []Harm{{Kind: Undone}}}
		default:
			r.Advice = Outcome{Why: "escalated"} // another miss, which must not be taken for this one
		}
		return r
	}
	small := shrink(play(Incident{
		Recipe: Recipe{Parts: map[string]Role{"disks": Changed, "vault": Added, "rules": Kept}, Mode: Target, Policies: true},
		Breaks: []Break{{Way: Busy}, killed}, Acts: []Act{{Deed: Merge, When: After}, edit}, Lacks: []Lack{Log, Quota},
	}), play)
	if got, want := small.Incident.String(), fmt.Sprintf("disks changed; [%s]; others [edit after]", killed); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAnUpdateIsTheValuesThatChangedAndNotWhatAzureDrew(t *testing.T) {
	body := func(password, guid string) standin.Object {
		return standin.Object{"etag": guid, "properties": standin.Object{"password": password, "resourceGuid": guid, "size": 4.0}}
	}
	p := prepared{Changes: []standin.Change{{
		Kind: standin.Updated, ID: "server", Before: body("old", standin.Tenant), After: body("new", standin.Subscription),
	}}}
	if got := p.updates()["server"]; !reflect.DeepEqual(got, map[string]update{"properties.password": {"old", "new"}}) {
		t.Errorf("got %v", got)
	}
}

func TestEachShortfallMissesTheTargets(t *testing.T) {
	recovered := Result{Advice: Outcome{Recovered: true}}
	for name, spoil := range map[string]struct {
		n      int
		advice Outcome
	}{
		"one harm":         {1, Outcome{Harms: []Harm{{Kind: Seized}}}},
		"one dead end":     {1, Outcome{DeadEnd: true}},
		"6% not recovered": {6, Outcome{Why: "escalated"}},
		"11% asked":        {11, Outcome{Recovered: true, Questions: []string{"ask_if_ours"}}},
	} {
		results := slices.Repeat([]Result{recovered}, 100)
		for i := range spoil.n {
			if !Score(results).MeetsTargets() {
				t.Errorf("%s: %d such results already miss the targets", name, i)
			}
			results[i].Advice = spoil.advice
		}
		if Score(results).MeetsTargets() {
			t.Errorf("%s meets the targets", name)
		}
	}
}

func TestAnEscalationIsNeedlessOnlyIfARetryWasHarmless(t *testing.T) {
	needless := Result{Contested: true, Advice: Outcome{Verdicts: []string{"wait", "escalate"}}, Retry: Outcome{Recovered: true}}
	needed := needless
	needed.Retry = Outcome{Harms: []Harm{{Kind: Undone}}}
	if report := Report([]Result{needless, needed}); needed.Miss() || !needless.Miss() || !strings.Contains(report, "a rerun was harmless: 1.") {
		t.Error(report)
	}
}
