# %% [markdown]
r"""
# 14. Real conversations

In the toy world we always knew the right answer. Real conversations have no floor to
compare with, and no list of correct replies. It becomes easy to believe a number that
means nothing. In this chapter we train Seq2Seq, HRED and VHRED on real English, and
learn to measure them in a way that we can trust. There is no new backward pass. The new
mistakes are those that a gradient check cannot find.

**You will build:** a check for test text that is also in training, VHRED's score by
importance sampling, an interval that says how sure a score is, and metrics for replies.

**You need:** perplexity and n-grams from [chapter 1](01_dialogue_as_probability.ipynb),
beam search from [chapter 7](07_choosing_words.ipynb), importance sampling from
[chapter 10](10_the_lower_bound.ipynb), and the remedies of
[chapter 13](13_making_z_matter.ipynb).

**Running time:** about 80 seconds on two cores.
"""

# %%
import re
from collections import Counter
from itertools import pairwise

import numpy as np

from minivhred.corpus import Tokenizer, Vocabulary, read_corpus, split_corpus
from minivhred.course.diagrams import held_out as diagrams
from minivhred.course.notebook import set_up, show, show_table
from minivhred.plots import BLUE, GREEN, GREY, ORANGE, new_figure
from minivhred.symbols import FIRST_WORD, UNKNOWN

set_up()
SEED = 0
DEVICE = "cpu"  # or "cuda"

# %% [markdown]
r"""
## Leaving the toy world

Our corpus is **Chit-Chat**, of which chapter 3 used a small part: English text chats on
any subject, by Myers, Etchart and Fulda (Brigham Young University, 2020), under the MIT
licence. It comes in its makers' package `chitchat-dataset`, which was installed with
this book, so no network is needed.

These are real people's words. The text is not fully anonymised, and a few conversations
have rude words. The library hides e-mail addresses and phone numbers as it reads, but
names stay, and a model can repeat them. So this chapter prints only counts, our own
prompts, and the models' replies.

`split_corpus` divides the dialogues into chapter 3's three sets: training, validation
and test. The last two are **held out**: no model learns from them. The test set is for
one last score, when every choice has been made. In this chapter we are still trying
things, so we do not open it. To save time, we also use only a third of the training
dialogues, and half of the validation ones.
"""

# %%
corpus = read_corpus("chitchat")
splits = split_corpus(corpus)
train_text, valid_text = splits.train[::3], splits.valid[::2]

tokenizer = Tokenizer()
turns = [tokenizer.tokenize(turn) for dialogue in train_text for turn in dialogue]
counts = Counter(token for turn in turns for token in turn)
print(f"The corpus has {len(corpus.dialogues):,} dialogues.")
print(f"We use {len(train_text):,}: {len(turns):,} turns, {counts.total():,} tokens.")

# %% [markdown]
r"""
Could chapter 13's model join these conversations? It cannot even read them.
"""

# %%
from minivhred.course.toy_data import ToyData

toy = ToyData(seed=SEED)
known = sum(n for w, n in counts.items() if toy.vocabulary.encode([w]) != [UNKNOWN])
once = sum(n == 1 for n in counts.values())
assert known / counts.total() < 0.4 and once / len(counts) > 0.35

print(toy.decode(toy.encode("My neighbour taught her parakeets to whistle.")))
print(f"The toy vocabulary knows {known / counts.total():.0%} of the tokens.")
print(f"Of {len(counts):,} different tokens, {once:,} appear only once.")

# %% [markdown]
r"""
We need a new vocabulary, and we must choose its size. We must also choose how long a
turn may be. Two plots help.
"""

# %% slide="Real text has many rare words, and some long turns"
WORDS = 1000
coverage = np.cumsum(sorted(counts.values(), reverse=True)) / counts.total()
assert 0.8 < coverage[WORDS - 1] < 0.9

figure = new_figure(2)
left, right = figure.axes
left.semilogx(np.arange(1, len(coverage) + 1), coverage, color=BLUE)
left.axvline(WORDS, color=ORANGE, linestyle="--", label="our vocabulary")
left.set(xlabel="commonest tokens kept", ylabel="share of the text", ylim=(0, 1.02))
lengths = np.minimum([len(turn) for turn in turns], 100)
right.hist(lengths, np.arange(0, 104, 2), color=BLUE)
right.axvline(50, color=ORANGE, linestyle="--", label="where training cuts")
right.set(xlabel="tokens in a turn", ylabel="turns")
right.set_xticks([0, 25, 50, 75, 100], ["0", "25", "50", "75", "100+"])
left.legend(loc="upper left")
right.legend()
show(
    figure,
    "Left: 1,000 tokens cover most of the text, and the rest needs tens of "
    "thousands. Right: most turns are short, but some pass 100 tokens.",
)

# %% [markdown]
r"""
A small vocabulary covers most of the text, but new text always has new words. We keep
the 1,000 commonest tokens of the training set, and the others become the unknown token.
Training reads only the first 50 tokens of a turn, though a score covers them all. We
also divide a long dialogue into pieces of at most 8 turns, and each piece starts with
no history. The library calls a piece a *window*.
(It is a window of turns, not chapter 1's window of tokens.) Each of these choices
changes what a score means, as we will see.
"""

# %%
from minivhred.corpus import Limits, encode_dialogues

limits = Limits(max_turn_tokens=50, max_turns=8)
vocabulary = Vocabulary.from_counts(counts, WORDS)
train = encode_dialogues(train_text, tokenizer, vocabulary, limits)
valid = encode_dialogues(valid_text, tokenizer, vocabulary, limits)
print(f"Training: {train.tokens:,} tokens before any cut, in {len(train):,} windows.")
print(f"Validation: {valid.tokens:,} tokens, in {len(valid):,} windows.")
print(f"{valid.unknown_tokens / valid.tokens:.0%} of validation tokens are unknown.")

# %% [markdown]
r"""
## Leaks between the sets

A held-out score should tell us how the model does on text that it has never seen. In
chapter 9, the answer leaked into the model through its input. It can also leak through
the data: held-out text may be in the training set too. A model can memorize such text,
and then its score is better than it should be.

This happens easily, in two ways. A corpus may hold several copies of one dialogue, and
a plain shuffle puts them in different sets. Or we may cut the dialogues into pairs of
prompt and reply, as is usual for Seq2Seq, and shuffle the pairs. But the reply of one
pair is the prompt of the next.
"""

# %% slide="Split by dialogue, and keep copies together"
show(diagrams.splitting())

# %% [markdown]
r"""
Let us count leaks. Not every repeat is one: many people write "thank you", and a model
should learn it. But two people seldom write the same *long* turn, of eight words or
more, by chance. So we count two things that are also in training: exact copies of whole
dialogues, and long turns. For the turns, we ignore letter case, spaces and punctuation.
"""


# %%
def letters(turn):
    return re.sub(r"\W+", "", turn.casefold())


def is_long(turn):
    return len(re.findall(r"\w+", turn)) >= 8


def count_leaks(training, held_out):
    dialogues = {tuple(dialogue) for dialogue in training}
    seen = {letters(turn) for dialogue in training for turn in dialogue}
    long = [turn for dialogue in held_out for turn in dialogue if is_long(turn)]
    copied = sum(tuple(dialogue) in dialogues for dialogue in held_out)
    leaked = sum(letters(turn) in seen for turn in long)
    return copied, leaked, len(long)


def shuffle_and_split(items):  # holds out a tenth
    order = np.random.default_rng(SEED).permutation(len(items))
    cut = len(items) // 10
    return [items[i] for i in order[cut:]], [items[i] for i in order[:cut]]


# %% [markdown]
r"""
We try three ways to split, and check our counts against the library's `LeakFinder`. In
the first way, each pair is treated as a dialogue of two turns.
"""

# %% slide="Shuffling pairs leaks most of the long turns"
from minivhred.corpus.leaks import LeakFinder

all_pairs = [pair for dialogue in train_text for pair in pairwise(dialogue)]
ways = {
    "Shuffled pairs": shuffle_and_split(all_pairs),
    "Shuffled dialogues": shuffle_and_split(train_text),
    "Dialogues, copies together": (train_text, valid_text),
}
rows = []
for way, (training, held_out) in ways.items():
    copied, leaked, long = count_leaks(training, held_out)
    theirs = LeakFinder(training).count(held_out)
    assert (copied, leaked) == (theirs["leaked_dialogues"], theirs["leaked_long_turns"])
    rows.append((way, copied / len(held_out), leaked / long))

pairs, dialogues, ours = (row[1:] for row in rows)
assert pairs[0] < 0.01 and pairs[1] > 0.8
assert dialogues[0] > 0.03 and dialogues[1] < 0.05
assert ours[0] == 0 and ours[1] < 0.01
show_table(["Split", "Share of copies", "Share of long turns leaked"], rows)

# %% [markdown]
r"""
The first row is the dangerous one. A search for exact copies finds little, yet most of
the long turns have leaked. The second row shows that this corpus does hold copies,
though few of them have a long turn. The last row is our split. It has no copies, and
under 1% of its long turns are in training. It is still not perfect: one person may
speak in both sets.

## Training the three models

Now we can train. A comparison is fair only if each model gets the same chance, so all
three have the same sizes, see the same batches, and take the same number of steps.

VHRED needs a warm start, which gives it extra training. To be fair to the others, we
train *every* model in two stages. Seq2Seq and HRED take 600 steps, and then 300 more.
VHRED begins from the HRED of the first stage, and takes its 300 steps with annealing
and free nats. A real turn has far more to say than a toy one, so we raise the allowance
from chapter 13's 0.7 nats a turn to 2.4.

Two small additions help on real text. With `tied=True`, the output layer uses the
embedding's matrix as its weights, so a rare word has one vector to learn and not two.
And `start_from_counts` sets the output's bias to the log of each token's share of the
training text. So training begins near a *unigram* model, which knows only how common
each token is. The next cell takes about a minute.
"""

# %%
from minivhred.models import Architecture, build_model
from minivhred.training import Recipe, Trainer, start_from_counts, warm_start


def fit(name, steps, start=None, **remedies):
    sizes = Architecture(model=name, vocabulary=len(vocabulary), embed=48, tied=True)
    model = build_model(sizes, np.random.default_rng(SEED))
    if start is None:
        start_from_counts(model, train.counts(len(vocabulary)))
        seed = 2 * SEED
    else:
        warm_start(model, start)
        seed = 2 * SEED + 1  # the second stage gets its own order of batches
    recipe = Recipe(steps=steps, batch_size=8, seed=seed, **remedies)
    # Validating on one window saves time. We score the whole set below.
    Trainer(model.to(DEVICE), train, [valid[0]], recipe).fit()
    return model.to("cpu")


first_hred = fit("hred", 600)
models = {
    "Seq2Seq": fit("seq2seq", 300, start=fit("seq2seq", 600)),
    "HRED": fit("hred", 300, start=first_hred),
    "VHRED": fit("vhred", 300, start=first_hred, anneal=0.3, free_nats=2.4),
}

# %% [markdown]
r"""
## Honest scores

### A baseline in place of the floor

We have no floor, so we compare with a simple model: a **baseline** (ベースライン). If a
neural model cannot beat a table of counts, we should know.

A weak baseline makes any rival look good, so we use the best n-gram model of chapter 1,
with Kneser–Ney smoothing. It takes a little from every count, and shares that out by a
model with a shorter window. The shorter model asks how many *different* tokens a word
has followed. So a word like "Francisco", which is common but follows only "San", gets
little probability in a new place. As in chapter 1, it reads each turn with no history.
It counts whole turns, so it sees a little more text than the networks did.
"""

# %%
from minivhred.evaluation import KneserNey, score

orders = {"Unigram": 1, "Bigram": 2, "Trigram": 3}
scores = {
    name: KneserNey(train, len(vocabulary), order).score(valid)
    for name, order in orders.items()
}
for name, result in scores.items():
    print(f"{name:8} perplexity {result.perplexity:6.1f} on {result.tokens:,} tokens")

# %% [markdown]
r"""
### The same tokens

Perplexity is a cost *per token*, so it depends on what the tokens are. Here is the same
kind of trigram model on the same text, with three vocabularies.
"""

# %% slide="A smaller vocabulary gives a better perplexity, and a worse model"
rows = []
for size in (10, 1000, 10_000):
    words = Vocabulary.from_counts(counts, size)
    training = encode_dialogues(train_text, tokenizer, words, limits)
    held_out = encode_dialogues(valid_text, tokenizer, words, limits)
    perplexity = KneserNey(training, len(words)).score(held_out).perplexity
    rows.append((size, 100 * held_out.unknown_tokens / held_out.tokens, perplexity))

small, medium, large = (row[2] for row in rows)
assert small < 5 and 5 * small < medium < large / 1.5
show_table(["Words kept", "Unknown, %", "Trigram's perplexity"], rows, digits=1)

# %% [markdown]
r"""
The model that knows ten words has by far the best perplexity. It is asked an easier
question: for most tokens it need only say "some unknown word", and it never pays for
saying which. So **compare perplexities only on the same tokens**: the same text,
tokenizer, vocabulary and cuts, and the same rule about END. Report the share of unknown
tokens beside the score. Our numbers cannot be compared with those of any paper.

### Reconstruction is not a perplexity

Seq2Seq and HRED give $\log P(w)$ for a turn $w$ directly. (We leave the context out of
the notation again.) VHRED's loss has two terms, and it is tempting to report only the
reconstruction term, the mean of $-\log P(w \mid z)$. But that $z$ came from the
posterior, which has read $w$. It is like an exam taken with notes about the answers.
The KL is the price of the notes, and it must be paid.

The reconstruction term plus the KL is what `score` calls the `bound`. It is honest, but
too high by the gap. For $P(w)$ itself we use importance sampling, as in chapters 10
and 12, with $K$ draws $z^{(1)}, \dots, z^{(K)}$ from the posterior $Q$. We write
$\ell_k$ for the logarithm of the weight of draw $k$.
"""

# %% [markdown] slide="VHRED's score: weigh each draw by prior over posterior"
r"""
$$
\begin{aligned}
P(w) &= \int P(w \mid z)\, P(z)\, \mathrm{d}z && \text{sum rule} \\
&= \int Q(z \mid w)\, \frac{P(w \mid z)\, P(z)}{Q(z \mid w)}\, \mathrm{d}z
  && \text{multiply by } Q / Q \\
&= \mathbb{E}_Q\Big[\frac{P(w \mid z)\, P(z)}{Q(z \mid w)}\Big]
  && \text{definition of } \mathbb{E}_Q \\
&\approx \frac1K \sum_{k=1}^{K} e^{\ell_k} && \text{the mean of } K \text{ draws} \\
\ell_k &= \log \frac{P(w \mid z^{(k)})\, P(z^{(k)})}{Q(z^{(k)} \mid w)}
  && \text{the log-weight of draw } k
\end{aligned}
$$

The estimate of the turn's nll is therefore $\log K - \log \sum_k e^{\ell_k}$.
"""

# %% [markdown]
r"""
A long turn may have $\ell_k = -200$, and $e^{-200}$ is zero in float32. So we stay with
logarithms: `np.logaddexp.reduce` finds $\log \sum_k e^{\ell_k}$ without computing any
$e^{\ell_k}$. The context, the prior and the posterior are the same for every draw, so
`model.infer` computes them once. Only the decoder runs $K$ times.
"""


# %% slide="Importance sampling, turn by turn"
def importance_nll(model, dialogue, eps):  # eps is (U, K, Z)
    batch = model.batch([dialogue])
    c, p, q = model.infer(batch)
    log_weights = []
    for k in range(eps.shape[1]):
        z = q.mean + np.sqrt(q.variance) * eps[:, k]  # (U, Z)
        nll = model.decoder.score(np.hstack([c, z]), batch)  # (U,)
        log_weights.append(-nll + p.log_density(z) - q.log_density(z))
    return np.log(len(log_weights)) - np.logaddexp.reduce(log_weights, axis=0)


# %%
def encode(turn):
    return vocabulary.encode(tokenizer.tokenize(turn))


vhred = models["VHRED"]
texts = ["Do you like parakeets?", "Yes.", "My sister has two."]
dialogue = [encode(turn) for turn in texts]
rng = np.random.default_rng([SEED, 0])  # the numbers that `score` uses for dialogue 0
ours = importance_nll(vhred, dialogue, rng.standard_normal((3, 50, vhred.latent)))
assert np.allclose(ours, score(vhred, [dialogue], 50, SEED).turn_nll(), atol=1e-3)
print("nats for each turn:", ours)

# %% [markdown]
r"""
Ours equals the library's, so let `score` do all our validation dialogues. To save time
we take 8 draws. `nll_by_samples` gives the estimate from the first 1, 2, 4 and 8.
"""

# %%
from minivhred.evaluation import nll_by_samples

for name, model in models.items():
    scores[name] = score(model, valid, samples=8, seed=SEED)
assert all(result.tokens == valid.tokens for result in scores.values())

latent, by_draws = scores["VHRED"].summary(), nll_by_samples(scores["VHRED"])
assert latent["reconstruction"] + 0.05 < scores["HRED"].nll
assert latent["reconstruction"] < by_draws[8] < by_draws[2] < latent["bound"]
assert 2 < latent["kl_per_turn"] < 3

# %% slide="Reconstruction alone is too low, and the bound is too high"
figure = new_figure(size=(7.5, 3.3))
[panel] = figure.axes
draws, estimates = list(by_draws), list(by_draws.values())
panel.axhline(latent["bound"], color=GREEN, ls="--", label="VHRED: reconstruction + KL")
panel.plot(draws, estimates, "o-", color=GREEN, label="VHRED: estimate")
panel.axhline(scores["HRED"].nll, color=BLUE, ls="-.", label="HRED: exact")
alone = latent["reconstruction"]
panel.axhline(alone, color=GREY, ls=":", label="VHRED: reconstruction")
panel.set(xlabel="draws of z for each turn", ylabel="nats per token", xticks=draws)
figure.legend(loc="outside right center")
show(
    figure,
    "VHRED's estimate starts at the bound and falls as draws are added. Its "
    "reconstruction term lies far below the estimate, and below HRED's score.",
)

# %% [markdown]
r"""
By the reconstruction term alone, VHRED would seem to be far better than HRED. The
honest estimate shows that it is not. With one draw, the estimate equals the bound on
average. It falls as draws are added, and on average it stays above the true nll
(exercise 1). So with only 8 draws, VHRED looks a little worse than it is. Remember that
when a difference is small.

### How sure is a score?

If we had held out other dialogues, every score would be different. By how much? We
cannot collect new validation sets, but we can imitate that. The **bootstrap**
(ブートストラップ) treats our held-out dialogues as if they were the whole world. It draws as
many dialogues as we have, *with replacement*, so some come twice and some not at all.
It scores this **resample**, and repeats 2,000 times. The middle 95% of the results is a
**confidence interval** (信頼区間).
"""

# %% slide="The bootstrap draws whole dialogues, with replacement"
show(diagrams.resampling())

# %% [markdown]
r"""
We draw whole dialogues, and not turns or tokens. The turns of one dialogue share their
speakers and their subject, so they tend to be easy or hard together. To treat them as
independent would make the interval too narrow.

The model need not run again: all we need is the total nats and the total tokens of each
dialogue. Below, `owner` gives each turn the number of its dialogue, and
`np.bincount(owner, x)` adds up `x` for each dialogue. Each row of `drawn` is one
resample. The library's `nll_estimate` does the same, with the seed 0.
"""

# %%
from minivhred.evaluation import nll_estimate

turns_in_window = [len(window) for window in valid]
owner = np.repeat(valid.dialogue_of_window, turns_in_window)  # (turns,)
count = len(valid_text)
drawn = np.random.default_rng(0).integers(count, size=(2000, count))


def resampled_nll(result):
    nats = np.bincount(owner, result.turn_nll())  # one total for each dialogue
    tokens = np.bincount(owner, result.turn_tokens)
    return nats[drawn].sum(axis=1) / tokens[drawn].sum(axis=1)  # (2000,)


def interval(resamples):
    return np.quantile(resamples, [0.025, 0.975])


resamples = {name: resampled_nll(result) for name, result in scores.items()}
for name, result in scores.items():
    assert np.allclose(interval(resamples[name]), nll_estimate(result, valid).interval)

# %% [markdown]
r"""
Every model met the same resamples, because we drew them once. This lets us make a
**paired** comparison: subtract two models' scores *within* each resample, and take the
interval of the differences. A resample full of hard dialogues is hard for both models,
and that part cancels. Perplexity is $e^{\mathrm{nll}}$, so a difference of two nlls
becomes a ratio of two perplexities: $e^{a - b} = e^a / e^b$. A ratio under 1 means that
the first model is better. If its interval contains 1, we cannot tell which is better.
"""

# %% [markdown] slide="Predict first: who wins on real text?"
r"""
**Predict first.**

- In the toy world, HRED was far better than Seq2Seq. Will it here?
- Will a neural model, after 900 steps, beat a table of trigrams?
- If two models' intervals overlap, can we still tell which is better?
"""


# %% slide="After a short training, no neural model beats the trigram"
def plot_interval(panel, row, value, nlls, colour):
    low, high = np.exp(interval(nlls))
    panel.plot([low, high], [row, row], "|-", color=colour, markersize=5)
    panel.plot(value, row, "o", color=colour, markersize=5)
    panel.annotate(f"  {value:#.3g}", (high, row), va="center", size=10)


names = ["Bigram", "Trigram", *models]
figure = new_figure(2, size=(4.2, 3.0))
left, right = figure.axes
for row, (name, colour) in enumerate(zip(names, (GREY, GREY, ORANGE, BLUE, GREEN))):
    perplexity = scores[name].perplexity
    plot_interval(left, row, perplexity, resamples[name], colour)
    ratio = perplexity / scores["Trigram"].perplexity
    plot_interval(right, row, ratio, resamples[name] - resamples["Trigram"], colour)
for panel in (left, right):
    panel.set(yticks=range(5), yticklabels=names, ylim=(4.5, -0.5), xmargin=0.2)
left.set(title="Each model alone", xlabel="perplexity (lower is better)")
right.set(title="Paired with the trigram", xlabel="perplexity / the trigram's")
right.axvline(1, color=GREY, linestyle=":", linewidth=1)
show(
    figure,
    "Perplexities with 95% intervals, and their ratios to the trigram's. The "
    "paired intervals are much narrower.",
)

# %%
perplexities = [scores[name].perplexity for name in models]
assert max(perplexities) < 1.05 * min(perplexities)
assert scores["VHRED"].perplexity > 0.995 * scores["HRED"].perplexity
for name in models:
    assert interval(resamples[name] - resamples["Bigram"])[1] < -0.04
    assert scores[name].perplexity < 1.1 * scores["Trigram"].perplexity
    paired = interval(resamples[name] - resamples["Trigram"])
    assert paired[1] > 0  # the interval does not show a win over the trigram
    assert np.ptp(paired) < 0.5 * np.ptp(interval(resamples[name]))

for a, b in [("HRED", "Trigram"), ("HRED", "Seq2Seq"), ("VHRED", "HRED")]:
    low, high = np.exp(interval(resamples[a] - resamples[b]))
    print(f"{a} / {b}: from {low:.3f} to {high:.3f}")

# %% [markdown]
r"""
What does so short a training really show?

- All three neural models beat the bigram clearly. But none beats the trigram, which had
  only to count. They are within 10% of it. Without the baseline we might have been
  pleased with them.
- The three are within 5% of each other. The toy world was built so that the older turns
  matter. Here, so early in training, being able to read them makes little difference.
- VHRED's perplexity is no better than HRED's, as chapter 13 led us to expect.
- The paired intervals are less than half as wide as the others. Two intervals on the left
  may overlap while the right panel still separates the models. Always judge a difference
  by its own interval.

An interval covers only the choice of held-out dialogues. It does not cover the luck of
training. Before you believe a difference of one or two percent, train again with other
seeds.

### Why does the trigram do so well?

Counting is finished after one pass over the text. Gradient descent takes small steps,
and needs many passes. How many did our models get?
"""

# %%
epochs = 900 * 8 / len(train)  # steps, times windows in a batch, over all windows
size = sum(p.value.size for p in models["HRED"].parameters().values())
assert 0.8 < epochs < 1.4 and size < 150_000
print(f"HRED has {size:,} parameters, and trained for {epochs:.1f} epochs.")

# %% [markdown]
r"""
So we compared a finished trigram with networks that had read each dialogue about once.
Their training had only begun. The project's manual reports a longer run, in
`docs/results.md`. It took ten minutes, and its command is under "Longer
runs" below.
"""

# %% [markdown] slide="With ten minutes of training, HRED beats the trigram"
r"""
| HRED on Chit-Chat | This chapter | Ten minutes |
|---|--:|--:|
| Training tokens | 0.7 million | 2.6 million |
| Epochs | about 1 | about 3 |
| Parameters | 0.1 million | 1.8 million |
| Words kept | 1,000 | 5,000 |
| Perplexity / the trigram's | 1.0 to 1.1 | about 0.7 |
"""

# %% [markdown]
r"""
Now HRED's perplexity is about 30% *lower* than the trigram's. (The two columns have
different tokens, so each HRED is compared with a trigram counted on its own data.) A
network has two advantages, and it needs training to use either. Similar words get
similar vectors, so what it learns about one word helps with others. And it can read the
whole history, while a trigram sees only two tokens.

Four things differ between the columns, so the table cannot say which matters most. But
more steps alone are enough to beat the trigram, as you can see in exercise 6.

## Measuring replies

Perplexity scores the replies that *people* wrote. It never looks at what the model
says. So let us look. The prompts are our own, and the replies are unedited. All come
from beam search, and VHRED replies three times, each with a new $z$. The library calls
a history and its true reply an `Exchange`. Our prompts have no true reply, so we leave
it empty.
"""

# %%
from minivhred.decoding import Decoding
from minivhred.evaluation import Exchange, generate_replies

beam = Decoding("beam", max_tokens=30)


def reply(model, history, n=1):
    exchange = Exchange([encode(turn) for turn in history], [], dialogue=0, turn=0)
    [written] = generate_replies(model, [exchange], beam, n, SEED)
    return [tokenizer.detokenize(vocabulary.decode(ids)) for ids in written]


assert encode("parakeets") == [UNKNOWN]
for history in (["Hi! How are you today?"], ["Do you like parakeets?", "Yes."]):
    print(" / ".join(history))
    for name, model in models.items():
        for text in reply(model, history, n=3 if model.latent else 1):
            print(f"  {name:8} {text}")

# %% [markdown]
r"""
Do not expect much from a minute of training. And no model here can remember the bird:
"parakeets" is not among our 1,000 words, so it is read as the unknown token.

A few examples prove nothing, so we need numbers over many replies. We cannot count the
correct ones. A history has very many good replies, and a good one may share no word
with the one that was recorded. What we *can* measure is the failure from chapter 7:
bland replies that are the same everywhere. Three **reply metrics** describe it.
"""

# %% [markdown] slide="Three metrics describe a set of replies"
r"""
| Metric | Definition, over all the replies | If bland |
|---|---|---|
| Length | Mean tokens in a reply | Low |
| Distinct-$n$ | Different n-grams / all n-grams | Low |
| Word entropy | Mean of $-\log_2$ (a token's share in training) | Low |

A token's share is its count in training, divided by the count of all the known tokens.
So rare words raise the word entropy. The logarithm has base 2, as in the VHRED paper,
so the unit is the *bit*. One nat is 1.44 bits.
"""

# %% [markdown]
r"""
Take the two replies "i see ." and "i see it .". Their mean length is 3.5. They have 7
tokens, of which 4 are different, so distinct-1 is $4/7$. They have 5 pairs of
neighbours, and only "i see" comes twice, so distinct-2 is $4/5$. A word that makes up
$1/32$ of the training text counts as $-\log_2 (1/32) = 5$ bits.

People's replies hold unknown tokens, and decoding never writes one. We let an unknown
token count in the length, and in nothing else. In the code, `FIRST_WORD` is the first
id after UNKNOWN, START and END. `vocabulary.counts` begins at that id.
"""

# %%
shares = np.array(vocabulary.counts) / sum(vocabulary.counts)


def distinct(replies, n):
    grams = [tuple(ids[t : t + n]) for ids in replies for t in range(len(ids) - n + 1)]
    grams = [gram for gram in grams if UNKNOWN not in gram]
    return len(set(grams)) / len(grams)


def describe(replies):
    words = np.array([token for ids in replies for token in ids if token != UNKNOWN])
    return {
        "length": np.mean([len(ids) for ids in replies]),
        "distinct_1": distinct(replies, 1),
        "distinct_2": distinct(replies, 2),
        "word_entropy": -np.log2(shares[words - FIRST_WORD]).mean(),
    }


example = [encode("i see ."), encode("i see it .")]
assert (distinct(example, 1), distinct(example, 2)) == (4 / 7, 4 / 5)

# %% [markdown]
r"""
Each model now replies to the same 300 held-out histories. We add two rows for
comparison: the replies that people really gave, and a "model" that writes 15 words at
random.
"""

# %% slide="VHRED varies more than HRED, but random words vary most"
from minivhred.evaluation import draw_exchanges, reply_metrics

exchanges = draw_exchanges(valid, 300, SEED)  # each has a history and its true reply
replies = {
    name: [ids for [ids] in generate_replies(model, exchanges, beam, seed=SEED)]
    for name, model in models.items()
}
replies["People"] = [exchange.reply for exchange in exchanges]
rng = np.random.default_rng(SEED)
replies["Random words"] = rng.integers(FIRST_WORD, len(vocabulary), size=(300, 15))

metrics = {name: describe(written) for name, written in replies.items()}
for name, ours in metrics.items():
    theirs = reply_metrics(replies[name], exchanges, vocabulary.counts)
    assert all(np.isclose(value, theirs[key].value) for key, value in ours.items())
header = ["Replies by", "Length", "Distinct-1", "Distinct-2", "Word entropy"]
show_table(header, [(name, *ours.values()) for name, ours in metrics.items()])

# %%
variety = {name: ours["distinct_2"] for name, ours in metrics.items()}
assert variety["VHRED"] > 1.2 * variety["HRED"]
assert all(variety["People"] > 3 * variety[name] for name in models)
for key in ("distinct_1", "distinct_2", "word_entropy"):
    assert max(metrics, key=lambda name: metrics[name][key]) == "Random words"

twice = generate_replies(vhred, exchanges[:100], beam, n=2, seed=SEED)
changed = np.mean([first != second for first, second in twice])
assert changed > 0.6
print(f"A new z changes VHRED's reply to {changed:.0%} of the histories.")

# %% [markdown]
r"""
Here $z$ is useful. VHRED's distinct-2 is higher than HRED's, and a new $z$
usually gives a new reply, while beam search on HRED has only one. All three models are
far less varied than people.

But look at the last row. Random words win on distinct-1, distinct-2 and entropy. These
metrics can show that replies are bland. They cannot show that replies are good. They
also depend on the decoding. And distinct-$n$ tends to fall as text is added, because
more n-grams come again. So compare equal numbers of replies, decoded in the same way,
and look at their length too.

The VHRED paper adds three *embedding metrics*, which use word vectors to ask whether a
reply is about the same thing as the true one. Exercise 3 builds the simplest. Liu et
al. (see Further reading) found that such metrics agree weakly, or not at all, with
people's ratings. In the end, someone must read the replies.

## Going further

### Longer runs

The `minivhred` command does what this chapter did, on the whole corpus, with larger
models and 5,000 *subwords*: common words whole, and rare ones in pieces. It saves each model in a folder, called a *run*. Type these
lines in a terminal. They train for 35 minutes in all. With `--tokenizer words`, the second
line is the ten-minute run of our table. `--init-from` gives a warm start. Or skip the
wait: `minivhred chat en` talks with a VHRED that comes with the library.

```sh
minivhred train chitchat --model seq2seq --out runs/seq2seq --minutes 15
minivhred train chitchat --model hred --out runs/first --minutes 10
minivhred train chitchat --model hred --out runs/hred --minutes 5 --init-from runs/first
minivhred train chitchat --model vhred --out runs/vhred --minutes 5 --init-from runs/first
minivhred compare runs/seq2seq runs/hred runs/vhred --baseline chitchat --out page.html
minivhred chat runs/vhred
```

`compare` scores the runs on the test set. It writes a web page with this chapter's
measures and their intervals. If a training is stopped, give the same command again with
`--resume`. With `--minutes`, a faster machine takes more steps, so use `--steps` when
others must repeat your result.

`docs/results.md` compares VHRED with an HRED trained for as long, and
`docs/evaluation.md` defines each measure.

### Japanese

**RealPersonaChat** is a corpus of Japanese text chats, by Yamashita, Inoue, Guo,
Mochizuki, Kawahara and Higashinaka (PACLIC 37, 2023), under CC BY-SA 4.0. Its makers
ask you not to identify or impersonate the speakers. The first command downloads it
once, about 25 MB. With no network, give the path of your own copy of the zip in place
of the name.

```sh
minivhred corpus real-persona-chat
minivhred train real-persona-chat --model hred --out ja1 --minutes 10
minivhred train real-persona-chat --model vhred --out ja2 --minutes 5 --init-from ja1
minivhred reply ja2 "インコは好きですか？" "はい、好きです。" -n 3
```

Japanese has no spaces, so its subwords are runs of characters that often come together.
Its perplexities cannot be compared with the English ones, nor with those of a model that
reads single characters. For the second case, `evaluate` also gives nats per character.
By that measure, the manual's ten-minute HRED beats a 5-gram model of characters.

### Your own corpus

Write one dialogue on each line of a UTF-8 file, here `chats.jsonl`. CSV files and
several other layouts work too, and `docs/corpora.md` lists them. Here is one line. You
need at least three different dialogues, one for each set.

```json
{"turns": ["do you like parakeets ?", "yes .", "my sister keeps two at home ."]}
```

```sh
minivhred corpus chats.jsonl
minivhred train chats.jsonl --model hred --out runs/mine --minutes 10
minivhred evaluate runs/mine
```

Always run `corpus` first, and read what it prints: what was skipped and cut, how much
of the text the vocabulary covers, the leaks, and the first turns of two dialogues. With
only a few hundred dialogues, expect the model to overfit, and the intervals to be wide.
And use only text that you have permission to use, because a model can repeat it.

## What is still wrong

Our models are small and have read very little, and their replies show it. More text and
more steps help, so speed matters. The optional [chapter 15](15_making_it_fast.ipynb)
finds where the time goes. The [epilogue](epilogue.md) tells what happened when dialogue
models became many thousands of times larger.

## Summary

- Split by dialogue, keep copies together, and count the leaks.
- Compare perplexities on the same tokens, and with a baseline.
- Score VHRED by importance sampling, never by its reconstruction term alone.
- Bootstrap whole dialogues, and judge a difference by its paired interval.
- After one epoch, no model beat the trigram. A larger HRED does, in ten minutes.
- VHRED's replies vary more than HRED's. No reply metric proves that they are good.

## Exercises

**1. Derive.** Let $\hat P = \frac1K \sum_k e^{\ell_k}$ be the estimate of $P(w)$. Show
that its expectation over the draws is $P(w)$, and that $-\log \hat P$ is on average at
least the true nll. What is that average when $K = 1$?

<details><summary>Answer</summary>

Each $e^{\ell_k}$ has the expectation $P(w)$, by the third line of the derivation. So
their mean has the same expectation. Now use chapter 1's inequality,
$\log x \le x - 1$. Put $x = \hat P / P(w)$:

$$
\begin{aligned}
\mathbb{E}[\log \hat P] - \log P(w) &= \mathbb{E}\big[\log (\hat P / P(w))\big]
  && \text{log of a ratio} \\
&\le \mathbb{E}[\hat P] / P(w) - 1 && \log x \le x - 1 \\
&= 0 && \mathbb{E}[\hat P] = P(w)
\end{aligned}
$$

So $\mathbb{E}[-\log \hat P] \ge -\log P(w)$. With $K = 1$, $-\log \hat P = -\ell_1$,
and

$$
\mathbb{E}_Q[-\ell_1] = \mathbb{E}_Q[-\log P(w \mid z)] +
\mathbb{E}_Q\Big[\log \frac{Q(z \mid w)}{P(z)}\Big].
$$

That is reconstruction plus KL, which is why the curve in our figure begins there.

</details>

**2. Derive.** A share $f$ of the held-out tokens is unknown. Suppose that we make the
model pay for them: it shares the unknown token's probability equally among $M$ rare
words. What happens to the perplexity? Evaluate this for $f = 0.14$ and $M = 20{,}000$.

<details><summary>Answer</summary>

Each unknown token's probability is divided by $M$, so its cost rises by $\log M$. The
other tokens cost the same as before. Among $N$ tokens, $fN$ are unknown, so

$$
\begin{aligned}
\text{new nll} &= (N \cdot \mathrm{nll} + fN \log M) / N && \text{total over tokens} \\
&= \mathrm{nll} + f \log M && \text{cancel } N \\
e^{\text{new nll}} &= e^{\mathrm{nll}} \cdot M^f && \text{take the exponential}
\end{aligned}
$$

With these numbers $M^f = 4.0$. The perplexity becomes four times as large. That is far
more than any difference between our three models.

</details>

**3. Implement.** The *embedding average* of a reply is the cosine of the angle between
its mean word vector and that of the true reply. Write it, and take its mean over HRED's
replies. The lines below learn word vectors from the training text alone, and give the
library's answer. Why not use a model's own embedding?

```python
from minivhred.course.skipgram import train_vectors
from minivhred.evaluation import embedding_metrics

vectors = train_vectors(train, len(vocabulary)).matrix  # one row for each token id
embedding_metrics(replies["HRED"], exchanges, vectors)["embedding_average"]
```

<details><summary>Answer</summary>

```python
def embedding_average(reply, truth, vectors):
    a, b = (vectors[list(ids)].sum(axis=0) for ids in (reply, truth))
    return a @ b / (np.linalg.norm(a) * np.linalg.norm(b))


cosines = [
    embedding_average(ids, exchange.reply, vectors)
    for ids, exchange in zip(replies["HRED"], exchanges)
    if vectors[exchange.reply].any()
]
np.mean(cosines)
```

A sum has the same direction as a mean. The unknown token's vector is zero, so it adds
nothing. We skip an exchange whose true reply has no known word. With a model's own
embedding, one of the rivals would decide what "similar" means, and that may favour it.

</details>

**4. Find the bug.** With this last line, `importance_nll` runs without error. But even
with many draws, it stays near reconstruction plus KL. Why?

```python
return -np.mean(log_weights, axis=0)
```

<details><summary>Answer</summary>

It takes the mean of the logarithms, and we need the logarithm of the mean. By exercise
1, each $-\ell_k$ has the expectation reconstruction plus KL. A mean of $K$ of them has
the same expectation, with less noise. The gap never closes. With the weights 0.1 and
0.001, for example, the right answer is $-\log 0.0505 = 2.99$, and this one gives 4.61.

</details>

**5. Find the bug.** With this last line, `resampled_nll` gives an interval that may not
even contain the score. Why?

```python
return (nats / tokens)[drawn].mean(axis=1)
```

<details><summary>Answer</summary>

It averages each dialogue's own nats per token, so a dialogue of 3 tokens weighs as much
as one of 3,000. Our score is total nats over total tokens, which weighs every token
equally. For the three dialogues in the diagram, the score is $170/40 = 4.25$, and the
mean of the ratios is $(3 + 5 + 4)/3 = 4$. A resample must be scored by the same formula
as the data.

</details>

**6. Ablate.** Here are two ways to beat our trigram, and only one is honest. First,
give HRED more steps, with the same sizes and data: `fit("hred", 3600)` takes a minute
or two. Second, make a leak: count a trigram model on `[*train, *valid]`. Score each on
`valid`, and find its paired interval against our trigram. Can the interval tell you
which one is honest?

<details><summary>Answer</summary>

For a `result`, the interval is
`np.exp(interval(resampled_nll(result) - resamples["Trigram"]))`. With seed 0, the
longer HRED has a ratio of about 0.88, and the trigram with the leak has about 0.48.
Both intervals are narrow, and far from 1. An interval measures luck, so it cannot find
a leak.

</details>

**7. Ablate.** Do the models read the history at all? `context_use(model, exchanges)`,
from `minivhred.evaluation`, drops or swaps earlier turns, and gives the rise in the nll
with its interval. Run it for Seq2Seq and HRED. Its `older_dropped` keeps only the last
turn of the history. Why must that be zero for Seq2Seq, apart from rounding?

The graded tasks for this chapter are the files `exercises/ch14_*.py`. The
[front page](README.md) says how to check them.

## Further reading

- Liu et al., *How NOT To Evaluate Your Dialogue System* (2016), arXiv 1603.08023. Look at
  how weakly the automatic metrics agree with people's ratings.
- Li et al., *A Diversity-Promoting Objective Function for Neural Conversation Models*
  (2016), arXiv 1510.03055. The source of distinct-1 and distinct-2.
- Koehn, *Statistical Significance Tests for Machine Translation Evaluation* (EMNLP 2004).
  The paired bootstrap, for comparing two systems on one test set.
- Sankar et al., *Do Neural Dialog Systems Use the Conversation History Effectively? An
  Empirical Study* (2019), arXiv 1906.01603. The method of exercise 7, on larger models.
- Lee et al., *Deduplicating Training Data Makes Language Models Better* (2022), arXiv
  2107.06499. Copies in large corpora, and how models come to recite them.
"""
