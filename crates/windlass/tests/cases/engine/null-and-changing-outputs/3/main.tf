output "c" { value = "x" }
output "f" { value = tostring(null) }
