version: 1
workspace: lender
env: test

connections:
  bureau:
    target: open_api
    base_url: http://127.0.0.1:9000
    spec: bureau.openapi.yaml
    auth: { scheme: bearer, secret: VENDOR_TOKEN }
    allow_private: true
    tools:
      getReport: { price_usd: 0.25 }
  bank:
    target: open_api
    base_url: http://127.0.0.1:9000
    spec: bank.openapi.yaml
    auth: { scheme: bearer, secret: VENDOR_TOKEN }
    allow_private: true
    tools:
      createPayout: { destructive: true }

providers:
  openai:
    dialect: openai
    base_url: http://127.0.0.1:9000/v1
    auth: { secret: VENDOR_TOKEN }
    allow_private: true
models:
  - { match: 'gpt-*', provider: openai, price: { input: 2.5, output: 10 } }

agents:
  # Opens the cases. No worker can do more than this agent, and all that they spend counts against it.
  loan-desk:
    groups: [underwriting]
    tools: ['bureau.*', 'bank.*']
    models: ['gpt-*']
    budget_usd_month: 100

people:
  credit-officer: { groups: [credit] }
