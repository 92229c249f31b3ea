"""The most that the reader takes. Past these, input is refused at once."""

MAX_CHARACTERS = 256 * 2**20
"""Of one text, and of one type or attribute once its aliases are expanded."""
MAX_NESTING = 64
"""Of regions, and of brackets in a type or attribute."""
MAX_AFFINE_DEPTH = 128
MAX_WIDTH = 8192
MAX_SPARSE_ELEMENTS = 2**16
"""A larger sparse constant is read, but its values are not spelled out."""
