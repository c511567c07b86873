"""What the toy world says, in each language. The sentences are model-written.

`{}` stands for the topic. The two scripts match line for line.
"""

from typing import NamedTuple


class Script(NamedTuple):
    topics: tuple[str, ...]
    question: str  # one way to open, which is answered by
    yes: str  # this filler or
    unsure: str  # this one
    remark: str  # the other way to open, answered by
    agreement: str  # this filler
    prompt: str  # a second filler, which may come before the reply
    replies: dict[str, str]  # by intent
    closings: dict[str, str]  # by the reply's intent


SCRIPTS = {
    "en": Script(
        topics=("parakeets", "cats", "dogs", "rabbits", "turtles", "hamsters", "penguins", "owls"),
        question="do you like {} ?",
        yes="yes .",
        unsure="let me think .",
        remark="{} are cute .",
        agreement="they really are .",
        prompt="take your time .",
        replies={
            "bland": "i see .",
            "ask": "how long have you liked {} ?",
            "share": "my sister keeps two {} at home .",
            "invite": "shall we go and see some {} ?",
            "praise": "{} always make me smile .",
        },
        closings={
            "bland": "that is all .",
            "ask": "since i was small .",
            "share": "how lucky she is !",
            "invite": "good idea !",
            "praise": "me too .",
        },
    ),
    "ja": Script(
        topics=("インコ", "ネコ", "イヌ", "ウサギ", "カメ", "ハムスター", "ペンギン", "フクロウ"),
        question="{}には興味ある？",
        yes="うん",
        unsure="ええと",
        remark="{}の写真、可愛いなあ",
        agreement="本当にね",
        prompt="ゆっくりでいいよ",
        replies={
            "bland": "そうなんだ",
            "ask": "いつから{}が好きなの？",
            "share": "姉が{}を飼っているよ",
            "invite": "今度{}を見に行こうよ",
            "praise": "{}を見ると元気が出るね",
        },
        closings={
            "bland": "それだけだよ",
            "ask": "小さい頃からだよ",
            "share": "うらやましいな",
            "invite": "いいね！",
            "praise": "私もだよ",
        },
    ),
}
