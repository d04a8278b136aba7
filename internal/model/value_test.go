package model

import (
	"bytes"
	"encoding/json"
	"maps"
	"strconv"
	"testing"
)

// FuzzValue compares the walk with encoding/json. On text that is not JSON it must only end.
func FuzzValue(f *testing.F) {
	for _, seed := range []string{
		`{}`, `[ ]`, `[1,-2.5e3,true,null,"a",[[]],{"b":"]"}]`, "{\n \"a\\\"b\" : \"c \\\\\" ,\n\t\"\": {\"d\": [ \"}\" ]}, \"\\u00e9\":0\r\n}",
		`{"a"`, `{"a":`, `{"a":"b`, `{1:2}`, `[1,,2`, `[{]`, `{"a":}`, `"`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		v := Value(text)
		got, compact := maps.Collect(v.Members), v.AppendCompact(nil)
		var wantCompact bytes.Buffer
		if json.Compact(&wantCompact, []byte(text)) != nil || !v.IsCollection() {
			return
		}
		want := map[string]Value{}
		var elements []Value
		if json.Unmarshal([]byte(text), &elements) != nil {
			_ = json.Unmarshal([]byte(text), &want) // it is valid, and no array
		}
		for i, element := range elements {
			want[strconv.Itoa(i)] = element
		}
		if !maps.Equal(got, want) || !bytes.Equal(compact, wantCompact.Bytes()) {
			t.Errorf("%s gave %v and %s", text, got, compact)
		}
	})
}
