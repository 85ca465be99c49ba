openapi: 3.1.0
info: { title: Credit bureau, version: '1' }
paths:
  /reports/{applicant}:
    get:
      operationId: getReport
      summary: Get the credit report of one applicant.
      parameters:
        - { name: applicant, in: path, required: true, schema: { type: string } }
      responses:
        '200': { description: The report. }
