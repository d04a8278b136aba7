package plan

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"

	"tftriage/internal/model"
	"tftriage/internal/terraform/jsonwalk"
)

// configuration is the "configuration" of a plan's JSON. It lists what each
// expression refers to, but not the expression, and it omits locals.
type configuration struct {
	providers map[string]*tfjson.ProviderConfig
	root      *module
	// modules is keyed by path without instance keys: "", "module.a.", "module.a.module.b.".
	modules map[string]*module
	needs   map[string][]model.Address
}

type module struct {
	path      string
	parent    *module
	calls     map[string]*module
	resources map[string]block
	outputs   model.Value
	sensitive []string
	// call is the module block that calls it.
	call block
}

// block is a resource or a module block.
type block struct {
	provider                   string
	expressions, repeat, after model.Value
}

func readConfiguration(v model.Value) *configuration {
	cfg := &configuration{root: &module{}, modules: map[string]*module{}, needs: map[string][]model.Address{}}
	c := jsonwalk.New(string(v))
	for key := range c.Object {
		switch key {
		case "provider_config":
			// If the providers cannot be read, their subscriptions stay unknown.
			_ = json.Unmarshal([]byte(c.Value()), &cfg.providers)
		case "root_module":
			cfg.root.read(c)
		}
	}
	cfg.index(cfg.root, "")
	return cfg
}

// providerLiterals returns the strings that provider blocks spell out. Some are credentials.
func (cfg *configuration) providerLiterals() (literals []model.Literal) {
	for _, key := range slices.Sorted(maps.Keys(cfg.providers)) {
		arguments := cmp.Or(cfg.providers[key], &tfjson.ProviderConfig{}).Expressions
		for _, name := range slices.Sorted(maps.Keys(arguments)) {
			if e := arguments[name]; e != nil && e.ExpressionData != nil {
				if text, ok := e.ConstantValue.(string); ok {
					literals = append(literals, model.Literal{Name: name, Text: text})
				}
			}
		}
	}
	return literals
}

func (cfg *configuration) index(m *module, path string) {
	m.path, cfg.modules[path] = path, m
	for name, child := range m.calls {
		cfg.index(child, path+"module."+name+".")
	}
}

func (m *module) read(c *jsonwalk.Cursor) {
	m.calls, m.resources = map[string]*module{}, map[string]block{}
	for key := range c.Object {
		switch key {
		case "resources":
			for range c.Array {
				address, b := readBlock(c, nil)
				m.resources[address] = b
			}
		case "module_calls":
			for name := range c.Object {
				child := &module{parent: m}
				_, child.call = readBlock(c, child)
				m.calls[name] = child
			}
		case "outputs":
			m.outputs = c.Value()
		case "variables":
			for name := range c.Object {
				if c.Value().Get("sensitive").IsTrue() {
					m.sensitive = append(m.sensitive, name)
				}
			}
		}
	}
}

func readBlock(c *jsonwalk.Cursor, called *module) (address string, b block) {
	for key := range c.Object {
		switch key {
		case "address":
			address = c.Text()
		case "provider_config_key":
			b.provider = c.Text()
		case "expressions":
			b.expressions = c.Value()
		case "count_expression", "for_each_expression", "enabled_expression":
			b.repeat = c.Value()
		case "depends_on":
			b.after = c.Value()
		case "module":
			if called != nil {
				called.read(c)
			}
		}
	}
	return address, b
}

func (cfg *configuration) find(address model.Address) (*module, block, bool) {
	declared := address.Block()
	local := declared.Local()
	m := cfg.modules[strings.TrimSuffix(string(declared), local)]
	if m == nil {
		return nil, block{}, false
	}
	b, ok := m.resources[local]
	return m, b, ok
}

// omitsBlock reports whether a resource that must have one instance has no change.
func (cfg *configuration) omitsBlock(changes []model.Change) bool {
	planned := make(map[model.Address]bool, len(changes))
	for i := range changes {
		// Compare blocks, not instances: the JSON leaves out a for_each that calls a function and refers to nothing.
		planned[changes[i].Address.Block()] = true
	}
	return cfg.root.omitsBlock(planned)
}

func (m *module) omitsBlock(planned map[model.Address]bool) bool {
	for local, b := range m.resources {
		if isManaged(local) && b.repeat == "" && !planned[model.Address(m.path+local)] {
			return true
		}
	}
	for _, child := range m.calls {
		if child.call.repeat == "" && child.omitsBlock(planned) {
			return true
		}
	}
	return false
}

func isManaged(local string) bool {
	return !strings.HasPrefix(local, "data.") && !strings.HasPrefix(local, "ephemeral.")
}

// annotate fills in what the configuration tells about each change that writes.
func (cfg *configuration) annotate(p *model.Plan) {
	links, arguments := linker{plan: p}, map[model.Address][]string{}
	for i := range p.Changes {
		ch := &p.Changes[i]
		if !ch.Action.Writes() {
			continue
		}
		m, b, ok := cfg.find(ch.Address)
		if !ok {
			continue
		}
		declared := ch.Address.Block()
		if arguments[declared] == nil {
			for name := range b.expressions.Members {
				arguments[declared] = append(arguments[declared], name)
			}
			slices.Sort(arguments[declared])
		}
		ch.Arguments, ch.DependsOn = arguments[declared], cfg.needsOf(m, declared.Local())
		ch.Subscription, ch.SubscriptionUnknown = cfg.subscription(b.provider, p.Variables)
		if ch.Action.Creates() {
			links.trace(ch, m, b)
		}
	}
}

// subscription reads subscription_id where it is a constant, or comes from one
// root variable that holds a whole subscription ID.
func (cfg *configuration) subscription(providerKey string, variables model.Value) (id string, unknown bool) {
	provider := cfg.providers[providerKey]
	if provider == nil {
		return "", false
	}
	e := provider.Expressions["subscription_id"]
	if e == nil || e.ExpressionData == nil {
		return "", false
	}
	if constant, ok := e.ConstantValue.(string); ok {
		return constant, false
	}
	if used := fullReferences(e.References); len(used) == 1 && provider.ModuleAddress == "" {
		if steps := splitReference(used[0]); len(steps) > 1 && steps[0] == "var" {
			value := variables.Get(plainSteps(steps[1:])...)
			if text := value.Text(); len(text) == 36 && strings.Count(text, "-") == 4 {
				return text, false
			} else if value == "null" || value == `""` {
				return "", false
			}
		}
	}
	return "", true
}

// needsOf returns the resource blocks behind a resource, a variable ("var.x")
// or an output ("output.x") of m.
func (cfg *configuration) needsOf(m *module, name string) []model.Address {
	key := m.path + name
	if needs, ok := cfg.needs[key]; ok {
		return needs
	}
	cfg.needs[key] = nil // ends a cycle
	var needs []model.Address
	if variable, ok := strings.CutPrefix(name, "var."); ok {
		needs = cfg.behind(m.parent, references(m.call.expressions.Get(variable)))
	} else if output, ok := strings.CutPrefix(name, "output."); ok {
		needs = cfg.behind(m, references(m.outputs.Get(output, "expression")))
	} else {
		b := m.resources[name]
		needs = cfg.behind(m, slices.Concat(references(b.expressions), references(b.repeat), texts(b.after)))
		for ; m.parent != nil; m = m.parent {
			needs = append(needs, cfg.behind(m.parent, append(references(m.call.repeat), texts(m.call.after)...))...)
		}
	}
	slices.Sort(needs)
	cfg.needs[key] = slices.Clip(slices.Compact(needs))
	return cfg.needs[key]
}

func (cfg *configuration) behind(m *module, refs []string) (needs []model.Address) {
	if m == nil {
		return nil
	}
	for _, ref := range refs {
		names := strings.SplitN(string(model.Address(ref).Block()), ".", 4)
		if len(names) < 2 {
			continue
		}
		name := names[0] + "." + names[1]
		switch child := m.calls[names[1]]; {
		case names[0] == "var":
			needs = append(needs, cfg.needsOf(m, name)...)
		case names[0] == "data" && len(names) > 2:
			needs = append(needs, cfg.needsOf(m, name+"."+names[2])...)
		case names[0] == "module" && child != nil && len(names) > 2:
			needs = append(needs, cfg.needsOf(child, "output."+names[2])...)
		case names[0] == "module" && child != nil:
			needs = child.appendResources(needs)
		default:
			if _, ok := m.resources[name]; ok {
				needs = append(needs, model.Address(m.path+name))
			}
		}
	}
	return needs
}

func (m *module) appendResources(list []model.Address) []model.Address {
	for local := range m.resources {
		if isManaged(local) {
			list = append(list, model.Address(m.path+local))
		}
	}
	for _, child := range m.calls {
		list = child.appendResources(list)
	}
	return list
}
