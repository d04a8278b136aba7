package resid

import (
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"maps"
	"math/big"
	"strconv"
	"strings"

	"tftriage/internal/model"
)

// Wanted returns the values that the plan wants at an address, with those that
// were unknown at plan time filled in where they can be traced.
func (r *Resolver) Wanted(addr model.Address) model.Value {
	change := r.change(addr)
	if change == nil {
		return ""
	}
	return r.filled(addr, nil, change.After, change.AfterUnknown)
}

func (r *Resolver) filled(addr model.Address, path []string, v, unknown model.Value) model.Value {
	if unknown.IsTrue() {
		traced, _ := r.argument(addr, strings.Join(path, "."))
		return cmp.Or(traced, v)
	}
	if !v.IsCollection() || !strings.Contains(string(unknown), "true") {
		return v
	}
	marks := maps.Collect(unknown.Members)
	var members []string
	add := func(key string, member model.Value) {
		member = r.filled(addr, append(path, key), member, marks[key])
		delete(marks, key)
		switch {
		case v.IsArray():
			members = append(members, string(member))
		case member != "":
			members = append(members, string(model.StringValue(key)+":"+member))
		}
	}
	for key, member := range v.Members {
		add(key, member)
	}
	if v.IsArray() {
		return model.Value("[" + strings.Join(members, ",") + "]")
	}
	for key := range unknown.Members {
		if _, left := marks[key]; left {
			add(key, "")
		}
	}
	return model.Value("{" + strings.Join(members, ",") + "}")
}

// argument returns the planned value at a dotted path, which may be null, and whether it is known.
func (r *Resolver) argument(addr model.Address, path string) (model.Value, bool) {
	change := r.change(addr)
	if change == nil {
		return "", false
	}
	if v, known := r.trace(change, path); known {
		return v, true
	}
	// The fresh plan knows what depended only on objects that were recorded before the failure.
	if again := r.fresh()[addr]; again != nil && again != change && again.Action.Creates() {
		return r.trace(again, path)
	}
	return "", false
}

func (r *Resolver) trace(change *model.Change, path string) (model.Value, bool) {
	if v := change.After.At(path); !v.IsNull() || !isUnknown(change.AfterUnknown, path) {
		return v, true
	}
	link := change.Links[path]
	if len(link) == 1 && link[0].From != "" {
		v := r.attribute(link[0])
		return v, v != ""
	}
	var b strings.Builder
	for _, part := range link {
		text := part.Text
		if part.From != "" {
			if text = r.attribute(part).Text(); text == "" {
				return "", false
			}
		}
		b.WriteString(text)
	}
	if b.Len() == 0 {
		return "", false
	}
	return model.StringValue(b.String()), true
}

func isUnknown(mask model.Value, path string) bool {
	for key := range strings.SplitSeq(path, ".") {
		if mask = mask.Get(key); mask.IsTrue() {
			return true
		}
	}
	return false
}

// attribute returns the value that another resource's attribute took in this run, or "".
func (r *Resolver) attribute(of model.LinkPart) model.Value {
	if r.tracing[of] {
		return ""
	}
	r.tracing[of] = true
	defer delete(r.tracing, of)

	obj := r.data()[of.From]
	if !of.From.IsData() {
		obj, _ = r.recordOf(of.From)
	}
	if obj != nil && !obj.Attrs.At(of.Attr).IsNull() {
		return obj.Attrs.At(of.Attr)
	}
	if v, _ := r.argument(of.From, of.Attr); !v.IsNull() {
		return v
	}
	t := r.Planned(of.From)
	if id := r.directoryAttribute(t, of.Attr); id != "" {
		return model.StringValue(id)
	}
	id := t.ImportID
	if of.From.Type() == azapiResource {
		id = t.AzureID
	}
	if text := r.spelledByID(of, id); text != "" {
		return model.StringValue(text)
	}
	if res := r.resources()[Key(t.AzureID)]; res != nil && !t.Hosted && t.AzureID != "" {
		return assigned(of, res)
	}
	return ""
}

// spelledByID returns an attribute that follows from the resource's ID alone, or "".
func (r *Resolver) spelledByID(of model.LinkPart, id string) string {
	if of.Attr == "id" || id == "" {
		return id
	}
	switch of.From.Type() + "." + of.Attr {
	case "random_string.result", "random_uuid.result", "random_uuid4.result", "random_uuid7.result":
		return id
	case "random_integer.result":
		if _, err := strconv.Atoi(id); err == nil {
			return id
		}
	case "random_id.hex", "random_id.dec", "random_id.b64_url", "random_id.b64_std":
		raw, err := base64.RawURLEncoding.DecodeString(id)
		if prefix, known := r.argument(of.From, "prefix"); known && err == nil {
			return prefix.Text() + map[string]string{
				"hex": hex.EncodeToString(raw), "dec": new(big.Int).SetBytes(raw).String(),
				"b64_url": id, "b64_std": base64.StdEncoding.EncodeToString(raw),
			}[of.Attr]
		}
	case "azurerm_role_definition.role_definition_resource_id":
		definition, _, _ := strings.Cut(id, "|")
		return definition
	}
	return ""
}

// assigned returns an attribute that Azure assigned, such as an identity's principal, from its answer.
func assigned(of model.LinkPart, res *model.Resource) model.Value {
	path := strings.Split(strings.ReplaceAll(of.Attr, ".0.", "."), ".")
	if path[0] != "identity" && path[0] != "name" {
		path = append([]string{"properties"}, path...)
	}
	if v := property(res.Body, path); v.Text() != "" {
		return v
	}
	return ""
}
