head:
  enableInTreeAutoscaling: true
  rayStartParams:
    num-cpus: 0
worker:
  replicas: 2
  resources:
    limits:
      cpu: 8
additionalWorkerGroups:
  spare:
    maxReplicas: 3
  gpu:
    replicas: 1
    resources:
      limits:
        cpu: 12
        memory: 48Gi
        nvidia.com/gpu: 1
