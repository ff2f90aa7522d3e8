escaped: "it\'s \\' \\\'"
single: 'ends in \'
plain: a\'b:, c:]
buckets: [arn:aws:s3:::, "quoted:]", host:]
keys: {b:, "c":, d: [e:]}
block: |
  it\'s [a:]
