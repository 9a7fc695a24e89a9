actions:
  findings:
    append:
      folder: ../findings
      path: "{{payload.incident}}.log"
      content: "revision {{payload.revision}}, {{source}}: {{payload.summary}}"
