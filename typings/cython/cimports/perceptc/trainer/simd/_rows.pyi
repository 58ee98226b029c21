from perceptc.trainer.simd._rows import ShuffledRows as ShuffledRows
