terraform {
  backend "azurerm" {
    storage_account_name = "stestate"
    container_name       = "tfstate"
    key                  = "estate.tfstate"
  }
}

provider "azurerm" {
  features {}
  subscription_id = "0e6b2f48-7d15-4a93-b8c0-3f5a1d9e7c26"
}

resource "azurerm_network_security_group" "main" {
  for_each            = toset([for i in range(2) : format("r%06d", i * 4 + 0)])
  name                = "nsg-${each.key}"
  location            = "westeurope"
  resource_group_name = "rg-estate"
  tags                = { environment = "production", owner = "platform" }
}

resource "azurerm_public_ip" "main" {
  for_each            = toset([for i in range(2) : format("r%06d", i * 4 + 1)])
  name                = "pip-${each.key}"
  location            = "westeurope"
  resource_group_name = "rg-estate"
  tags                = { environment = "production", owner = "platform" }
  allocation_method   = "Static"
}

resource "azurerm_user_assigned_identity" "main" {
  for_each            = toset([for i in range(2) : format("r%06d", i * 4 + 2)])
  name                = "id-${each.key}"
  location            = "westeurope"
  resource_group_name = "rg-estate"
  tags                = { environment = "production", owner = "platform" }
}

resource "azurerm_virtual_network" "main" {
  for_each            = toset([for i in range(2) : format("r%06d", i * 4 + 3)])
  name                = "vnet-${each.key}"
  location            = "westeurope"
  resource_group_name = "rg-estate"
  tags                = { environment = "production", owner = "platform" }
  address_space       = ["10.0.0.0/16"]
}
