# Scrape each replica itself, never the load balancer. The rules take one `job` to be one fleet.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: weir
    authorization:
      credentials_file: monitor.key # Holds auth.monitor_key.
    static_configs:
      - targets: ["127.0.0.1:7480"]
