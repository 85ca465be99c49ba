# A small part of Twilio's API. Paths, names and operationIds are those of Twilio's own document.
openapi: 3.1.0
info: { title: Twilio messages, version: "1" }
servers: [{ url: "https://api.twilio.com" }]
paths:
  /2010-04-01/Accounts/{AccountSid}/Messages.json:
    get:
      operationId: ListMessage
      summary: List messages, newest first.
      parameters:
        - $ref: "#/components/parameters/account"
        - { name: To, in: query, schema: { type: string } }
        - { name: From, in: query, schema: { type: string } }
        - $ref: "#/components/parameters/size"
      responses: { "200": { description: A page of them under messages. } }
    post:
      operationId: CreateMessage
      summary: Send a text message. Give either From or MessagingServiceSid. It cannot be called back.
      parameters:
        - $ref: "#/components/parameters/account"
      requestBody:
        required: true
        content:
          application/x-www-form-urlencoded:
            schema:
              type: object
              additionalProperties: false
              required: [To]
              properties:
                To: { type: string, description: "A number with + and its country code, such as +15005550006." }
                From: { type: string, description: "One of the account's numbers." }
                MessagingServiceSid: { type: string, pattern: "^MG[0-9a-fA-F]{32}$" }
                Body: { type: string, maxLength: 1600 }
                MediaUrl: { type: array, maxItems: 10, items: { type: string, format: uri } }
                StatusCallback: { type: string, format: uri }
      responses: { "201": { description: The message. It is not yet delivered. } }
  /2010-04-01/Accounts/{AccountSid}/Messages/{Sid}.json:
    get:
      operationId: FetchMessage
      summary: Read a message and its delivery status.
      parameters:
        - $ref: "#/components/parameters/account"
        - { name: Sid, in: path, required: true, schema: { type: string, pattern: "^(SM|MM)[0-9a-fA-F]{32}$" } }
      responses: { "200": { description: The message. } }
  /2010-04-01/Accounts/{AccountSid}/Calls.json:
    get:
      operationId: ListCall
      summary: List phone calls, newest first.
      parameters:
        - $ref: "#/components/parameters/account"
        - { name: To, in: query, schema: { type: string } }
        - { name: From, in: query, schema: { type: string } }
        - $ref: "#/components/parameters/size"
      responses: { "200": { description: A page of them under calls. } }
  /2010-04-01/Accounts/{AccountSid}/Calls/{Sid}.json:
    get:
      operationId: FetchCall
      summary: Read a phone call.
      parameters:
        - $ref: "#/components/parameters/account"
        - { name: Sid, in: path, required: true, schema: { type: string, pattern: "^CA[0-9a-fA-F]{32}$" } }
      responses: { "200": { description: The phone call. } }
  /2010-04-01/Accounts/{AccountSid}/IncomingPhoneNumbers.json:
    get:
      operationId: ListIncomingPhoneNumber
      summary: List the account's own numbers.
      parameters:
        - $ref: "#/components/parameters/account"
        - $ref: "#/components/parameters/size"
      responses: { "200": { description: A page of them under incoming_phone_numbers. } }
components:
  parameters:
    account: { name: AccountSid, in: path, required: true, schema: { type: string, pattern: "^AC[0-9a-fA-F]{32}$" } }
    size: { name: PageSize, in: query, schema: { type: integer, minimum: 1, maximum: 1000 } }
