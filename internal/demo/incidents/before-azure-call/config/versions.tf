terraform {
  required_providers {
    azurerm = {
      source  = "registry.terraform.io/hashicorp/azurerm"
      version = "4.74.0"
    }
  }

  backend "azurerm" {
    resource_group_name  = "rg-tfstate"
    storage_account_name = "stplatformstate"
    container_name       = "tfstate"
    key                  = "warehouse.tfstate"
  }
}

provider "azurerm" {
  features {
    storage {
      data_plane_available = false
    }
  }

  resource_provider_registrations = "none"
}
