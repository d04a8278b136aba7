package casefile

import (
	"cmp"
	"path"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"tftriage/internal/model"
)

// addLogs puts the logs in order of time, or where one has no times, by what their names say.
func (l *loader) addLogs() {
	var files []*file
	for _, f := range l.of(kindLog) {
		if f.Role = RoleLog; slices.ContainsFunc(files, func(other *file) bool { return reflect.DeepEqual(other.log, f.log) }) {
			f.Role = RoleSuperseded
		} else {
			files = append(files, f)
		}
	}
	timed := !slices.ContainsFunc(files, func(f *file) bool { return f.log.Start.IsZero() })
	slices.SortStableFunc(files, func(a, b *file) int {
		if timed {
			return a.log.Start.Compare(b.log.Start)
		}
		return cmp.Or(logOrder(a)-logOrder(b), attemptNumber(a)-attemptNumber(b))
	})
	for _, f := range files {
		l.logs = append(l.logs, f.log)
	}
	l.keepOwnLog()
}

// keepOwnLog chooses among the logs' applies by what has been read so far.
func (l *loader) keepOwnLog() {
	c := l.c
	stack := Stack{States: []*model.State{c.State, c.Errored}}
	stack.Target = Target{Folder: c.Context.Folder, BackendKey: c.Context.BackendKey, Workspace: c.Context.Workspace, VarFiles: c.Context.VarFiles}
	if c.Collection != nil {
		stack.BackendKey, stack.Workspace = c.Collection.Checkout.Backend.Key, c.Collection.Checkout.Workspace
	}
	if config := c.Config; config != nil {
		stack.BackendKey = cmp.Or(stack.BackendKey, config.Backend.Key)
		stack.Declares = func(address model.Address) bool {
			_, declared := config.Resources[address.Block()]
			return declared || config.Incomplete && address.Module() != ""
		}
	}
	c.Log, _ = OwnLog(l.logs, stack)
}

func logOrder(f *file) int {
	switch {
	case f.collected():
		return 3
	case named(f.Path, "first earlier previous original old"):
		return 0
	case named(f.Path, "retry rerun second last latest"):
		return 4
	case usualKind(f.Path) == kindLog:
		return 2
	}
	return 1
}

// attemptNumber returns the last number in the name of a file that a person added.
func attemptNumber(f *file) int {
	digits := strings.FieldsFunc(path.Base(f.Path), func(r rune) bool { return r < '0' || r > '9' })
	if f.collected() || len(digits) == 0 {
		return 0
	}
	n, _ := strconv.Atoi(digits[len(digits)-1])
	return n
}
