"""The models. Read `seq2seq`, then `hred`, then `vhred`: each adds one idea to the last."""

from minivhred.models.attentive import AttentiveSeq2Seq
from minivhred.models.bag_of_words import BagOfWordsDecoder
from minivhred.models.base import DialogueModel, Terms
from minivhred.models.build import Architecture, build_model
from minivhred.models.context import Context
from minivhred.models.decoder import Decoder, Readout, Speaker
from minivhred.models.encoder import Encoder
from minivhred.models.hred import HRED
from minivhred.models.objective import Objective
from minivhred.models.seq2seq import Seq2Seq
from minivhred.models.vae import VAE
from minivhred.models.vhred import VHRED

__all__ = [
    "HRED",
    "VAE",
    "VHRED",
    "Architecture",
    "AttentiveSeq2Seq",
    "BagOfWordsDecoder",
    "Context",
    "Decoder",
    "DialogueModel",
    "Encoder",
    "Objective",
    "Readout",
    "Seq2Seq",
    "Speaker",
    "Terms",
    "build_model",
]
