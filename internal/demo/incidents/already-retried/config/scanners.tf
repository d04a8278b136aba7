resource "azurerm_subnet" "scanners" {
  name                 = "snet-scanners"
  resource_group_name  = azurerm_resource_group.main.name
  virtual_network_name = azurerm_virtual_network.main.name
  address_prefixes     = ["10.31.4.0/24"]
}

resource "azurerm_network_security_group" "scanners" {
  name                = "nsg-scanners"
  location            = azurerm_resource_group.main.location
  resource_group_name = azurerm_resource_group.main.name
}

resource "azurerm_subnet_network_security_group_association" "scanners" {
  subnet_id                 = azurerm_subnet.scanners.id
  network_security_group_id = azurerm_network_security_group.scanners.id
}

resource "azurerm_public_ip" "dock" {
  name                = "pip-warehouse-dock"
  location            = azurerm_resource_group.main.location
  resource_group_name = azurerm_resource_group.main.name
  allocation_method   = "Static"
}

resource "azurerm_user_assigned_identity" "scanners" {
  name                = "id-scanners"
  location            = azurerm_resource_group.main.location
  resource_group_name = azurerm_resource_group.main.name
}
