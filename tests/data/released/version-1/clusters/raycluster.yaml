# Four nodes with enough GPUs for a 32-GPU job, and too few CPUs for verl.
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: training
spec:
  headGroupSpec:
    template:
      spec:
        containers:
          - name: ray-head
            resources:
              limits: {cpu: 4, memory: 16Gi}
  workerGroupSpecs:
    - groupName: gpu
      replicas: 4
      maxReplicas: 8
      template:
        spec:
          containers:
            - name: ray-worker
              resources:
                limits: {cpu: 16, memory: 512Gi, nvidia.com/gpu: 8}
