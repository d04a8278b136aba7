package table

import (
	"slices"
	"strings"
	"testing"
)

func TestEveryRowCanBeLookedUp(t *testing.T) {
	covered := 0
	for row := range All() {
		if Lookup(row.Type) != row {
			t.Errorf("%s is out of order", row.Type)
		}
		if (len(row.IDs) == 0) == (row.None == "") {
			t.Errorf("%s needs either an ID or a reason", row.Type)
		}
		if len(OfMajor(row.IDs, 4)) > 0 {
			covered++
		}
	}
	if covered < 1080 {
		t.Errorf("only %d types are covered", covered)
	}
}

func TestReadUndoesFill(t *testing.T) {
	for row := range All() {
		for _, template := range slices.Concat(row.IDs, row.Gets) {
			id, _ := template.Fill(func(p Part) (string, error) {
				switch {
				case p.Kind == Unset || p.Filter == "given":
					return "", nil
				case p.Shape == AnyID:
					return "/subscriptions/s", nil
				case p.Shape != "":
					return strings.ReplaceAll(p.Shape, "*", "v"), nil
				}
				return "v", nil
			})
			values, ok := template.Read(id)
			if again, _ := template.Fill(func(p Part) (string, error) { return values[p], nil }); !ok || again != id || strings.ContainsAny(id, "{}<>~*") {
				t.Errorf("%s: %s read back as %s", row.Type, id, again)
			}
		}
	}
}
