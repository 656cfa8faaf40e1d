cluster_name: tuning
max_workers: 6
idle_timeout_minutes: 10
provider:
  type: aws
  region: eu-west-1
available_node_types:
  gpu.small:
    min_workers: 2
    max_workers: 4
    resources: {spot: 1}
    node_config:
      InstanceType: g4dn.xlarge
  driver:
    resources: {CPU: 0}
    node_config:
      InstanceType: m5.xlarge
  gpu.small.spare:
    resources: {}
    node_config:
      InstanceType: g4dn.xlarge
head_node_type: driver
