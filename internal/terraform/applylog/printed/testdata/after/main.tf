resource "terraform_data" "updated" {
  input = {
    name   = "b \"quoted\" -> $${x} # é\\"
    tags   = { "cost.centre" = "2", new = "z", same = "y" }
    list   = ["a", "b", "c", "d", "E", "f"]
    whole  = [1, 2.5, -3]
    script = "echo two\nEOT\nError: none\n"
    policy = jsonencode({ effect = "audit", rules = [{ a = 2 }] })
    secret = sensitive("second")
    shape  = ["now", { a = "list" }]
  }
}
resource "terraform_data" "forced" { triggers_replace = ["2"] }
resource "terraform_data" "first" {
  triggers_replace = "2"
  lifecycle { create_before_destroy = true }
}
resource "terraform_data" "follows" {
  lifecycle { replace_triggered_by = [terraform_data.forced] }
}
resource "terraform_data" "tainted" {}
resource "terraform_data" "requested" {}
resource "terraform_data" "new_name" {}
resource "terraform_data" "new_and_changed" { input = 2 }
resource "terraform_data" "counted" { count = 1 }
resource "terraform_data" "keyed" { for_each = toset(["a b"]) }
resource "terraform_data" "deposed" {}
resource "terraform_data" "imported" {}
resource "terraform_data" "created" {
  input = {
    ids   = ["known", terraform_data.forced.id, sensitive("s"), "two\nlines", jsonencode([])]
    empty = { list = [], map = {}, text = "", none = null }
  }
  provisioner "local-exec" { command = "true" }
}
moved {
  from = terraform_data.old_name
  to   = terraform_data.new_name
}
moved {
  from = terraform_data.old_and_changed
  to   = terraform_data.new_and_changed
}
removed {
  from = terraform_data.forgotten
  lifecycle { destroy = false }
}
import {
  to = terraform_data.imported
  id = "some-id"
}
