resource "azurerm_resource_group" "main" {
  name     = "rg-storefront-prod"
  location = "westeurope"
}

resource "azurerm_user_assigned_identity" "app" {
  name                = "id-storefront"
  location            = azurerm_resource_group.main.location
  resource_group_name = azurerm_resource_group.main.name
}
