resource "azurerm_subnet" "export" {
  name                 = "snet-export"
  resource_group_name  = azurerm_resource_group.main.name
  virtual_network_name = azurerm_virtual_network.main.name
  address_prefixes     = ["10.55.8.0/24"]
}

resource "azurerm_public_ip" "export" {
  name                = "pip-export-${terraform.workspace}"
  location            = azurerm_resource_group.main.location
  resource_group_name = azurerm_resource_group.main.name
  allocation_method   = "Static"
}
