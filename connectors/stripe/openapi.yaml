# A small part of Stripe's API. Paths, names and operationIds are those of Stripe's own document.
openapi: 3.1.0
info: { title: Stripe for customer support, version: "1" }
servers: [{ url: "https://api.stripe.com" }]
paths:
  /v1/customers:
    get:
      operationId: GetCustomers
      summary: Find customers, newest first.
      parameters:
        - { name: email, in: query, schema: { type: string, maxLength: 512 }, description: "An exact match, in the same case." }
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/after"
      responses: { "200": { description: A page of them under data. } }
  /v1/customers/{customer}:
    get:
      operationId: GetCustomersCustomer
      summary: Read a customer.
      parameters:
        - { name: customer, in: path, required: true, schema: { type: string, maxLength: 255 } }
      responses: { "200": { description: The customer. } }
  /v1/payment_intents:
    get:
      operationId: GetPaymentIntents
      summary: List payments, newest first.
      parameters:
        - $ref: "#/components/parameters/customer"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/after"
      responses: { "200": { description: A page of them under data. } }
  /v1/payment_intents/{intent}:
    get:
      operationId: GetPaymentIntentsIntent
      summary: Read a payment.
      parameters:
        - { name: intent, in: path, required: true, schema: { type: string, maxLength: 255 } }
      responses: { "200": { description: The payment. } }
  /v1/charges:
    get:
      operationId: GetCharges
      summary: List charges, with how much of each is refunded.
      parameters:
        - $ref: "#/components/parameters/customer"
        - $ref: "#/components/parameters/payment"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/after"
      responses: { "200": { description: A page of them under data. } }
  /v1/charges/{charge}:
    get:
      operationId: GetChargesCharge
      summary: Read a charge.
      parameters:
        - { name: charge, in: path, required: true, schema: { type: string, maxLength: 255 } }
      responses: { "200": { description: The charge. } }
  /v1/refunds:
    get:
      operationId: GetRefunds
      summary: List refunds, newest first.
      parameters:
        - { name: charge, in: query, schema: { type: string, maxLength: 255 } }
        - $ref: "#/components/parameters/payment"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/after"
      responses: { "200": { description: A page of them under data. } }
    post:
      operationId: PostRefunds
      summary: Give back all or part of a payment. Name either its payment_intent or its charge.
      requestBody:
        required: true
        content:
          application/x-www-form-urlencoded:
            schema:
              type: object
              additionalProperties: false
              properties:
                payment_intent: { type: string, maxLength: 255 }
                charge: { type: string, maxLength: 255 }
                amount: { type: integer, minimum: 1, description: "In the currency's smallest unit, such as cents." }
                reason: { type: string, enum: [duplicate, fraudulent, requested_by_customer] }
                metadata: { type: object, additionalProperties: { type: string, maxLength: 500 } }
      responses: { "200": { description: The refund. It may still be pending. } }
  /v1/refunds/{refund}:
    get:
      operationId: GetRefundsRefund
      summary: Read a refund.
      parameters:
        - { name: refund, in: path, required: true, schema: { type: string, maxLength: 255 } }
      responses: { "200": { description: The refund. } }
  /v1/invoices:
    get:
      operationId: GetInvoices
      summary: List invoices, newest first.
      parameters:
        - $ref: "#/components/parameters/customer"
        - { name: status, in: query, schema: { type: string, enum: [draft, open, paid, uncollectible, void] } }
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/after"
      responses: { "200": { description: A page of them under data. } }
  /v1/invoices/{invoice}:
    get:
      operationId: GetInvoicesInvoice
      summary: Read an invoice.
      parameters:
        - { name: invoice, in: path, required: true, schema: { type: string, maxLength: 255 } }
      responses: { "200": { description: The invoice. } }
  /v1/subscriptions:
    get:
      operationId: GetSubscriptions
      summary: List subscriptions. Cancelled ones are left out unless status asks for them.
      parameters:
        - $ref: "#/components/parameters/customer"
        - { name: status, in: query, schema: { type: string, enum: [all, active, trialing, past_due, unpaid, paused, canceled] } }
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/after"
      responses: { "200": { description: A page of them under data. } }
  /v1/subscriptions/{subscription_exposed_id}:
    get:
      operationId: GetSubscriptionsSubscriptionExposedId
      summary: Read a subscription.
      parameters:
        - $ref: "#/components/parameters/subscription"
      responses: { "200": { description: The subscription. } }
    delete:
      operationId: DeleteSubscriptionsSubscriptionExposedId
      summary: Cancel a subscription now. This cannot be undone.
      parameters:
        - $ref: "#/components/parameters/subscription"
      responses: { "200": { description: The cancelled subscription. } }
components:
  parameters:
    limit: { name: limit, in: query, schema: { type: integer, minimum: 1, maximum: 100 } }
    after: { name: starting_after, in: query, schema: { type: string, maxLength: 255 }, description: "The last id of the page before." }
    customer: { name: customer, in: query, schema: { type: string, maxLength: 255 } }
    payment: { name: payment_intent, in: query, schema: { type: string, maxLength: 255 } }
    subscription: { name: subscription_exposed_id, in: path, required: true, schema: { type: string, maxLength: 255 } }
