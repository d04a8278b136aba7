resource "azurerm_public_ip" "portal" {
  name                = "pip-returns-portal"
  location            = azurerm_resource_group.main.location
  resource_group_name = azurerm_resource_group.main.name
  allocation_method   = "Static"
}

resource "terraform_data" "smoke_test" {
  input = azurerm_public_ip.portal.ip_address

  provisioner "local-exec" {
    command = "echo the portal did not answer >&2; exit 7"
  }
}
