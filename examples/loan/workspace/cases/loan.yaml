name: loan
authorization: { admin: [underwriting] }
scope: { applicant: string, amount: integer }
bindings:
  # Trusted internal: it runs inside the gateway, and is handed two numbers and nothing else.
  - name: precheck
    capability: affordability
    worker: { module: precheck }
    inputSchema:
      type: object
      required: [income, instalment]
      properties: { income: { type: integer }, instalment: { type: integer } }
    outputSchema:
      type: object
      properties: { affordable: { type: boolean } }

  # Ephemeral external: it has an identity for this one dispatch.
  - name: assess
    capability: risk-assessment
    worker: { url: 'http://127.0.0.1:9003/commands', allow_private: true }
    start: request
    deadline: 10m
    permissionIntent: [read-context, write-context, signal-case]
    tools: [bureau.getReport]
    models: [gpt-4o]
    budget_usd: 1

  # Service account: one identity for all cases, with rights on each only while it is bound there.
  - name: pay
    capability: disbursement
    worker: { url: 'http://127.0.0.1:9004/commands', allow_private: true, serviceAccount: payments }
    start: { signal: assessed }
    deadline: 3d
    tools: [bank.createPayout]
    outputSchema:
      type: object
      properties: { payout: { type: string } }
