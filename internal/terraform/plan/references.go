package plan

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"tftriage/internal/model"
)

// references returns what an expression, or a block of them, refers to.
func references(v model.Value) (refs []string) {
	if !strings.Contains(string(v), `"references"`) {
		return nil
	}
	for key, member := range v.Members {
		switch {
		case key == "references" && member.Get("0").IsString():
			refs = append(refs, fullReferences(texts(member))...)
		case key != "constant_value":
			refs = append(refs, references(member)...)
		}
	}
	return refs
}

// fullReferences drops the prefixes that Terraform lists after each reference:
// a.b[0].id is followed by a.b[0] and a.b.
func fullReferences(listed []string) (full []string) {
	previous := ""
	for _, ref := range listed {
		rest, isPrefix := strings.CutPrefix(previous, ref)
		if !isPrefix || rest == "" || rest[0] != '.' && rest[0] != '[' {
			full = append(full, ref)
		}
		previous = ref
	}
	return full
}

var referenceStep = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\["(?:[^"\\]|\\.)*"\]|\[\d+\]|[^.\[]+`)
})

// splitReference returns names bare, and keys in their brackets.
func splitReference(ref string) []string {
	if !strings.Contains(ref, "[") {
		return strings.Split(ref, ".")
	}
	return referenceStep().FindAllString(ref, -1)
}

func plainSteps(steps []string) []string {
	plain := slices.Clone(steps)
	for i, step := range plain {
		if strings.HasPrefix(step, "[") {
			plain[i] = model.Value(strings.Trim(step, "[]")).Text()
		}
	}
	return plain
}

// linker finds links where there is no HCL. The references of "${a.b.id}/c"
// are those of a.b.id, so a single reference is not enough: the argument must
// also be named for what it refers to, as subnet_id is for a subnet's id.
type linker struct {
	plan    *model.Plan
	creates map[model.Address]*model.Change
}

func (l *linker) trace(ch *model.Change, m *module, b block) {
	for path, unknown := range ch.AfterUnknown.Leaves {
		if !unknown.IsTrue() {
			continue
		}
		argument, ok := soleArgument(ch.AfterUnknown, path)
		if !ok {
			continue
		}
		part, ok := l.follow(m, ch.Address.Module(), b.expressions.At(argument), 0)
		if ok && namedFor(argument, part) && l.isUnknown(part) {
			if ch.Links == nil {
				ch.Links = map[string]model.Link{}
			}
			ch.Links[path] = model.Link{part}
		}
	}
}

// soleArgument returns the argument that holds path. It refuses a path through
// a list of several elements, which may be a set and in another order.
func soleArgument(mask model.Value, path string) (string, bool) {
	for step := range strings.SplitSeq(path, ".") {
		if mask.IsArray() && mask.Get("1") != "" {
			return "", false
		}
		mask = mask.Get(step)
	}
	return strings.TrimSuffix(path, ".0"), true
}

// follow resolves an expression with one reference, through variables and outputs.
func (l *linker) follow(m *module, instance string, expression model.Value, depth int) (model.LinkPart, bool) {
	refs := fullReferences(texts(expression.Get("references")))
	if len(refs) != 1 || depth > 32 {
		return model.LinkPart{}, false
	}
	steps := splitReference(refs[0])
	if len(steps) == 2 && steps[0] == "var" && m.parent != nil {
		// Module leaves out the last step, which gives the calling instance.
		caller := model.Address(instance).Module()
		return l.follow(m.parent, caller, m.call.expressions.Get(steps[1]), depth+1)
	}
	if len(steps) < 3 {
		return model.LinkPart{}, false
	}
	target, rest := steps[0]+"."+steps[1], steps[2:]
	if strings.HasPrefix(rest[0], "[") {
		target, rest = target+rest[0], rest[1:]
	}
	if instance != "" {
		target = instance + "." + target
	}
	if child := m.calls[steps[1]]; steps[0] == "module" && child != nil && len(rest) == 1 {
		return l.follow(child, target, child.outputs.Get(rest[0], "expression"), depth+1)
	}
	return model.LinkPart{From: model.Address(target), Attr: strings.Join(plainSteps(rest), ".")}, len(rest) > 0
}

func namedFor(argument string, part model.LinkPart) bool {
	name := strings.TrimSuffix(argument[strings.LastIndex(argument, ".")+1:], "s")
	noun, isID := strings.CutSuffix(name, "_id")
	if !isID {
		return false
	}
	if part.Attr != "id" {
		return strings.HasSuffix(part.Attr, "principal_id") && (noun == "principal" || noun == "object")
	}
	kind := part.From.Type()
	_, bare, _ := strings.Cut(kind, "_")
	noun = strings.TrimSuffix(noun, "_address") // public_ip_address_id names a public_ip
	return strings.HasSuffix(kind, "_"+noun) || strings.HasSuffix(noun, "_"+bare)
}

func (l *linker) isUnknown(part model.LinkPart) bool {
	if l.creates == nil {
		l.creates = map[model.Address]*model.Change{}
		for i := range l.plan.Changes {
			if ch := &l.plan.Changes[i]; ch.Action.Creates() {
				l.creates[ch.Address] = ch
			}
		}
	}
	from := l.creates[part.From]
	return from != nil && from.AfterUnknown.At(part.Attr).IsTrue()
}
