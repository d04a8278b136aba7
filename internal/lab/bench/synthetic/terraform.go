package synthetic

import (
	"archive/zip"
	"bufio"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/vmihailenco/msgpack/v5"
	"google.golang.org/protobuf/encoding/protowire"
)

// state holds the first few resources.
type state struct{ recorded, serial int }

func (s state) json(w *bufio.Writer) {
	fmt.Fprintf(w, "{\n  \"version\": 4,\n  \"terraform_version\": %q,\n  \"serial\": %d,\n  \"lineage\": %q,\n  \"outputs\": {},\n  \"resources\": [",
		version, s.serial, Lineage)
	for i, k := range kinds[:min(len(kinds), s.recorded)] {
		fmt.Fprintf(w, "%s\n    {\n      \"mode\": \"managed\",\n      \"type\": %q,\n      \"name\": \"main\",\n      \"provider\": %q,\n      \"instances\": [",
			comma(i), k.tfType, `provider["`+provider+`"]`)
		for r := resource(i); r < resource(s.recorded); r += resource(len(kinds)) {
			fmt.Fprint(w, comma(int(r)-i), indented("        ",
				`{"index_key":%q,"schema_version":0,"attributes":%s,"sensitive_attributes":[],"private":%q}`,
				r.key(), r.attributes(true), strings.Repeat("e30K", 48)))
		}
		fmt.Fprint(w, "\n      ]\n    }")
	}
	fmt.Fprint(w, "\n  ],\n  \"check_results\": null\n}\n")
}

func comma(index int) string { return strings.Repeat(",", min(index, 1)) }

// plan is made on a state that holds the first few resources.
type plan struct {
	Case
	recorded    int
	sinceStart  time.Duration
	refreshOnly bool
}

func (p plan) has(r resource) bool { return int(r) < p.recorded }

func header(r resource) string {
	return fmt.Sprintf(`"address":%q,"mode":"managed","type":%q,"name":"main","index":%q,"provider_name":%q`,
		r.address(), r.kind().tfType, r.key(), provider)
}

func (p plan) value(r resource) string {
	if p.SmallPlan && p.has(r) {
		return ""
	}
	return fmt.Sprintf(`{%s,"schema_version":0,"values":%s,"sensitive_values":{"tags":{}}}`, header(r), r.attributes(p.has(r)))
}

func (p plan) change(r resource) string {
	if p.SmallPlan && p.has(r) {
		return ""
	}
	if p.has(r) {
		return fmt.Sprintf(`{%s,"change":{"actions":["no-op"],"before":%s,"after":%[2]s,"after_unknown":{},`+
			`"before_sensitive":{"tags":{}},"after_sensitive":{"tags":{}}}}`, header(r), r.attributes(true))
	}
	return fmt.Sprintf(`{%s,"change":{"actions":["create"],"before":null,"after":%s,"after_unknown":{"id":true,%s:true,"tags":{}},`+
		`"before_sensitive":false,"after_sensitive":{"tags":{}}}}`, header(r), r.attributes(false), r.kind().computed)
}

func (p plan) json(w *bufio.Writer) {
	fmt.Fprintf(w, `{"format_version":"1.2","terraform_version":%q,"planned_values":{"root_module":{"resources":[`, version)
	if p.refreshOnly {
		fmt.Fprint(w, `]}}`)
	} else {
		list(w, p.Resources, p.value)
		fmt.Fprint(w, `]}},"resource_changes":[`)
		list(w, p.Resources, p.change)
		fmt.Fprint(w, `]`)
	}
	fmt.Fprintf(w, `,"prior_state":{"format_version":"1.0","terraform_version":%q,"values":{"root_module":{"resources":[`, version)
	list(w, p.recorded, p.value)
	fmt.Fprintf(w, `]}}},"configuration":{"provider_config":{"azurerm":{"name":"azurerm","full_name":%q,`+
		`"expressions":{"subscription_id":{"constant_value":%q}}}},"root_module":{"resources":[`, provider, subscription)
	list(w, min(len(kinds), p.Resources), func(r resource) string {
		return fmt.Sprintf(`{"address":"%s.main","mode":"managed","type":%[1]q,"name":"main","provider_config_key":"azurerm",`+
			`"expressions":{"name":{"references":["each.key"]}},"schema_version":0}`, r.kind().tfType)
	})
	fmt.Fprintf(w, `]}},"timestamp":%q,"applyable":true,"complete":true,"errored":false}`+"\n", stamp(p.sinceStart))
}

// saved writes the zip that `plan -out` does. The numbers are the fields of Terraform's planfile.proto.
func (p plan) saved(w *bufio.Writer) {
	archive := zip.NewWriter(w)
	defer archive.Close() // a failed write stays in w
	add := func(name string, write func(*bufio.Writer)) {
		if entry, err := archive.Create(name); err == nil {
			buffered := bufio.NewWriter(entry)
			write(buffered)
			_ = buffered.Flush()
		}
	}
	add("tfplan", func(w *bufio.Writer) {
		fmt.Fprint(w, number(1, 3))
		for r := range resource(p.Resources) {
			action, values := uint64(0), decode(r.attributes(p.has(r)))
			if !p.has(r) {
				// An extension of type 0 is an unknown value.
				unknown := msgpack.RawMessage{0xd4, 0, 0}
				action, values["id"], values[strings.Trim(r.kind().computed, `"`)] = 1, unknown, unknown
			}
			fmt.Fprint(w, field(3, field(9, number(1, action)+field(2, dynamic(values)))+field(13, r.address())+field(14, r.address())))
		}
		backend := decode(`{"storage_account_name":"stestate","container_name":"tfstate","key":"estate.tfstate"}`)
		fmt.Fprint(w, field(13, field(1, "azurerm")+field(2, dynamic(backend))+field(3, "default")),
			field(14, version), field(21, stamp(p.sinceStart)))
	})
	add("tfstate", state{p.recorded, 7}.json)
	add("tfconfig/m-/main.tf", p.config)
	add("tfconfig/modules.json", text(`[{"Key":"","Dir":"."}]`))
	add(".terraform.lock.hcl", text(providerLock))
}

func decode(object string) (values map[string]any) {
	_ = json.Unmarshal([]byte(object), &values) // the templates are valid
	return values
}

func dynamic(values map[string]any) string {
	var packed strings.Builder
	_ = msgpack.NewEncoder(&packed).SetSortMapKeys(true).Encode(values) // JSON's types all encode
	return field(1, packed.String())
}

func field(tag protowire.Number, content string) string {
	return string(protowire.AppendString(protowire.AppendTag(nil, tag, protowire.BytesType), content))
}

func number(tag protowire.Number, n uint64) string {
	return string(protowire.AppendVarint(protowire.AppendTag(nil, tag, protowire.VarintType), n))
}
