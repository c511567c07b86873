"""Implement autograd's backward loop.

A forward pass has left a list of `records`, one for each operation, in the order in which they ran.
A record is (output, inputs, backward): the name of its result, a tuple with the names of its
inputs, and a function. `backward(doutput)` returns a tuple with a gradient for each input.

Every result has a new name, and the one named "loss" is a single number. A value may be used many
times, even twice by one operation, and some results may never reach the loss. A `backward` may
return the very array that it was given.

Return the gradient of the loss with respect to the value that is named `wanted`. The loss does
depend on it.
"""


def gradient(records, wanted):
    raise NotImplementedError  # your code here


# To check your answer: minivhred grade ch19_autograd.py
# The grader skips this file until you change it. a7ac9ac9
