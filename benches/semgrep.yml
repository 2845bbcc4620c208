# The rules of the benchmark's `sast` suite: the usual kinds of rule, and not a set to rely on.
rules:
  - id: eval
    languages: [javascript, typescript]
    severity: ERROR
    message: Evaluates a string as code
    pattern: eval(...)
  - id: function-from-text
    languages: [javascript, typescript]
    severity: ERROR
    message: Builds a function from a string
    pattern: new Function(...)
  - id: shell-command
    languages: [javascript, typescript]
    severity: ERROR
    message: Runs a command through a shell
    pattern-either:
      - pattern: exec(`...${$PART}...`, ...)
      - pattern: execSync($COMMAND, ...)
  - id: inner-html
    languages: [javascript, typescript]
    severity: WARNING
    message: Sets markup from $VALUE
    pattern: $ELEMENT.innerHTML = $VALUE
  - id: markup-in-jsx
    languages: [javascript, typescript]
    severity: WARNING
    message: Sets markup in JSX
    pattern: <$TAG dangerouslySetInnerHTML={...} />
  - id: document-write
    languages: [javascript, typescript]
    severity: WARNING
    message: Writes markup to the document
    pattern: document.write(...)
  - id: weak-hash
    languages: [javascript, typescript]
    severity: WARNING
    message: Uses a weak hash
    pattern-either:
      - pattern: $CRYPTO.createHash("md5")
      - pattern: $CRYPTO.createHash("sha1")
  - id: weak-random
    languages: [javascript, typescript]
    severity: INFO
    message: Uses a predictable random number
    pattern: Math.random()
  - id: computed-regexp
    languages: [javascript, typescript]
    severity: WARNING
    message: Builds a regular expression from a value
    patterns:
      - pattern: new RegExp($SOURCE, ...)
      - pattern-not: new RegExp("...", ...)
  - id: interpolated-query
    languages: [javascript, typescript]
    severity: ERROR
    message: Interpolates a value into a query
    pattern: $DATABASE.query(`...${$PART}...`, ...)
  - id: interpolated-literal
    languages: [javascript, typescript]
    severity: WARNING
    message: Interpolates a value into raw SQL
    pattern: $ORM.literal(`...${$PART}...`)
  - id: unverified-tls
    languages: [javascript, typescript]
    severity: ERROR
    message: Does not verify certificates
    pattern: "({..., rejectUnauthorized: false, ...})"
  - id: unverified-token
    languages: [javascript, typescript]
    severity: WARNING
    message: Decodes a token without verifying it
    pattern: JWT.decode(...)
  - id: message-to-anyone
    languages: [javascript, typescript]
    severity: WARNING
    message: Posts a message to any origin
    pattern: $WINDOW.postMessage($DATA, "*")
  - id: opened-window
    languages: [javascript, typescript]
    severity: INFO
    message: Opens a window
    pattern: window.open($ADDRESS, ...)
  - id: assigned-location
    languages: [javascript, typescript]
    severity: INFO
    message: Navigates to $ADDRESS
    pattern: window.location.href = $ADDRESS
  - id: empty-catch
    languages: [javascript, typescript]
    severity: INFO
    message: Ignores an error
    pattern: try { ... } catch ($ERROR) { }
  - id: plain-http
    languages: [javascript, typescript]
    severity: INFO
    message: Fetches without TLS
    patterns:
      - pattern: fetch("$ADDRESS", ...)
      - metavariable-regex: { metavariable: $ADDRESS, regex: "http://" }
  - id: open-redirect
    languages: [javascript, typescript]
    severity: ERROR
    message: Redirects to an address from the request
    mode: taint
    pattern-sources:
      - pattern: $CONTEXT.query
      - pattern: $CONTEXT.input
    pattern-sinks:
      - pattern: $CONTEXT.redirect(...)
  - id: path-from-request
    languages: [javascript, typescript]
    severity: ERROR
    message: Builds a path from the request
    mode: taint
    pattern-sources:
      - pattern: $CONTEXT.params
      - pattern: $CONTEXT.path
    pattern-sinks:
      - pattern: path.join(...)
      - pattern: path.resolve(...)
