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
				t.Errorf("model.%s can hold a secret: list it under a rule in fields.go", name)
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
