target: open_api
risk: high
base_url: https://api.stripe.com
spec: "{{spec}}"
auth: { scheme: bearer, secret: {{NAME}}_API_KEY }
headers: { Stripe-Version: "{{api_version}}" }
idempotency: { header: Idempotency-Key, window: 24h }
webhook: { scheme: stripe, secret: {{NAME}}_WEBHOOK_SECRET }
tools:
  GetCustomers: { name: listCustomers }
  GetCustomersCustomer: { name: getCustomer }
  GetPaymentIntents: { name: listPayments, response: { redact: ["**.client_secret"] } }
  GetPaymentIntentsIntent: { name: getPayment, response: { redact: ["**.client_secret"] } }
  GetCharges: { name: listCharges, response: { redact: ["**.client_secret"] } }
  GetChargesCharge: { name: getCharge, response: { redact: ["**.client_secret"] } }
  GetRefunds: { name: listRefunds, response: { redact: ["**.client_secret"] } }
  GetRefundsRefund: { name: getRefund, response: { redact: ["**.client_secret"] } }
  GetInvoices: { name: listInvoices, response: { redact: ["**.client_secret"] } }
  GetInvoicesInvoice: { name: getInvoice, response: { redact: ["**.client_secret"] } }
  GetSubscriptions: { name: listSubscriptions, response: { redact: ["**.client_secret"] } }
  GetSubscriptionsSubscriptionExposedId: { name: getSubscription, response: { redact: ["**.client_secret"] } }
  PostRefunds:
    name: createRefund
    destructive: true
    require: [body.amount]   # Stripe reads a missing amount as "all of it"
    response: { redact: ["**.client_secret"] }
    dedupe:
      by: "has(args.body.payment_intent) ? args.body.payment_intent : args.body.charge"
      window: 10m
    effect:
      readback: { tool: getRefund, args: "{'path': {'refund': response.body.id}}" }
      verified_when: readback.body.status == 'succeeded' && readback.body.amount == args.body.amount
      contradicted_when: readback.status == 404 || readback.body.status in ['failed', 'canceled']
      webhook:
        match:
          - { call: response.body.id, event: event.body.data.object.id }
          - { call: receipt.id, event: event.body.request.idempotency_key }
        # The same request also raises events about the charge, whose status says nothing of the refund.
        verified_when: >-
          event.body.data.object.object == 'refund' && event.body.data.object.status == 'succeeded'
          && event.body.data.object.amount == args.body.amount
        contradicted_when: >-
          event.body.data.object.object == 'refund' && event.body.data.object.status in ['failed', 'canceled']
        window: 30d
  DeleteSubscriptionsSubscriptionExposedId:
    name: cancelSubscription
    response: { redact: ["**.client_secret"] }
    effect:
      readback: { tool: getSubscription, args: "{'path': args.path}" }
      verified_when: readback.body.status == 'canceled'
      contradicted_when: readback.body.status == 'active'
      lookup:
        tool: getSubscription
        args: "{'path': args.path}"
        found_when: lookup.body.status == 'canceled'
      webhook:
        match: [{ call: args.path.subscription_exposed_id, event: event.body.data.object.id }]
        verified_when: event.body.type == 'customer.subscription.deleted'
        window: 1h
