# A head without CPUs, a fixed GPU pool, and a CPU pool that leaves its memory open.
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: training
spec:
  enableInTreeAutoscaling: true
  autoscalerOptions:
    version: v2
    idleTimeoutSeconds: 120
  headGroupSpec:
    rayStartParams:
      num-cpus: "0"
    template:
      spec:
        containers:
          - name: ray-head
            resources:
              limits:
                cpu: 2
                memory: 8Gi
  workerGroupSpecs:
    - groupName: gpu
      replicas: 2
      minReplicas: 1
      maxReplicas: 4
      labels:
        zone: a
      rayStartParams:
        resources: '"{\"accelerator_type:A100\": 1}"'
      template:
        spec:
          containers:
            - name: ray-worker
              resources:
                limits:
                  cpu: 31500m
                  memory: 256Gi
                  nvidia.com/gpu: 8
    - groupName: cpu
      maxReplicas: 10
      idleTimeoutSeconds: 30
      template:
        spec:
          containers:
            - name: ray-worker
              resources:
                requests:
                  cpu: 16
                  memory: 64Gi
