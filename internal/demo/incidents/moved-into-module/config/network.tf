module "network" {
  source = "./modules/network"

  name          = "routing"
  group         = azurerm_resource_group.main.name
  location      = azurerm_resource_group.main.location
  address_space = "10.66.0.0/16"
  subnets = {
    dispatch  = "10.66.1.0/24"
    "maps.v2" = "10.66.2.0/24"
  }
}

resource "azurerm_public_ip" "edge" {
  count = 3

  name                = "pip-edge-${count.index}"
  location            = azurerm_resource_group.main.location
  resource_group_name = azurerm_resource_group.main.name
  allocation_method   = "Static"
}

moved {
  from = azurerm_virtual_network.main
  to   = module.network.azurerm_virtual_network.this
}

moved {
  from = azurerm_subnet.dispatch
  to   = module.network.azurerm_subnet.this["dispatch"]
}

moved {
  from = azurerm_public_ip.edge
  to   = azurerm_public_ip.edge[0]
}
