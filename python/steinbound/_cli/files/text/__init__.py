"""Delimited text.

`blocks` cuts the bytes into whole lines, `layout` finds the table in the first of them, and
`careful` reads a block row by row. `quick` hands a block to a reader library instead, and gives it
back to `careful` if anything in it is unusual, so that only `careful` ever explains a fault.
"""
