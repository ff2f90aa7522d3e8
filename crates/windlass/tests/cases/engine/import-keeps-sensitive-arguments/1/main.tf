resource "time_static" "a" {
  rfc3339 = sensitive("2031-02-03T04:05:06Z")
}

import {
  to = time_static.a
  id = "2031-02-03T04:05:06Z"
}
