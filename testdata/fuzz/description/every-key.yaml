classes: [ant, bee]
shape: 3x*x*
splits:
  train:
    samples: ["a/{class}/{id}.jpg", "b/**/{id}.png"]
    partial: true
    raw: {dtype: uint8, shape: 3x32x32}
    parts:
      - {is: mask, path: "m/{id}_*.png", optional: true, indices: false}
      - {is: coco, path: train.json, root: a, strip: 1}
      - {is: rows, path: y.txt, order: numeric, header: true}
other: [README.md]
