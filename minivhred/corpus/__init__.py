"""From a user's files to token ids: read, split, tokenize, number and cut."""

from minivhred.corpus.dataset import Dataset, Limits, encode_dialogues
from minivhred.corpus.dialogues import Corpus, Dialogue, ReadOptions, Splits, write_jsonl
from minivhred.corpus.manners import MannerWorld
from minivhred.corpus.reading import read_corpus
from minivhred.corpus.splits import split_corpus
from minivhred.corpus.subwords import Subwords
from minivhred.corpus.summary import summarize
from minivhred.corpus.tokenizer import Tokenizer
from minivhred.corpus.toy import ToyWorld
from minivhred.corpus.vocabulary import Vocabulary

__all__ = [
    "Corpus",
    "Dataset",
    "Dialogue",
    "Limits",
    "MannerWorld",
    "ReadOptions",
    "Splits",
    "Subwords",
    "Tokenizer",
    "ToyWorld",
    "Vocabulary",
    "encode_dialogues",
    "read_corpus",
    "split_corpus",
    "summarize",
    "write_jsonl",
]
