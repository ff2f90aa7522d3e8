apiVersion: v2
name: hello
description: A web page with a greeting
version: 0.1.0
