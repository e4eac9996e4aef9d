# The trainer starts only after the init container has passed the data. The image needs dsverify on its PATH.
apiVersion: batch/v1
kind: Job
metadata:
  name: train
spec:
  backoffLimit: 3
  # Trying again does not mend damage (1) or a wrong flag (2). It may help with 3, such as a mount that was late.
  podFailurePolicy:
    rules:
      - action: FailJob
        onExitCodes: {containerName: verify, operator: In, values: [1, 2]}
  template:
    spec:
      restartPolicy: Never
      initContainers:
        - name: verify
          image: registry.example.com/trainer
          command: [dsverify, check, /data/train_lmdb]
          # `kubectl describe pod` then shows the end of the report, with the verdict.
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - {name: data, mountPath: /data, readOnly: true}
      containers:
        - name: train
          image: registry.example.com/trainer
          command: [python, train.py]
          volumeMounts:
            - {name: data, mountPath: /data, readOnly: true}
            - {name: shm, mountPath: /dev/shm}
      volumes:
        - name: data
          persistentVolumeClaim: {claimName: datasets}
        - name: shm
          emptyDir: {medium: Memory}
