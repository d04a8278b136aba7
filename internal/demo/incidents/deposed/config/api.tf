resource "azurerm_public_ip" "api" {
  name                = "pip-tracking-green"
  location            = azurerm_resource_group.main.location
  resource_group_name = azurerm_resource_group.main.name
  allocation_method   = "Static"

  lifecycle {
    create_before_destroy = true
  }
}
