path: ../set
train: [images/a, b.txt]
val: images/val
nc: 2
names:
  0: cat
  1: dog
