"""Seq2Seq, HRED and VHRED, with every gradient written by hand."""

__version__ = "0.1.0"
