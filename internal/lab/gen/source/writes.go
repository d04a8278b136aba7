package main

import (
	"go/ast"
	"go/token"
	"regexp"
	"slices"
	"strings"
)

// several stands for any number of writes above one.
const several = 2

// notWrite matches the methods that take a context and send no write. Any other is taken for a write.
var notWrite = regexp.MustCompile(`(^|[a-z])(Get|List|Check|Find|Exists|Validate|Export)($|[A-Z])|` +
	`^(WaitFor|Poll|With|Next|Expand|InstanceView|ReplicationStatus|ServicePlanInfo|AccountKey|Retrieve|Prepare|Download|Query|For(Create|Read|Update|Delete))|` +
	`(Client|Poller|IDFrom\w+)$|^(BaseUri|Endpoint|DataPlaneEndpoint)For|^configureDataPlane$`)

// repeats matches the fields and functions whose callback is called again after it has succeeded.
var repeats = regexp.MustCompile(`^(Refresh|NewPoller)$`)

// writesOf returns the most writes that one run of some code may send, up to several.
func (p *program) writesOf(s site) int {
	total := 0
	ast.Inspect(s.node, func(node ast.Node) bool {
		if n, whole := p.compoundWrites(node, s.in); whole {
			total += n
			return false
		}
		total += p.callWrites(node, s.in)
		return true
	})
	return min(total, several)
}

// compoundWrites counts a node whose parts do not simply add up. It reports false for any other.
func (p *program) compoundWrites(node ast.Node, in *function) (int, bool) {
	switch n := node.(type) {
	case *ast.BlockStmt:
		return p.blockWrites(n.List, in, 0), true
	case *ast.ForStmt:
		return several * p.blockWrites(n.Body.List, in, 0), true
	case *ast.RangeStmt:
		return several * p.blockWrites(n.Body.List, in, 0), true
	case *ast.SwitchStmt:
		most := 0
		for _, clause := range n.Body.List {
			most = max(most, p.blockWrites(clause.(*ast.CaseClause).Body, in, 0))
		}
		return p.sum(in, n.Init, n.Tag) + most, true
	case *ast.KeyValueExpr:
		if repeats.MatchString(nameOf(n.Key)) {
			return several * p.sum(in, n.Value), true
		}
		return p.sum(in, n.Value), true
	case *ast.SelectorExpr:
		return p.callWrites(n, in) + p.sum(in, n.X), true
	}
	return 0, false
}

func (p *program) sum(in *function, nodes ...ast.Node) (total int) {
	for _, node := range nodes {
		if node != nil {
			total += p.writesOf(site{node, in})
		}
	}
	return total
}

// blockWrites counts a list of statements and the writes that follow it. It works
// from the end, since a branch that returns skips what follows.
func (p *program) blockWrites(statements []ast.Stmt, in *function, rest int) int {
	for _, statement := range slices.Backward(statements) {
		switch s := statement.(type) {
		case *ast.ReturnStmt:
			rest = p.sum(in, s)
		case *ast.BlockStmt:
			rest = p.blockWrites(s.List, in, rest)
		case *ast.IfStmt:
			taken := 0
			if !onlyOnUpdate(s.Cond) {
				taken = p.blockWrites(s.Body.List, in, rest)
			}
			rest = p.sum(in, s.Init, s.Cond) + max(taken, p.blockWrites([]ast.Stmt{s.Else}, in, rest))
		default:
			rest += p.sum(in, s)
		}
	}
	return rest
}

// onlyOnUpdate reports whether a condition needs !d.IsNewResource().
func onlyOnUpdate(condition ast.Expr) bool {
	switch c := condition.(type) {
	case *ast.UnaryExpr:
		return c.Op == token.NOT && nameOf(c.X) == "IsNewResource"
	case *ast.BinaryExpr:
		return c.Op == token.LAND && (onlyOnUpdate(c.X) || onlyOnUpdate(c.Y))
	}
	return false
}

// callWrites counts the writes of the function that a node names, or of the SDK's method that it calls.
func (p *program) callWrites(node ast.Node, in *function) (most int) {
	for _, f := range p.targets(node, in) {
		n, counted := p.writes[f]
		if !counted {
			p.writes[f] = 0 // ends a recursion
			n = p.writesOf(site{f.Body, f})
			p.writes[f] = n
		}
		most = max(most, n)
	}
	if call, ok := node.(*ast.CallExpr); ok && len(p.targets(call.Fun, in)) == 0 && isWrite(call) {
		most = max(most, 1)
	}
	return most
}

func isWrite(call *ast.CallExpr) bool {
	if len(call.Args) == 0 || notWrite.MatchString(nameOf(call)) {
		return false
	}
	if called, ok := call.Fun.(*ast.SelectorExpr); ok && nameOf(called) == "Func" {
		return false // r.Read().Func(ctx, metadata), which is counted where Read is named
	}
	first := strings.ToLower(nameOf(call.Args[0]))
	return strings.HasSuffix(first, "ctx") || strings.HasSuffix(first, "context")
}
