//go:build e2e

package e2e

import (
	"fmt"

	"tftriage/internal/lab/standin"
)

const hardGroup = "rg-hard"

// declare returns a resource block for an object in the hard incidents' group. Its label is "it".
func declare(kind, name, more string) string {
	return fmt.Sprintf("resource %q \"it\" {\n  name = %q\n  resource_group_name = %q\n  location = \"westeurope\"\n%s\n}\n", "azurerm_"+kind, name, hardGroup, more)
}

func hardID(path string) string { return standin.GroupID(hardGroup) + "/providers/Microsoft." + path }

func hardDisk(more string) string {
	return declare("managed_disk", "disk-hard", "storage_account_type = \"Standard_LRS\"\ncreate_option = \"Empty\"\ndisk_size_gb = 4\n"+more)
}

func hardAddress(more string) string {
	return declare("public_ip", "pip-hard", "allocation_method = \"Static\"\n"+more)
}

func hardSet(name string, domains int) string {
	return declare("availability_set", name, fmt.Sprintf("platform_fault_domain_count = %d\nlifecycle { create_before_destroy = true }", domains))
}

func hardServer(size, password, more string) string {
	return declare("postgresql_flexible_server", "psql-hard", fmt.Sprintf(`version = "16"
zone = "1"
administrator_login = "app"
administrator_password = %q
sku_name = "GP_Standard_%s_v3"
storage_mb = 32768
%s`, password, size, more))
}

func hardMachine(owner string) string {
	return declare("virtual_machine", "vm-hard", fmt.Sprintf(`vm_size = "Standard_B2s"
network_interface_ids = [%q]
tags = { owner = %q }
storage_os_disk {
  name          = "os"
  create_option = "Attach"
  os_type       = "Linux"
  vhd_uri       = "https://example.invalid/os.vhd"
}`, hardID("Network/networkInterfaces/nic-hard"), owner))
}

const randomName = `
resource "random_id" "suffix" { byte_length = 4 }

resource "azurerm_user_assigned_identity" "it" {
  name                = "id-${random_id.suffix.hex}"
  resource_group_name = "rg-hard"
  location            = "westeurope"
}
`

// restartAfterCreate is an action that fails, because its machine does not exist.
var restartAfterCreate = declare("application_security_group", "asg-hard", `lifecycle {
  action_trigger {
    events  = [after_create]
    actions = [action.azurerm_virtual_machine_power.restart]
  }
}`) + fmt.Sprintf(`
action "azurerm_virtual_machine_power" "restart" {
  config {
    virtual_machine_id = %q
    power_action       = "restart"
  }
}
`, hardID("Compute/virtualMachines/vm-none"))
