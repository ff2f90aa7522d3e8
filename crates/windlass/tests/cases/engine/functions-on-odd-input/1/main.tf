output "only_below" {
  value = [fileset("tree", "*/**"), fileset("tree", "*.txt/**"), fileset("tree", "**")]
}

output "type_of_an_unchosen_template" {
  value = templatefile("outer.tpl", { c = false })
}

output "json" {
  value = [jsondecode("{\"a\":1}}"), jsondecode("[1] ] x"), jsondecode("\"\\ud83d\""), can(jsondecode("{} {}"))]
}

output "class" {
  value = regexall("[[:]", "a[:")
}

output "yaml" {
  value = yamldecode("{a: \"it\\'s\", b: [arn:aws:s3:::]}")
}
