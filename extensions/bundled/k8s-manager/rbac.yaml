# An account that can do what the Kubernetes extension does, and cannot read Secrets.
apiVersion: v1
kind: ServiceAccount
metadata: {name: switchboard, namespace: kube-system}
---
apiVersion: v1
kind: Secret
type: kubernetes.io/service-account-token
metadata:
  name: switchboard
  namespace: kube-system
  annotations: {kubernetes.io/service-account.name: switchboard}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: switchboard}
rules:
  - apiGroups: [""]
    resources: [nodes, namespaces, pods, pods/log, services, events, persistentvolumes, persistentvolumeclaims]
    verbs: [get, list]
  - {apiGroups: [apps], resources: [deployments, statefulsets, daemonsets, replicasets], verbs: [get, list]}
  - {apiGroups: [batch], resources: [jobs, cronjobs], verbs: [get, list]}
  - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [get, list]}
  # Without these three, it can only look.
  - {apiGroups: [""], resources: [nodes], verbs: [patch]}
  - {apiGroups: [""], resources: [pods/eviction], verbs: [create]}
  - {apiGroups: [apps], resources: [deployments/scale, statefulsets/scale], verbs: [patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: switchboard}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: switchboard}
subjects: [{kind: ServiceAccount, name: switchboard, namespace: kube-system}]
