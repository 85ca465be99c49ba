# Each target is for one replica. Lag is what waits, and pending is what is in hand: its target is half of a replica's room.
# Redis cannot always tell the lag of a stream with deleted entries, so the length, which is the two together, backs it up.
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata:
  name: redis
spec:
  secretTargetRef:
    - { parameter: address, name: counterfoil-redis, key: REDIS_ADDRESS }
    - { parameter: password, name: counterfoil-redis, key: REDIS_PASSWORD }
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: policy
spec:
  scaleTargetRef: { name: policy }
  minReplicaCount: 2
  maxReplicaCount: 10
  triggers:
    - type: redis-streams
      authenticationRef: { name: redis }
      metadata: { stream: 'cf:{p0}:calls', consumerGroup: policy, lagCount: '64', activationLagCount: '0' }
    - type: redis-streams
      authenticationRef: { name: redis }
      metadata: { stream: 'cf:{p0}:calls', consumerGroup: policy, pendingEntriesCount: '128' }
    - type: redis-streams
      authenticationRef: { name: redis }
      metadata: { stream: 'cf:{p0}:calls', streamLength: '192' }
    - type: redis-streams
      authenticationRef: { name: redis }
      metadata:
        { stream: 'cf:{p0}:model-calls', consumerGroup: policy, lagCount: '64', activationLagCount: '0' }
    - type: redis-streams
      authenticationRef: { name: redis }
      metadata: { stream: 'cf:{p0}:model-calls', consumerGroup: policy, pendingEntriesCount: '128' }
    - type: redis-streams
      authenticationRef: { name: redis }
      metadata: { stream: 'cf:{p0}:model-calls', streamLength: '192' }
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: dispatch
spec:
  scaleTargetRef: { name: dispatch }
  minReplicaCount: 2
  maxReplicaCount: 10
  triggers:
    - type: redis-streams
      authenticationRef: { name: redis }
      metadata:
        { stream: 'cf:{p0}:permits', consumerGroup: dispatch, lagCount: '64', activationLagCount: '0' }
    - type: redis-streams
      authenticationRef: { name: redis }
      metadata: { stream: 'cf:{p0}:permits', consumerGroup: dispatch, pendingEntriesCount: '1024' }
    - type: redis-streams
      authenticationRef: { name: redis }
      metadata: { stream: 'cf:{p0}:permits', streamLength: '1088' }
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: receipts
spec:
  scaleTargetRef: { name: receipts }
  minReplicaCount: 2
  maxReplicaCount: 4
  triggers:
    - type: redis-streams
      authenticationRef: { name: redis }
      metadata:
        { stream: 'cf:{p0}:outcomes', consumerGroup: receipts, lagCount: '256', activationLagCount: '0' }
    - type: redis-streams
      authenticationRef: { name: redis }
      metadata: { stream: 'cf:{p0}:outcomes', consumerGroup: receipts, pendingEntriesCount: '512' }
    - type: redis-streams
      authenticationRef: { name: redis }
      metadata: { stream: 'cf:{p0}:outcomes', streamLength: '768' }
    - type: redis-streams
      authenticationRef: { name: redis }
      metadata:
        { stream: 'cf:{p0}:settlements', consumerGroup: receipts, lagCount: '500', activationLagCount: '0' }
    - type: redis-streams
      authenticationRef: { name: redis }
      metadata: { stream: 'cf:{p0}:settlements', consumerGroup: receipts, pendingEntriesCount: '1000' }
    - type: redis-streams
      authenticationRef: { name: redis }
      metadata: { stream: 'cf:{p0}:settlements', streamLength: '1500' }
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: meter
spec:
  scaleTargetRef: { name: meter }
  minReplicaCount: 2
  maxReplicaCount: 4
  triggers:
    - type: redis-streams
      authenticationRef: { name: redis }
      metadata: { stream: 'cf:{p0}:usage', consumerGroup: meter, lagCount: '64', activationLagCount: '0' }
    - type: redis-streams
      authenticationRef: { name: redis }
      metadata: { stream: 'cf:{p0}:usage', consumerGroup: meter, pendingEntriesCount: '16' }
    - type: redis-streams
      authenticationRef: { name: redis }
      metadata: { stream: 'cf:{p0}:usage', streamLength: '80' }
