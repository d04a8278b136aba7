package main

import (
	"archive/tar"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io"
	"maps"
	"os"
	"os/exec"
	"path"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// readRelease returns the Go files of the provider's services at a tag, by their paths below internal/services.
func readRelease(clone, tag string) (map[string][]byte, error) {
	git := exec.Command("git", "-C", clone, "archive", tag+":internal/services", "--", ":!*_test.go", ":!*/testdata/*", ":!*/migration/*")
	git.Stderr = os.Stderr
	archive, err := git.Output()
	if err != nil {
		return nil, fmt.Errorf("reading %s from %s: %w", tag, clone, err)
	}
	files := map[string][]byte{}
	for entries := tar.NewReader(bytes.NewReader(archive)); ; {
		entry, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return files, nil
		}
		if err == nil && strings.HasSuffix(entry.Name, ".go") {
			files[entry.Name], err = io.ReadAll(entries)
		}
		if err != nil {
			return nil, err
		}
	}
}

// function is a function or a method of the provider.
type function struct {
	*ast.FuncDecl
	dir string
	// imports gives the folder of each of the provider's packages that the file imports, by its name there.
	imports map[string]string
	// self and owner are a method's receiver and the receiver's type.
	self, owner string
}

// site is a piece of code, and the function in which its names are resolved.
type site struct {
	node ast.Node
	in   *function
}

// program is the provider's source.
type program struct {
	all []*function
	// functions is keyed by folder and name, and methods by service and name.
	functions map[[2]string]*function
	methods   map[[2]string][]*function
	// attributesOfField gives, by service and Go field, the attributes in that field's tfschema tags.
	attributesOfField map[[2]string][]string
	// constants holds the package-level strings, by folder and name.
	constants map[[2]string]string
	writes    map[*function]int
}

func serviceOf(dir string) string {
	service, _, _ := strings.Cut(dir, "/")
	return service
}

func parseProgram(files map[string][]byte) (*program, error) {
	p := &program{
		functions: map[[2]string]*function{}, methods: map[[2]string][]*function{},
		attributesOfField: map[[2]string][]string{}, constants: map[[2]string]string{}, writes: map[*function]int{},
	}
	positions := token.NewFileSet()
	for _, name := range slices.Sorted(maps.Keys(files)) {
		file, err := parser.ParseFile(positions, name, files[name], parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		dir, imports := path.Dir(name), importsOf(file)
		for _, declaration := range file.Decls {
			if f, ok := declaration.(*ast.FuncDecl); ok && f.Body != nil {
				p.addFunction(&function{FuncDecl: f, dir: dir, imports: imports})
			} else {
				p.addDeclaration(dir, declaration)
			}
		}
	}
	return p, nil
}

func importsOf(file *ast.File) map[string]string {
	imports := map[string]string{}
	for _, spec := range file.Imports {
		if _, dir, ok := strings.Cut(literal(spec.Path), "/internal/services/"); ok {
			imports[cmp.Or(nameOf(spec.Name), path.Base(dir))] = dir
		}
	}
	return imports
}

func (p *program) addFunction(f *function) {
	p.all = append(p.all, f)
	if f.Recv == nil {
		p.functions[[2]string{f.dir, f.Name.Name}] = f
		return
	}
	receiver := f.Recv.List[0]
	if f.owner = nameOf(receiver.Type); len(receiver.Names) > 0 {
		f.self = receiver.Names[0].Name
	}
	key := [2]string{serviceOf(f.dir), f.Name.Name}
	p.methods[key] = append(p.methods[key], f)
}

// addDeclaration records string constants, and the tfschema tags of structs.
func (p *program) addDeclaration(dir string, declaration ast.Node) {
	for node := range ast.Preorder(declaration) {
		if value, ok := node.(*ast.ValueSpec); ok && len(value.Values) > 0 {
			p.constants[[2]string{dir, value.Names[0].Name}] = literal(value.Values[0])
		}
		if field, ok := node.(*ast.Field); ok && field.Tag != nil && len(field.Names) > 0 {
			name, _, _ := strings.Cut(reflect.StructTag(literal(field.Tag)).Get("tfschema"), ",")
			key := [2]string{serviceOf(dir), field.Names[0].Name}
			p.attributesOfField[key] = append(p.attributesOfField[key], name)
		}
	}
}

// method returns a method of the type that has the method sibling, or nil.
func (p *program) method(sibling *function, name string) *function {
	for _, m := range p.methods[[2]string{serviceOf(sibling.dir), name}] {
		if m.owner == sibling.owner && m.dir == sibling.dir {
			return m
		}
	}
	return nil
}

// targets returns the provider's functions that an expression may name or call.
// Without types, a call of a method may be that of any method of the service
// with the same name and number of parameters.
func (p *program) targets(node ast.Node, in *function) []*function {
	var found *function
	switch n := node.(type) {
	case *ast.Ident:
		found = p.functions[[2]string{in.dir, n.Name}]
	case *ast.SelectorExpr:
		if qualifier, ok := n.X.(*ast.Ident); ok && qualifier.Name == in.self {
			found = p.method(in, n.Sel.Name)
		} else if ok {
			found = p.functions[[2]string{in.imports[qualifier.Name], n.Sel.Name}]
		}
	case *ast.CallExpr:
		called, ok := n.Fun.(*ast.SelectorExpr)
		if !ok || len(p.targets(called, in)) > 0 {
			return nil // Fun is a node of its own
		}
		return slices.DeleteFunc(slices.Clone(p.methods[[2]string{serviceOf(in.dir), called.Sel.Name}]), func(m *function) bool {
			return m.Type.Params.NumFields() != len(n.Args)
		})
	}
	if found == nil {
		return nil
	}
	return []*function{found}
}

// reach visits every node of some code, and of each function that the code may run.
func (p *program) reach(start site, visit func(site)) {
	seen := map[*function]bool{}
	for queue := []site{start}; len(queue) > 0; queue = queue[1:] {
		in := queue[0].in
		for node := range ast.Preorder(queue[0].node) {
			visit(site{node, in})
			for _, f := range p.targets(node, in) {
				if !seen[f] {
					seen[f], queue = true, append(queue, site{f.Body, f})
				}
			}
		}
	}
}

// nameOf returns the last name in an identifier, a selector, a pointer or a call; else "".
func nameOf(node ast.Node) string {
	switch n := node.(type) {
	case *ast.Ident:
		if n != nil {
			return n.Name
		}
	case *ast.SelectorExpr:
		return n.Sel.Name
	case *ast.StarExpr:
		return nameOf(n.X)
	case *ast.UnaryExpr:
		return nameOf(n.X)
	case *ast.CallExpr:
		return nameOf(n.Fun)
	}
	return ""
}

// literal returns the content of a string literal; else "".
func literal(node ast.Node) string {
	if n, ok := node.(*ast.BasicLit); ok && n.Kind == token.STRING {
		text, _ := strconv.Unquote(n.Value) // the parser has checked it
		return text
	}
	return ""
}

// entry reads `key: value`, `m[key] = value` and `x.key = value`. Key is nil for any other node.
func entry(node ast.Node) (key, value ast.Expr) {
	switch n := node.(type) {
	case *ast.KeyValueExpr:
		return n.Key, n.Value
	case *ast.AssignStmt:
		switch left := n.Lhs[0].(type) {
		case *ast.IndexExpr:
			return left.Index, n.Rhs[0]
		case *ast.SelectorExpr:
			return left.Sel, n.Rhs[0]
		}
	}
	return nil, nil
}
