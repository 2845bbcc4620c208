rules:
  - { id: no-eval, languages: [typescript], severity: ERROR, message: evaluates, pattern: eval($CODE) }
