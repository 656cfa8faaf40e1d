matrix: {n: [1, 2], shape: [{gpu: true}, {}]}
nodes:
  - &node {name: head, resources: {CPU: 4, GPU: 2}}
  - {<<: *node, name: "w", count: ${n}, labels: {zone: 'é'}}
steps:
  - op: train
    name: j
    description: >
      Two lines
      of text.
    num_workers: ${n}
    use_gpu: ${shape.gpu}
---
nodes: [{name: a, resources: {CPU: 1_000}}]
