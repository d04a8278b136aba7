resource "azurerm_resource_group" "main" {
  name     = "rg-loyalty-prod"
  location = "westeurope"
}
