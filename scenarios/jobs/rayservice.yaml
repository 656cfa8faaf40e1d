# A RayService that starts, but whose node has too few CPUs for its most replicas.
apiVersion: ray.io/v1
kind: RayService
metadata:
  name: chat
spec:
  serveConfigV2: |
    applications:
      - name: chat
        import_path: chat:app
        deployments:
          - name: Model
            ray_actor_options: {num_gpus: 1, num_cpus: 6}
            autoscaling_config: {min_replicas: 2, max_replicas: 4}
  rayClusterConfig:
    headGroupSpec:
      rayStartParams: {num-cpus: "0"}
      template:
        spec:
          containers:
            - name: ray-head
              resources:
                limits: {cpu: 2, memory: 8Gi}
    workerGroupSpecs:
      - groupName: gpu
        replicas: 1
        template:
          spec:
            containers:
              - name: ray-worker
                resources:
                  limits: {cpu: 16, memory: 256Gi, nvidia.com/gpu: 4}
