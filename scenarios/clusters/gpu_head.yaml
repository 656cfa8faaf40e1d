# Two 4-GPU nodes, one of them the head, since vLLM before 0.21 needs a GPU on its driver's node.
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: serving
spec:
  headGroupSpec:
    template:
      spec:
        containers:
          - name: ray-head
            resources:
              limits: {cpu: 32, memory: 128Gi, nvidia.com/gpu: 4}
  workerGroupSpecs:
    - groupName: gpu
      replicas: 1
      template:
        spec:
          containers:
            - name: ray-worker
              resources:
                limits: {cpu: 32, memory: 128Gi, nvidia.com/gpu: 4}
