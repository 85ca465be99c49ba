version: 1
cases:
  - name: the assessor reads the report of its applicant
    agent: loan-desk
    case: { definition: loan, binding: assess, scope: { applicant: A-1001, amount: 25000 } }
    tool: bureau.getReport
    arguments: { path: { applicant: A-1001 } }
    expect: allow
  - name: and nobody else's
    agent: loan-desk
    case: { definition: loan, binding: assess, scope: { applicant: A-1001, amount: 25000 } }
    tool: bureau.getReport
    arguments: { path: { applicant: A-2002 } }
    expect: deny
    policies: [own-applicant]
  - name: the assessor cannot pay
    agent: loan-desk
    case: { definition: loan, binding: assess, scope: { applicant: A-1001, amount: 25000 } }
    tool: bank.createPayout
    expect: hidden
  - name: a large loan waits for a person
    agent: loan-desk
    case: { definition: loan, binding: pay, scope: { applicant: A-1001, amount: 25000 } }
    tool: bank.createPayout
    arguments: { body: { applicant: A-1001, amount: 25000 } }
    expect: hold
  - name: no approval pays more than was asked for
    agent: loan-desk
    case: { definition: loan, binding: pay, scope: { applicant: A-1001, amount: 25000 } }
    tool: bank.createPayout
    arguments: { body: { applicant: A-1001, amount: 25001 } }
    expect: deny
    policies: [own-loan]
