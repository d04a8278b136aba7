package applylog

import (
	"encoding/json"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
)

func TestAMangledJobLogGivesValidValues(t *testing.T) {
	plan, err := os.ReadFile("printed/testdata/terraform.txt")
	if err != nil {
		t.Fatal(err)
	}
	whole := step("(cd \"$A/${B}\" && terraform init -backend-config k=v) || exit\nterraform apply -var 'a=b' \\\n -target=$(x)", "TF_VAR_a: 1") + stripColour(string(plan))
	const signs = "\n\n\"\\ {}[]()#$~-+,=*'`"
	rng := rand.New(rand.NewPCG(3, 4))
	for range 300 {
		text := []byte(whole)
		for range 1 + rng.IntN(2) {
			text[rng.IntN(pick(rng, []int{250, len(text)}))] = signs[rng.IntN(len(signs))]
		}
		log, err := Read(strings.NewReader(string(text)))
		if err != nil {
			t.Fatal(err)
		}
		if _, err := json.Marshal(log); err != nil {
			t.Fatalf("%v:\n%s", err, text)
		}
	}
}
