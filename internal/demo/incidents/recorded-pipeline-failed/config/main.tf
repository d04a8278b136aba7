resource "azurerm_resource_group" "main" {
  name     = "rg-returns-prod"
  location = "westeurope"
}
