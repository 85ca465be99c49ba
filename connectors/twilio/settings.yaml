account_sid:
  description: the account's SID, which is AC and 32 hex digits
  pattern: '^AC[0-9a-fA-F]{32}$'
webhook_url:
  description: the public URL of this connection's webhook route, such as https://gateway.example/v1/webhooks/acme/twilio
  pattern: '^https?://[\w.~:/%@\[\]-]+$'
  optional: true
