"""A model as one MicroPython module in Viper code, which a board compiles as it imports it.

The code must be right for words of 32 bits, as on a board, and of 64, as in the Unix port:

- A load through a pointer never extends the sign.
- A number of more than 30 bits and a sign is an object on the heap. So it is never a literal, an
  argument or a result, and goes from function to function in a buffer.
- A sum may wrap on its way, but only a value that fits 32 bits is compared or shifted right.
- A jump reaches only 2 KB on a Cortex-M0 or an Xtensa, so functions are short.
- A function's first three variables are in registers, where MicroPython 1.26 and 1.27 overwrite
  one that is used as an index. So none of them is.
"""
