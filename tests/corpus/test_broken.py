"""Broken input gets exit status 2, and a message with the file, the line and the remedy."""

import pytest

from tests.corpus.samples import zipped

GOOD = b'{"turns": ["a", "b"]}\n'
BROKEN = {
    "cut line": ("a.jsonl", GOOD + b'{"turns": ["a\n' + GOOD, 2, "missing quote"),
    "cut file": ("a.json", b'[\n["a", "b"],\n["c"', 3, "missing quote"),
    "no turns": ("a.jsonl", GOOD + b'{"log": ["a"]}', 2, "--turns-key"),
    "no text": ("a.jsonl", GOOD + b'{"turns": [{"said": "a"}]}', 2, "--text-key"),
    "a number for a turn": ("a.jsonl", GOOD + b'{"turns": [1]}', 2, "in quotes"),
    "a number for a dialogue": ("a.jsonl", GOOD + b"7", 2, "Write one as"),
    "a key twice": ("a.json", b'{"1": ["a"], "1": ["b"]}', 1, "Rename one"),
    "deep nesting": ("a.jsonl", GOOD + b"[" * 200_000, 2, "Flatten it"),
    "cp932": ("a.csv", "prompt,reply\nあ,い".encode("cp932"), 2, "--encoding"),
    "UTF-16": ("a.txt", "a\nb".encode("utf-16-le"), 1, "--encoding"),
    "no header": ("a.csv", b"1,hi\n1,ho", 1, "Name the columns"),
    "a column twice": ("a.csv", b"id,text,text\n1,a,b", 1, "Rename one"),
    "an unquoted comma": ("a.csv", b"id,text\n1,a\n1,b,c", 3, "double quotes"),
    "an open quote": ("a.csv", b'id,text\n1,a\n1,"b\n2,c', 3, "Close each"),
    "no first id": ("a.csv", b"id,text\n,a", 2, "Fill it in"),
    "empty": ("a.txt", b" \n", None, "Write a dialogue"),
    "only a header": ("a.csv", b"prompt,reply\n", None, "Write a dialogue"),
    "a workbook": ("a.xlsx", b"PK", None, "CSV UTF-8"),
    "a pickle": ("a.pkl", b"\x80", None, "JSON Lines"),
    "a cut zip": ("a.zip", zipped({"a.txt": "a\nb"})[:-30], None, "fresh copy"),
}


@pytest.mark.parametrize("case", BROKEN)
def test_a_broken_file(case, tmp_path, refusal):
    name, content, line, remedy = BROKEN[case]
    (tmp_path / name).write_bytes(content)
    message = refusal("corpus", tmp_path / name)
    assert (f"{name}, line {line}:" if line else f"{name}:") in message
    assert remedy in message


def test_a_missing_file_and_an_unknown_encoding(corpus, refusal):
    assert "no such file" in refusal("corpus", corpus.with_name("other.csv"))
    assert "--encoding" in refusal("corpus", corpus, "--encoding", "klingon")


def test_a_damaged_name_in_a_zip_gets_a_short_message(tmp_path, refusal):
    data = bytearray(zipped({"a.txt": "\n".join(map(str, range(2000)))}))
    data[26:28] = b"\xff\x0f"  # the length of the first name
    (tmp_path / "a.zip").write_bytes(data)
    message = refusal("corpus", tmp_path / "a.zip")
    assert "fresh copy" in message and len(message) < 500
