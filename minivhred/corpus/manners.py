"""A toy world in which *what* is said and *how* it is worded are separate choices.

    do you like parakeets ?
    yes .
    well , may i ask why you like parakeets ?      an intent, a manner, and one of six wordings

The first word tells nothing of the intent or the manner. The sentences are model-written.
"""

from collections.abc import Iterator
from itertools import product

from minivhred.corpus.toy import ToyWorld

MANNERS = ("polite", "casual")
OPENERS = {"en": ("well , ", "oh , ", "so , "), "ja": ("あ、", "え、", "お、")}
# By intent: the polite reply, and the casual one. `{}` is the topic, and [a|b] is either word.
REPLIES = {
    "en": {
        "ask": ("may i ask why you [like|admire] {} ?", "how come you [love|dig] {} ?"),
        "share": ("i believe my sister [keeps|raises] {} .", "my sis has [lots|loads] of {} !"),
        "invite": ("would you care to [see|visit] some {} ?", "wanna go [watch|find] {} ?"),
        "praise": ("i find {} truly [charming|delightful] .", "{} are way too [cool|neat] !"),
    },
    "ja": {
        "ask": ("どうして{}がお[好き|気に入り]なのですか？", "なんで{}が[いい|好きな]の？"),
        "share": ("姉が{}を[飼っ|育て]ております", "姉ちゃんが{}[飼っ|育て]てるよ"),
        "invite": ("ご一緒に{}を[見|眺め]に行きませんか？", "今度{}[見|探し]に行こうよ"),
        "praise": ("{}は本当に[素敵|見事]ですね", "{}ってめっちゃ[いい|最高]じゃん"),
    },
}


class MannerWorld(ToyWorld):
    """Four intents and two manners, all equally likely, in English ("en") or Japanese ("ja")."""

    def __init__(self, language: str = "en") -> None:
        super().__init__(language)
        self.intents = dict.fromkeys(REPLIES[language], 1 / len(REPLIES[language]))
        self.manners = MANNERS

    def _dialogues(self) -> Iterator[tuple[tuple[str, ...], float]]:
        dialogues = [(*self.history(x), reply) for x in self.topics for reply in self.meanings(x)]
        return ((turns, 1 / len(dialogues)) for turns in dialogues)

    def meanings(self, topic: str) -> dict[str, tuple[str, str]]:
        """Every possible reply to `history(topic)`, with its intent and its manner."""
        found = {}
        for intent, patterns in REPLIES[self.language].items():
            for manner, pattern in zip(MANNERS, patterns):
                before, either, after = pattern.replace("]", "[").split("[")
                for opener, word in product(OPENERS[self.language], either.split("|")):
                    found[(opener + before + word + after).format(topic)] = intent, manner
        return found

    def meaning(self, reply: str, topic: str) -> tuple[str, str] | None:
        """The reply's intent and manner, however it is spaced. None if it is no such reply."""
        known = {text.replace(" ", ""): x for text, x in self.meanings(topic).items()}
        return known.get(reply.replace(" ", ""))

    def replies(self, topic: str) -> dict[str, str]:
        """One polite reply for each intent."""
        last_first = reversed(self.meanings(topic).items())
        polite = {intent: text for text, (intent, manner) in last_first if manner == "polite"}
        return {intent: polite[intent] for intent in self.intents}
