replicas: 1
settings: {mode: fast}
