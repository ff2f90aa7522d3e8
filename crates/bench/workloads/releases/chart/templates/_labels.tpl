{{- define "app.labels" -}}
app: {{ .Release.Name | trunc 63 | quote }}
{{- end -}}
