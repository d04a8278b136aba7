package resid

import (
	"cmp"
	_ "embed"
	"slices"
	"strings"
	"sync"

	"tftriage/internal/base/lazy"
	"tftriage/internal/catalog/resid/table"
	"tftriage/internal/model"
)

// Property is the result of comparing one setting in Terraform and in Azure.
type Property struct {
	// Path is the Terraform attribute's dotted path.
	Path  string
	Azure model.Value
	Equal bool
	// ForceNew is true where a difference makes the provider replace the object.
	ForceNew bool
}

//go:embed pairs.txt
var pairsText string

// pair ties an attribute to the places where Azure may hold it. With none, it is never compared.
type pair struct {
	path  string
	azure [][]string
}

// pairs is keyed by the resource type and the top-level attribute; * is every type.
var pairs = sync.OnceValue(func() map[[2]string][]pair {
	all := map[[2]string][]pair{}
	for line := range strings.Lines(pairsText) {
		fields := strings.Fields(line)
		if len(fields) < 2 || fields[0] == "#" {
			continue
		}
		p := pair{path: fields[1]}
		for _, path := range fields[2:] {
			p.azure = append(p.azure, strings.Split(path, "."))
		}
		attribute, _, _ := strings.Cut(p.path, ".")
		for name := range strings.SplitSeq(fields[0], ",") {
			if name != "*" {
				name = "azurerm_" + name
			}
			all[[2]string{name, attribute}] = append(all[[2]string{name, attribute}], p)
		}
	}
	return all
})

// respelled matches the attributes that are not compared by name, since Azure may hold them masked, or in another notation or
// unit.
var respelled = lazy.Regexp(`^(name|id|type|status|state|sku|size|kind|tier|zone|scope|window_size|max_size_in_megabytes)$|(^|_)(` +
	`version|time|timezone|date|duration|interval|ttl|window|frequency|period|timeout|expiry|expiration|expires|budget|idle|utc|on|at|to|` +
	`password|secret|key|keys|token|string|thumbprint|certificate|blob|hash|wo|base64|` +
	`content|data|json|xml|script|query|body|value|parameters|metadata|template|rule|policy|condition|settings|description|` +
	`url|urls|uri|uris|endpoint|path|fqdn|host|hostname|domain|email|login|username|location|locations|region|regions|` +
	`count|capacity|status|state|etag)$`)

// respelledNames remembers what respelled made of each name. A large stack has the same few in every object.
var respelledNames sync.Map

func isRespelled(name string) bool {
	matches, known := respelledNames.Load(name)
	if !known {
		matches = respelled().MatchString(name)
		respelledNames.Store(strings.Clone(name), matches)
	}
	return matches.(bool)
}

// Compare returns every property that both a resource's attributes and its
// object in Azure give, and that surely means the same on both sides.
func Compare(resourceType string, attrs model.Value, res *model.Resource) []Property {
	row := table.Lookup(resourceType)
	if res == nil || row != nil && (row.Hosted || row.DataPlane) || row == nil && !strings.HasPrefix(resourceType, "azurerm_") && resourceType != azapiResource {
		return nil
	}
	c := comparison{resourceType: resourceType, row: row, res: res, own: map[string]model.Value{}, found: make([]Property, 0, 8)}
	for key, v := range step(res.Body, "properties").Members {
		c.own[strings.ToLower(key)] = v
	}
	for name, v := range attrs.Members {
		if !v.IsEmpty() {
			c.attribute(name, v)
		}
	}
	return c.found
}

type comparison struct {
	resourceType string
	row          *table.Row
	res          *model.Resource
	// own holds the members of the body's properties, by lower-case key.
	own   map[string]model.Value
	found []Property
}

func (c *comparison) attribute(name string, v model.Value) {
	known, ok := pairs()[[2]string{c.resourceType, name}]
	if !ok {
		known, ok = pairs()[[2]string{"*", name}]
	}
	switch {
	case ok:
		for _, p := range known {
			c.pair(p, v)
		}
	case name == "tags":
		c.tags(v)
	case c.resourceType != azapiResource:
		c.byName(name, v)
	}
}

func (c *comparison) pair(p pair, v model.Value) {
	if _, below, nested := strings.Cut(p.path, "."); nested {
		v = v.At(below)
	}
	for _, path := range p.azure {
		from := c.res.Body
		if len(path) > 1 && path[0] == "properties" && path[1] != "*" && path[1] != "properties" {
			from, path = c.own[strings.ToLower(strings.ReplaceAll(path[1], "_", ""))], path[2:]
		}
		found := properties(from, path)
		if len(found) == 0 {
			continue
		}
		azure := found[0]
		if v.IsArray() && !azure.IsArray() {
			azure = list(found)
		}
		c.add(p.path, v, azure)
		return
	}
}

// byName compares an attribute with the property of the same name, and x_id with the id of x.
func (c *comparison) byName(name string, v model.Value) {
	key := strings.ReplaceAll(name, "_", "")
	azure := c.own[key]
	if stem, ok := strings.CutSuffix(key, "id"); ok && azure == "" && strings.HasSuffix(name, "_id") {
		azure = member(c.own[stem], "id")
	}
	if azure != "" && (isBool(v) || !isRespelled(name)) {
		c.add(name, v, azure)
	}
}

// tags compares the tags that Terraform sets. Policies add others, which say nothing about the object.
func (c *comparison) tags(wanted model.Value) {
	body := c.res.Body
	azure := cmp.Or(body.Get("tags"), c.own["tags"])
	if !wanted.IsObject() || azure.IsArray() || body.Get("location").IsNull() || azure == "" && !whole(c.res) {
		return
	}
	held := map[string]model.Value{}
	for key, v := range azure.Members {
		held[strings.ToLower(key)] = v
	}
	forceNew := c.forceNew("tags")
	for key, v := range wanted.Members {
		have, ok := held[strings.ToLower(key)]
		if !ok {
			have = "null"
		}
		if v.Text() != "" {
			c.found = append(c.found, Property{Path: "tags." + key, Azure: have, Equal: v == have || same(v, have), ForceNew: forceNew})
		}
	}
}

func (c *comparison) add(path string, v, azure model.Value) {
	a := normals(v)
	b := a
	if azure != v {
		b = normals(azure)
	}
	// A number that is not set is stored as 0, and Azure spells some booleans as words.
	if len(a) == 0 || len(b) == 0 || v.Text() == "0" || v.IsArray() != azure.IsArray() || isBool(v) != isBool(azure) {
		return
	}
	c.found = append(c.found, Property{Path: path, Azure: azure, Equal: slices.Equal(a, b), ForceNew: c.forceNew(path)})
}

func (c *comparison) forceNew(path string) bool {
	return path == "location" || c.row != nil && slices.Contains(c.row.ForceNew, strings.ReplaceAll(path, ".0", ""))
}

// normals returns a leaf, or a list of known leaves, as a sorted set; nil for anything else.
func normals(v model.Value) []string {
	if !v.IsArray() {
		v = "[" + v + "]"
	}
	var all []string
	for _, leaf := range v.Members {
		if leaf.Text() == "" {
			return nil
		}
		all = append(all, strings.TrimRight(leaf.Normal(), "/"))
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func list(values []model.Value) model.Value {
	texts := make([]string, len(values))
	for i, v := range values {
		texts[i] = string(v)
	}
	return model.Value("[" + strings.Join(texts, ",") + "]")
}

func isBool(v model.Value) bool { return v == "true" || v == "false" }
