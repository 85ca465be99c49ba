# For the containers of docker-compose.yml.
global:
  scrape_interval: 15s
  evaluation_interval: 15s
rule_files: [alerts.yml]
scrape_configs:
  - job_name: counterfoil
    static_configs:
      - targets: [edge:8080, control:8081, policy:8082, dispatch:8083, receipts:8084, meter:8085]
