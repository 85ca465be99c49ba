target: open_api
base_url: https://api.twilio.com
spec: "{{spec}}"
auth: { scheme: basic, username: "{{account_sid}}", secret: {{NAME}}_AUTH_TOKEN }
webhook: { scheme: twilio, secret: {{NAME}}_AUTH_TOKEN, url: "{{webhook_url}}" }
pin: { path.AccountSid: "{{account_sid}}" }
tools:
  ListMessage: { name: listMessages }
  FetchMessage: { name: getMessage }
  ListCall: { name: listCalls }
  FetchCall: { name: getCall }
  ListIncomingPhoneNumber: { name: listNumbers }
  CreateMessage:
    name: sendMessage
    destructive: true
    require: [body.Body]
    pin: { body.StatusCallback: "{{webhook_url}}" }
    hide: [body.StatusCallback]   # {{no webhook_url}}
    dedupe: { by: "args.body.To + ' ' + args.body.Body", window: 10m }
    effect:
      readback: { tool: getMessage, args: "{'path': {'Sid': response.body.sid}}" }
      verified_when: readback.body.status in ['delivered', 'read'] && readback.body.sid == response.body.sid
      contradicted_when: readback.body.status in ['failed', 'undelivered', 'canceled']
      webhook:   # from {{webhook_url}}
        match: [{ call: response.body.sid, event: event.body.MessageSid }]
        verified_when: event.body.MessageStatus in ['delivered', 'read']
        contradicted_when: event.body.MessageStatus in ['failed', 'undelivered', 'canceled']
