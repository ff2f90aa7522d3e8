apiVersion: v2
name: odd
version: 1.0.0
