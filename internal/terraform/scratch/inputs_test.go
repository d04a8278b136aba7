package scratch

import (
	"os"
	"path/filepath"
	"testing"

	"tftriage/internal/base/usererr"
)

func TestAssignReadsEachTextByItsVariablesType(t *testing.T) {
	c := &Copy{dir: t.TempDir()}
	declarations := "variable \"plain\" {}\nvariable \"count\" { type = number }\nvariable \"zones\" { type = list(string) }\n"
	if err := c.WriteFile("main.tf", []byte(declarations)); err != nil {
		t.Fatal(err)
	}
	err := c.Assign(map[string]string{"plain": `["${a}"]`, "count": "007", "zones": `["1", "2"]`, "undeclared": "x"})
	got, _ := os.ReadFile(filepath.Join(c.dir, assignedFile))
	if want := `{"count":"007","plain":"[\"${a}\"]","zones":["1","2"]}`; err != nil || string(got) != want {
		t.Errorf("got %s, %v", got, err)
	}
	if err := c.Assign(map[string]string{"zones": "1,2"}); usererr.Hint(err) == "" {
		t.Errorf("got %v", err)
	}
}
