package jsonwalk_test

import (
	"encoding/json"
	"strings"
	"testing"

	"tftriage/internal/terraform/jsonwalk"
)

func TestMembersThatAreNotReadAreSkipped(t *testing.T) {
	c := jsonwalk.New(` { "skip": {"a": ["}", "\\", "\"]"]}, "text" : "a\u00e9\n", "none": null, "list": [1, 2.0, "3"] } `)
	var text string
	var sum int64
	for key := range c.Object {
		switch key {
		case "text":
			text = c.Text()
		case "none", "list":
			for range c.Array {
				sum += c.Int()
			}
		}
	}
	if text != "aé\n" || sum != 6 || c.Err() != nil {
		t.Errorf("text %q, sum %d, error %v", text, sum, c.Err())
	}
}

func TestEveryTruncationIsAnError(t *testing.T) {
	const whole = `{"a": {"b": ["secret", 1]}, "c": "x\\", "d": true}`
	for n := range len(whole) {
		c := jsonwalk.New(whole[:n])
		for key := range c.Object {
			_ = key
		}
		if c.Err() == nil || strings.Contains(c.Err().Error(), "secret") {
			t.Errorf("%q: error %v", whole[:n], c.Err())
		}
	}
}

func FuzzAgreesWithTheStandardDecoder(f *testing.F) {
	f.Add(`{"a": [1, {"b": "\"}"}], "c\\": null, "d": -1e3}`)
	f.Add(`{"a":`)
	f.Fuzz(func(t *testing.T, text string) {
		c, got := jsonwalk.New(text), map[string]string{}
		for key := range c.Object {
			got[key] = string(c.Value())
		}
		var want map[string]json.RawMessage
		if json.Unmarshal([]byte(text), &want) != nil || strings.Contains(text, `\u`) || strings.ToValidUTF8(text, "") != text {
			return
		}
		for key, value := range want {
			if got[key] != string(value) || c.Err() != nil {
				t.Errorf("%q is %q, want %q; error %v", key, got[key], value, c.Err())
			}
		}
	})
}
