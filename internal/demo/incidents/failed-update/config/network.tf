resource "azurerm_virtual_network" "main" {
  name                = "vnet-loyalty"
  location            = azurerm_resource_group.main.location
  resource_group_name = azurerm_resource_group.main.name
  address_space       = ["10.77.0.0/16"]
}

resource "azurerm_subnet" "rewards" {
  name                 = "snet-rewards"
  resource_group_name  = azurerm_resource_group.main.name
  virtual_network_name = azurerm_virtual_network.main.name
  address_prefixes     = ["10.77.32.0/24"]
}
