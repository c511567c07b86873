"""Say what each part of VHRED reads, in training and in speaking. You need no maths.

`training` is True while the model learns from a recorded reply, and False while it speaks.

`reads(part, training)` gets "prior", "posterior" or "decoder". Return a list of all that the part
reads, from these four. If the part is not used at all, return an empty list.

    "context"         the memory of the earlier turns
    "whole reply"     the recorded reply, from its first word to its last
    "words so far"    only the words of the reply before the one that comes next
    "z"               the latent variable

`source_of_z(training)` returns the name of the part from whose cloud z is drawn.
"""


def reads(part, training):
    raise NotImplementedError  # your code here


def source_of_z(training):
    raise NotImplementedError  # your code here


# To check your answer: minivhred grade ch00_who_reads_what.py
# The grader skips this file until you change it. cee3cbe0
