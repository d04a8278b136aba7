package main

import (
	"go/ast"
	"regexp"
	"slices"
	"strings"
)

// attribute is what a schema says of one attribute or block.
type attribute struct{ argument, computed, secret bool }

// schema holds attributes by their dotted paths, which have no list indexes.
type schema map[string]attribute

func (p *program) attributes(r resource) schema {
	all := schema{}
	for _, part := range r.schema {
		p.readSchema(all, "", part, nil)
	}
	delete(all, "")
	return all
}

// readSchema reads the code that builds the attribute at path, following its calls of other functions that return a schema.
func (p *program) readSchema(all schema, path string, s site, callers []*function) {
	ast.Inspect(s.node, func(node ast.Node) bool {
		key, value := entry(node)
		if name := literal(key); name != "" && literal(value) == "" {
			inner := strings.TrimPrefix(path+"."+name, ".")
			all.mark(inner, sharedSchemaKind(value, s.in))
			p.readSchema(all, inner, site{value, s.in}, callers)
			return false
		}
		if nameOf(value) == "true" {
			all.mark(path, nameOf(key))
		}
		for _, f := range p.targets(node, s.in) {
			if returnsSchema(f) && !slices.Contains(callers, f) {
				p.readSchema(all, path, site{f.Body, f}, append(callers, f))
			}
		}
		return true
	})
}

// sharedSchemaKind says whether a call of a library, such as commonschema.Tags(), makes an argument.
func sharedSchemaKind(value ast.Expr, in *function) string {
	call, ok := value.(*ast.CallExpr)
	if !ok {
		return ""
	}
	if called, ok := call.Fun.(*ast.SelectorExpr); !ok || in.imports[nameOf(called.X)] != "" {
		return ""
	}
	if name := nameOf(call); strings.HasSuffix(name, "Computed") && !strings.Contains(name, "Optional") {
		return "Computed"
	}
	return "Optional"
}

func (s schema) mark(path, flag string) {
	a := s[path]
	a.argument = a.argument || flag == "Required" || flag == "Optional"
	a.computed = a.computed || flag == "Computed"
	a.secret = a.secret || flag == "Sensitive" || flag == "WriteOnly"
	s[path] = a
}

func returnsSchema(f *function) bool {
	if f.Type.Results.NumFields() != 1 {
		return false
	}
	result := f.Type.Results.List[0].Type
	if m, ok := result.(*ast.MapType); ok {
		result = m.Value
	}
	return nameOf(result) == "Schema" || nameOf(result) == "Resource"
}

// refresh is what a resource's Read does with attributes.
type refresh struct {
	// set holds the names that it may give a value, and copied the paths that it takes from the old state.
	set, copied map[string]bool
}

var listIndex = regexp.MustCompile(`\.(\d+|%d|#)`)

func (p *program) refreshOf(r resource) refresh {
	// Libraries set these two, so the provider's own code never names them.
	f := refresh{set: map[string]bool{"tags": true, "identity": true}, copied: map[string]bool{}}
	decoded := map[*function]string{}
	p.reach(r.read, func(s site) {
		tagged := func(field ast.Node) []string {
			return p.attributesOfField[[2]string{serviceOf(s.in.dir), nameOf(field)}]
		}
		f.set[literal(s.node)] = true
		if call, ok := s.node.(*ast.CallExpr); ok && len(call.Args) == 1 {
			switch nameOf(call) {
			case "Get", "GetOk", "GetOkExists":
				f.copied[listIndex.ReplaceAllString(firstLiteral(call.Args[0]), "")] = true
			case "Decode":
				decoded[s.in] = nameOf(call.Args[0])
			}
		}
		key, value := entry(s.node)
		for _, name := range tagged(key) {
			f.set[name] = true
		}
		for _, field := range fieldsUsed(value, decoded[s.in]) {
			for _, name := range tagged(field) {
				f.copied[name] = true
			}
		}
	})
	return f
}

// firstLiteral returns a string literal, or the format in a call of Sprintf.
func firstLiteral(e ast.Expr) string {
	if call, ok := e.(*ast.CallExpr); ok && len(call.Args) > 0 {
		e = call.Args[0]
	}
	return literal(e)
}

// fieldsUsed returns the fields of a variable that an expression reads.
func fieldsUsed(e ast.Expr, variable string) (fields []ast.Node) {
	if e == nil || variable == "" {
		return nil
	}
	for node := range ast.Preorder(e) {
		if field, ok := node.(*ast.SelectorExpr); ok && nameOf(field.X) == variable {
			fields = append(fields, field)
		}
	}
	return fields
}

// unreadable returns the arguments whose value after a refresh may not be Azure's: the
// secret ones, those that Read copies from the old state, and those that it never sets.
func (p *program) unreadable(r resource, attributes schema) (paths []string) {
	f := p.refreshOf(r)
	for path, a := range attributes {
		if a.argument && (a.secret || f.copied[path] || !f.set[path[strings.LastIndexByte(path, '.')+1:]]) {
			paths = append(paths, path)
		}
	}
	return paths
}

// drawnByAzure lists the attributes that hold a value which Azure draws for each new object.
var drawnByAzure = strings.Fields(`
	guid resource_guid unique_id uuid unique_identifier internal_id immutable_id principal_id
	virtual_machine_id workspace_id app_id`)

func identifying(r resource, attributes schema) (paths []string) {
	for _, name := range drawnByAzure {
		if a := attributes[name]; a.computed && !a.argument && !a.secret && (name != "virtual_machine_id" || strings.HasSuffix(r.name, "_virtual_machine")) {
			paths = append(paths, name)
		}
	}
	if _, ok := attributes["identity"]; ok {
		paths = append(paths, "identity.0.principal_id")
	}
	return paths
}
