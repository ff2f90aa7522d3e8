# The variables that the cases use. `uuid` is unknown while planning, and so is what is made from it.
dyn      = jsondecode(uuid())
str      = tostring(local.dyn)
num      = tonumber(local.dyn)
bool     = tobool(local.dyn)
id       = "id-${local.str}"
small    = local.bool ? 1 : 3
list     = local.bool ? split(",", local.str) : null
few      = local.bool ? tolist(["a"]) : tolist(["a", "b", "c"])
set      = local.bool ? toset(["a"]) : toset(["a", "b"])
map      = local.bool ? tomap({ a = 1 }) : null
object   = local.bool ? { a = 1, b = "x" } : null
tuple    = local.bool ? [1, "x"] : [2, "y"]
objects  = local.bool ? tolist([{ a = 1 }]) : tolist([{ a = 1 }, { a = 2 }])
secret   = sensitive("hunter2")
secrets  = sensitive({ hunter2 = "hunter2", b = "x" })
