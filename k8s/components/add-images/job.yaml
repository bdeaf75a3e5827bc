apiVersion: batch/v1
kind: Job
metadata:
  name: add-images
spec:
  completionMode: Indexed
  completions: 16
  parallelism: 4
  # A shard that is tried again passes over what it has added.
  backoffLimitPerIndex: 6
  podFailurePolicy:
    rules:
      # The shard is done, but skipped files. Its log names them, and another try would not help.
      - action: FailIndex
        onExitCodes: {operator: In, values: [3]}
      - action: Ignore
        onPodConditions: [{type: DisruptionTarget, status: "True"}]
  template:
    metadata:
      labels:
        app.kubernetes.io/name: add-images
    spec:
      restartPolicy: Never
      containers:
        - name: main
          image: scoti
          # The number of shards is that of completions.
          command: [scoti, add, /images, --shard, $(JOB_COMPLETION_INDEX)/16]
          envFrom:
            - configMapRef: {name: scoti}
          env:
            - name: SCOTI_TOKEN
              valueFrom: {secretKeyRef: {name: scoti, key: token}}
          volumeMounts:
            - {name: images, mountPath: /images, readOnly: true}
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {memory: 4Gi}
      volumes:
        - name: images
          persistentVolumeClaim: {claimName: scoti-images, readOnly: true}
