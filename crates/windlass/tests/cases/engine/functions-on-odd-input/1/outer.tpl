${jsonencode(c ? templatefile("inner.tpl", {}) : 8080)}
