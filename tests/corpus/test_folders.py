"""Folders, zips and the limits on them."""

import pytest

from minivhred import InputError
from minivhred.corpus import read_corpus, split_corpus
from minivhred.corpus.reading import builder, files
from tests.corpus.samples import zipped

FILES = {
    "10.txt": "e\nf",
    "2.CSV": "prompt,reply\nc,d",
    "1.jsonl": '["a", "b"]',
    "README.txt": "Not a dialogue.",
    "photo.png": "x",
    "._1.jsonl": "\0",
}
DIALOGUES = [["a", "b"], ["c", "d"], ["e", "f"]]


def test_a_folder_is_read_in_natural_order_and_names_what_it_skips(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    corpus = read_corpus(tmp_path)
    assert corpus.dialogues == DIALOGUES
    assert "'photo.png', 'README.txt'" in corpus.notices[0]


def test_a_zip_and_a_zip_in_a_zip(read):
    assert read("a.ZIP", zipped(FILES)).dialogues == DIALOGUES
    assert read("b.zip", zipped({"in/a.zip": zipped(FILES)})).dialogues == DIALOGUES


def test_a_zip_unpacked_where_it_lies_is_read_once(tmp_path):
    (tmp_path / "a.zip").write_bytes(zipped({"b.txt": "a\nb"}))
    (tmp_path / "b.txt").write_text("a\nb", encoding="utf-8")
    assert read_corpus(tmp_path).dialogues == [["a", "b"]]


def test_files_named_for_splits_are_the_split(read):
    names = ("train.txt", "dev.txt", "test.txt")
    splits = split_corpus(read("a.zip", zipped(dict(zip(names, map("\n".join, DIALOGUES))))))
    assert [splits.train, splits.valid, splits.test] == [[dialogue] for dialogue in DIALOGUES]


def test_a_broken_member_is_named(read):
    with pytest.raises(InputError, match=r"a\.zip/bad\.jsonl, line 2.*move it out"):
        read("a.zip", zipped({"good.txt": "a\nb", "bad.jsonl": '["a"]\n[oops'}))


def test_zips_may_not_nest_without_end(read):
    data = zipped(FILES)
    for _ in range(files.MAX_ZIP_DEPTH):
        data = zipped({"more.zip": data})
    with pytest.raises(InputError, match="nest over 3 deep"):
        read("a.zip", data)


@pytest.mark.parametrize(
    ("module", "limit", "value", "message"),
    [
        (files, "MAX_BYTES", 10_000, "unpacked, is over the limit"),
        (files, "MAX_FILES", 1, "limit of 1 files"),
        (files, "ZIP_RATIO_FROM_BYTES", 10_000, "200 times its size"),
        (builder, "MAX_MESSAGE_CHARACTERS", 10_000, "limit of 10,000 characters"),
    ],
)
def test_limits(module, limit, value, message, read, monkeypatch):
    data = zipped({"a.txt": "a" * 500_000, "b.txt": "b"})
    assert len(read("a.zip", data).dialogues) == 2
    monkeypatch.setattr(module, limit, value)
    with pytest.raises(InputError, match=message):
        read("a.zip", data)
