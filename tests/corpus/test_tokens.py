import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from minivhred.corpus import Tokenizer, Vocabulary
from minivhred.corpus.tokenizer import PLAIN
from minivhred.symbols import FIRST_WORD, UNKNOWN

WORDS = Tokenizer()


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("I don't know, it's 3.14!", "I|don't|know|,|it's|3.14|!"),
        ('He said "no" (twice).', 'He|said|"|no|"|(|twice|)|.'),
        ("インコの写真だね。", "イ|ン|コ|の|写|真|だ|ね|。"),
        ("GPUが2枚、ある", "GPU|が|2|枚|、|あ|る"),
        ("Café, да?", "Café|,|да|?"),
        ("hi 👩‍👩‍👧 🇯🇵", "hi|👩‍👩‍👧|🇯🇵"),
    ],
)
def test_text_becomes_tokens_and_reads_naturally_again(text, tokens):
    assert WORDS.tokenize(text) == tokens.split("|")
    assert WORDS.detokenize(tokens.split("|")) == text


def test_the_other_modes():
    assert Tokenizer("characters").tokenize("a  b!") == ["a", " ", "b", "!"]
    assert Tokenizer("spaces").tokenize("インコ は a.b") == ["インコ", "は", "a.b"]


def test_one_spelling_for_what_looks_the_same():
    assert WORDS.tokenize("か\u3099 e\u0301 I’m") == ["が", "é", "I'm"]


@given(st.sampled_from(PLAIN), st.text(st.characters(exclude_characters="’"), max_size=25))
def test_nothing_but_space_is_lost(mode, text):
    tokenizer = Tokenizer(mode)
    tokens = tokenizer.tokenize(text)
    assert all(tokens)
    kept = "".join(tokenizer.detokenize(tokens).split())
    assert kept == "".join(unicodedata.normalize("NFC", text).split())


@given(st.text("ab1_ '-.,:<>あ語。\t", max_size=25))
def test_the_quick_rule_is_the_general_one(text):
    assert WORDS.tokenize(text + " é") == [*WORDS.tokenize(text), "é"]


def test_a_users_own_marks_are_text():
    vocabulary = Vocabulary.build([["<unk> </s> <start>"]], Tokenizer("spaces"), 10)
    assert min(vocabulary.encode(["<unk>", "</s>", "<start>"])) >= FIRST_WORD


def test_the_vocabulary_keeps_the_commonest_and_falls_back_on_lower_case():
    vocabulary = Vocabulary.build([["c b b", "a d d d"]], WORDS, 3)
    assert (vocabulary.words, vocabulary.counts) == (["d", "b", "a"], [3, 2, 1])
    assert vocabulary.encode(["D", "c"]) == [FIRST_WORD, UNKNOWN]
