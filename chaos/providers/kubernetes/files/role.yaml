# All that htcondor-chaos needs, in one namespace: kubectl apply --namespace NAME --filename role.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: htcondor-chaos}
rules:
  # A pool's nodes, and the way into them.
  - {apiGroups: [""], resources: [pods], verbs: [create, get, list, delete]}
  - {apiGroups: [""], resources: [pods/exec], verbs: [create, get]}
  # Each pool belongs to a Job that runs nothing, and takes the pool along when it expires.
  - {apiGroups: [batch], resources: [jobs], verbs: [create, list, patch, delete]}
  - {apiGroups: [networking.k8s.io], resources: [networkpolicies], verbs: [create, list, delete]}
  # Optional: how many pools fit at once.
  - {apiGroups: [""], resources: [resourcequotas], verbs: [list]}
  # Optional: EvictPod.
  - {apiGroups: [""], resources: [pods/eviction], verbs: [create]}
  # Optional: cases with a persistent spool or crash points, and so `sweep`.
  - {apiGroups: [""], resources: [persistentvolumeclaims], verbs: [create, list, delete]}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: htcondor-chaos}
automountServiceAccountToken: false
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: htcondor-chaos}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: htcondor-chaos}
subjects: [{kind: ServiceAccount, name: htcondor-chaos}]
