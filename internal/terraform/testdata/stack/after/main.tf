terraform {
  backend "local" {
    path = "fixture.tfstate"
  }
}

variable "token" {
  type      = string
  sensitive = true
  default   = "constructed-token"
}

variable "zones" {
  type    = map(object({ suffix = optional(string, "main") }))
  default = { "a" = {}, "it's \"$${odd}\" é" = { suffix = "odd" } }
}

resource "terraform_data" "kept" {
  input = { ratio = 0.1, big = 12345678901234567890, text = "<a & b>", secret = sensitive("constructed-kept") }
  lifecycle {
    prevent_destroy = true
    ignore_changes  = [triggers_replace]
  }
}

moved {
  from = terraform_data.old_name
  to   = terraform_data.new_name
}

resource "terraform_data" "new_name" {
  input = "moved"
}

resource "terraform_data" "updated" {
  input = ["two", var.token]
}

resource "terraform_data" "replaced" {
  triggers_replace = 2
}

resource "terraform_data" "swapped" {
  triggers_replace = 2
  lifecycle {
    create_before_destroy = true
  }
}

resource "terraform_data" "tainted" {}

resource "random_password" "admin" {
  length = 12
}

import {
  to = terraform_data.imported
  id = "constructed-id"
}

resource "terraform_data" "imported" {}

resource "terraform_data" "one" {}

resource "terraform_data" "counted" {
  count = 2
}

resource "terraform_data" "zone" {
  for_each = var.zones
  input    = "${terraform_data.one.id}/${each.value.suffix}"
}

resource "terraform_data" "per_zone" {
  for_each = terraform_data.zone
  input    = { value = each.value.id, key = terraform_data.zone[each.key].id }
}

resource "terraform_data" "per_index" {
  count = 2
  input = { index = terraform_data.counted[count.index].id, element = element(terraform_data.counted[*].id, count.index + 1) }
}

module "net" {
  source   = "./modules/net"
  for_each = toset(["x", "y"])
  parent   = local.ids.one
  name     = each.key
}

module "shared" {
  source = "../shared"
}

locals {
  ids     = { one = terraform_data.one.id, kept = terraform_data.kept.id }
  nothing = null
  pair    = { for name, net in module.net : name => net.id }
}

# Each member of "traced" must get a link, and no member of "opaque" may.
resource "terraform_data" "traced" {
  input = {
    local       = local.ids.one
    template    = "${local.ids.kept}/${terraform_data.one.id}/x/${terraform_data.counted[1].id}"
    output      = module.net["y"].id
    passed      = module.net["x"].parent
    outside     = module.shared.id
    loop        = local.pair.x
    try         = try(local.ids.absent, terraform_data.zone["absent"].id, terraform_data.one.id)
    coalesce    = coalesce(local.nothing, terraform_data.one.id, "no")
    lookup      = lookup(local.ids, "absent", terraform_data.replaced.id)
    format      = format("%s/%s", terraform_data.one.id, upper("known"))
    join        = join("|", [for c in terraform_data.counted : c.id])
    conditional = length(var.zones) > 1 ? terraform_data.counted[0].id : terraform_data.one.id
    list        = concat(["known"], terraform_data.counted[*].id)
  }
}

resource "terraform_data" "opaque" {
  input = {
    upper    = upper(terraform_data.one.id)
    substr   = substr(terraform_data.one.id, 0, 30)
    hash     = "${md5(terraform_data.one.id)}${terraform_data.one.id}"
    width    = format("%.8s", terraform_data.one.id)
    compared = terraform_data.one.id == terraform_data.counted[0].id ? terraform_data.one.id : terraform_data.counted[1].id
    length   = length(terraform_data.one.id) > 30 ? terraform_data.counted[0].id : terraform_data.counted[1].id
    inside   = try(terraform_data.per_index[0].output.index, terraform_data.one.id)
    unlisted = try(base64encode(terraform_data.one.id), terraform_data.one.id)
    sorted   = sort(terraform_data.counted[*].id)[0]
  }
}
