formatter: markdown table
output:
  file: README.md
settings:
  lockfile: false
sort:
  by: required
