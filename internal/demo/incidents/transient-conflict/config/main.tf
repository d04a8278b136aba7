resource "azurerm_resource_group" "main" {
  name     = "rg-warehouse-prod"
  location = "westeurope"
}

resource "azurerm_virtual_network" "main" {
  name                = "vnet-warehouse"
  location            = azurerm_resource_group.main.location
  resource_group_name = azurerm_resource_group.main.name
  address_space       = ["10.31.0.0/16"]
}
