package casefile

import (
	"fmt"
	"strings"
	"testing"

	"tftriage/internal/model"
	"tftriage/internal/terraform/applylog"
)

const groupPrefix = "/subscriptions/0e6b2f48-7d15-4a93-b8c0-3f5a1d9e7c26/resourceGroups/"

func makes(group string) string {
	return "azurerm_resource_group.app: Creating...\nazurerm_resource_group.app: Creation complete after 1s [id=" + groupPrefix + group + "]\n"
}

func fails(name string) string {
	return fmt.Sprintf("azurerm_subnet.%s: Creating...\n\nError: creating Subnet: unexpected status 409\n\n  with azurerm_subnet.%[1]s,\n  on main.tf line 1\n\n", name)
}

const completes = "\nApply complete! Resources: 1 added, 0 changed, 0 destroyed.\n"

func TestOnlyThisStatesAppliesAreKept(t *testing.T) {
	prod := Stack{
		Target: Target{BackendKey: "prod.tfstate"},
		States: []*model.State{{Objects: []model.Object{{Slot: model.Slot{Address: "azurerm_resource_group.app"}, ID: groupPrefix + "prod"}}}},
	}
	initWith := func(key string) string {
		return "$ terraform init -backend-config=key=" + key + "\n$ terraform apply -auto-approve\n"
	}
	for name, c := range map[string]struct {
		logs []string
		// want names the subnets that the kept applies failed on.
		want string
	}{
		"dev, then prod":          {[]string{makes("dev") + completes + makes("prod") + fails("p")}, "p"},
		"prod, then dev":          {[]string{makes("prod") + completes + makes("dev") + fails("d")}, ""},
		"dev fails before any ID": {[]string{makes("prod") + completes, "azurerm_resource_group.app: Creating...\n" + fails("d")}, ""},
		"both fail":               {[]string{makes("prod") + fails("p"), makes("dev") + fails("d")}, "p"},
		"only the keys differ":    {[]string{initWith("prod.tfstate") + fails("p"), initWith("dev.tfstate") + fails("d")}, "p"},
		"a retry":                 {[]string{makes("prod") + fails("p"), fails("q")}, "p q"},
		"none fits":               {[]string{makes("test") + fails("t"), makes("dev") + fails("d")}, "d"},
	} {
		var logs []*model.ApplyLog
		for _, text := range c.logs {
			log, err := applylog.Read(strings.NewReader(text))
			must(t, err)
			logs = append(logs, log)
		}
		own, _ := OwnLog(logs, prod)
		var got []string
		for _, failure := range own.Failures {
			got = append(got, strings.TrimPrefix(string(failure.Address), "azurerm_subnet."))
		}
		if strings.Join(got, " ") != c.want || name != "none fits" && strings.Contains(fmt.Sprint(own.Operations), groupPrefix+"dev") {
			t.Errorf("%s: kept the failures %v of %+v", name, got, own.Operations)
		}
	}
}
