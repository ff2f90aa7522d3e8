a = 1
bb = {
  "k 1" = null
  é     = []
}
c   = true
ddd = 0.5
long_name = [1, "$${x}", {
  x = {}
  }, [{
    y = 1
  }], {}, {
  z = [{
    w = -1
  }]
}]
