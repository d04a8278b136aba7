terraform {
  backend "azurerm" {
    storage_account_name = "ststate"
    container_name       = "tfstate"
    key                  = "app.tfstate"
    access_key           = "canary-backend-key"
  }
}

locals {
  unused = "canary-hcl-literal"
}

resource "azurerm_network_security_group" "app" {}

resource "azurerm_virtual_network" "main" {}
