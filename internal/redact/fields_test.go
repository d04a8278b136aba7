package redact

import (
	"reflect"
	"testing"

	"tftriage/internal/model"
)

func TestEveryFieldOfTheModelHasADecision(t *testing.T) {
	seen, fields := map[reflect.Type]bool{}, map[string]bool{}
	var visit func(reflect.Type)
	visit = func(owner reflect.Type) {
		if seen[owner] || owner.Kind() != reflect.Struct || owner.PkgPath() != reflect.TypeFor[model.Case]().PkgPath() {
			return
		}
		seen[owner] = true
		for f := range owner.Fields() {
			name := owner.Name() + "." + f.Name
			fields[name] = true
			if _, decided := ruleFor(owner, f); !decided {
				t.Errorf("model.%s can hold a secret: give it a tag from ruleByTag, such as `redact:\"constant\"` for an enumeration", name)
			}
			visit(innermost(f.Type))
		}
	}
	visit(reflect.TypeFor[model.Case]())
	visit(reflect.TypeFor[model.Diagnosis]())
	for name := range ruleByField() {
		if !fields[name] {
			t.Errorf("fields.go lists %s, which the model does not have", name)
		}
	}
}

func TestANamedStringIsNoConstantUnlessSomebodySaysSo(t *testing.T) {
	type word string
	type result struct {
		Plain  []word
		Tagged word `redact:"constant"`
		Listed model.Verdict
	}
	for f := range reflect.TypeFor[result]().Fields() {
		want := f.Name != "Plain"
		if r, decided := ruleFor(reflect.TypeFor[result](), f); decided != want || (r == constant) != want {
			t.Errorf("%s has rule %d, decided %v", f.Name, r, decided)
		}
	}
}
