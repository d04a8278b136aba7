package importgen

import (
	"fmt"
	"testing"

	"tftriage/internal/model"
)

func TestJudge(t *testing.T) {
	update := func(before, after, unknown model.Value) model.Change {
		return model.Change{ImportID: "/x", Action: model.Update, Before: before, After: after, AfterUnknown: unknown}
	}
	for name, tt := range map[string]struct {
		change model.Change
		want   string
	}{
		"clean":          {model.Change{ImportID: "/x", Action: model.NoOp}, "clean [] []"},
		"not imported":   {model.Change{Action: model.Create}, "fails [] []"},
		"another value":  {update(`{"size":4,"name":"a"}`, `{"size":8,"name":"a"}`, `{}`), "would_update [size] [size]"},
		"unreadable":     {update(`{"password":null,"skip":false}`, `{"password":"p","skip":true}`, `{}`), "would_update [password skip] []"},
		"not yet known":  {update(`{"target":"a"}`, `{}`, `{"target":true}`), "would_update [target] []"},
		"a policy's tag": {update(`{"tags":{"a":"1","b":"2"}}`, `{"tags":{"a":"1"}}`, `{"tags":{}}`), "would_update [tags] []"},
		"a changed tag":  {update(`{"tags":{"a":"2"}}`, `{"tags":{"a":"1"}}`, `{}`), "would_update [tags] [tags]"},
		"a dropped rule": {update(`{"rule":[{"port":22},{"port":80}]}`, `{"rule":[{"port":80}]}`, `{}`), "would_update [rule] [rule]"},
		"an added rule":  {update(`{"rule":[{"port":80}]}`, `{"rule":[{"port":22},{"port":80}]}`, `{}`), "would_update [rule] []"},
		"a masked secret": {
			model.Change{ImportID: "/x", Action: model.Update, Before: `{"key":"***"}`, After: `{"key":"k"}`, AfterSensitive: `{"key":true}`},
			"would_update [key] []",
		},
		"replace": {
			model.Change{ImportID: "/x", Action: model.Replace, Before: `{"zone":"1"}`, After: `{"zone":"2","data":"d"}`, ReplacePaths: []string{"data", "zone"}},
			"would_replace [data zone] [zone]",
		},
	} {
		tt.change.Address = "a.b"
		r := Judge([]model.Import{{To: "a.b", ID: "/x"}}, &model.Plan{Changes: []model.Change{tt.change}})[0]
		if got := fmt.Sprint(r.Result, " ", r.Attributes, r.Conflicts); got != tt.want || r.To != "a.b" {
			t.Errorf("%s: got %s, want %s", name, got, tt.want)
		}
	}
}

func TestUnread(t *testing.T) {
	for name, tt := range map[string]struct {
		change model.Change
		want   string
	}{
		"left empty":            {model.Change{Before: `{"password":null,"image":""}`, ReplacePaths: []string{"password", "image"}}, "[image password]"},
		"beside another value":  {model.Change{Before: `{"password":null,"zone":"1"}`, ReplacePaths: []string{"password", "zone"}}, "[]"},
		"about to be drawn":     {model.Change{Before: `{"password":null}`, AfterUnknown: `{"password":true}`, ReplacePaths: []string{"password"}}, "[]"},
		"only part of a block":  {model.Change{Before: `{"disk":[{"name":null}]}`, ReplacePaths: []string{"disk.0.name"}}, "[]"},
		"not forcing a replace": {model.Change{Before: `{"password":null}`}, "[]"},
	} {
		tt.change.Address, tt.change.ImportID = "a.b", "/x"
		if got := fmt.Sprint(Unread(&model.Plan{Changes: []model.Change{tt.change}})["a.b"]); got != tt.want {
			t.Errorf("%s: got %s, want %s", name, got, tt.want)
		}
	}
}
