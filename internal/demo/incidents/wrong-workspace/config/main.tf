resource "azurerm_resource_group" "main" {
  name     = "rg-payroll-${terraform.workspace}"
  location = "westeurope"
}

resource "azurerm_virtual_network" "main" {
  name                = "vnet-payroll-${terraform.workspace}"
  location            = azurerm_resource_group.main.location
  resource_group_name = azurerm_resource_group.main.name
  address_space       = ["10.55.0.0/16"]
}
