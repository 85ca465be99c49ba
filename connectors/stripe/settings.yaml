api_version:
  description: the version of Stripe's API to ask for, such as 2026-12-16.endive
  pattern: '^\d{4}-\d\d-\d\d(\.[a-z]+)?$'
  default: 2026-12-16.endive
