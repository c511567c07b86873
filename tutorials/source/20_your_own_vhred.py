# %% [markdown]
r"""
# 20. Your own VHRED

You have written a VHRED one layer at a time, and the library has held the layers
together. Now we take the library away. What remains is one file, [vhred.py](vhred.py),
which imports only NumPy. We put your own methods into it, prove that it is right, and
hear it talk. The file is yours to keep and to change.

**You will build:** a whole VHRED in one file, from your answers to the graded tasks.
Then, with no help, a model that the book has not shown you.

**You need:** the chapters up to [chapter 13](13_making_z_matter.ipynb). You can come
here straight from there.

**Running time:** about 15 seconds on two cores.
"""

# %%
import ast
from collections import Counter
from types import ModuleType

import numpy as np

from minivhred import models
from minivhred.batch import Noise
from minivhred.corpus import ToyWorld
from minivhred.course.notebook import set_up, show, show_table
from minivhred.course.your_parts import your_vhred
from minivhred.plots import BLUE, GREEN, GREY, new_figure

set_up()
SEED = 0

# %% [markdown]
r"""
## Put your parts in

`your_vhred()` looks in your `exercises` folder, and checks each answer that the file
can use. It returns the text of `vhred.py`, with your methods wherever they pass. The
others stay the book's, so the file works even if you have skipped every task. We run
that text as a module, in memory.
"""

# %% slide="One file, with your methods in it"
text = your_vhred()
mine = ModuleType("my_vhred")
exec(text, vars(mine))

print([line for line in text.splitlines() if line.startswith(("import ", "from "))])

# %% [markdown]
r"""
To keep the file, run this line in a new cell. The mode `"x"` only makes a new file. If
`my_vhred.py` is already there, you get an error, and your file is safe.

```python
with open("my_vhred.py", "x", encoding="utf-8") as file: file.write(text)
```

## A tour of the file

Open [vhred.py](vhred.py) beside this page. It runs in nearly the order of the book, and
each of these tasks puts your work into it.
"""

# %% [markdown] slide="Nine graded tasks go into the file"
r"""
| Chapter | Class | Your task |
|--:|---|---|
| [2](02_backward_by_hand.ipynb) | `Linear` | `ch02_linear_backward` |
| 2 | `Embedding` | `ch02_embedding_bug` |
| [3](03_training.ipynb) | `Adam` | `ch03_adam_step` |
| [5](05_gates.ipynb) | `GRUCell` | `ch05_gru_backward` |
| [6](06_seq2seq.ipynb) | `Recurrent` | `ch06_packed_backward` |
| [9](09_hred.ipynb) | `Context` | `ch09_context_backward` |
| [11](11_vae.ipynb) | `Reparameterize` | `ch11_reparameterize_backward` |
| 11 | `GaussianKL` | `ch11_kl_backward` |
| [12](12_vhred.ipynb) | `VHRED` | `ch12_vhred_backward` |
"""

# %% slide="Where the file's lines come from" tags=["hide-input"]
chapters = {
    "1: the toy world": "toy_world",
    "2: layers, gradient check": "Cache Parameter Linear Embedding parameters "
    "gradient_error",
    "3: Adam": "Adam",
    "4, 5: the GRU, through time": "sigmoid GRUCell Recurrent",
    "6: packing, encoder, decoder": "Packing Encoder Decoder make_batch",
    "9: the context RNN": "Context",
    "11: the Gaussian layers": "Gaussian GaussianHead Reparameterize GaussianKL",
    "12: VHRED": "VHRED",
    "13: the loss, training": "loss_and_gradient train main",
}
lengths = {
    node.name: node.end_lineno - node.lineno + 1
    for node in ast.parse(text).body
    if isinstance(node, (ast.ClassDef, ast.FunctionDef))
}
lines = [sum(lengths[name] for name in names.split()) for names in chapters.values()]

figure = new_figure(size=(7, 3.4))
(panel,) = figure.axes
bars = panel.barh(list(chapters), lines, color=[BLUE] * 6 + [GREEN] * 2 + [BLUE])
panel.bar_label(bars, padding=3)
panel.set(xlabel="lines of the file", ylabel="chapter")
panel.invert_yaxis()
show(
    figure,
    "A bar for each chapter's lines in the file. Chapter 6 has the most. The Gaussian "
    "layers and VHRED itself are a small part of the whole.",
)

# %% tags=["hide-cell"]
if "# yours" not in text:  # your own methods may have any length
    assert 0.18 < (lines[6] + lines[7]) / sum(lines) < 0.32 and max(lines) == lines[4]

# %% [markdown]
r"""
The Gaussian layers and VHRED itself are about a quarter of the file. Most of the rest
is what any recurrent dialogue model needs. Begin reading at `VHRED.forward`, and follow
each call down to its layer. Every layer keeps chapter 2's contract: `forward` returns
an output and a cache, and `backward` turns the output's gradient into the input's.

The file is short because it has no options. It has one kind of cell, one float type and
one device. Its `reply` runs the decoder from the start for each new word, which is slow
but needs no more code.

## Check it

Each of your layers has passed alone. Now they must pass together. `gradient_error`
builds a tiny model. It moves each array of weights a little in a random direction, and
compares the change in the loss with the change that the gradient predicts. It returns
the worst relative error.
"""

# %% slide="The whole model passes the gradient check"
rng = np.random.default_rng(SEED)
error = mine.gradient_error(rng)

assert error < 1e-4
print(f"The largest relative error is {error:.0e}.")

# %% [markdown]
r"""
That shows that the backward pass matches the forward pass. It does not show that the
forward pass is VHRED: chapter 9's leak passed this check too. So we also compare the
file with the library. First we need dialogues, and a model of the full size.
"""

# %%
texts = mine.toy_world()  # a dialogue is one string, with "/" between its turns
words = ["<unk>", "<start>", "<end>"]
words += sorted(set(" ".join(texts).replace("/", " ").split()))


def encode(turns):
    return [[words.index(word) for word in turn.split()] for turn in turns]


dialogues = [encode(dialogue.split("/")) for dialogue in texts]
model = mine.VHRED(V=len(words), E=32, H=64, Z=8, rng=rng)
sizes = models.Architecture(model="vhred", vocabulary=len(words))
library = models.build_model(sizes, rng).to(dtype=np.float64)

# %% [markdown]
r"""
The two models have the same arrays, some under different names. One also has a
different layout: the library's `decoder.readout.output.W` is the transpose of the
file's `output.W`. The library stores a row for each word, as an embedding does, which
makes weight tying easy. Here is how the arrays pair up.
"""

# %%
RENAMED = {  # in the library: in the file
    "encoder.embedding": "decoder.embedding",  # one array, which both parts use
    "body.layers.0": "first",
    "body.layers.2": "second",
    ".layers.0": "",
    ".speaker": "",
    ".readout": "",
}
ours, pairs = mine.parameters(model), {}
for name, theirs in library.parameters().items():
    for old, new in RENAMED.items():
        name = name.replace(old, new)
    lay_out = np.transpose if name == "decoder.output.W" else np.asarray
    pairs[name] = ours[name], theirs, lay_out

assert pairs.keys() == ours.keys()

# %% [markdown]
r"""
We copy your weights into the library's model. Then we give both the same dialogues and
the same noise $\varepsilon$, and go forward and back once.
"""

# %% slide="The same weights give the same loss and gradients"
for own, theirs, lay_out in pairs.values():
    theirs.value[...], theirs.grad[...] = lay_out(own.value), 0

some = [dialogues[i] for i in rng.integers(len(dialogues), size=8)]
batch, objective = mine.make_batch(some), models.Objective()
eps = rng.normal(size=(len(batch.turns), model.latent))
our_loss = mine.loss_and_gradient(model, batch, eps)

terms, cache = library.forward(library.batch(some), Noise(eps=eps))
their_loss, loss_cache = objective.forward(terms, len(batch.ids))
library.backward(objective.backward(1.0, loss_cache), cache)

assert abs(our_loss - their_loss) < 1e-10
for own, theirs, lay_out in pairs.values():
    assert np.allclose(lay_out(own.grad), theirs.grad, rtol=0, atol=1e-10)
print(f"The file's loss:    {our_loss:.10f}\nThe library's loss: {their_loss:.10f}")

# %% slide="The gradients differ only by rounding" tags=["hide-input"]
largest, apart = Counter(), Counter()
for name, (own, theirs, lay_out) in pairs.items():
    part = "embedding" if "embedding" in name else name.split(".")[0]
    largest[part] = max(largest[part], np.abs(own.grad).max())
    apart[part] = max(apart[part], np.abs(lay_out(own.grad) - theirs.grad).max())

figure = new_figure(size=(7, 2.9))
(panel,) = figure.axes
panel.semilogx(list(largest.values()), list(largest), "o", color=BLUE, label="gradient")
panel.semilogx(list(apart.values()), list(apart), "x", color=GREY, label="difference")
panel.set(xlabel="the largest entry, in absolute value", ymargin=0.12)
panel.invert_yaxis()
panel.legend(loc="center")

assert all(apart[part] < 1e-12 * largest[part] for part in largest)
show(
    figure,
    "For each of the model's six parts, the largest gradient and the largest difference "
    "from the library's. The differences are more than twelve powers of ten smaller.",
)

# %% [markdown]
r"""
In every part, the gradients agree to twelve digits or more. The two programs compute
the same model.

## Train it, and talk to it

`train` has Adam, gradient clipping, and chapter 13's remedies for posterior collapse.
We give it only 600 steps, so that this page runs quickly.
"""

# %% [markdown] slide="Predict: how many kinds of reply?"
r"""
**Predict first.** `reply` draws $z$ from the prior, and then always takes the likeliest
word. How many different replies would it give if the decoder ignored $z$? How many
do you expect after this short training?
"""

# %%
whole_world = mine.make_batch(dialogues)
eps = rng.normal(size=(len(whole_world.turns), model.latent))
tokens = len(whole_world.ids)
floor = -sum(np.log(texts.count(x) / len(texts)) for x in texts) / tokens

mine.train(model, dialogues, 600, rng)
terms, _ = model.forward(whole_world, eps)
loss = (terms.nll.sum() + terms.kl.sum()) / tokens
kl = terms.kl.sum() / len(eps)
show_table(["Negative ELBO", "Floor", "KL a turn"], [[loss, floor, kl]])


# %% slide="Your model speaks"
def reply(*history):
    return " ".join(words[i] for i in model.reply(encode(history), rng))


replies = [reply("do you like parakeets ?", "yes .") for _ in range(100)]
print(*replies[:6], sep="\n")

# %% slide="Each word is the likeliest, so the variety comes from z" tags=["hide-input"]
world = ToyWorld()
wanted = world.replies("parakeets")
counts = [replies.count(sentence) for sentence in wanted.values()]
shares = [100 * world.intents[intent] for intent in wanted]

figure = new_figure(size=(7.6, 3))
(panel,) = figure.axes
labels = [*wanted.values(), "anything else"]
panel.barh(labels, [*counts, 100 - sum(counts)], color=GREEN, label="your model")
panel.plot(shares, range(5), "D", color="black", label="the toy world")
panel.set(xlabel="replies in 100")
panel.invert_yaxis()
panel.legend(loc="lower right")
show(
    figure,
    "How often the model gave each of the toy world's five replies, beside the world's "
    "own shares. Most of its replies are among the five, and the shares are rough.",
)

# %% tags=["hide-cell"]
assert floor < loss < 1.5 * floor and kl > 0.3
assert sum(counts) >= 75 and np.count_nonzero(counts) >= 4

# %% [markdown]
r"""
A decoder that ignored $z$ would give one reply every time. Yours gives several, and its
KL is far from zero. Most replies are good sentences about the right animal. Try
`reply("owls are cute .", "they really are .")`, or any other words of the toy world.

The shares are still rough, and the negative ELBO has not reached the floor. For the whole
training, run `python my_vhred.py` in a terminal, or `python vhred.py` for the book's
version. That takes under two minutes, and ends within 3% of the floor. It needs NumPy
and nothing else.

## The last task

So far, each backward pass of a whole model was derived for you first. This one is not.

In VHRED the prior and the posterior are separate heads. When the prior moves, the
posterior must learn to follow it. A **residual posterior** follows by construction. Its
head gives only a correction to the prior: a shift $\Delta m$, and a positive ratio.
"""

# %% [markdown] slide="The last task: the posterior corrects the prior"
r"""
$$
\begin{aligned}
(m_p, v_p) &= \mathrm{Prior}(c_{n-1}) \\
(\Delta m, \mathrm{ratio}) &= \mathrm{Posterior}([c_{n-1}; e_n]) \\
m_q &= m_p + \Delta m \\
v_q &= v_p \odot \mathrm{ratio}
\end{aligned}
$$

Everything else is as before. Write this model's forward and backward pass in
`exercises/ch20_residual_posterior.py`. The book gives no answer, and you need none. Draw
the map of the forward pass, go through it backward, and let the gradient check decide.
That method works for any model that you may invent.
"""

# %% [markdown]
r"""
## Summary

- All of VHRED, with its training, fits in one file that imports only NumPy.
- The gradient check shows that a backward pass matches its forward pass.
- The same loss and gradients from the same weights show that two programs are the same
  model.
- When every word is the likeliest one, all the variety comes from $z$.
- To change the model, change `forward`, derive `backward`, and check it.

## Exercises

**1. Derive.** We computed `floor` from the list `texts`, where each dialogue comes as
often as its probability says. Show that this is the toy world's entropy per token.

<details><summary>Answer</summary>

Let the list have $M$ entries. A dialogue $x$ comes $M P^*(x)$ times, and has $T(x)$
tokens. Gather the equal entries, above and below the line:

$$
\begin{aligned}
\mathrm{floor}
&= \frac{-\sum_x M P^*(x) \log P^*(x)}{\sum_x M P^*(x) \, T(x)} \\
&= \frac{\mathbb{E}[-\log P^*(x)]}{\mathbb{E}[T(x)]} && M \text{ cancels}
\end{aligned}
$$

That is the entropy of a dialogue, divided by its mean number of tokens.

</details>

**2. Implement.** Give your file a handle. Write `read_z(model, turns)`, which returns
the posterior's mean for the last turn. How would `reply` use it?

<details><summary>Answer</summary>

```python
def read_z(model, turns):
    batch = mine.make_batch([turns])
    (_, e), _ = model.encoder.forward(batch)
    c, _ = model.context.forward(e, batch.dialogues)
    q, _ = model.posterior.forward(np.hstack([c, e]))
    return q.mean[-1:]  # (1, Z)
```

Give `reply` an argument `z=None`, and draw from the prior only when it is `None`. Now
you can read a $z$ from a reply about parakeets, and carry it to owls.

</details>

**3. Find the bug.** A friend shortens the last line of `parameters` to
`return dict(found)`. The gradient check still passes. What has changed?

<details><summary>Answer</summary>

The encoder and the decoder share one embedding, and it is now listed under two names.
Its gradient is still right. But Adam moves it twice in each step, so its learning rate
is doubled. Clipping also counts it twice, and divides it twice. A gradient check tests
the gradients, and not what we do with them.

</details>

**4. Ablate.** In your file's `train`, call `loss_and_gradient` with its default `beta`
and `free_nats`. That removes KL annealing and free bits. Train a new model for 600
steps. What happens to the negative ELBO, the KL and the replies?

<details><summary>Answer</summary>

In our run, the negative ELBO *improved*, from about 0.22 to under 0.21. But the KL fell
from 0.7 nats a turn to under 0.2. That is too little to carry the intent, which costs
0.36 or more. The replies still varied: the five replies' first words have similar
probabilities, so even a weak $z$ can change the winner. To detect collapse, look at the KL, and not at the loss
or the variety.

</details>

The graded task is the residual posterior, above. The [front page](README.md) says how
to check it.

## Further reading

- Vahdat and Kautz (2020), *NVAE: A Deep Hierarchical Variational Autoencoder*, arXiv
  2007.03898. After the last task, read about its residual Normal distributions, and why
  they make a deep VAE easier to train.
- Serban, Sordoni, Lowe, Charlin, Pineau, Courville and Bengio (2017), *A Hierarchical
  Latent Variable Encoder-Decoder Model for Generating Dialogues*, arXiv 1605.06069. Read
  it again with your file beside it, and find each equation of the model in the code.
- The [epilogue](epilogue.md) says what came after VHRED.
"""
