//go:build e2e

package e2e

import (
	"testing"

	"tftriage/internal/lab/standin"
)

const servicesStack = `
resource "azurerm_postgresql_flexible_server" "db" {
  name                   = "psql-lab"
  resource_group_name    = "rg-lab"
  location               = "westeurope"
  version                = "16"
  zone                   = "1"
  administrator_login    = "lab"
  administrator_password = "Not-a-real-pw-3"
  sku_name               = "GP_Standard_D2s_v3"
  storage_mb             = 32768
  maintenance_window {
    start_hour = 2
  }
}

resource "azurerm_redis_enterprise_cluster" "cache" {
  name                = "redis-lab"
  resource_group_name = "rg-lab"
  location            = "westeurope"
  sku_name            = "Enterprise_E10-2"
}

resource "azurerm_virtual_machine" "jump" {
  name                  = "vm-lab"
  resource_group_name   = "rg-lab"
  location              = "westeurope"
  vm_size               = "Standard_B2s"
  network_interface_ids = ["/subscriptions/` + standin.Subscription + `/resourceGroups/rg-lab/providers/Microsoft.Network/networkInterfaces/nic"]
  storage_os_disk {
    name          = "os"
    create_option = "Attach"
    os_type       = "Linux"
    vhd_uri       = "https://example.invalid/vhds/os.vhd"
  }
}

resource "azurerm_storage_account" "logs" {
  name                     = "stlab"
  resource_group_name      = "rg-lab"
  location                 = "westeurope"
  account_tier             = "Standard"
  account_replication_type = "LRS"
}

resource "azurerm_key_vault" "keys" {
  name                = "kv-lab"
  resource_group_name = "rg-lab"
  location            = "westeurope"
  tenant_id           = "` + standin.Tenant + `"
  sku_name            = "standard"

  public_network_access_enabled = false # else the provider waits two minutes for its name to resolve
}

resource "azurerm_user_assigned_identity" "app" {
  name                = "id-lab"
  resource_group_name = "rg-lab"
  location            = "westeurope"
}
`

// Between them these types use each polling protocol, their own state fields, a write-only property and a respelt ID.
func TestTheProviderAcceptsEachKindOfService(t *testing.T) {
	t.Parallel()
	s := newStack(t, mainTF(servicesStack))
	nic := s.group("rg-lab") + "/providers/Microsoft.Network/networkInterfaces/nic"
	must(t, s.Lab.Put(standin.Platform, nic, `{"location":"westeurope","properties":{"ipConfigurations":[{"name":"a"}]}}`))
	must(t, s.Baseline())
	must(t, s.Converged())
}
