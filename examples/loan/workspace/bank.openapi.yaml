openapi: 3.1.0
info: { title: Bank, version: '1' }
paths:
  /payouts:
    post:
      operationId: createPayout
      summary: Pay a loan out to an applicant.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [applicant, amount]
              properties:
                applicant: { type: string }
                amount: { type: integer, description: In whole dollars. }
      responses:
        '200': { description: The payout. }
