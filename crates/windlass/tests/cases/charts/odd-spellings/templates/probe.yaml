apiVersion: v1
kind: ConfigMap
metadata:
  name: probe
data:
  values: {{ toJson .Values | quote }}
  indexed: {{ printf "%[2]s at %[1]d%%" 5 "a" | quote }}
  spare: {{ printf "%[1]s-%s" "a" "b" "c" | quote }}
  tag: {{ regexMatch "^[\\p{L}\\p{Z}\\p{N}_.:/=+\\-@]{0,256}$" "abc" | quote }}
  cut: {{ regexReplaceAll "[^a-z0-9-]" (print (trunc 4 "café") "x" (trunc 2 "€") "y") "-" | quote }}
  group: {{ regexReplaceAll "([^\\x00-\\x7f])(x)" (print (trunc 4 "café") "x") "$2" | quote }}
  empty: {{ regexReplaceAll "x*" "axxbé" "-" | quote }}
  half: {{ fromJson "{\"a\":\"\\ud83d \\ud83d\\udea2 \\\\ud83d\"}" | toJson | quote }}
  title: {{ title "ǆ a" | quote }}
