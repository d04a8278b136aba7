package synthetic

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"time"
)

// kind is a resource type, with the attributes and ARM properties that are its own.
type kind struct{ tfType, armType, prefix, hcl, arguments, computed, properties string }

var kinds = [...]kind{
	{
		"azurerm_network_security_group", "Microsoft.Network/networkSecurityGroups", "nsg", "",
		`"security_rule":[]`, `"guid"`, `"securityRules":[]`,
	},
	{
		"azurerm_public_ip", "Microsoft.Network/publicIPAddresses", "pip", "  allocation_method   = \"Static\"\n",
		`"allocation_method":"Static","ddos_protection_mode":"VirtualNetworkInherited","ddos_protection_plan_id":null,` +
			`"domain_name_label":null,"edge_zone":null,"idle_timeout_in_minutes":4,"ip_tags":{},"ip_version":"IPv4",` +
			`"public_ip_prefix_id":null,"reverse_fqdn":null,"sku":"Standard","sku_tier":"Regional","zones":[]`, `"fqdn"`,
		`"idleTimeoutInMinutes":4,"publicIPAddressVersion":"IPv4","publicIPAllocationMethod":"Static"`,
	},
	{
		"azurerm_user_assigned_identity", "Microsoft.ManagedIdentity/userAssignedIdentities", "id", "",
		`"isolation_scope":null`, `"principal_id"`, `"isolationScope":"None"`,
	},
	{
		"azurerm_virtual_network", "Microsoft.Network/virtualNetworks", "vnet", "  address_space       = [\"10.0.0.0/16\"]\n",
		`"address_space":["10.0.0.0/16"],"bgp_community":null,"ddos_protection_plan":[],"dns_servers":[],"edge_zone":null,` +
			`"encryption":[],"flow_timeout_in_minutes":null,"private_endpoint_vnet_policies":"Disabled","subnet":[]`, `"guid"`,
		`"addressSpace":{"addressPrefixes":["10.0.0.0/16"]},"subnets":[],"virtualNetworkPeerings":[]`,
	},
}

const tags = `{"environment":"production","owner":"platform"}`

// resource is one instance, by its number.
type resource int

func (r resource) kind() kind      { return kinds[int(r)%len(kinds)] }
func (r resource) key() string     { return fmt.Sprintf("r%06d", int(r)) }
func (r resource) name() string    { return r.kind().prefix + "-" + r.key() }
func (r resource) address() string { return fmt.Sprintf("%s.main[%q]", r.kind().tfType, r.key()) }
func (r resource) guid() string    { return fmt.Sprintf("%08x-1111-4222-8333-444455556666", int(r)) }

func (r resource) id() string {
	return "/subscriptions/" + subscription + "/resourceGroups/rg-estate/providers/" + r.kind().armType + "/" + r.name()
}

// attributes returns the values in a plan to create it, or once it exists.
func (r resource) attributes(exists bool) string {
	computed := ""
	if exists {
		computed = fmt.Sprintf(`"id":%q,%s:%q,`, r.id(), r.kind().computed, r.guid())
	}
	return fmt.Sprintf(`{%s"location":"westeurope","name":%q,"resource_group_name":"rg-estate",%s,"tags":%s,"timeouts":null}`,
		computed, r.name(), r.kind().arguments, tags)
}

// list writes the first n resources in the order of their addresses, with commas between them.
// It leaves out those whose item is empty.
func list(w *bufio.Writer, n int, item func(resource) string) {
	separator := ""
	for i := range kinds {
		for r := resource(i); r < resource(n); r += resource(len(kinds)) {
			if text := item(r); text != "" {
				fmt.Fprint(w, separator, text)
				separator = ","
			}
		}
	}
}

// indented lays out an element of a list as Terraform's state and az do.
func indented(prefix, format string, args ...any) string {
	var out bytes.Buffer
	if err := json.Indent(&out, fmt.Appendf(nil, format, args...), prefix, "  "); err != nil {
		panic(err) // a template above is wrong
	}
	return "\n" + prefix + out.String()
}

func (c Case) inventory(w *bufio.Writer) {
	fmt.Fprint(w, "[")
	list(w, c.Resources, func(r resource) string {
		return indented("  ", `{"etag":"W/\"%s\"","id":%q,"location":"westeurope","name":%q,`+
			`"properties":{%s,"provisioningState":"Succeeded","resourceGuid":%[1]q},"tags":%[5]s,"type":%q}`,
			r.guid(), r.id(), r.name(), r.kind().properties, tags, r.kind().armType)
	})
	fmt.Fprint(w, "\n]\n")
}

func (c Case) activity(w *bufio.Writer) {
	fmt.Fprint(w, `{"value": [`)
	separator := ""
	for r := resource(c.Resources - 1); r >= resource(c.Resources-c.Touched); r-- {
		for i, status := range []string{"Succeeded", "Accepted", "Started"} {
			fmt.Fprint(w, separator, indented("  ", `{"authorization":{"action":"%[1]s/write","scope":%[2]q},"caller":%[3]q,`+
				`"category":{"localizedValue":"Administrative","value":"Administrative"},`+
				`"claims":{"http://schemas.microsoft.com/identity/claims/objectidentifier":%[3]q,"idtyp":"app"},`+
				`"correlationId":%[4]q,"eventDataId":"%[5]s-%[6]s","eventTimestamp":%[7]q,"level":"Informational",`+
				`"operationName":{"localizedValue":"%[1]s/write","value":"%[1]s/write"},"resourceGroupName":"rg-estate",`+
				`"resourceId":%[2]q,"status":{"localizedValue":%[6]q,"value":%[6]q},"subStatus":{"localizedValue":"","value":""}}`,
				r.kind().armType, r.id(), Identity, correlation, r.guid(), status, stamp(time.Duration(12-i)*time.Second)))
			separator = ","
		}
	}
	fmt.Fprint(w, "\n]}\n")
}
