agones:
  crds:
    cleanupOnDelete: false
