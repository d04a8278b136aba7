package kql

import (
	"encoding/json"
	"testing"
)

func tables(name string) ([]Row, bool) {
	return []Row{
		{"id": "A", "properties": Row{"at": "2026-01-01T00:00:00Z"}},
		{"id": `it's`, "properties": Row{"at": "2026-03-01T00:00:00Z"}},
	}, name == "things"
}

func TestRun(t *testing.T) {
	for query, want := range map[string]string{
		`Things | where id in~ ('a', 'b') | project id`:                                      `[{"id":"A"}]`,
		`things | where id in ('a') | project id`:                                            `[]`,
		`things | where id == 'it\'s' or id !~ 'a' and false | project id`:                   `[{"id":"it's"}]`,
		`things | extend at = todatetime(properties.at) | order by at | take 1 | project id`: `[{"id":"it's"}]`,
		`things | where properties['at'] < datetime(2026-02-01) | project properties.at`:     `[{"properties_at":"2026-01-01T00:00:00Z"}]`,
		`union things, (things | where tolower(id) startswith 'a') | count`:                  `[{"Count":3}]`,
	} {
		result, err := Run(query, tables)
		if got, _ := json.Marshal(result.Rows); err != nil || string(got) != want {
			t.Errorf("%s\ngives %s, %v; want %s", query, got, err, want)
		}
	}
}

func TestRunRejectsWhatItDoesNotUnderstand(t *testing.T) {
	for _, query := range []string{
		``, `others`, `things | summarize count()`, `things | where id == 'it''s'`, `things | where id == 'open`,
		`things | where missing == 'a'`, `things | where id in~ ()`, `things | project x = parse_json(id)`,
	} {
		if _, err := Run(query, tables); err == nil {
			t.Errorf("%q was accepted", query)
		}
	}
}
